import { storePayload } from '@hookline/db';
import { variedFields } from './realistic-events.ts';

const STEP = 100_000;
const STAMP_DIGITS = Array.from(
  { length: 9 },
  (_, n) => `substr('0123456789abcdefghijklmnopqrstuvwxyz', (($3::bigint + n) / ${36 ** (8 - n)} % 36)::int + 1, 1)`,
).join(' || ');

/** What each past event may have at the workspace's first endpoint, `e`. */
const AT_ENDPOINT = {
  nothing: 'SELECT',
  delivered: `
    INSERT INTO ended_deliveries (id, event_id, workspace_key, endpoint_key, event_type, origin, status, arrived, completed_at,
                                  attempt_count, started_at, duration_ms, response_status, url, response_body)
    SELECT packed, packed, e.workspace_key, e.key, type, 'publish', 'delivered', true, at, 1, at, 1, 200, e.url, '' FROM past, e`,
  missing: `
    INSERT INTO owed (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, state, standing, reason)
    SELECT past.id, e.id, e.workspace_key, sequence, type, bytes, 'missing', 'owed', 'disabled' FROM past, e`,
  pending: `
    INSERT INTO owed (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, state, standing, id, origin,
                      due_at, place, ordering_key)
    SELECT past.id, e.id, e.workspace_key, sequence, type, bytes, 'pending', 'owed', packed, 'publish', at, sequence,
           CASE WHEN e.ordered THEN past.id END FROM past, e`,
};

/**
 * Gives a workspace past events, as publishing would have left them, but far faster. Each has what `as` names in
 * `AT_ENDPOINT`. `small` ones have next to no data, and no keys. They lie a millisecond apart, and end `daysAgo`. Gives the
 * time of the first, in milliseconds.
 */
export async function addHistory(
  { system },
  workspace,
  count,
  { as = 'nothing', daysAgo = 0, resourceId = null, small = false },
) {
  const start = Math.round(Date.now() - daysAgo * 86_400_000 - count);
  const data = Buffer.from(`{"sent":0,"fields":${small ? 0 : variedFields()}}`);
  const stored = storePayload(data);
  for (let done = 0; done < count; done += STEP) {
    const time = start + done;
    await system.sql(
      `WITH counter AS (
         UPDATE workspace_counters
         SET sequence = sequence + $2, last_event_at = greatest(last_event_at, to_timestamp(($3::bigint + $2) / 1000.0))
         WHERE workspace_key = (SELECT key FROM workspaces WHERE id = $1)
         RETURNING workspace_key, sequence - $2 AS base
       ), e AS (
         SELECT * FROM endpoints WHERE id = $4
       ), past AS (
         SELECT workspace_key, base + n AS sequence, to_timestamp(($3::bigint + n) / 1000.0) AS at, 'thing.happened' AS type,
                'evt_' || ${STAMP_DIGITS} || digits || '0000' AS id,
                (lpad(to_hex($3::bigint + n), 12, '0') || digits || '00000')::uuid AS packed, $5::int AS bytes,
                CASE WHEN NOT $9 THEN gen_random_uuid()::text END AS key
         FROM counter, generate_series(1, $2::int) n, concat(lpad(workspace_key::text, 6, '0'), lpad((base + n)::text, 9, '0')) digits
       ), at_endpoint AS (${AT_ENDPOINT[as]})
       INSERT INTO events (id, workspace_key, sequence, type, data, inflated_bytes, resource_id, idempotency_key, data_hash,
                           delivery_count, created_at)
       SELECT id, workspace_key, sequence, type, $6, $7, coalesce($8, reverse(key)), key, left(key, 22), 1, at FROM past`,
      [
        workspace.id,
        Math.min(STEP, count - done),
        time,
        workspace.endpoints[0]?.id,
        data.length,
        stored.data,
        stored.inflatedBytes,
        resourceId,
        small,
      ],
    );
  }
  return start;
}

/** Does now what Postgres would do in the background after so many rows, in the middle of a measurement. */
export async function vacuumAndCheckpoint({ system }) {
  await system.sql('VACUUM ANALYZE');
  await system.sql('CHECKPOINT');
}
