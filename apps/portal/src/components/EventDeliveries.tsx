import type { Delivery } from '@hookline/client';
import { LIMITS } from '@hookline/contract';
import { useState, type ReactNode } from 'react';
import { statusOf } from '../api/errors.ts';
import { refreshFor, useAnswer } from '../api/queries.ts';
import { DeliveryTable, formerUrl } from './DeliveryTable.tsx';
import { Loaded } from './Loaded.tsx';
import { OtherEndpoints } from './OtherEndpoints.tsx';
import { PAGE_SIZE } from './Pager.tsx';

interface EventDeliveriesProps {
  eventId: string;
  /** In the console. */
  workspaceId?: string;
  link: (delivery: Delivery, text: ReactNode) => ReactNode;
  /** For the row of an endpoint that has no delivery in view. */
  otherTools?: (endpointId: string) => ReactNode;
}

/** Where the delivery last went, which may not be where its endpoint is now. */
function Destination({ delivery, workspaceId }: { delivery: Delivery; workspaceId?: string }): ReactNode {
  const id = delivery.endpoint_id;
  const { data, error } = useAnswer('GET /webhook-endpoints/{id}', { params: { id }, workspaceId });
  if (statusOf(error) === 404) return `${id} (deleted)`;
  if (!data) return id;
  const former = formerUrl(delivery, data);
  return former ? `${former} (now at ${data.url})` : data.url;
}

/** What became of one event, at each endpoint. */
export function EventDeliveries({ eventId, workspaceId, link, otherTools }: EventDeliveriesProps): ReactNode {
  const [query, setQuery] = useState<{ limit: number; cursor?: string }>({ limit: PAGE_SIZE });
  const showsFew = query.limit === PAGE_SIZE;
  const deliveries = useAnswer('GET /events/{id}/deliveries', { params: { id: eventId }, query, workspaceId }, (page) =>
    refreshFor(page?.data ?? []),
  );
  return (
    <Loaded query={deliveries}>
      {(page) => (
        <>
          <DeliveryTable
            deliveries={page.data}
            subject={{
              title: 'Endpoint',
              cell: (delivery) => link(delivery, <Destination delivery={delivery} workspaceId={workspaceId} />),
            }}
            empty={null}
            workspaceId={workspaceId}
          />
          {page.has_more && (
            <div className="pager row">
              <button
                type="button"
                onClick={() =>
                  setQuery({ limit: LIMITS.pageItems, cursor: showsFew ? undefined : (page.next_cursor ?? undefined) })
                }
              >
                {showsFew ? 'Show more' : 'Show older'}
              </button>
            </div>
          )}
          <OtherEndpoints
            eventId={eventId}
            workspaceId={workspaceId}
            tools={otherTools}
            shown={page.data.map(({ endpoint_id }) => endpoint_id)}
          />
        </>
      )}
    </Loaded>
  );
}
