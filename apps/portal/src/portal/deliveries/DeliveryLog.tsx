import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { EVERY, useAnswer } from '../../api/queries.ts';
import { useFilters } from '../../components/address.ts';
import { Card } from '../../components/Card.tsx';
import { deliveryPath, DeliveryTable } from '../../components/DeliveryTable.tsx';
import { Empty } from '../../components/Empty.tsx';
import { FilterBar, TimeFilters } from '../../components/Filters.tsx';
import { LoadedPage } from '../../components/LoadedPage.tsx';
import { Pager, usePageQuery } from '../../components/Pager.tsx';
import { OfWholeType, TypeFilter } from '../../components/TypeFilter.tsx';
import { useLogAnchor } from './log-link.ts';
import { StatusFilter } from './StatusFilter.tsx';

const FILTERS = ['status', 'event_type', 'since', 'until'];

export function DeliveryLog({ endpointId, isDeleted }: { endpointId: string; isDeleted?: boolean }): ReactNode {
  const [filters] = useFilters(...FILTERS);
  const log = useAnswer(
    'GET /webhook-endpoints/{id}/deliveries',
    { params: { id: endpointId }, query: { ...filters, ...usePageQuery() } },
    EVERY.often,
  );
  const card = useLogAnchor(log.isSuccess && !log.isPlaceholderData);
  const empty =
    Object.keys(filters).length > 0 ? (
      <Empty title="No delivery matches">Change or clear the filters.</Empty>
    ) : (
      <Empty title="No deliveries yet">They appear here as events are sent to this endpoint.</Empty>
    );
  return (
    <Card ref={card} title="Deliveries" actions={!log.error && <span className="key live">Live</span>} flush>
      <FilterBar names={FILTERS}>
        <StatusFilter isDeleted={isDeleted} />
        <TypeFilter name="event_type" />
        <TimeFilters />
      </FilterBar>
      <OfWholeType name="event_type">
        <LoadedPage query={log}>
          {(page) => (
            <>
              <DeliveryTable
                deliveries={page.data}
                empty={empty}
                subject={{
                  title: 'Event',
                  cell: (delivery) => (
                    <>
                      <Link className="row-link mono" to={deliveryPath(delivery)}>
                        {delivery.event_type}
                      </Link>{' '}
                      <code className="beside below">{delivery.event_id}</code>
                    </>
                  ),
                }}
              />
              <Pager page={page} />
            </>
          )}
        </LoadedPage>
      </OfWholeType>
    </Card>
  );
}
