// The table `owed` has one row for each event that an endpoint is owed, or is being sent. It is the only record of
// that: the log just tells what has happened, so purging it changes nothing here.
//
//   publish, to an enabled endpoint ──► pending ──► (no row)   it arrives, or is cancelled or erased
//                                        │   ▲
//     fails for good, endpoint disabled, │   │ recover, reconcile,
//     recovery stopped                   ▼   │ redeliver
//   publish, to any other endpoint ───► missing ──► (no row)   it is cancelled or erased, or its event is purged
//
// A pending row is the event's one present delivery, so the table's key makes a second one impossible. While a worker
// has claimed it, it is in flight, and nobody else ends it. holds.ts says why a pending row may not go.
import type { DeliveryOrigin } from '@hookline/contract';

export type OwedState = 'pending' | 'missing';

/**
 * Why the row exists. If its delivery fails, only the first two kinds become missing.
 * - `owed`: the endpoint's types and filter matched the event when it was published.
 * - `never_owed`: they did not, but someone has asked for the event since.
 * - `arrived`, `cancelled`: a redelivery of an event that is owed no longer.
 */
export type Standing = 'owed' | 'never_owed' | 'arrived' | 'cancelled';

export const isWanted = (standing: Standing | null): boolean => standing === 'owed' || standing === 'never_owed';

/** Who has asked for a pending row's next attempt. Null if that goes by the schedule. */
export type ReleasedBy = 'recovery' | 'redelivery' | null;

/** What decides how a pending delivery goes on after a failure. */
export interface PendingState {
  eventType: string;
  /** Null for a test event. */
  eventSequence: number | null;
  origin: DeliveryOrigin;
  attemptCount: number;
  reconcileRound: number;
}

/** A test event has no place in the feed. It gets one attempt, and counts for no chore. */
export const isTest = ({ eventSequence }: Pick<PendingState, 'eventSequence'>): boolean => eventSequence === null;

// The rest is SQL, about the row `o`.

/** Claims go by the database's clock, which all workers share. */
export const IN_FLIGHT = 'coalesce(o.claimed_until > now(), false)';

/** Only a retry waits for a time. Any other attempt is due at once, even if the clock of the process that asked for it is ahead. */
export const GOES_AT_ONCE = '(o.attempt_count = 0 OR o.released_by IS NOT NULL)';

/** What a job is made of, but for `held`. */
export const JOB_COLUMNS = `o.id, o.endpoint_id, o.event_id, o.event_type, o.data_bytes, o.due_at AS next_attempt_at,
  ${GOES_AT_ONCE} AS goes_at_once, coalesce((SELECT id FROM workspaces WHERE key = o.workspace_key), '') AS workspace_id`;

/**
 * A query for an endpoint's next rows in the given states, by sequence. The index has a range for each state, and their
 * heads are merged. The arguments are SQL.
 */
export function owedBySequence(endpointId: string, states: string, after: string, last: string, rows: string): string {
  return `SELECT o.* FROM unnest(${states}::owed_state[]) AS wanted(state), LATERAL (
    SELECT * FROM owed WHERE endpoint_id = ${endpointId} AND state = wanted.state
      AND event_sequence > ${after} AND event_sequence <= ${last} ORDER BY event_sequence LIMIT ${rows}
  ) o ORDER BY event_sequence LIMIT ${rows}`;
}

/** Whether the endpoint has any row, of a test event too. */
export function isOwedAnything(endpointId: string): string {
  return `(EXISTS (${owedBySequence(endpointId, "'{pending,missing}'", '0', String(Number.MAX_SAFE_INTEGER), '1')}) OR (
    SELECT due_at FROM owed WHERE endpoint_id = ${endpointId} AND due_at IS NOT NULL ORDER BY due_at LIMIT 1
  ) IS NOT NULL)`;
}
