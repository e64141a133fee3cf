// Which events a cancellation or an erasure covers, as SQL for other statements. Both are withdrawals. A withdrawal has a
// range of sequences in each workspace that it concerns, and holds from the moment that those are stored.
//
// A cancellation with `since` covers every matching event of its range. One without covers only those that were still
// owed, so these are remembered one by one, before their rows in `owed` go.
//
// The aliases in here are long so that they hide none of the caller's.
import { statement, typeMatches, type Sql } from '@hookline/db';

/** What follows `SELECT` in a query for the withdrawals whose conditions an event at an endpoint meets. */
function withdrawalsOver(workspaceKey: string, sequence: string, type: string, endpointId: string): string {
  return `FROM withdrawn_ranges a_range JOIN withdrawals a_withdrawal ON a_withdrawal.id = a_range.withdrawal_id
    WHERE a_range.workspace_key = ${workspaceKey} AND ${sequence} > a_range.after_sequence AND ${sequence} <= a_range.last_sequence
      AND (a_withdrawal.endpoint_id IS NULL OR a_withdrawal.endpoint_id = ${endpointId})
      AND ${typeMatches('a_withdrawal.events', type)}`;
}

const OVER_ROW = withdrawalsOver('o.workspace_key', 'o.event_sequence', 'o.event_type', 'o.endpoint_id');
const overEvent = (endpointId: string): string =>
  withdrawalsOver('event.workspace_key', 'event.sequence', 'event.type', endpointId);

/** It is worked out once for a whole statement, so rows cost nothing while no withdrawal is running. */
const ANY_RUNS = "EXISTS (SELECT FROM withdrawn_ranges WHERE stage <> 'done')";

const erases = (resourceId: string): string =>
  `a_withdrawal.erase AND (a_range.resource_id IS NULL OR a_range.resource_id = ${resourceId})`;

/** Of the row `o` of `owed`: a running withdrawal has yet to come to it. A later redelivery overrides a cancellation. */
export const AWAITS_WITHDRAWAL = `(${ANY_RUNS} AND EXISTS (
  SELECT ${OVER_ROW} AND a_range.stage <> 'done' AND (
    (${erases('(SELECT resource_id FROM events WHERE id = o.event_id)')})
    OR (a_range.stage = 'cancelling' AND a_withdrawal.id <> ALL(coalesce(o.overrides, '{}')))
  ) OFFSET 0
))`;

/**
 * Of the row `o`: it was made while a cancellation of its event was being stored, which found nothing owed and so has no
 * batch that would come to it.
 */
export const SLIPPED_PAST_CANCELLATION = `(o.origin <> 'publish' AND EXISTS (
  SELECT ${OVER_ROW} AND a_withdrawal.since IS NOT NULL AND a_withdrawal.id <> ALL(coalesce(o.overrides, '{}')) OFFSET 0
))`;

/** An array of the ids of the cancellations over the row `o`. */
export const CANCELLATIONS_OVER_ROW = `ARRAY(SELECT a_withdrawal.id ${OVER_ROW} AND a_withdrawal.kind = 'cancellation')`;

/** The row shows that its event was still owed when the cancellation came. One that a later redelivery has made does not. */
const wasOwed = (row: string): string => `${row}.standing <> 'arrived'
  AND (${row}.standing = 'cancelled' OR a_withdrawal.id <> ALL(coalesce(${row}.overrides, '{}')))`;

/** A write that must come before the given rows of `owed` go, or a running cancellation would lose sight of their events. */
export function rememberCancelled(rows: string): string {
  return `INSERT INTO cancelled_events (event_id, withdrawal_id)
    SELECT DISTINCT o.event_id, running.id FROM ${rows} o, LATERAL (
      SELECT a_withdrawal.id ${OVER_ROW} AND a_range.stage = 'cancelling' AND a_withdrawal.since IS NULL AND ${wasOwed('o')} OFFSET 0
    ) running WHERE ${ANY_RUNS} ORDER BY 1, 2 ON CONFLICT DO NOTHING`;
}

/** Of the row `event` of `events`: it is erased, or about to be. */
export const IS_ERASED = `(event.data IS NULL OR (${ANY_RUNS} AND EXISTS (
  SELECT ${overEvent('NULL')} AND a_range.stage <> 'done' AND ${erases('event.resource_id')} OFFSET 0
)))`;

/** Of the row `event`: it is cancelled at this endpoint, whether or not it had a delivery. With `NULL`, at all of them. */
export function isCancelled(endpointId: string): string {
  return `(EXISTS (SELECT FROM withdrawn_ranges) AND EXISTS (
    SELECT ${overEvent(endpointId)} AND a_withdrawal.kind = 'cancellation' AND (
      a_withdrawal.since IS NOT NULL
      OR EXISTS (SELECT FROM cancelled_events WHERE event_id = event.id AND withdrawal_id = a_withdrawal.id OFFSET 0)
      OR a_range.stage = 'cancelling' AND EXISTS (
        SELECT FROM owed WHERE event_id = event.id AND endpoint_id = coalesce(a_withdrawal.endpoint_id, endpoint_id)
          AND ${wasOwed('owed')} OFFSET 0
      )
    ) OFFSET 0
  ))`;
}

const listCancelled = statement<{ ids: string[] }, { id: string }>(
  `SELECT id FROM events event WHERE EXISTS (SELECT FROM withdrawn_ranges) AND id = ANY($ids) AND ${isCancelled('NULL')}`,
);

/** Tells of each event whether it is cancelled at every endpoint. */
export async function withCancelled<Event extends { id: string }>(
  sql: Sql,
  events: Event[],
): Promise<(Event & { cancelled: boolean })[]> {
  const found = events.length > 0 ? await listCancelled(sql, { ids: events.map(({ id }) => id) }) : [];
  const cancelled = new Set(found.map(({ id }) => id));
  return events.map((event) => Object.assign(event, { cancelled: cancelled.has(event.id) }));
}
