import { unpackId } from '../../packages/db/src/packed-ids.ts';

/** SQL for all deliveries, pending or ended, as a table with `workspace_key`, `endpoint_id`, `status` and `attempt_count`. */
export const DELIVERIES = `(
  SELECT workspace_key, endpoint_id, 'pending' AS status, attempt_count FROM owed WHERE state = 'pending'
  UNION ALL
  SELECT d.workspace_key, e.id, status::text, attempt_count FROM ended_deliveries d JOIN endpoints e ON e.key = endpoint_key
) deliveries`;

/**
 * Gives an endpoint so many failed deliveries, numbered from 1, without their events. Those in `rare` have the type
 * `rare`. Gives their ids, newest first.
 */
export async function addFailedDeliveries({ sql }, endpoint, count, rare) {
  const rows = await sql(
    `WITH made AS (
       INSERT INTO ended_deliveries (id, event_id, workspace_key, endpoint_key, event_type, origin, status, arrived,
                                     attempt_count, error_code, error_message, completed_at)
       SELECT packed::uuid, packed::uuid, workspace_key, e.key, CASE WHEN n = ANY($3) THEN 'rare' ELSE 'usual' END,
              'redeliver', 'failed', false, 0, 'endpoint_disabled', 'Disabled.', created_at
       FROM endpoints e, generate_series(1, $2::int) n, lpad(e.key || lpad(n::text, 9, '0'), 32, '0') packed
       WHERE e.id = $1 RETURNING id, event_type
     ) SELECT id FROM made WHERE event_type = 'rare' ORDER BY id DESC`,
    [endpoint.id, count, rare],
  );
  return rows.map(({ id }) => unpackId(id, 'id'));
}
