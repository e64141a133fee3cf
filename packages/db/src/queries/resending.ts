import type { DeliveryOrigin } from '@hookline/contract';
import type { Sql, Transaction } from '../database.ts';
import { walkIndex } from '../paging.ts';
import { columns } from '../parameters.ts';
import { MAY_BE_MISSING, PARKED_AFTER, parkingTime, WORKSPACE_IS_LIVE } from '../states.ts';
import type { EndpointRef } from './endpoints.ts';
import { latestDeliveries } from './event-at-endpoint.ts';
import { asPending, type PendingDelivery } from './pending.ts';
import { isCancelled } from './stopped.ts';

/** What the kept records say of one event at one endpoint. */
export interface EventHistory {
  eventId: string;
  type: string;
  sequence: number | null;
  createdAt: Date;
  orderingKey: string | null;
  erased: boolean;
  /** A cancellation covers it, so only a redelivery may send it. */
  cancelled: boolean;
  dataBytes: number;
  /** Some delivery of it is kept. */
  recorded: boolean;
  delivered: boolean;
  /** It was delivered under a record that has been purged. */
  reached: boolean;
  /** Oldest first. Only data from release 0.1.0 has more than one. */
  pendingIds: string[];
  /** When the first of those is due. Null if there is none, or if it is parked. */
  dueAt: Date | null;
  reconcileRound: number;
}

/** `events` is a query that gives whole rows of that table. The first parameter is the endpoint's id. */
function historyOf(events: string): string {
  return `
    SELECT e.id AS event_id, e.type, e.sequence, e.created_at, e.ordering_key, e.data IS NULL AS erased,
           ${isCancelled('e', '$1')} AS cancelled,
           coalesce(octet_length(e.data), 0) AS data_bytes, h.* FROM (${events}) e, LATERAL (
      SELECT count(*) > 0 AS recorded, coalesce(bool_or(status = 'delivered'), false) AS delivered,
             coalesce(bool_or(reached), false) AS reached, coalesce(max(reconcile_round), 0) AS reconcile_round,
             coalesce(array_agg(id ORDER BY id) FILTER (WHERE status = 'pending'), '{}') AS pending_ids,
             min(next_attempt_at) FILTER (WHERE next_attempt_at < ${PARKED_AFTER}) AS due_at
      FROM ${latestDeliveries({ event: 'e.id', endpoint: '$1::text' })} d
    ) h ORDER BY e.sequence`;
}

export function historyOfEvents(sql: Sql, endpointId: string, eventIds: string[]): Promise<EventHistory[]> {
  return sql.rows(historyOf('SELECT * FROM events WHERE id = ANY($2)'), [endpointId, eventIds]);
}

export function historyOfRange(
  sql: Sql,
  endpoint: EndpointRef,
  after: number,
  last: number,
  limit: number,
): Promise<EventHistory[]> {
  return sql.rows(
    historyOf(
      'SELECT * FROM events WHERE workspace_key = $2 AND sequence > $3 AND sequence <= $4 ORDER BY sequence LIMIT $5',
    ),
    [endpoint.id, endpoint.workspaceKey, after, last, limit],
  );
}

/** Of the events after a sequence whose latest delivery has failed. */
export function historyOfFailures(sql: Sql, endpointId: string, after: number, limit: number): Promise<EventHistory[]> {
  return sql.rows(
    historyOf(`SELECT * FROM events WHERE id = ANY(ARRAY(
      SELECT event_id FROM deliveries
      WHERE ${MAY_BE_MISSING}
        AND ${walkIndex({ from: { endpoint_id: '$1::text', event_sequence: '$2::bigint' }, direction: 'ASC', rows: limit })}
        ))`),
    [endpointId, after],
  );
}

/** The highest events whose delivered records were purged: of all, and of those from before the endpoint was made. */
export interface PurgeMarks {
  purgedDeliveredSequence: number;
  purgedEarlierSequence: number;
}

export async function readPurgeMarks(sql: Sql, endpointId: string): Promise<PurgeMarks> {
  const [marks] = await sql.rows<PurgeMarks>(
    'SELECT purged_delivered_sequence, purged_earlier_sequence FROM endpoint_health WHERE endpoint_id = $1',
    [endpointId],
  );
  return marks ?? { purgedDeliveredSequence: 0, purgedEarlierSequence: 0 };
}

export function loadPayloads(sql: Sql, eventIds: string[]): Promise<{ id: string; data: Buffer }[]> {
  return sql.rows('SELECT id, data FROM events WHERE id = ANY($1)', [eventIds]);
}

export interface Resend {
  id: string;
  eventId: string;
  reconcileRound: number;
  reached: boolean;
  orderingKey?: string;
}

/** Those of a recovery start out parked. */
export function insertResends(
  sql: Sql,
  endpointId: string,
  origin: DeliveryOrigin,
  resends: Resend[],
  now: Date,
  recovery?: { id: string; createdAt: Date },
): Promise<PendingDelivery[]> {
  const insert = `
    INSERT INTO deliveries (id, workspace_key, endpoint_id, event_id, event_type, event_sequence, data_bytes, origin,
                            reconcile_round, reached, ordering_key, recovery_id, created_at, next_attempt_at)
    SELECT r.id, e.workspace_key, $1, e.id, e.type, e.sequence, octet_length(e.data), $2, r.reconcile_round, r.reached,
           r.ordering_key, $9, $3, $10
    FROM unnest($4::text[], $5::text[], $6::int[], $7::boolean[], $8::text[])
      AS r(id, event_id, reconcile_round, reached, ordering_key)
    JOIN events e ON e.id = r.event_id AND e.id = ANY($5)
    RETURNING *`;
  const countUsage = `
    INSERT INTO usage_entries (workspace_id, day, deliveries)
    SELECT w.id, d.created_at::date, count(*) FROM d JOIN workspaces w ON w.key = d.workspace_key
    WHERE ${WORKSPACE_IS_LIVE} GROUP BY 1, 2`;
  return sql.rows(asPending(insert, 'd.id', countUsage), [
    endpointId,
    origin,
    now,
    ...columns(resends, 'id', 'eventId', 'reconcileRound', 'reached', 'orderingKey'),
    recovery?.id,
    recovery ? parkingTime(recovery) : now,
  ]);
}

/**
 * Locks the events' deliveries that are not delivered. It takes them in one statement and
 * by id, as a worker does when it records attempts, so that the two cannot deadlock.
 */
export async function lockUnfinished(tx: Transaction, endpointId: string, eventIds: string[]): Promise<void> {
  await tx.rows(
    `SELECT FROM deliveries WHERE id = ANY(ARRAY(
       SELECT id FROM (SELECT * FROM deliveries WHERE event_id = ANY($2) OFFSET 0) d
       WHERE endpoint_id = $1 AND status <> 'delivered'
     )) ORDER BY id FOR UPDATE`,
    [endpointId, eventIds],
  );
}

/** Follows `lockUnfinished`. */
export async function clearReconcile(tx: Transaction, endpointId: string, eventIds: string[]): Promise<void> {
  await tx.rows(
    `UPDATE deliveries SET reconcile_at = NULL WHERE id = ANY(ARRAY(
       SELECT id FROM (SELECT * FROM deliveries WHERE event_id = ANY($2) OFFSET 0) d
       WHERE endpoint_id = $1 AND reconcile_at IS NOT NULL
     ))`,
    [endpointId, eventIds],
  );
}

/** Follows `lockUnfinished`. A new delivery stands for the event from here on, also for reconciliation. */
export async function supersedeFailures(tx: Transaction, endpointId: string, eventIds: string[]): Promise<void> {
  await tx.rows(
    `UPDATE deliveries SET superseded = true, reconcile_at = NULL WHERE id = ANY(ARRAY(
       SELECT id FROM (SELECT * FROM deliveries WHERE event_id = ANY($2) OFFSET 0) d
       WHERE endpoint_id = $1 AND status = 'failed' AND (NOT superseded OR reconcile_at IS NOT NULL)
     ))`,
    [endpointId, eventIds],
  );
}

/** Gives how many it cleared. */
export async function abandonReconcile(sql: Sql, endpointId: string, limit: number): Promise<number> {
  const rows = await sql.rows(
    `UPDATE deliveries SET reconcile_at = NULL
     WHERE id = ANY(ARRAY(
       SELECT id FROM deliveries
       WHERE id = ANY(ARRAY(SELECT id FROM deliveries WHERE endpoint_id = $1 AND reconcile_at IS NOT NULL LIMIT $2))
       ORDER BY id FOR NO KEY UPDATE
     )) RETURNING id`,
    [endpointId, limit],
  );
  return rows.length;
}

/** Starts from the endpoints, so that rows which wait for a disabled one cost nothing. */
export function listEndpointsToReconcile(sql: Sql, now: Date): Promise<EndpointRef[]> {
  return sql.rows(
    `SELECT e.id, e.workspace_key FROM endpoints e, LATERAL (
       SELECT FROM deliveries WHERE endpoint_id = e.id AND reconcile_at <= $1 ORDER BY reconcile_at LIMIT 1
     ) due WHERE e.disabled_reason IS NULL`,
    [now],
  );
}

export async function listEventsToReconcile(sql: Sql, endpointId: string, now: Date, limit: number): Promise<string[]> {
  const rows = await sql.rows<{ eventId: string }>(
    'SELECT event_id FROM deliveries WHERE endpoint_id = $1 AND reconcile_at <= $2 ORDER BY reconcile_at LIMIT $3',
    [endpointId, now, limit],
  );
  return rows.map(({ eventId }) => eventId);
}
