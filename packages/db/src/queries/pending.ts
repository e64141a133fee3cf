import type { DeliveryError } from '@hookline/contract';
import type { Sql, Transaction } from '../database.ts';
import { walkIndex } from '../paging.ts';
import { columns } from '../parameters.ts';
import { PARKED_AFTER } from '../states.ts';
import { IS_STOPPED, isFrozen, isWhollyFrozen } from './stopped.ts';

/** Of delivery `d`: an earlier one with its ordering key is pending. Only pending deliveries keep that key. */
const IS_BEHIND = `(d.ordering_key IS NOT NULL AND EXISTS (
  SELECT FROM deliveries earlier
  WHERE earlier.endpoint_id = d.endpoint_id AND earlier.ordering_key = d.ordering_key
    AND earlier.event_sequence < d.event_sequence OFFSET 0
))`;

/**
 * Of delivery `d` and its endpoint `e`: it is not its turn in the endpoint's order. While the backlog of an endpoint
 * that has just become `ordered` is given its keys, nobody can tell whose turn it is, so all of it waits.
 */
export const WAITS_FOR_ORDER = `(e.ordered AND ((d.origin = 'publish' AND e.order_backlog_after IS NOT NULL) OR ${IS_BEHIND}))`;

/** A pending delivery, as much of it as its job needs. */
export interface PendingDelivery {
  id: string;
  workspaceId: string;
  endpointId: string;
  eventId: string;
  eventType: string;
  dataBytes: number;
  nextAttemptAt: Date;
  /** It is parked, its endpoint is paused, it is behind another in its order, or the operator has stopped it. */
  held: boolean;
}

/** `deliveries` is a query that gives whole rows of that table. `alongside` is a write that reads them as `d`. */
export function asPending(deliveries: string, order: string = 'd.id', alongside?: string): string {
  return `
    WITH d AS MATERIALIZED (${deliveries})${alongside ? `, alongside AS (${alongside})` : ''}
    SELECT d.id, coalesce(w.id, '') AS workspace_id, d.endpoint_id, d.event_id, d.event_type, d.data_bytes, d.next_attempt_at,
           e.disabled_reason IS NOT DISTINCT FROM 'manual' OR d.next_attempt_at > ${PARKED_AFTER}
             OR ${WAITS_FOR_ORDER} OR ${IS_STOPPED} AS held
    FROM d JOIN endpoints e ON e.id = d.endpoint_id JOIN workspaces w ON w.key = d.workspace_key
    ORDER BY ${order}`;
}

export interface PendingPosition {
  nextAttemptAt: Date;
  id: string;
}

/** In order of `next_attempt_at`. */
export function listPending(sql: Sql, after: PendingPosition, until: Date, limit: number): Promise<PendingDelivery[]> {
  return sql.rows(
    asPending(
      `SELECT * FROM deliveries WHERE (next_attempt_at, id) > ($1, $2) AND next_attempt_at <= $3
       ORDER BY next_attempt_at, id LIMIT $4`,
      'd.next_attempt_at, d.id',
    ),
    [after.nextAttemptAt, after.id, until, limit],
  );
}

/** Most of an ordered backlog is held, so more of it must be read to find what may go. */
const ORDERED_PAGE = 250;
/** How many frozen deliveries one read passes over, on its way to one that may go. */
export const MOST_PASSED_OVER = 5000;

function backlogFrom(position: string, rows: string | number): string {
  const from = { endpoint_id: 'w.endpoint_id', next_attempt_at: `${position}.next_attempt_at`, id: `${position}.id` };
  return `SELECT * FROM deliveries
          WHERE next_attempt_at IS NOT NULL AND ${walkIndex({ from, inclusive: true, direction: 'ASC', rows })}`;
}

/**
 * For each enabled endpoint, at least `count` pending deliveries from a position on, if it has that many. Stopped ones at
 * the start are passed over.
 */
export function listBacklogs(
  sql: Sql,
  wanted: (PendingPosition & { endpointId: string; count: number })[],
): Promise<PendingDelivery[]> {
  return sql.rows(
    asPending(
      `SELECT page.* FROM unnest($1::text[], $2::timestamptz[], $3::text[], $4::int[]) AS w(endpoint_id, next_attempt_at, id, count)
       JOIN endpoints e ON e.id = w.endpoint_id AND e.disabled_reason IS NULL AND NOT ${isWhollyFrozen('e.workspace_key')}, LATERAL (
         SELECT next_attempt_at, id FROM (SELECT *, row_number() OVER () AS nth FROM (${backlogFrom('w', MOST_PASSED_OVER)}) ahead) d
         WHERE nth = ${MOST_PASSED_OVER} OR NOT ${IS_STOPPED} LIMIT 1
       ) first, LATERAL (${backlogFrom('first', `greatest(w.count, CASE WHEN e.ordered THEN ${ORDERED_PAGE} END)`)}) page`,
      'd.next_attempt_at, d.id',
    ),
    columns(wanted, 'endpointId', 'nextAttemptAt', 'id', 'count'),
  );
}

/** The ids of the next endpoints that have a pending delivery. It reads one index entry for each. */
export async function listEndpointsWithBacklog(sql: Sql, after: string, limit: number): Promise<string[]> {
  const next = (previous: string): string =>
    `(SELECT endpoint_id FROM deliveries WHERE endpoint_id > ${previous} AND next_attempt_at IS NOT NULL
      ORDER BY endpoint_id, next_attempt_at LIMIT 1)`;
  const rows = await sql.rows<{ id: string }>(
    `WITH RECURSIVE found(id) AS (SELECT ${next('$1')} UNION ALL SELECT ${next('found.id')} FROM found WHERE id IS NOT NULL)
     SELECT id FROM found WHERE id IS NOT NULL LIMIT $2`,
    [after, limit],
  );
  return rows.map(({ id }) => id);
}

/** Makes the next attempt due now. One that is due already keeps its place. */
export function bringForward(sql: Sql, ids: string[], now: Date): Promise<PendingDelivery[]> {
  return sql.rows(
    asPending(
      `UPDATE deliveries SET next_attempt_at = least(next_attempt_at, $2)
       WHERE id = ANY(ARRAY(SELECT id FROM deliveries WHERE id = ANY($1) AND completed_at IS NULL ORDER BY id FOR UPDATE))
       RETURNING *`,
    ),
    [ids, now],
  );
}

export interface PendingRef {
  id: string;
  eventType: string;
  eventSequence: number | null;
  reconcileRound: number;
}

/** Skips rows that a worker is recording; their jobs find the endpoint disabled. */
export function lockPendingOfEndpoint(tx: Transaction, endpointId: string, limit: number): Promise<PendingRef[]> {
  return tx.rows(
    `SELECT id, event_type, event_sequence, reconcile_round FROM deliveries
     WHERE endpoint_id = $1 AND status = 'pending' LIMIT $2 FOR UPDATE SKIP LOCKED`,
    [endpointId, limit],
  );
}

export async function failWithoutAttempt(
  sql: Sql,
  rows: { id: string; reconcileAt: Date | null }[],
  error: DeliveryError,
  now: Date,
): Promise<void> {
  await sql.rows(
    `UPDATE deliveries d
     SET status = 'failed', error_code = $5, error_message = $1, completed_at = $2,
         next_attempt_at = NULL, ordering_key = NULL, reconcile_at = CASE WHEN NOT d.reached THEN f.reconcile_at END
     FROM unnest($3::text[], $4::timestamptz[]) AS f(id, reconcile_at)
     WHERE d.id = f.id AND d.id = ANY($3) AND d.completed_at IS NULL`,
    [error.message, now, ...columns(rows, 'id', 'reconcileAt'), error.code],
  );
}

export interface EndpointBacklog {
  endpointId: string;
  paused: boolean;
  /** Not yet due. */
  retrying: number;
  overdue: number;
  /** How many of `retrying` wait for their recovery instead. */
  parked: number;
  /** How many of `overdue` wait behind another in their order. */
  behind: number;
  /** How many of `overdue` are frozen, and not also `behind`. */
  frozen: number;
  /** A freeze holds some that are overdue or parked. */
  waitsForFreeze: boolean;
  /** Of those that are not frozen. */
  oldestDueAt: Date | null;
}

/** Reads pending rows only, so its cost follows the backlog and not the history. */
export function countBacklog(sql: Sql, now: Date): Promise<EndpointBacklog[]> {
  return sql.rows(
    `WITH heads AS (
       SELECT endpoint_id, workspace_key, (array_agg(event_type ORDER BY event_sequence))[1] AS event_type, count(*) AS size,
              (array_agg(next_attempt_at ORDER BY event_sequence))[1] AS due_at
       FROM deliveries WHERE ordering_key IS NOT NULL GROUP BY endpoint_id, ordering_key, workspace_key
     ), lines AS (
       SELECT * FROM heads
       UNION ALL
       SELECT endpoint_id, workspace_key, event_type, 1, next_attempt_at FROM deliveries
       WHERE next_attempt_at IS NOT NULL AND ordering_key IS NULL
     ), types AS MATERIALIZED (
       SELECT endpoint_id, count(*) AS lines, sum(size) AS size, count(*) FILTER (WHERE due_at > $1) AS retrying,
              count(*) FILTER (WHERE due_at > ${PARKED_AFTER}) AS parked, min(due_at) AS due_at, ${isFrozen('lines')} AS frozen
       FROM lines GROUP BY endpoint_id, workspace_key, event_type
     ), counts AS (
       SELECT endpoint_id, sum(retrying)::bigint AS retrying, sum(parked)::bigint AS parked,
              sum(size - retrying)::bigint AS overdue, sum(size - lines)::bigint AS behind,
              coalesce(sum(lines - retrying) FILTER (WHERE frozen), 0)::bigint AS frozen,
              bool_or(frozen AND lines > retrying - parked) AS waits_for_freeze,
              min(due_at) FILTER (WHERE due_at <= $1 AND NOT frozen) AS oldest_due_at
       FROM types GROUP BY endpoint_id
     )
     SELECT counts.*, e.disabled_reason IS NOT NULL AS paused FROM counts JOIN endpoints e ON e.id = endpoint_id`,
    [now],
  );
}
