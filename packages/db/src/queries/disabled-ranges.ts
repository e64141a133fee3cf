import type { Sql, Transaction } from '../database.ts';
import type { EndpointRef } from './endpoints.ts';
import { latestDeliveries } from './event-at-endpoint.ts';

/** Both of these need the workspace's counter locked, and its `sequence`. */
export async function openDisabledRange(tx: Transaction, endpointId: string, sequence: number): Promise<void> {
  await closeDisabledRange(tx, endpointId, sequence);
  await tx.rows('INSERT INTO disabled_ranges (endpoint_id, after_sequence, cleared_sequence) VALUES ($1, $2, $2)', [
    endpointId,
    sequence,
  ]);
}

export async function closeDisabledRange(tx: Transaction, endpointId: string, sequence: number): Promise<void> {
  await tx.rows(
    `WITH empty AS (DELETE FROM disabled_ranges WHERE endpoint_id = $1 AND last_sequence IS NULL AND after_sequence >= $2)
     UPDATE disabled_ranges SET last_sequence = $2 WHERE endpoint_id = $1 AND last_sequence IS NULL AND after_sequence < $2`,
    [endpointId, sequence],
  );
}

/** The part of a range that may hold missing events: the sequences above `after`, up to `last`. */
export interface UnclearedRange {
  id: number;
  after: number;
  last: number;
}

const RANGES = `disabled_ranges r JOIN endpoints e ON e.id = r.endpoint_id
  JOIN workspace_counters c ON c.workspace_key = e.workspace_key`;
const IS_UNCLEARED = 'r.cleared_sequence < coalesce(r.last_sequence, c.sequence)';

/** Oldest first. */
export function listUnclearedRanges(sql: Sql, endpointId: string, limit: number): Promise<UnclearedRange[]> {
  return sql.rows(
    `SELECT r.id, r.cleared_sequence AS after, coalesce(r.last_sequence, c.sequence) AS last FROM ${RANGES}
     WHERE r.endpoint_id = $1 AND ${IS_UNCLEARED} ORDER BY r.after_sequence LIMIT $2`,
    [endpointId, limit],
  );
}

export function listEndpointsWithUnclearedRanges(sql: Sql): Promise<EndpointRef[]> {
  return sql.rows(
    `SELECT DISTINCT e.id, e.workspace_key FROM ${RANGES}
     WHERE ${IS_UNCLEARED} AND e.disabled_reason IS DISTINCT FROM 'deleted'`,
    [],
  );
}

export async function clearRangeUpTo(sql: Sql, id: number, sequence: number): Promise<void> {
  await sql.rows('UPDATE disabled_ranges SET cleared_sequence = $2 WHERE id = $1 AND cleared_sequence < $2', [
    id,
    sequence,
  ]);
}

/** Those whose events have all been purged. Gives how many went. */
export async function deletePurgedRanges(sql: Sql, limit: number): Promise<number> {
  const rows = await sql.rows(
    `DELETE FROM disabled_ranges WHERE id = ANY(ARRAY(
       SELECT r.id FROM ${RANGES} WHERE r.last_sequence <= c.swept_sequence AND NOT EXISTS (
         SELECT FROM events WHERE workspace_key = e.workspace_key AND sequence > r.after_sequence AND sequence <= r.last_sequence
         OFFSET 0
       ) LIMIT $1
     )) RETURNING 1`,
    [limit],
  );
  return rows.length;
}

/** What is stored about one event at one endpoint. */
export interface EventAtEndpoint {
  endpointId: string;
  /** Null if no delivery is kept. */
  status: 'delivered' | 'pending' | 'failed' | null;
  wasDisabled: boolean;
}

export function readEventAtEndpoints(
  sql: Sql,
  event: { id: string; sequence: number | null },
  endpointIds: string[],
): Promise<EventAtEndpoint[]> {
  return sql.rows(
    `SELECT e.id AS endpoint_id, kept.status, coalesce((
       SELECT coalesce(last_sequence >= $2, true) FROM disabled_ranges WHERE endpoint_id = e.id AND after_sequence < $2
       ORDER BY after_sequence DESC LIMIT 1
     ), false) AS was_disabled
     FROM unnest($3::text[]) AS e(id), LATERAL (
       SELECT CASE WHEN bool_or(status = 'delivered' OR reached) THEN 'delivered'
                   WHEN bool_or(status = 'pending') THEN 'pending' WHEN count(*) > 0 THEN 'failed' END AS status
       FROM ${latestDeliveries({ event: '$1::text', endpoint: 'e.id' })} d
     ) kept`,
    [event.id, event.sequence, endpointIds],
  );
}
