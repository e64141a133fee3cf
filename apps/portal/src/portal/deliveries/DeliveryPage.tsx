import type { DeliveryDetail } from '@hookline/contract';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { statusOf } from '../../api/errors.ts';
import { isCancelledAt, useOutcomes } from '../../api/outcomes.ts';
import { EVERY, refreshFor, useAnswer } from '../../api/queries.ts';
import { Card } from '../../components/Card.tsx';
import { formerUrl } from '../../components/DeliveryTable.tsx';
import { Fact, Facts } from '../../components/Facts.tsx';
import { Loaded } from '../../components/Loaded.tsx';
import { NextAttempt } from '../../components/NextAttempt.tsx';
import { Notice } from '../../components/Notice.tsx';
import { PageHeader } from '../../components/PageHeader.tsx';
import { DeliveryBadge } from '../../components/StatusBadges.tsx';
import { Time } from '../../components/Time.tsx';
import { explainError, ORIGINS } from '../../text/outcomes.ts';
import { Payload } from '../events/Payload.tsx';
import { useSession } from '../session.ts';
import { Attempts } from './Attempts.tsx';
import { Redeliver } from './Redeliver.tsx';

export function DeliveryPage(): ReactNode {
  const { id = '', deliveryId = '' } = useParams();
  const query = useAnswer(
    'GET /webhook-endpoints/{id}/deliveries/{deliveryId}',
    { params: { id, deliveryId } },
    (delivery) => refreshFor(delivery ? [delivery] : []),
  );
  return (
    <Loaded query={query} page>
      {(delivery) => <DeliveryView delivery={delivery} />}
    </Loaded>
  );
}

/** Undefined until that is known. */
function useIsCancelled({ event_id: id, endpoint_id, last_error }: DeliveryDetail): boolean | undefined {
  const event = useAnswer('GET /events/{id}', { params: { id } });
  const outcomes = useOutcomes(id);
  if (last_error?.code === 'cancelled') return true;
  if (event.isPending || outcomes.isPending) return undefined;
  return event.data?.cancelled ?? isCancelledAt(outcomes.data, endpoint_id);
}

function DeliveryView({ delivery }: { delivery: DeliveryDetail }): ReactNode {
  const { canWrite } = useSession();
  const { endpoint_id: id, last_error: error } = delivery;
  const { data: endpoint, error: refusal } = useAnswer('GET /webhook-endpoints/{id}', { params: { id } }, EVERY.seldom);
  const isDeleted = statusOf(refusal) === 404;
  const isCancelled = useIsCancelled(delivery);
  const sendable = canWrite && delivery.request_body !== null && isCancelled === false;
  const last = delivery.attempts.at(-1);
  const sentTo = last && (last.url ?? last.host);
  const hasMoved = endpoint && formerUrl(delivery, endpoint);

  return (
    <>
      <PageHeader
        title={delivery.event_type}
        back={{ to: `/endpoints/${id}`, label: 'Endpoint' }}
        badge={<DeliveryBadge {...delivery} />}
        summary={sentTo ? `Sent to ${sentTo}` : endpoint && `For ${endpoint.url}`}
      >
        {sendable && endpoint?.status === 'enabled' && <Redeliver delivery={delivery} />}
        {sendable && endpoint?.status === 'disabled' && (
          <Link className="button" to={`/endpoints/${id}`}>
            Enable the endpoint to redeliver
          </Link>
        )}
      </PageHeader>
      {isCancelled && (
        <Notice tone="warning" title="This event was cancelled">
          <p>Only the sender can send it again.</p>
        </Notice>
      )}
      {delivery.status === 'failed' && delivery.arrived ? (
        <Notice tone="good" title="This event has arrived">
          <p>
            This delivery failed, but <Link to={`/events/${delivery.event_id}`}>another one</Link> brought the event to
            the endpoint.
          </p>
        </Notice>
      ) : (
        delivery.status !== 'delivered' &&
        !isCancelled &&
        error && (
          <Notice tone={delivery.status === 'failed' ? 'bad' : 'warning'}>
            <p>{explainError(error)}</p>
          </Notice>
        )
      )}
      <div className="split top">
        <div className="stack">
          <Payload
            label="Request body"
            json={delivery.request_body}
            redacted={delivery.redacted}
            absent={
              isDeleted
                ? 'The body cannot be shown, since the endpoint has been deleted.'
                : "The body cannot be shown: the event's data has been erased, or does not fit the template."
            }
          />
          {last && delivery.request_body !== null && (
            <p className="hint">
              This is the body by the endpoint's present format and template. If either has changed, an earlier attempt
              sent another.
            </p>
          )}
          <Attempts attempts={delivery.attempts} />
        </div>
        <Card title="Details">
          <Facts>
            <Fact name="Delivery">
              <code>{delivery.id}</code>
            </Fact>
            <Fact name="Event">
              <Link className="mono" to={`/events/${delivery.event_id}`}>
                {delivery.event_id}
              </Link>
            </Fact>
            <Fact name="Origin">{ORIGINS[delivery.origin]}</Fact>
            <Fact name="Created">
              <Time at={delivery.created_at} />
            </Fact>
            <Fact name="Next attempt">{delivery.status === 'pending' && <NextAttempt delivery={delivery} />}</Fact>
            <Fact name="Endpoint">{isDeleted ? 'Deleted' : hasMoved && `Now at ${endpoint.url}`}</Fact>
            <Fact name="Ended">{delivery.completed_at && <Time at={delivery.completed_at} />}</Fact>
          </Facts>
        </Card>
      </div>
    </>
  );
}
