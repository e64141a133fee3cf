// What a recovery holds back, and the pace at which its attempts start.
import { setTimeout as sleep } from 'node:timers/promises';
import { statement, WITHOUT_WAITING_FOR_DISK, type Sql } from '@hookline/db';

/** SQL, of the row `o`: its next attempt would be that of a recovery which has been stopped. */
export const RECOVERY_IS_STOPPED = `(o.released_by = 'recovery'
  AND (SELECT cancelled_at FROM recoveries WHERE id = o.recovery_id) IS NOT NULL)`;

/** SQL, of the recovery `r`: the endpoint's overdue retries go through it. That is so if it is paced, or has enabled the endpoint. */
export const HOLDS_RETRIES = '(r.rate_per_second IS NOT NULL OR r.backlog_sequence > 0)';

/**
 * SQL, of the row `o`: a running recovery has yet to let it go. It is an overdue retry; or the cursor has not come to it,
 * and it is either the recovery's own or was pending when the recovery enabled the endpoint.
 */
export const AWAITS_RECOVERY = `(EXISTS (SELECT FROM recoveries WHERE completed_at IS NULL) AND EXISTS (
  SELECT FROM recoveries r WHERE r.endpoint_id = o.endpoint_id AND r.completed_at IS NULL AND CASE
    WHEN o.attempt_count > 0 THEN o.released_by IS NULL AND o.due_at <= $now AND ${HOLDS_RETRIES}
    WHEN o.event_sequence <= r.cursor_sequence THEN false
    WHEN o.released_by IS NULL THEN o.event_sequence <= r.backlog_sequence
    ELSE o.released_by = 'recovery' AND o.recovery_id = r.id
  END OFFSET 0
))`;

/** How long before its start an attempt can get its time. It holds its slot meanwhile. */
const PACE_LEAD_MS = 100;
/** A little over a second, as a request reaches its receiver a moment after it starts. */
const SECOND_MS = 1050;
/** Within this, a delivery that was turned away asks again. */
const LONGEST_WAIT_MS = 8000;

// Gives the wait until the next free time, and takes that time if it is near.
const takeTime = statement<{ id: string }, { waitMs: number; gapMs: number }>(
  `WITH next AS MATERIALIZED (
     SELECT id, start, ${SECOND_MS}::float / rate_per_second AS gap_ms,
            1000 * extract(epoch FROM start - clock_timestamp())::float AS wait_ms
     FROM (SELECT * FROM recoveries WHERE id = $id FOR NO KEY UPDATE) r, greatest(paced_until, clock_timestamp()) AS start
   ), taken AS (
     UPDATE recoveries r SET paced_until = start + gap_ms * interval '1 millisecond' FROM next
     WHERE r.id = $id AND wait_ms <= ${PACE_LEAD_MS} AND ${WITHOUT_WAITING_FOR_DISK}
   )
   SELECT wait_ms, gap_ms FROM next`,
  'prepared',
);

/**
 * A due time cannot keep a pace: after a pause, a freeze or a restart, all that were due meanwhile would go at once. So
 * each attempt of a paced recovery takes the next free time as it starts, by the database's clock.
 */
export class Paces {
  /** For each recovery, until when this worker has asked deliveries to come back. They come one by one, at the pace. */
  readonly #bookedUntil = new Map<string, number>();

  /** Resolves when the attempt may start, with 0; or at once, with the milliseconds after which to ask again. */
  async awaitTurn(sql: Sql, recoveryId: string): Promise<number> {
    const [{ waitMs, gapMs } = { waitMs: 0, gapMs: 0 }] = await takeTime(sql, { id: recoveryId });
    if (waitMs <= PACE_LEAD_MS) return waitMs >= 1 ? sleep(waitMs, 0) : 0;
    const now = performance.now();
    for (const [id, until] of this.#bookedUntil) if (until < now) this.#bookedUntil.delete(id);
    const booked = Math.max(waitMs - PACE_LEAD_MS / 2, (this.#bookedUntil.get(recoveryId) ?? now) - now);
    if (booked > LONGEST_WAIT_MS) return waitMs + Math.random() * (LONGEST_WAIT_MS - waitMs);
    this.#bookedUntil.set(recoveryId, now + booked + gapMs);
    return booked;
  }
}
