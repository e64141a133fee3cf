import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { exactField } from '../../api/exact.ts';
import { useExactAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import { deliveryPath } from '../../components/DeliveryTable.tsx';
import { EventDeliveries } from '../../components/EventDeliveries.tsx';
import { Fact, Facts } from '../../components/Facts.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { Notice } from '../../components/Notice.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { EventBadges } from '../../components/StatusBadges.tsx';
import { Time } from '../../components/Time.tsx';
import { Payload } from './Payload.tsx';

export function EventPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useExactAnswer('GET /events/{id}', { params: { id }, query: { expand: 'keys' } });
  return (
    <Loaded query={query} page>
      {(event) => (
        <>
          <PageHeader title={event.type} back={{ to: '/events', label: 'Events' }} badge={<EventBadges {...event} />} />
          {event.cancelled && (
            <Notice tone="warning">
              <p>The sender has cancelled this event, so it is not sent any more.</p>
            </Notice>
          )}
          <div className="split top">
            <Payload
              label="Data"
              json={event.erased ? null : (exactField(event, 'data') ?? 'null')}
              redacted={event.redacted}
              absent="This event's data has been erased."
            />
            <Card title="Details">
              <Facts>
                <Fact name="ID">
                  <code>{event.id}</code>
                </Fact>
                <Fact name="Resource">
                  {event.resource_id && (
                    <Link className="mono" to={`/events?${new URLSearchParams({ q: event.resource_id }).toString()}`}>
                      {event.resource_id}
                    </Link>
                  )}
                </Fact>
                <Fact name="Ordering key">{event.ordering_key && <code>{event.ordering_key}</code>}</Fact>
                <Fact name="Sequence">{event.sequence}</Fact>
                <Fact name="Created">
                  <Time at={event.created_at} />
                </Fact>
              </Facts>
            </Card>
          </div>
          <Card title="Deliveries" flush>
            <EventDeliveries
              eventId={event.id}
              link={(delivery, text) => (
                <Link className="row-link" to={deliveryPath(delivery)}>
                  {text}
                </Link>
              )}
            />
          </Card>
        </>
      )}
    </Loaded>
  );
}
