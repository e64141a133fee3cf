import type { FeedEvent } from '@hookline/client';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { exactField, type Exact } from '../../api/exact.ts';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { Empty } from '../../components/Empty.tsx';
import { FilterBar, TextFilter, TimeFilters } from '../../components/Filters.tsx';
import { LoadedPage } from '../../components/LoadedPage.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { EventBadges } from '../../components/StatusBadges.tsx';
import { Table } from '../../components/Table.tsx';
import { Time } from '../../components/Time.tsx';
import { OfWholeType, TypeFilter } from '../../components/TypeFilter.tsx';
import { roughDuration } from '../../text/durations.ts';
import { useSession } from '../session.ts';
import { useFeed } from './feed.ts';

const FILTERS = ['q', 'type', 'since', 'until'];
const PREVIEW_LENGTH = 160;

function previewOf(event: Exact<FeedEvent>): string {
  if (event.erased) return 'Erased';
  return event.redacted ? 'Hidden' : (exactField(event, 'data') ?? 'null').slice(0, PREVIEW_LENGTH);
}

export function FeedPage(): ReactNode {
  const retention = roughDuration(useSession().policy.event_retention_seconds);
  const [filters] = useFilters(...FILTERS);
  const feed = useFeed({ ...filters, ...usePageQuery() });
  const empty =
    Object.keys(filters).length > 0 ? (
      <Empty title="No event matches">IDs and types must match exactly, capitals included.</Empty>
    ) : (
      <Empty title="No events yet">They appear here as they happen.</Empty>
    );
  return (
    <>
      <PageHeader
        title="Events"
        summary={`Every event of the last ${retention}, whether or not an endpoint listened.`}
      />
      <Card flush>
        <FilterBar names={FILTERS}>
          <TextFilter name="q" label="ID or idempotency key" placeholder="Of an event, delivery or resource" />
          <TypeFilter name="type" />
          <TimeFilters />
        </FilterBar>
        <OfWholeType name="type">
          <LoadedPage query={feed}>
            {(page) => (
              <>
                <Table
                  label="Events"
                  rows={page.data}
                  keyOf={(event) => event.id}
                  empty={empty}
                  columns={[
                    {
                      title: 'Type',
                      className: 'name',
                      cell: (event) => (
                        <>
                          <Link className="row-link mono" to={`/events/${event.id}`}>
                            {event.type}
                          </Link>{' '}
                          <EventBadges cancelled={event.cancelled} />
                          <div className="compact-only muted small mono clipped">
                            {event.resource_id ?? previewOf(event)}
                          </div>
                        </>
                      ),
                    },
                    {
                      title: 'Data',
                      className: 'main extra muted',
                      cell: (event) => <div className="mono clipped">{previewOf(event)}</div>,
                    },
                    {
                      title: 'Resource',
                      className: 'name extra muted',
                      cell: (event) => <code>{event.resource_id}</code>,
                    },
                    { title: 'ID', className: 'extra muted', cell: (event) => <code>{event.id}</code> },
                    { title: 'Created', className: 'muted', cell: (event) => <Time at={event.created_at} /> },
                  ]}
                />
                <Pager page={page} />
              </>
            )}
          </LoadedPage>
        </OfWholeType>
      </Card>
    </>
  );
}
