import type { Receipt } from '@hookline/contract';
import {
  findKeyedEvents,
  insertGroup,
  isLockTimeout,
  isUniqueViolation,
  takeFreeCounters,
  waitForCounters,
  type CounterState,
  type GroupCounter,
  type Sql,
} from '@hookline/db';
import type { Scheduled } from '@hookline/queue';
import { within } from '@hookline/runtime';
import type { Context } from '../context.ts';
import type { SnapshotCache } from './snapshots.ts';
import { planGroup, type Plan, type Planned } from './plan-group.ts';
import type { Submission } from './submission.ts';

export interface Published {
  receipt: Receipt;
  repeat: boolean;
}

export interface Committed {
  events: Published[];
  /** Settles when the jobs are in Redis, or that has taken too long to wait for. */
  queued: Promise<unknown>;
}

/** Nothing of the submission was stored. It may have no obstacle of its own, if it was tied to one that had. */
export interface Deferred {
  /** A workspace whose counter someone else holds. */
  locked?: number;
  /** The workspaces that have changed since the submission was matched. */
  changed: CounterState[];
}

export type Outcome = Committed | Deferred | Error;

interface Written extends Plan {
  counters: GroupCounter[];
}

/** After this long, a workspace that waits for its counter lets the next one have the connection. */
const LOCK_TURN_MS = 500;
/** How long a batch that mixes workspaces may wait for one counter while it holds others. */
const MIXED_WAIT_MS = 200;
/** How long counters are held for matching. Postgres ends a transaction that is idle for some seconds. */
const MATCHING_MS = 1000;

const workspacesOf = (submissions: Submission[]): number[] => [
  ...new Set(submissions.flatMap(({ workspaceKeys }) => workspaceKeys)),
];

function toPublished({ event, repeat }: Planned, counters: Map<number, GroupCounter>): Published {
  const granted = counters.get(event.workspaceKey) as { base: number; createdAt: Date };
  const isNew = 'position' in event;
  const receipt = {
    id: event.id,
    type: event.type,
    created_at: (isNew ? granted : event).createdAt.toISOString(),
    sequence: isNew ? granted.base + event.position : event.sequence,
    delivery_count: event.deliveryCount,
  };
  return { receipt, repeat };
}

async function write({ clock }: Context, sql: Sql, submissions: Submission[]): Promise<Written> {
  const keyed = submissions.flatMap(({ drafts }) => drafts.filter((draft) => draft.idempotencyKey !== null));
  const known = keyed.length > 0 ? await findKeyedEvents(sql, { keys: keyed }) : [];
  const plan = planGroup(submissions, known, clock.now());
  return { counters: plan.group.events.length > 0 ? await insertGroup(sql, plan.group) : [], ...plan };
}

/** Queues the jobs of what has been committed, and gives each submission's outcome. */
function finish(context: Context, submissions: Submission[], written: Written): Outcome[] {
  const { owed, now } = written.group;
  const counters = new Map(written.counters.map((counter) => [counter.workspaceKey, counter]));
  const jobs = owed
    .filter(({ id, workspaceKey }) => id !== null && counters.get(workspaceKey)?.base !== null)
    .map((row) => ({ nextAttemptAt: now, held: false, ...row }) as Scheduled);
  // Waiting for Redis keeps publishers from outrunning it. A Redis that hangs must not hold up the answer.
  const queued = within(
    250 + jobs.length / 4,
    context.tryQueue(() => context.queue.offerPublished(jobs, now)),
  );
  return submissions.map((submission, index) => {
    const result = written.results[index];
    const own = submission.workspaceKeys.flatMap((key) => counters.get(key) ?? []);
    // A repeat or a conflict is deferred too, since it may refer to an event of this group that was not stored.
    if (!result || own.some(({ base }) => base === null)) {
      return {
        locked: own.find(({ locked }) => locked)?.workspaceKey,
        changed: own.filter(({ workspaceKey, version }) => version !== submission.versionOf(workspaceKey)),
      };
    }
    return result instanceof Error ? result : { events: result.map((each) => toPublished(each, counters)), queued };
  });
}

/** Writes the submissions whose counters are free, and waits for no lock. As a rule, that is one statement. */
export async function writeFree(context: Context, submissions: Submission[]): Promise<Outcome[]> {
  const written = await write(context, context.db, submissions).catch((error: unknown) => {
    if (!isUniqueViolation(error)) throw error;
    // Another process took an idempotency key after it was looked up. None can while the counters are held.
    return context.db.transaction(async (tx) => {
      await takeFreeCounters(tx, { keys: workspacesOf(submissions) });
      return write(context, tx, submissions);
    });
  });
  return finish(context, submissions, written);
}

/**
 * Waits for one workspace's counter, and then writes. While the counter is held the endpoints cannot change, so this
 * also gets events through to a workspace that changes all the time, unless matching them takes too long.
 *
 * A batch that mixes workspaces needs all their counters at once, and to wait for one while holding another passes one
 * workspace's delay on to the next. So it first waits, holding nothing, until the counter that stopped it has come free.
 * Only then does it take them all, with a short limit. Taking only the free ones would let two such batches stop each
 * other for ever.
 */
export async function writeAfterWaiting(
  context: Context,
  snapshots: SnapshotCache,
  workspaceKey: number,
  submissions: Submission[],
): Promise<Outcome[]> {
  const keys = workspacesOf(submissions);
  const mixed = keys.length > 1;
  let locked: number | undefined = workspaceKey;
  try {
    if (mixed) {
      await context.db.transaction((tx) => waitForCounters(tx, [workspaceKey], LOCK_TURN_MS));
      // If another one turns out to be locked, the next try shows which.
      locked = undefined;
    }
    const written = await context.db.transaction(async (tx) => {
      await waitForCounters(tx, keys, mixed ? MIXED_WAIT_MS : LOCK_TURN_MS);
      const changed = await takeFreeCounters(tx, { keys });
      const current = await snapshots.get(tx, changed);
      const matching = submissions.flatMap((each) =>
        each.workspaceKeys.map((key) => each.match(key, current.get(key))),
      );
      const matched = await within(mixed ? MIXED_WAIT_MS : MATCHING_MS, Promise.all(matching));
      return matched ? write(context, tx, submissions) : changed;
    });
    if (!Array.isArray(written)) return finish(context, submissions, written);
    return submissions.map(({ workspaceKeys }) => ({
      changed: written.filter((counter) => workspaceKeys.includes(counter.workspaceKey)),
    }));
  } catch (error) {
    if (!isLockTimeout(error)) throw error;
    return submissions.map(() => ({ locked, changed: [] }));
  }
}
