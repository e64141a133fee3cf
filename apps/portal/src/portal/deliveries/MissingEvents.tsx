import type { Endpoint, MissingEvent } from '@hookline/client';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../../api/ApiProvider.tsx';
import { outcomeAt, outcomesCall } from '../../api/outcomes.ts';
import { EVERY, useAction, useAnswer } from '../../api/queries.ts';
import { ActionButton } from '../../components/ActionButton.tsx';
import { Card } from '../../components/Card.tsx';
import { Empty } from '../../components/Empty.tsx';
import { ErrorNotice } from '../../components/ErrorNotice.tsx';
import { FilterBar } from '../../components/Filters.tsx';
import { LoadedPage } from '../../components/LoadedPage.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { Table, type Column } from '../../components/Table.tsx';
import { Time } from '../../components/Time.tsx';
import { useSession } from '../session.ts';
import { useLogAnchor } from './log-link.ts';
import { StatusFilter } from './StatusFilter.tsx';

const REASONS: Record<MissingEvent['reason'], string> = {
  failed: 'Its delivery failed',
  disabled: 'Paused or disabled',
};

const COLUMNS: Column<MissingEvent>[] = [
  {
    title: 'Event',
    className: 'main',
    cell: (event) => (
      <>
        <Link className="mono" to={`/events/${event.event_id}`}>
          {event.event_type}
        </Link>{' '}
        <code className="beside below">{event.event_id}</code>
        <div className="compact-only muted small">
          <Time at={event.created_at} /> · {REASONS[event.reason]}
        </div>
      </>
    ),
  },
  { title: 'Reason', className: 'extra', cell: (event) => REASONS[event.reason] },
  { title: 'Published', className: 'extra muted', cell: (event) => <Time at={event.created_at} /> },
];

/** It takes the place of the log, in which an event that was published during a pause has no row. */
export function MissingEvents({ endpoint: { id, status } }: { endpoint: Endpoint }): ReactNode {
  const { canWrite } = useSession();
  const call = { params: { id }, query: usePageQuery() };
  const list = useAnswer('GET /webhook-endpoints/{id}/missing/events', call, EVERY.often);
  const card = useLogAnchor(list.isSuccess && !list.isPlaceholderData);
  const send: Column<MissingEvent> = { title: 'Action', cell: (event) => <Send id={id} eventId={event.event_id} /> };
  return (
    <Card ref={card} title="Missing events" actions={<span className="muted small">Oldest first</span>} flush>
      <FilterBar names={['status']}>
        <StatusFilter />
      </FilterBar>
      <LoadedPage query={list}>
        {(page) => (
          <>
            <Table
              label="Missing events"
              rows={page.data}
              keyOf={(event) => event.event_id}
              empty={
                <Empty title="No missing events">Those that are being sent are under “Pending or retrying”.</Empty>
              }
              columns={canWrite && status === 'enabled' ? [...COLUMNS, send] : COLUMNS}
            />
            <Pager page={page} />
          </>
        )}
      </LoadedPage>
    </Card>
  );
}

function Send(params: { id: string; eventId: string }): ReactNode {
  const api = useApi();
  const action = useAction(async () => {
    // A recovery may have sent it since the list was read.
    const latest = await api.request('GET /events/{id}/endpoints', outcomesCall(params.eventId));
    if (outcomeAt(latest, params.id) !== 'delivered')
      await api.request('POST /webhook-endpoints/{id}/events/{eventId}/send', { params });
  });
  return (
    <>
      <ActionButton action={action} className="quiet">
        Send
      </ActionButton>
      <ErrorNotice error={action.error} />
    </>
  );
}
