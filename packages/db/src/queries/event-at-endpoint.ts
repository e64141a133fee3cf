// An event may have gone to thousands of endpoints, and to one of them any number of times. These subqueries tell what
// became of it at one endpoint from a few rows. Their arguments are SQL.
import type { DeliveryStatus } from '@hookline/contract';
import { AFTER_EVERY_ID, walkIndex } from '../paging.ts';

export interface EventAndEndpoint {
  event: string;
  endpoint: string;
}

/** More than an event can have pending at one endpoint. */
const EVERY_PENDING = 1000;

/** The newest deliveries with a status, among those whose id comes before `before`. */
export function newestDeliveries(
  { event, endpoint }: EventAndEndpoint,
  status: string,
  rows: number,
  before: string = `'${AFTER_EVERY_ID}'`,
): string {
  const within = { event_id: event, endpoint_id: endpoint };
  return `(SELECT * FROM deliveries WHERE ${walkIndex({ within, from: { status, id: before }, direction: 'DESC', rows })})`;
}

export function hasDelivery(of: EventAndEndpoint, status: DeliveryStatus): string {
  return `EXISTS (SELECT FROM ${newestDeliveries(of, `'${status}'`, 1)} newest)`;
}

/**
 * The pending deliveries, the newest delivered one and the newest failed one. They speak for all: a new delivery takes over
 * `reached` and `reconcile_round` from those before it, and a purge sets `reached` on all that it leaves.
 */
export function latestDeliveries(of: EventAndEndpoint): string {
  return `(${newestDeliveries(of, "'pending'", EVERY_PENDING)} UNION ALL ${newestDeliveries(of, "'delivered'", 1)}
           UNION ALL ${newestDeliveries(of, "'failed'", 1)})`;
}
