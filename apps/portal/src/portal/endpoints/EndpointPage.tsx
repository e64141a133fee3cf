import type { Endpoint } from '@hookline/client';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { statusOf } from '../../api/errors.ts';
import { EVERY, useAction, useAnswer } from '../../api/queries.ts';
import { ActionButton } from '../../components/ActionButton.tsx';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { Chart } from '../../components/Chart.tsx';
import { deliveryPath } from '../../components/DeliveryTable.tsx';
import { ErrorNotice } from '../../components/ErrorNotice.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { RangePicker, useRange } from '../../components/RangePicker.tsx';
import { EndpointBadge } from '../../components/StatusBadges.tsx';
import { DeliveryLog } from '../deliveries/DeliveryLog.tsx';
import { MissingEvents } from '../deliveries/MissingEvents.tsx';
import { useSession } from '../session.ts';
import { EndpointDetails } from './EndpointDetails.tsx';
import { HealthNotice } from './HealthNotice.tsx';
import { useMissing } from './missing.ts';
import { MissingNotice } from './MissingNotice.tsx';
import { RecoverDialog } from './RecoverDialog.tsx';
import { RecoveryProgress } from './RecoveryProgress.tsx';
import { SendExample } from './SendExample.tsx';
import { useWaiting } from './waiting.ts';
import { WaitingNotice } from './WaitingNotice.tsx';

const BACK = { to: '/', label: 'Endpoints' };

export function EndpointPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useAnswer('GET /webhook-endpoints/{id}', { params: { id } }, EVERY.often);
  if (statusOf(query.error) === 404) return <DeletedEndpoint id={id} />;
  return (
    <Loaded query={query} page>
      {(endpoint) => <EndpointView endpoint={endpoint} />}
    </Loaded>
  );
}

/** Its log outlives it. An id that never was has no log either. */
function DeletedEndpoint({ id }: { id: string }): ReactNode {
  const log = useAnswer('GET /webhook-endpoints/{id}/deliveries', { params: { id }, query: { limit: 1 } });
  return (
    <Loaded query={log} page>
      {() => (
        <>
          <PageHeader
            title="Deleted endpoint"
            back={BACK}
            summary={`The log of ${id} stays here for as long as deliveries are kept.`}
          />
          <DeliveryLog endpointId={id} isDeleted />
        </>
      )}
    </Loaded>
  );
}

function EndpointView({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const api = useApi();
  const navigate = useNavigate();
  const { canWrite, policy } = useSession();
  const [recovering, setRecovering] = useState(false);
  const [{ status: shown }] = useFilters('status');
  const trouble = endpoint.failing_since ?? endpoint.disabled_at;
  const params = { id: endpoint.id };
  const enabled = endpoint.status === 'enabled';

  const stats = useAnswer('GET /webhook-endpoints/{id}/stats', { params, query: { range: useRange() } }, EVERY.often);
  const test = useAction(async () =>
    navigate(deliveryPath(await api.request('POST /webhook-endpoints/{id}/test', { params }))),
  );
  const toggle = useAction(() =>
    api.request('PATCH /webhook-endpoints/{id}', { params, body: { status: enabled ? 'disabled' : 'enabled' } }),
  );
  const missing = useMissing(endpoint.id);
  const waiting = useWaiting(endpoint.id);
  const recover = canWrite && (
    <button type="button" onClick={() => setRecovering(true)}>
      {enabled ? 'Recover missed events' : 'Enable and recover'}
    </button>
  );

  return (
    <>
      <PageHeader
        title={endpoint.url}
        back={BACK}
        badge={<EndpointBadge endpoint={endpoint} missing={missing} waiting={waiting} />}
        summary={endpoint.description}
      >
        {canWrite && (
          <>
            {enabled && (
              <>
                <ActionButton action={test}>Send test</ActionButton>
                {policy.example_tests && <SendExample endpointId={endpoint.id} />}
                <button type="button" onClick={() => setRecovering(true)}>
                  Recover
                </button>
              </>
            )}
            <ActionButton action={toggle}>{enabled ? 'Pause' : 'Enable'}</ActionButton>
            <Link className="button" to={`/endpoints/${endpoint.id}/edit`}>
              Edit
            </Link>
          </>
        )}
      </PageHeader>
      <ErrorNotice error={test.error ?? toggle.error} />
      <HealthNotice endpoint={endpoint} action={recover} />
      <MissingNotice missing={missing} action={!trouble && recover} />
      {enabled && <WaitingNotice waiting={waiting} action={!trouble && !missing?.oldest_at && recover} />}
      <RecoveryProgress endpoint={endpoint} />
      <div className="split">
        <Card title="Attempts" actions={<RangePicker />}>
          <Loaded query={stats}>{(series) => <Chart series={series} />}</Loaded>
        </Card>
        <EndpointDetails endpoint={endpoint} />
      </div>
      {shown === 'missing' ? <MissingEvents endpoint={endpoint} /> : <DeliveryLog endpointId={endpoint.id} />}
      {recovering && <RecoverDialog endpoint={endpoint} onClose={() => setRecovering(false)} />}
    </>
  );
}
