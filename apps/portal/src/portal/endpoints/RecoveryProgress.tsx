import type { Endpoint } from '@hookline/client';
import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import { EVERY, useAction, useAnswer } from '../../api/queries.ts';
import { ActionButton } from '../../components/ActionButton.tsx';
import { ErrorNotice } from '../../components/ErrorNotice.tsx';
import { Notice } from '../../components/Notice.tsx';
import { useSession } from '../session.ts';
import { headline, isSending, summary } from './recovery-report.ts';

/** How long after its start a recovery that has ended is still shown. */
const SHOWN_MS = 10 * 60_000;

/** The latest recovery, and each earlier one that has been seen at work, so that its end is reported too. */
export function RecoveryProgress({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const call = { params: { id: endpoint.id }, query: { limit: 100 } };
  const recoveries = useAnswer('GET /webhook-endpoints/{id}/recoveries', call, EVERY.seldom).data?.data ?? [];
  const [seen, setSeen] = useState<string[]>([]);
  const fresh = recoveries.filter(
    ({ id, status, waiting }) => !seen.includes(id) && (status === 'running' || (status === 'done' && waiting > 0)),
  );
  if (fresh.length > 0) setSeen([...seen, ...fresh.map(({ id }) => id)]);
  return recoveries
    .filter(({ id }, index) => index === 0 || seen.includes(id))
    .map(({ id }) => <RecoveryNotice key={id} endpoint={endpoint} recoveryId={id} />);
}

function RecoveryNotice({ endpoint, recoveryId }: { endpoint: Endpoint; recoveryId: string }): ReactNode {
  const api = useApi();
  const queries = useQueryClient();
  const { canWrite } = useSession();
  const params = { id: endpoint.id, recoveryId };
  const { data: recovery, dataUpdatedAt } = useAnswer(
    'GET /webhook-endpoints/{id}/recoveries/{recoveryId}',
    { params },
    (latest) => (latest && (isSending(latest) || latest.waiting > 0) ? EVERY.moment : EVERY.seldom),
  );
  const stop = useAction(() => api.request('DELETE /webhook-endpoints/{id}/recoveries/{recoveryId}', { params }));

  const sending = recovery !== undefined && isSending(recovery);
  // These change what is missing or waiting, and the notices must agree.
  useEffect(() => {
    for (const list of ['missing', 'missing/events', 'deliveries'])
      void queries.invalidateQueries({ queryKey: [`GET /webhook-endpoints/{id}/${list}`] });
  }, [queries, recovery?.queued, recovery?.outcomes.failed, recovery?.outcomes.retrying, sending]);

  const [wasWatched, setWasWatched] = useState(false);
  if (sending && !wasWatched) setWasWatched(true);
  if (!recovery) return null;
  const isOld = dataUpdatedAt - Date.parse(recovery.created_at) > SHOWN_MS;
  if (isOld && !wasWatched && recovery.outcomes.retrying === 0) return null;

  return (
    <>
      <Notice
        {...headline(recovery, endpoint.status === 'enabled')}
        role="status"
        actions={sending && canWrite && <ActionButton action={stop}>Stop</ActionButton>}
      >
        <p>{summary(recovery)}</p>
        {sending && <progress aria-label="Recovery" value={recovery.progress < 1 ? recovery.progress : undefined} />}
      </Notice>
      <ErrorNotice error={stop.error} />
    </>
  );
}
