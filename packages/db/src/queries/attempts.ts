import type { DeliveryStatus } from '@hookline/contract';
import type { Sql, Transaction } from '../database.ts';
import { columns, packBytes } from '../parameters.ts';
import type { StoredError } from './delivery-log.ts';

/** An attempt, and the state that it leaves its delivery in. */
export interface AttemptRecord extends StoredError {
  id: string;
  number: number;
  workspaceId: string;
  host: string;
  url: string;
  /** `StoredHeaders`, as JSON. */
  headers: string | null;
  startedAt: Date;
  durationMs: number;
  responseStatus: number | null;
  responseBody: Buffer | null;
  status: DeliveryStatus;
  nextAttemptAt: Date | null;
  completedAt: Date | null;
  reconcileAt: Date | null;
  /** JSON for the operator, if this is a failure for good that counts. */
  report: string | null;
}

/** What a run of attempts says of an endpoint. The other fields are about the failures after the last success. */
export interface HealthChange extends StoredError {
  endpointId: string;
  /** Where they went. They say nothing of an endpoint that has another URL by now. */
  url: string;
  succeeded: boolean;
  failingSince: Date | null;
  lastFailureAt: Date | null;
}

// `locked` is read as an array and a map. Postgres expects few rows, and would join it by comparing each with each.
const RECORD_ATTEMPTS = `
  WITH locked AS MATERIALIZED (
    SELECT id, ordering_key FROM deliveries WHERE id = ANY($4) ORDER BY id FOR NO KEY UPDATE
  ), changed AS (
    UPDATE deliveries d
    SET status = a.status, attempt_count = d.attempt_count + 1, response_status = a.response_status,
        error_code = a.error_code, error_message = a.error_message, last_attempt_at = a.started_at,
        next_attempt_at = a.next_attempt_at, completed_at = a.completed_at, claimed_until = NULL,
        reconcile_at = CASE WHEN NOT d.reached THEN a.reconcile_at END,
        ordering_key = CASE WHEN a.status = 'pending' THEN d.ordering_key END
    FROM unnest($2::int[], $3::int[], $4::text[], $5::int[], $6::text[], $7::timestamptz[], $8::int[], $9::int[],
                $10::text[], $11::text[], $12::text[], $13::timestamptz[], $14::timestamptz[], $15::timestamptz[], $16::jsonb[],
                $25::text[], $26::text[], $27::text[])
      AS a(start, length, id, number, host, started_at, duration_ms, response_status, error_code, error_message,
           status, next_attempt_at, completed_at, reconcile_at, report, workspace_id, url, headers)
    WHERE d.id = a.id AND d.id = ANY(ARRAY(SELECT id FROM locked))
      AND CASE WHEN a.status = 'delivered' THEN d.status <> 'delivered'
               ELSE d.status = 'pending' AND d.attempt_count = a.number - 1 END
    RETURNING a.*, d.attempt_count, d.endpoint_id, d.data_bytes
  ), logged AS (
    INSERT INTO attempts (delivery_id, number, host, started_at, duration_ms, response_status, response_body,
                          error_code, error_message, url, headers)
    SELECT id, attempt_count, host, started_at, duration_ms, response_status,
           CASE WHEN data_bytes > 0 THEN substring($1::bytea FROM start FOR length) END, error_code, error_message,
           url, CASE WHEN data_bytes > 0 THEN headers END
    FROM changed
  ), counted AS (
    INSERT INTO usage_entries (workspace_id, day, attempts)
    SELECT workspace_id, started_at::date, count(*) FROM changed GROUP BY 1, 2
  ), failed AS (
    INSERT INTO failures (delivery_id, endpoint_id, failed_at, report)
    SELECT id, endpoint_id, completed_at, report FROM changed WHERE report IS NOT NULL
  ), current_health AS MATERIALIZED (
    SELECT * FROM unnest($17::text[], $18::text[], $19::boolean[], $20::timestamptz[], $21::timestamptz[], $22::text[], $23::text[])
      AS c(endpoint_id, url, succeeded, failing_since, last_failure_at, error_code, error_message)
    WHERE c.url = (SELECT url FROM endpoints WHERE id = c.endpoint_id)
  ), health AS (
    UPDATE endpoint_health h
    SET failing_since = CASE WHEN c.succeeded THEN c.failing_since ELSE coalesce(h.failing_since, c.failing_since) END,
        last_failure_at = c.last_failure_at, last_error_code = c.error_code, last_error_message = c.error_message
    FROM current_health c
    WHERE h.endpoint_id = c.endpoint_id AND h.endpoint_id = ANY(ARRAY(
      SELECT endpoint_id FROM endpoint_health
      WHERE endpoint_id = ANY(ARRAY(SELECT endpoint_id FROM current_health))
        AND (failing_since IS NOT NULL OR endpoint_id = ANY($24::text[]))
      ORDER BY endpoint_id FOR NO KEY UPDATE
    ))
  )
  SELECT id, (SELECT jsonb_object_agg(id, ordering_key) FROM locked WHERE ordering_key IS NOT NULL) ->> id AS ordering_key
  FROM changed`;

export interface RecordedAttempt {
  id: string;
  /** The key that the row had until now. Its endpoint may have become `ordered` while the request was in flight. */
  orderingKey: string | null;
}

/**
 * Gives the deliveries that it changed. A failure applies only to the state that the worker saw, so a
 * stale or doubled job undoes nothing. A success always applies. A healthy endpoint's row is not written.
 */
export function recordAttempts(
  sql: Sql,
  attempts: AttemptRecord[],
  health: HealthChange[],
): Promise<RecordedAttempt[]> {
  const values = [
    ...packBytes(attempts.map((attempt) => attempt.responseBody)),
    ...attemptColumns(attempts),
    ...columns(attempts, 'status', 'nextAttemptAt', 'completedAt', 'reconcileAt', 'report'),
    ...columns(health, 'endpointId', 'url', 'succeeded', 'failingSince', 'lastFailureAt', 'errorCode', 'errorMessage'),
    health.filter((change) => change.failingSince).map((change) => change.endpointId),
    ...columns(attempts, 'workspaceId', 'url', 'headers'),
  ];
  return sql.rows(RECORD_ATTEMPTS, values, 'record_attempts');
}

/**
 * Locks the deliveries, and then gives the URLs that their endpoints have. It takes two statements, because one that
 * has waited for a lock still sees the other tables as they were before.
 */
export async function lockAndReadUrls(
  tx: Transaction,
  deliveries: { id: string; endpointId: string }[],
): Promise<Map<string, string>> {
  const [ids, endpointIds] = columns(deliveries, 'id', 'endpointId');
  await tx.rows('SELECT FROM deliveries WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE', [ids]);
  const rows = await tx.rows<{ id: string; url: string }>('SELECT id, url FROM endpoints WHERE id = ANY($1)', [
    endpointIds,
  ]);
  return new Map(rows.map(({ id, url }) => [id, url]));
}

/** Logs a failed attempt that was in flight when its delivery was failed from outside. The delivery stays failed. */
export async function logLateAttempt(sql: Sql, attempt: AttemptRecord): Promise<void> {
  await sql.rows(
    `WITH changed AS (
       UPDATE deliveries SET attempt_count = $2, last_attempt_at = $4, response_status = $6
       WHERE id = $1 AND status = 'failed' AND attempt_count = $2 - 1 RETURNING data_bytes
     ), counted AS (
       INSERT INTO usage_entries (workspace_id, day, attempts) SELECT $10, $4::timestamptz::date, 1 FROM changed
     )
     INSERT INTO attempts (delivery_id, number, host, started_at, duration_ms, response_status, response_body,
                           error_code, error_message, url, headers)
     SELECT $1, $2, $3, $4, $5, $6, CASE WHEN data_bytes > 0 THEN $9::bytea END, $7, $8, $11,
            CASE WHEN data_bytes > 0 THEN $12::text END
     FROM changed`,
    [...attemptColumns([attempt]).flat(), attempt.responseBody, attempt.workspaceId, attempt.url, attempt.headers],
  );
}

function attemptColumns(attempts: AttemptRecord[]): unknown[][] {
  return columns(
    attempts,
    'id',
    'number',
    'host',
    'startedAt',
    'durationMs',
    'responseStatus',
    'errorCode',
    'errorMessage',
  );
}
