import type { DeliveryOrigin } from '@hookline/contract';
import {
  supersedeFailures,
  insertResends,
  type EventHistory,
  type PendingDelivery,
  type Transaction,
} from '@hookline/db';
import { newId } from '@hookline/runtime';
import { orderingKeyOf } from '../sending/ordering.ts';

// An event gets no second pending delivery to an endpoint. All who add one hold the workspace's history lock, and look
// at the event's history first. A unique index cannot keep this rule, since release 0.1.0 has stored such pairs.

export function hasArrived(history: EventHistory): boolean {
  return history.delivered || history.reached;
}

/**
 * Makes a new delivery of each event. It takes over reconciliation from the earlier ones, so there is one chain. The
 * caller has locked those with `lockUnfinished`.
 */
export async function resend(
  tx: Transaction,
  endpointId: string,
  events: EventHistory[],
  origin: DeliveryOrigin,
  now: Date,
  recovery?: { id: string; createdAt: Date; ordered: boolean },
): Promise<PendingDelivery[]> {
  if (events.length === 0) return [];
  await supersedeFailures(
    tx,
    endpointId,
    events.filter((event) => event.recorded).map((event) => event.eventId),
  );
  const resends = events.map((event) => ({
    id: newId('dlv', now),
    eventId: event.eventId,
    reconcileRound: event.reconcileRound + (origin === 'reconcile' ? 1 : 0),
    reached: event.reached,
    orderingKey: recovery?.ordered ? orderingKeyOf(origin, event.orderingKey) : undefined,
  }));
  return insertResends(tx, endpointId, origin, resends, now, recovery);
}
