import { PAYLOAD_BYTES, statement, withPayload, WORKSPACE_IS_LIVE, type Payloads, type Sql } from '@hookline/db';

export interface LatestEvent extends Payloads {
  id: string;
  workspaceId: string;
  inflatedBytes: number | null;
}

const MOST = { workspaces: 5000, events: 100, bytes: 8 * 1024 * 1024 };

const newestOf = (workspace: string, rows: number): string =>
  `SELECT id, created_at, sequence, ${PAYLOAD_BYTES} AS bytes FROM events
   WHERE workspace_key = ${workspace}.workspace_key AND type = $type AND sequence IS NOT NULL ORDER BY sequence DESC LIMIT ${rows}`;

// Types are indexed within a workspace. So this first finds, among the workspaces that have published last, those with the
// newest events of the type. No other can have one of the latest.
const listLatest = statement<{ type: string }, LatestEvent>(
  `WITH active AS (
     SELECT c.workspace_key, w.id FROM workspace_counters c JOIN workspaces w ON w.key = c.workspace_key
     WHERE last_event_at IS NOT NULL AND ${WORKSPACE_IS_LIVE} ORDER BY last_event_at DESC LIMIT ${MOST.workspaces}
   ), having_it AS (
     SELECT active.* FROM active, LATERAL (${newestOf('active', 1)}) newest ORDER BY newest.created_at DESC LIMIT ${MOST.events}
   ), latest AS (
     SELECT event.id, having_it.id AS workspace_id, row_number() OVER newest_first AS place, sum(bytes) OVER newest_first AS total
     FROM having_it, LATERAL (${newestOf('having_it', MOST.events)}) event WHERE bytes > 0
     WINDOW newest_first AS (ORDER BY created_at DESC, sequence DESC, event.id)
   )
   SELECT id, workspace_id, data, inflated_bytes, data_before
   FROM latest, LATERAL (SELECT data, inflated_bytes, data_before FROM events WHERE id = latest.id LIMIT 1) event
   WHERE place <= ${MOST.events} AND total <= ${MOST.bytes} ORDER BY place`,
);

/** Of all workspaces, newest first, and without the erased ones. */
export async function readLatestEvents(sql: Sql, type: string): Promise<LatestEvent[]> {
  return (await listLatest(sql, { type })).map(withPayload);
}
