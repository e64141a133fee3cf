// The one statement by which a pending delivery moves on: to its next attempt, or into the log.
import type { DeliveryError, DeliveryStatus } from '@hookline/contract';
import { rowsOf, statement, type Sql, type Transaction } from '@hookline/db';
import { SAVE_HEALTH, type HealthChange } from '../endpoints/endpoint-health.ts';
import { rememberCancelled } from '../incidents/coverage.ts';
import { HOLD, type Hold } from './holds.ts';
import { IN_FLIGHT, type PendingState, type Standing } from './states.ts';

export interface Outcome {
  id: string;
  eventId: string;
  status: DeliveryStatus;
  errorCode: DeliveryError['code'] | null;
  errorMessage: string | null;
  nextAttemptAt?: Date | null;
  completedAt: Date | null;
  /** Of a failed one: its event is still owed. */
  missing: boolean;
  reconcileAt: Date | null;
}

export interface AttemptOutcome extends Outcome {
  number: number;
  workspaceId: string;
  url: string;
  /** `StoredHeaders`, deflated. */
  headers: Buffer | null;
  startedAt: Date;
  durationMs: number;
  responseStatus: number | null;
  responseBody: Buffer | null;
  /** JSON for the operator, if this is a failure for good that counts. */
  report: string | null;
}

/** The line in which a delivery has kept its turn, if any. Its endpoint may have become `ordered` while it was in flight. */
export interface Moved {
  id: string;
  orderingKey: string | null;
}

const OUTCOMES = rowsOf('outcomes', {
  id: 'uuid',
  eventId: 'uuid',
  status: 'delivery_status',
  errorCode: 'text',
  errorMessage: 'text',
  nextAttemptAt: 'timestamptz',
  completedAt: 'timestamptz',
  missing: 'boolean',
  reconcileAt: 'timestamptz',
  number: 'int',
  workspaceId: 'text',
  url: 'text',
  headers: 'bytea',
  startedAt: 'timestamptz',
  durationMs: 'int',
  responseStatus: 'int',
  responseBody: 'bytea',
  report: 'jsonb',
});

/** What the log keeps of an attempt, beside its error. Nothing of an answer is kept once its event is erased. */
export const ATTEMPT_COLUMNS = 'started_at, duration_ms, response_status, url, response_body, headers';
const KEPT_OF_ATTEMPT = `started_at, duration_ms, response_status, url,
  CASE WHEN NOT erased THEN response_body END, CASE WHEN NOT erased THEN headers END`;

/** What a row forgets with each attempt or end. */
const RESET = 'claimed_by = NULL, claimed_until = NULL, released_by = NULL, own_due_at = NULL';

// A success always applies. A failure applies only to the state that its worker saw, so a stale one undoes nothing.
// Each write names its ids as an array too: the planner may take the table for empty, and would then read all of it.
const save = statement<{ outcomes: Partial<AttemptOutcome>[]; health: HealthChange[]; worker: string | null }, Moved>(
  `WITH changed AS MATERIALIZED (
     SELECT outcomes.*, o.* FROM ${OUTCOMES}, LATERAL (
       SELECT workspace_key, endpoint_id, event_id AS printed_event_id, event_type, event_sequence, origin, standing,
              attempt_count, ordering_key, recovery_id, claimed_by, overrides, withdrawn IS NOT DISTINCT FROM 'erased' AS erased
       FROM owed WHERE id = outcomes.id FOR UPDATE SKIP LOCKED
     ) o
     WHERE status = 'delivered' OR number IS NULL OR (number = attempt_count + 1 AND coalesce(claimed_by = $worker, true))
   ), logged AS (
     INSERT INTO ended_deliveries (id, workspace_key, endpoint_key, event_id, event_type, origin, status, arrived,
                                   never_owed_sequence, recovery_id, completed_at, attempt_count, error_code,
                                   error_message, ${ATTEMPT_COLUMNS})
     SELECT id, workspace_key, (SELECT key FROM endpoints WHERE id = endpoint_id), event_id, event_type, origin, status,
            status = 'delivered' OR standing = 'arrived', CASE WHEN standing = 'never_owed' THEN event_sequence END,
            recovery_id, completed_at, attempt_count + (number IS NOT NULL)::int, error_code, error_message,
            ${KEPT_OF_ATTEMPT}
     FROM changed WHERE status <> 'pending'
   ), settled AS (
     DELETE FROM owed WHERE id = ANY(ARRAY(SELECT id FROM changed WHERE status <> 'pending' AND NOT missing))
   ), missed AS (
     UPDATE owed o SET state = 'missing', reason = 'failed', reconcile_at = c.reconcile_at, id = NULL, origin = NULL,
                       due_at = NULL, attempt_count = 0, ordering_key = NULL, place = NULL, overrides = NULL, ${RESET}
     FROM changed c WHERE c.missing AND o.id = c.id AND o.id = ANY(ARRAY(SELECT id FROM changed WHERE missing))
   ), retried AS (
     UPDATE owed o SET attempt_count = c.number, due_at = c.next_attempt_at, place = o.event_sequence, ${RESET}
     FROM changed c
     WHERE c.status = 'pending' AND o.id = c.id AND o.id = ANY(ARRAY(SELECT id FROM changed WHERE status = 'pending'))
   ), noted AS (
     INSERT INTO earlier_attempts (delivery_id, number, error_code, error_message, ${ATTEMPT_COLUMNS})
     SELECT id, number, error_code, error_message, ${KEPT_OF_ATTEMPT} FROM changed WHERE status = 'pending'
   ), counted AS (
     INSERT INTO usage_entries (workspace_id, day, attempts)
     SELECT workspace_id, started_at::date, count(*) FROM changed WHERE number IS NOT NULL GROUP BY 1, 2
   ), reported AS (
     INSERT INTO failures (delivery_id, endpoint_id, failed_at, report)
     SELECT (report ->> 'delivery_id'), endpoint_id, completed_at, report FROM changed WHERE report IS NOT NULL
   ), remembered AS (
     ${rememberCancelled(`(SELECT printed_event_id AS event_id, workspace_key, endpoint_id, event_type, event_sequence, standing,
                                  overrides FROM changed)`)}
   ), ${SAVE_HEALTH}
   SELECT id, ordering_key FROM changed`,
  'prepared',
);

/** Gives the deliveries that it changed. It leaves out those that another transaction has locked. */
export function saveOutcomes(
  sql: Sql,
  outcomes: Outcome[],
  { health = [], worker = null }: { health?: HealthChange[]; worker?: string | null } = {},
): Promise<Moved[]> {
  return save(sql, { outcomes, health, worker });
}

export interface LockedDelivery extends PendingState, Moved {
  workspaceKey: number;
  endpointId: string;
  eventId: string;
  standing: Standing;
  hold: Hold | null;
  inFlight: boolean;
  /** A recovery has brought it forward. */
  hasOwnTime: boolean;
  /** The endpoint's. */
  url: string;
}

const lockAll = statement<{ ids: string[] }, { id: string }>(
  'SELECT id FROM owed WHERE id = ANY($ids::uuid[]) ORDER BY id FOR UPDATE',
);
const lockFree = statement<{ ids: string[] }, { id: string }>(
  'SELECT id FROM owed WHERE id = ANY($ids::uuid[]) FOR UPDATE SKIP LOCKED',
  'prepared',
);

const read = statement<{ ids: string[]; now: Date }, LockedDelivery>(
  `SELECT id, workspace_key, endpoint_id, event_id, event_type, event_sequence, origin, standing, attempt_count,
          reconcile_round, ordering_key, ${HOLD} AS hold, ${IN_FLIGHT} AS in_flight, own_due_at IS NOT NULL AS has_own_time,
          (SELECT url FROM endpoints WHERE id = o.endpoint_id) AS url
   FROM owed o WHERE id = ANY($ids::uuid[])`,
  'prepared',
);

/** It takes two statements, because one that has waited for a lock still sees the other tables as they were before. */
export async function lockDeliveries(
  tx: Transaction,
  ids: string[],
  now: Date,
  which: 'all' | 'free',
): Promise<LockedDelivery[]> {
  const locked = await (which === 'all' ? lockAll : lockFree)(tx, { ids });
  return read(tx, { ids: locked.map(({ id }) => id), now });
}
