import { DELIVERY_STATUSES, type RecoveryDetail } from '@hookline/contract';
import type { Sql } from '../database.ts';
import type { Prisma, Recovery } from '../generated/client.ts';
import { withBigInts } from '../models.ts';

export type RecoveryRow = Recovery;

export function insertRecovery(sql: Sql, recovery: Prisma.RecoveryCreateManyInput): Promise<RecoveryRow> {
  return sql.models((m) => m.recovery.create({ data: recovery }));
}

export function findRecovery(sql: Sql, endpointId: string, id: string): Promise<RecoveryRow | null> {
  return sql.models((m) => m.recovery.findFirst({ where: { id, endpointId } }));
}

/** For a page, on which Prisma's models would spend several times as long. */
export async function loadRecoveries(sql: Sql, ids: string[]): Promise<RecoveryRow[]> {
  const rows = await sql.rows<RecoveryRow>('SELECT * FROM recoveries WHERE id = ANY($1) ORDER BY id DESC', [ids]);
  return rows.map((row) => withBigInts(row, 'afterSequence', 'cursorSequence', 'lastSequence'));
}

/** Of each status it counts only so many, so that a large recovery is as quick to read as a small one. */
const MOST_OUTCOMES = 10_000;

export async function countOutcomes(sql: Sql, recovery: RecoveryRow): Promise<RecoveryDetail['outcomes']> {
  const rows = await sql.rows<{ status: string; count: number; attempted: number }>(
    `SELECT wanted.status, count(*), count(*) FILTER (WHERE last_attempt_at >= $2) AS attempted
     FROM unnest($3::text[]) AS wanted(status), LATERAL (
       SELECT last_attempt_at FROM deliveries WHERE recovery_id = $1 AND status = wanted.status LIMIT $4
     ) d GROUP BY 1`,
    [recovery.id, recovery.createdAt, DELIVERY_STATUSES, MOST_OUTCOMES],
  );
  const { delivered, pending, failed } = Object.fromEntries(rows.map((row) => [row.status, row]));
  return {
    delivered: delivered?.count ?? 0,
    pending: pending ? pending.count - pending.attempted : 0,
    retrying: pending?.attempted ?? 0,
    failed: failed?.count ?? 0,
    capped: rows.some(({ count }) => count === MOST_OUTCOMES),
  };
}

export interface RecoveryRef {
  id: string;
  workspaceKey: number;
}

/** Those with work left. One whose endpoint is disabled waits until that is enabled again, unless it was stopped. */
export function listRunnableRecoveries(sql: Sql): Promise<RecoveryRef[]> {
  return sql.rows(
    `SELECT r.id, e.workspace_key FROM recoveries r JOIN endpoints e ON e.id = r.endpoint_id
     WHERE (r.completed_at IS NULL OR r.waiting > 0) AND (e.disabled_reason IS NULL OR r.cancelled_at IS NOT NULL)`,
    [],
  );
}

export interface RecoveryPosition {
  id: string;
  endpointId: string;
  createdAt: Date;
  events: string[];
  cursorSequence: number;
  lastSequence: number;
  underWay: string[];
  state: 'queueing' | 'queued' | 'stopped';
}

export async function readRecoveryPosition(sql: Sql, id: string): Promise<RecoveryPosition | undefined> {
  const [row] = await sql.rows<RecoveryPosition>(
    `SELECT id, endpoint_id, created_at, events, cursor_sequence, last_sequence, under_way,
            CASE WHEN cancelled_at IS NOT NULL THEN 'stopped' WHEN completed_at IS NULL THEN 'queueing' ELSE 'queued' END AS state
     FROM recoveries WHERE id = $1`,
    [id],
  );
  return row;
}

export async function saveRecoveryStep(
  sql: Sql,
  id: string,
  step: { cursor: number; queued: number; retried: number; skipped: number; now: Date },
): Promise<void> {
  await sql.rows(
    `UPDATE recoveries SET cursor_sequence = $2, queued = queued + $3, retried = retried + $4, skipped = skipped + $5,
                           waiting = waiting + $3 + $4,
                           completed_at = CASE WHEN $2 >= last_sequence THEN $6::timestamptz END
     WHERE id = $1`,
    [id, step.cursor, step.queued, step.retried, step.skipped, step.now],
  );
}

/** It counts as complete, so that release 0.1.0 does not go on with it either. False if there is no such recovery. */
export async function markRecoveryStopped(sql: Sql, endpointId: string, id: string, now: Date): Promise<boolean> {
  const rows = await sql.rows(
    `UPDATE recoveries SET cancelled_at = coalesce(cancelled_at, $3), completed_at = coalesce(completed_at, $3),
                           waiting = greatest(waiting, 1)
     WHERE id = $1 AND endpoint_id = $2 RETURNING 1`,
    [id, endpointId, now],
  );
  return rows.length > 0;
}

export async function markRecoveryWithdrawn(sql: Sql, id: string): Promise<void> {
  await sql.rows("UPDATE recoveries SET waiting = 0, under_way = '{}' WHERE id = $1", [id]);
}
