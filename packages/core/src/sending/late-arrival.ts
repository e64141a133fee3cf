import { statement, withHistoryLock } from '@hookline/db';
import type { Context } from '../context.ts';
import { ATTEMPT_COLUMNS, type AttemptOutcome } from '../owed/outcomes.ts';

const saveArrival = statement<AttemptOutcome & { endpointId: string }>(
  `WITH failed AS MATERIALIZED (
     SELECT *, (SELECT data IS NULL FROM events WHERE id = $eventId) AS erased FROM ended_deliveries
     WHERE id = $id::uuid AND status = 'failed' FOR UPDATE
   ), noted AS (
     INSERT INTO earlier_attempts (delivery_id, number, error_code, error_message, ${ATTEMPT_COLUMNS})
     SELECT id, attempt_count, error_code, error_message, ${ATTEMPT_COLUMNS} FROM failed WHERE started_at IS NOT NULL
   ), logged AS (
     UPDATE ended_deliveries d
     SET status = 'delivered', arrived = true, attempt_count = d.attempt_count + 1, error_code = NULL, error_message = NULL,
         completed_at = $completedAt, started_at = $startedAt, duration_ms = $durationMs, response_status = $responseStatus,
         url = $url, response_body = CASE WHEN NOT erased THEN $responseBody::bytea END,
         headers = CASE WHEN NOT erased THEN $headers::bytea END
     FROM failed WHERE d.id = $id::uuid
   ), counted AS (
     INSERT INTO usage_entries (workspace_id, day, attempts) SELECT $workspaceId, $startedAt::timestamptz::date, 1 FROM failed
   ), settled AS (
     DELETE FROM owed WHERE event_id = $eventId AND endpoint_id = $endpointId AND state = 'missing'
   )
   UPDATE owed SET standing = 'arrived' WHERE event_id = $eventId AND endpoint_id = $endpointId AND state = 'pending'`,
);

/** A worker that was frozen for longer than its claim may report a 2xx after the delivery has ended. That still counts. */
export async function recordLateArrival(
  { db }: Context,
  { workspaceKey, endpointId }: { workspaceKey: number; endpointId: string },
  outcome: AttemptOutcome,
): Promise<void> {
  await withHistoryLock(db, workspaceKey, (tx) => saveArrival(tx, { ...outcome, endpointId }));
}
