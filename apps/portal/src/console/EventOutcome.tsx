import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Card } from '../components/Card.tsx';
import { deliveryPath } from '../components/DeliveryTable.tsx';
import { EventDeliveries } from '../components/EventDeliveries.tsx';
import { EventBadges } from '../components/StatusBadges.tsx';
import { Time } from '../components/Time.tsx';
import { JobLink } from './BoardLinks.tsx';
import { PortalLink } from './PortalLink.tsx';
import { SendEvent } from './SendEvent.tsx';

interface EventOutcomeProps {
  workspaceId: string;
  event: {
    id: string;
    type: string;
    created_at: string;
    resource_id?: string | null;
    cancelled?: boolean;
    erased?: boolean;
  };
}

/** An event and what became of it, with links into its workspace's portal. */
export function EventOutcome({ workspaceId, event }: EventOutcomeProps): ReactNode {
  return (
    <Card
      flush
      title={
        <>
          <span className="mono">{event.type}</span> <EventBadges {...event} />
        </>
      }
      actions={
        <p className="muted small">
          <PortalLink workspaceId={workspaceId} to={`/events/${event.id}`} className="mono">
            {event.id}
          </PortalLink>
          {event.resource_id && (
            <>
              {' '}
              about <code>{event.resource_id}</code>
            </>
          )}{' '}
          in <Link to={`/workspaces/${workspaceId}`}>{workspaceId}</Link>, <Time at={event.created_at} />
        </p>
      }
    >
      <EventDeliveries
        eventId={event.id}
        workspaceId={workspaceId}
        otherTools={(endpointId) => (
          <div className="row-tools">
            <SendEvent workspaceId={workspaceId} event={event} endpointId={endpointId} />
          </div>
        )}
        link={(delivery, text) => (
          <>
            <PortalLink workspaceId={workspaceId} to={deliveryPath(delivery)} className="row-link">
              {text}
            </PortalLink>
            <div className="row-tools">
              <JobLink delivery={delivery} />
              <SendEvent
                workspaceId={workspaceId}
                event={event}
                endpointId={delivery.endpoint_id}
                delivery={delivery}
              />
            </div>
          </>
        )}
      />
    </Card>
  );
}
