import type { Delivery, EventOutcome } from '@hookline/client';
import type { ReactNode } from 'react';
import { useApi } from '../api/ApiProvider.tsx';
import { isCancelledAt, outcomeAt, outcomesCall, useOutcomes } from '../api/outcomes.ts';
import { EVERY, useAnswer } from '../api/queries.ts';
import { DialogButton } from '../components/Dialog.tsx';
import { Form } from '../components/Form.tsx';
import { useRights } from './rights.ts';

interface SendEventProps {
  workspaceId: string;
  event: { id: string; type: string; cancelled?: boolean; erased?: boolean };
  endpointId: string;
  /** The row's delivery, if it has one. */
  delivery?: Delivery;
}

const REDELIVER = { label: 'Redeliver', title: 'Send this event again?', submit: 'Send again' };
const TRY_NOW = { label: 'Try now', title: 'Make the next attempt now?', submit: 'Make the attempt' };
const SEND = { label: 'Send', title: 'Send this event?', submit: 'Send the event' };

/** Nothing for a row whose event has arrived, is on its way, or was never for this endpoint. */
function wordsFor(outcome: EventOutcome['outcome'] | undefined, delivery?: Delivery): typeof SEND | undefined {
  if (!delivery) return outcome && ['disabled', 'failed', 'cancelled', 'erased'].includes(outcome) ? SEND : undefined;
  if (delivery.arrived || delivery.status === 'delivered') return undefined;
  if (delivery.status === 'failed') return outcome === 'pending' ? undefined : REDELIVER;
  // A redelivery would wait for these too.
  return delivery.attempt_count > 0 && !['freeze', 'order'].includes(delivery.waiting_for ?? '') ? TRY_NOW : undefined;
}

/**
 * Sends an event that has not reached an endpoint, or says why that would be refused. `support` has no other page for
 * it, since its portal is read-only.
 */
export function SendEvent({ workspaceId, event, endpointId: id, delivery }: SendEventProps): ReactNode {
  const { data: outcomes } = useOutcomes(event.id, workspaceId);
  const outcome = outcomeAt(outcomes, id);
  const words = outcomes && wordsFor(outcome, delivery);
  const cancelled = event.cancelled || isCancelledAt(outcomes, id) || delivery?.last_error?.code === 'cancelled';
  const erased = event.erased || outcome === 'erased';
  return (
    words && <Offer {...{ workspaceId, delivery, words }} endpointId={id} event={{ ...event, cancelled, erased }} />
  );
}

function Offer({
  workspaceId,
  event,
  endpointId: id,
  delivery,
  words,
}: SendEventProps & { words: typeof SEND }): ReactNode {
  const api = useApi();
  const { canSupport, isAdmin } = useRights();
  const endpoint = useAnswer('GET /webhook-endpoints/{id}', { params: { id }, workspaceId }, EVERY.seldom).data;
  const hindrances = [
    // A row without a delivery says these two by its outcome.
    delivery && event.erased && 'Event erased',
    delivery && event.cancelled && 'Event cancelled',
    endpoint?.status === 'disabled' &&
      (endpoint.disabled_reason === 'manual' ? 'Endpoint paused' : 'Endpoint disabled'),
  ].filter(Boolean);
  const maySend = (event.cancelled ? isAdmin : canSupport) && !event.erased && endpoint?.status === 'enabled';

  const send = async (): Promise<void> => {
    const latest = await api.request('GET /events/{id}/endpoints', outcomesCall(event.id, workspaceId));
    if (outcomeAt(latest, id) === 'delivered')
      throw new Error('This event has arrived meanwhile, so it was not sent again.');
    // A test event can be sent only by its delivery.
    if (delivery) {
      const params = { id, deliveryId: delivery.id };
      await api.request('POST /webhook-endpoints/{id}/deliveries/{deliveryId}/redeliver', { params, workspaceId });
    } else {
      const params = { id, eventId: event.id };
      await api.request('POST /webhook-endpoints/{id}/events/{eventId}/send', { params, workspaceId });
    }
  };
  return (
    <>
      {hindrances.length > 0 && <span className="muted small">{hindrances.join(' · ')}</span>}
      {maySend && (
        <DialogButton label={words.label} title={words.title} className="quiet">
          {(close) => (
            <Form submit={words.submit} danger={event.cancelled} onSubmit={() => send().then(close)} onCancel={close}>
              <p>
                This <code>{event.type}</code> has not reached the endpoint. It goes to {endpoint.url}.
                {event.cancelled && <strong> An operator has cancelled it.</strong>}
              </p>
            </Form>
          )}
        </DialogButton>
      )}
    </>
  );
}
