import { randomInt } from 'node:crypto';
import { finishShardChange, readRequeueState, saveRequeueState, statement } from '@hookline/db';
import type { Scheduled, ShardState } from '@hookline/queue';
import { addSeconds, idFloor, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { IS_HELD } from '../owed/holds.ts';
import { JOB_COLUMNS } from '../owed/states.ts';
import { offerBacklogs } from '../owed/wakes.ts';
import { refillWaitingLists } from './refill.ts';

const BATCH = 1000;
/** Workers refill too, so the janitor need not go on for as long as a backlog drains. */
const REFILLS_PER_ROUND = 20;
const START: Position = { nextAttemptAt: new Date(0), id: idFloor('dlv', 0) };
const EVERYWHERE = { workspaceKey: null, endpointId: null };
/** A delivery this young is most likely on its way to Redis, or through a worker. */
const ON_ITS_WAY_SECONDS = 2;
/** A row can commit this long after the time that it carries. */
const COMMIT_LAG_SECONDS = 6;

/** By then every process has followed a change in the number of shards. */
const SHARD_CHANGE_SECONDS = 15;

type EndpointTest = (endpointId: string) => boolean;
type Position = Pick<Scheduled, 'nextAttemptAt' | 'id'>;

const listDue = statement<Position & { until: Date; now: Date }, Scheduled>(
  `SELECT ${JOB_COLUMNS}, ${IS_HELD} AS held FROM owed o
   WHERE reason IS NULL AND (due_at, id) > ($nextAttemptAt, $id::uuid) AND due_at <= $until ORDER BY due_at, id LIMIT ${BATCH}`,
);

function offerSome({ queue, clock }: Context, pending: Scheduled[], wanted: EndpointTest): Promise<number> {
  return queue.offer(
    pending.filter(({ endpointId }) => wanted(endpointId)),
    clock.now(),
  );
}

async function* offerDue(context: Context, from: Position, until: Date, wanted: EndpointTest): Steps {
  for (let after: Position | undefined = from; after;) {
    const pending: Scheduled[] = await listDue(context.db, { ...after, until, now: context.clock.now() });
    yield await offerSome(context, pending, wanted);
    after = pending[BATCH - 1];
  }
}

/**
 * Gives whether the old keys are gone. This comes first in a round, because they may have filled Redis, and the new
 * shards can then take nothing. A node that is away must not end the round, which the others need.
 */
async function* deleteOldShards({ queue, logger }: Context): AsyncGenerator<number, boolean> {
  try {
    yield* queue.deleteLeftOvers();
    return true;
  } catch (error) {
    logger.debug({ err: error }, 'the keys of the old shards could not all be deleted');
    return false;
  }
}

/**
 * Makes sure that Redis knows of every pending delivery, by a job or by its endpoint's bookmark. Postgres and Redis
 * cannot commit together, and Redis may lose data at any moment, so a row can be left with neither. Checking every row
 * each round would cost as much as the backlog is large, so the chore looks in three cheaper ways:
 *
 * - Each round writes a new number, the epoch, to Postgres and every shard. A shard that does not have the last one is
 *   new, was flushed, was restored from an old snapshot or has missed a round, and all its backlogs are read again.
 * - What has fallen due since the last round is checked. That finds a delivery whose process died, or could not reach
 *   Redis, between the commit and the job.
 * - One batch of the older overdue rows is checked each round, in rotation. That finds any single loss in the end.
 */
export function createRequeue(): (context: Context) => Steps {
  let rolling = START;
  return async function* (context) {
    const { db, queue, clock, logger } = context;
    const state = await readRequeueState(db);
    // If it were counted up, a round that was cut short would leave shards with the number that the next one saves.
    const epoch = randomInt(1, 2 ** 31);
    const sweptUntil = addSeconds(clock.now(), -ON_ITS_WAY_SECONDS);
    queue.useShardCount(state.shards);
    const { shardsChangedAt: changedAt } = state;
    const allHaveFollowed = changedAt !== null && addSeconds(changedAt, SHARD_CHANGE_SECONDS) < clock.now();
    const oldShardsGone = allHaveFollowed && (yield* deleteOldShards(context));
    const shards = await queue.swapEpoch(epoch, state.epoch);
    const found = new Set(shards.values());
    const isIn =
      (wanted: ShardState): EndpointTest =>
      (id) =>
        shards.get(queue.shardOf(id)) === wanted;
    if (found.has('lost')) {
      if (state.epoch > 0 && !changedAt) logger.warn('Redis may have lost jobs; rebuilding them from Postgres');
      yield* offerBacklogs(context, EVERYWHERE, isIn('lost'));
    }
    if (found.has('kept')) {
      const since = addSeconds(state.sweptUntil < sweptUntil ? state.sweptUntil : sweptUntil, -COMMIT_LAG_SECONDS);
      yield* offerDue(context, { ...START, nextAttemptAt: since }, sweptUntil, isIn('kept'));
      const older = await listDue(db, { ...rolling, until: since, now: clock.now() });
      const added = await offerSome(context, older, isIn('kept'));
      rolling = older[BATCH - 1] ?? START;
      yield added;
    }
    // Saved last: after a round that was cut short the epochs differ, and the next one rebuilds.
    await saveRequeueState(db, { epoch, sweptUntil });
    for (let round = 0; round < REFILLS_PER_ROUND && (await refillWaitingLists(context)) > 0; round++) yield 0;
    if (oldShardsGone && !found.has('away')) {
      // A process that was late to follow has put jobs in the old shards, so every backlog is read once more.
      yield* offerBacklogs(context, EVERYWHERE);
      await finishShardChange(db, changedAt);
    }
  };
}
