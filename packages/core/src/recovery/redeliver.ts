// Sends one event on request, whether or not it is owed: a redelivery, or a test.
import { ApiError, notFound, TEST_EVENT_TYPE } from '@hookline/contract';
import {
  findDeliveryRef,
  insertTestEvent,
  statement,
  withHistoryLock,
  type EndpointRef,
  type Transaction,
} from '@hookline/db';
import type { Scheduled } from '@hookline/queue';
import { newId } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { requireEnabledEndpoint } from '../endpoints/find-endpoint.ts';
import { CANCELLATIONS_OVER_ROW } from '../incidents/coverage.ts';
import { keepLoggedAsArrived } from '../log/arrivals.ts';
import { findDelivery, type DeliveryRow } from '../log/deliveries.ts';
import { lockRows, makeDeliveries } from '../owed/new-deliveries.ts';
import { JOB_COLUMNS, type Standing } from '../owed/states.ts';
import { keepOnceOwed, readSubscriber, type Subscriber } from '../owed/subscriptions.ts';
import { readCandidates, type Candidate } from './selection.ts';

/** Queues the one delivery that `make` gives. Gives it as it was committed, before a worker can have touched it. */
async function sendNow(
  context: Context,
  endpoint: EndpointRef,
  make: (tx: Transaction, now: Date) => Promise<Scheduled[]>,
): Promise<DeliveryRow> {
  await requireEnabledEndpoint(context.db, endpoint.workspaceKey, endpoint.id);
  const now = context.clock.now();
  const { jobs, row } = await withHistoryLock(context.db, endpoint.workspaceKey, async (tx) => {
    const made = await make(tx, now);
    return { jobs: made, row: (await findDelivery(tx, made[0]?.id ?? '', now)) as DeliveryRow };
  });
  await context.tryQueue(() => context.queue.offer(jobs, now));
  return row;
}

// It overrides what has been cancelled so far, and no recovery's pace or stop applies to it. If it is due, it keeps its place.
const tryNow = statement<{ endpointId: string; eventId: string; standing: Standing; now: Date }, Scheduled>(
  `UPDATE owed o SET due_at = least(due_at, $now), own_due_at = NULL, released_by = 'redelivery', standing = $standing,
                     withdrawn = NULL, overrides = ${CANCELLATIONS_OVER_ROW}
   WHERE event_id = $eventId AND endpoint_id = $endpointId RETURNING ${JOB_COLUMNS}, false AS held`,
);

/** Of an event that has no row. */
async function standingOf(tx: Transaction, endpoint: Subscriber, event: Candidate): Promise<Standing> {
  if ((await keepLoggedAsArrived(tx, endpoint.id, [event])).length > 0) return 'arrived';
  if (event.cancelled) return 'cancelled';
  return (await keepOnceOwed(tx, endpoint, [event])).length > 0 ? 'arrived' : 'never_owed';
}

export type Resend = ({ deliveryId: string } | { eventId: string }) & { maySendCancelled: boolean };

async function findEventOf(tx: Transaction, endpoint: Subscriber, resend: Resend): Promise<Candidate> {
  const byDelivery = 'deliveryId' in resend;
  const delivery = byDelivery ? await findDeliveryRef(tx, resend.deliveryId) : undefined;
  if (byDelivery && delivery?.endpointId !== endpoint.id) throw notFound('delivery', resend.deliveryId);
  const eventId = byDelivery ? (delivery?.eventId as string) : resend.eventId;
  const [event] = await readCandidates(tx, { ...endpoint, eventIds: [eventId] });
  // A test event is for the one endpoint that it was made for.
  if (!byDelivery && !event?.sequence) throw notFound('event', eventId);
  if (!event || event.erased)
    throw new ApiError('EVENT_ERASED', "This event's data has been erased, so it cannot be sent again.");
  if (event.cancelled && !resend.maySendCancelled)
    throw new ApiError('EVENT_CANCELLED', 'This event has been cancelled, so only the role admin can send it.');
  return event;
}

/** If the event has a pending delivery to the endpoint, its next attempt comes now, and no other is made. */
export function redeliver(context: Context, ref: EndpointRef, resend: Resend): Promise<DeliveryRow> {
  return sendNow(context, ref, async (tx, now) => {
    const endpoint = await readSubscriber(tx, ref.id);
    const event = await findEventOf(tx, endpoint, resend);
    const { eventId } = event;
    const [row] = await lockRows(tx, { endpointId: ref.id, eventIds: [eventId] });
    const before = row?.standing ?? (await standingOf(tx, endpoint, event));
    const standing = event.cancelled && before !== 'arrived' ? 'cancelled' : before;
    await makeDeliveries(tx, [{ eventId, standing }], { endpointId: ref.id, origin: 'redeliver', now });
    return tryNow(tx, { endpointId: ref.id, eventId, standing, now });
  });
}

/** Without an `example`, the event's type is `webhook.test`. Its `data` is JSON text. */
export function sendTestEvent(
  context: Context,
  endpoint: EndpointRef,
  example?: { type: string; data: string },
): Promise<DeliveryRow> {
  const { type, data } = example ?? {
    type: TEST_EVENT_TYPE,
    data: JSON.stringify({ message: 'This is a test event.', endpoint_id: endpoint.id }),
  };
  return sendNow(context, endpoint, async (tx, now) => {
    const id = newId('evt', now);
    await insertTestEvent(tx, { id, workspaceKey: endpoint.workspaceKey, type, data: Buffer.from(data), now });
    return makeDeliveries(tx, [{ eventId: id, standing: 'never_owed' }], {
      endpointId: endpoint.id,
      origin: 'test',
      now,
    });
  });
}
