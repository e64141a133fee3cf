// One step of a recovery: it finds how much room the endpoint has, and lets that many deliveries go. A worker takes a step
// after each of the recovery's attempts, and the janitor makes up for a worker that died.
import { DEFAULT_ORDERING_KEY, statement, type Transaction } from '@hookline/db';
import type { Scheduled } from '@hookline/queue';
import type { Batch } from '../batches.ts';
import type { Context } from '../context.ts';
import { listFreezesOf } from '../incidents/freezes.ts';
import { HOLD } from '../owed/holds.ts';
import { lockRows, makeDeliveries } from '../owed/new-deliveries.ts';
import { IN_FLIGHT, JOB_COLUMNS } from '../owed/states.ts';
import { readSubscriber } from '../owed/subscriptions.ts';
import { recordWakes } from '../owed/wakes.ts';
import { firstInLine } from '../sending/ordering.ts';
import { afterFreezes, covers, endOf, pick, type Cursor, type Picked, type RunningRecovery } from './cursor.ts';
import { findOverdue, hasOldRetry } from './overdue-retries.ts';
import { HOLDS_RETRIES } from './pace.ts';

interface Recovery extends RunningRecovery {
  holdsRetries: boolean;
  /** These three are its endpoint's. */
  workspaceKey: number;
  maxConcurrency: number;
  rateLimitPerSecond: number | null;
}

const findRunning = statement<{ id: string }, Recovery>(
  `SELECT r.*, ${HOLDS_RETRIES} AS holds_retries, e.workspace_key, e.max_concurrency, e.rate_limit_per_second
   FROM recoveries r JOIN endpoints e ON e.id = r.endpoint_id
   WHERE r.id = $id AND r.completed_at IS NULL AND e.disabled_reason IS NULL`,
  'prepared',
);

interface UnderWay {
  eventId: string;
  attemptCount: number | null;
  inFlight: boolean;
}

// The deliveries of a line go one at a time, so whichever is first now takes the room of the one that was let go.
const keepUnderWay = statement<Recovery & { ordered: boolean; now: Date }, UnderWay>(
  `SELECT DISTINCT o.event_id, o.attempt_count, ${IN_FLIGHT} AS in_flight FROM unnest($underWay::text[]) AS sent(event_id), LATERAL (
     (SELECT * FROM owed WHERE event_id = sent.event_id AND endpoint_id = $endpointId)
     UNION ALL
     SELECT first.* FROM events event, unnest('{publish,recover}'::delivery_origin[]) AS line(origin),
       LATERAL ${firstInLine('$endpointId', 'line.origin', `coalesce(event.ordering_key, '${DEFAULT_ORDERING_KEY}')`)} first
     WHERE $ordered AND event.id = sent.event_id
     OFFSET 0
   ) o WHERE o.recovery_id = $id AND o.released_by = 'recovery' AND ${HOLD} IS NULL`,
  'prepared',
);

/** What the endpoint can start on: with a rate limit that of half a second, and with a pace that of a quarter. */
function roomBeside(underWay: UnderWay[], { maxConcurrency, rateLimitPerSecond, ratePerSecond }: Recovery): number {
  const unstarted = underWay.filter(({ inFlight }) => !inFlight).length;
  const byLimits = Math.min(maxConcurrency, Math.ceil((rateLimitPerSecond ?? Infinity) / 2)) - underWay.length;
  return Math.min(byLimits, Math.ceil((ratePerSecond ?? Infinity) / 4) - unstarted);
}

// A row that a recovery has made has no time of its own to go back to.
const release = statement<{ id: string; ids: string[]; now: Date }, Scheduled & { made: boolean }>(
  `UPDATE owed o SET recovery_id = $id, released_by = 'recovery', due_at = $now,
                     own_due_at = CASE WHEN released_by = 'recovery' THEN own_due_at ELSE due_at END
   WHERE id = ANY($ids::uuid[]) RETURNING ${JOB_COLUMNS}, false AS held, own_due_at IS NULL AS made`,
);

const spare = statement<{ endpointId: string; eventIds: string[] }>(
  'UPDATE owed SET released_by = NULL, own_due_at = NULL WHERE event_id = ANY($eventIds) AND endpoint_id = $endpointId',
);

interface Released {
  jobs: Scheduled[];
  queued: number;
  retried: number;
}

const idsOf = (events: { eventId: string }[]): string[] => events.map(({ eventId }) => eventId);

/** Each row is taken as it is once it is locked: since it was picked, it may have arrived or have become missing. */
async function letGo(
  tx: Transaction,
  recovery: Recovery,
  picked: Picked,
  retries: string[],
  now: Date,
): Promise<Released> {
  const { id, endpointId } = recovery;
  const eventIds = [...idsOf(picked.taken), ...retries, ...idsOf(picked.spared)];
  const locked = eventIds.length > 0 ? await lockRows(tx, { endpointId, eventIds }) : [];
  const rows = new Map(locked.map((row) => [row.eventId, row]));
  const spared = new Set(idsOf(picked.spared));
  if (spared.size > 0) await spare(tx, { endpointId, eventIds: [...spared] });
  // The backlog that it lets go may lie outside its range, and what has failed of that meanwhile stays missing.
  const unsent = picked.taken
    .filter((event) => covers(recovery, event))
    .flatMap(({ eventId, state }) => {
      const row = rows.get(eventId);
      return state === null ? { eventId, standing: 'never_owed' as const } : row?.id === null ? row : [];
    });
  const made = await makeDeliveries(tx, unsent, { endpointId, origin: 'recover', recoveryId: id, now });
  const ids = locked.flatMap((row) => (row.id === null || spared.has(row.eventId) ? [] : row.id));
  const released = ids.length > 0 ? await release(tx, { id, ids, now }) : [];
  const counted = new Set(idsOf(picked.taken.filter(({ recoveryId }) => recoveryId === id)));
  const fresh = released.filter(({ eventId }) => !counted.has(eventId));
  const adopted = fresh.filter((row) => row.made).length;
  return { jobs: [...released, ...made], queued: made.length + adopted, retried: fresh.length - adopted };
}

const saveStep = statement<
  Cursor & Pick<Recovery, 'id' | 'underWay' | 'queued' | 'retried' | 'skipped' | 'completedAt'>
>(
  `UPDATE recoveries SET cursor_sequence = $cursorSequence, furthest_sequence = $furthestSequence, frozen_after = $frozenAfter,
                         freeze_ids = $freezeIds, retries_from_at = $retriesFromAt, retries_from_id = $retriesFromId::uuid,
                         under_way = $underWay, queued = queued + $queued, retried = retried + $retried,
                         skipped = skipped + $skipped, completed_at = $completedAt
   WHERE id = $id`,
  'prepared',
);

/** It runs under the history lock. Gives nothing if the recovery cannot move now. */
export async function advance({ clock }: Context, tx: Transaction, id: string): Promise<Batch | undefined> {
  const now = clock.now();
  const [found] = await findRunning(tx, { id });
  if (!found) return undefined;
  const { endpointId, workspaceKey, holdsRetries } = found;
  const freezes = await listFreezesOf(tx, found);
  if (freezes.some(({ events }) => events.includes('*'))) return undefined;
  const freezeIds = freezes.map((freeze) => freeze.id);
  const recovery = afterFreezes(found, freezeIds);
  const endpoint = await readSubscriber(tx, endpointId);
  const before = await keepUnderWay(tx, { ...recovery, ordered: endpoint.ordered, now });
  const room = roomBeside(before, recovery);
  if (room <= 0) return undefined;

  // Overdue retries and the cursor share the room. Where it is odd, they get the larger part in turn.
  const { overdue, passed, seesAll } = await findOverdue(tx, recovery, {
    freezeIds,
    now,
    limit: holdsRetries ? room : 0,
  });
  const forRetries = Math.min(overdue.length, Math.floor((room + ((recovery.queued + recovery.retried + 1) % 2)) / 2));
  const picked = await pick(tx, { ...recovery, ...passed }, { endpoint, freezes, now }, room - forRetries);
  const retries = overdue.slice(0, room - picked.ready.length);
  const { jobs, queued, retried } = await letGo(tx, recovery, picked, retries, now);

  const underWay = [...idsOf(before), ...idsOf(picked.ready), ...retries];
  const isAtEnd = picked.cursorSequence >= endOf(recovery);
  // New retries may fall due for ever, so it waits only for its first attempts, and for the retries from before it.
  const isDone =
    isAtEnd &&
    picked.frozenAfter === null &&
    (recovery.ratePerSecond === null || [...before, ...picked.ready].every(({ attemptCount }) => attemptCount)) &&
    (!holdsRetries || !(await hasOldRetry(tx, recovery)));
  await saveStep(tx, { ...picked, id, underWay, queued, retried, completedAt: isDone ? now : null });
  // The retries that it has held, and not let go, have no jobs.
  const tellOfWake = await recordWakes(tx, isDone && holdsRetries ? [{ workspaceKey, endpointId }] : []);

  // The first of a line is offered even if it seemed to be behind, since the one ahead may have ended meanwhile.
  const firsts = new Map(picked.taken.toReversed().map(({ line, eventId }) => [line, eventId]));
  firsts.delete(null);
  const offered = new Set([...underWay, ...firsts.values()]);
  const ready = jobs.filter(({ eventId }) => offered.has(eventId));
  return {
    count: queued + retried,
    isLast: (isAtEnd && seesAll) || picked.ready.length + retries.length === room,
    async tellQueue(committed): Promise<void> {
      await committed.queue.offer(ready, now);
      await tellOfWake(committed);
    },
  };
}
