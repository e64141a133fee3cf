import {
  deleteExpiredDeliveries,
  deleteUnusedEvents,
  listEventIds,
  listPurgeTargets,
  markSiblingsReached,
  savePurgedDelivered,
  savePurgeMarks,
  withHistoryLock,
  type PurgeTarget,
  type Transaction,
} from '@hookline/db';
import { takeTurns, untilNone, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';

/** A step keeps a core of Postgres busy, so larger ones slow the publishes beside them. Smaller ones purge too slowly. */
const BATCH = 200;

/** An expired event goes with its last delivery. */
async function purgeDeliveries(tx: Transaction, target: PurgeTarget): Promise<number> {
  const gone = await deleteExpiredDeliveries(tx, target, BATCH);
  if (gone.length === 0) return 0;
  const purged = await deleteUnusedEvents(
    tx,
    gone.map(({ eventId }) => eventId),
    target.eventCutoff,
  );
  const delivered = gone.filter(({ status }) => status === 'delivered');
  // In the order in which every transaction takes its locks: deliveries, the counter, health.
  await markSiblingsReached(tx, delivered);
  if (purged > 0) await savePurgeMarks(tx, target.workspaceKey, { purged });
  await savePurgedDelivered(tx, delivered);
  return gone.length;
}

async function* purgeWorkspace({ db }: Context, target: PurgeTarget): Steps {
  const { workspaceKey, expiredSequence } = target;
  yield* untilNone(() => withHistoryLock(db, workspaceKey, (tx) => purgeDeliveries(tx, target)));
  for (let swept = target.sweptSequence; swept !== expiredSequence;) {
    yield await withHistoryLock(db, workspaceKey, async (tx) => {
      const events = await listEventIds(tx, workspaceKey, swept, expiredSequence, BATCH);
      const purged = await deleteUnusedEvents(
        tx,
        events.map(({ id }) => id),
        target.eventCutoff,
      );
      swept = events[BATCH - 1]?.sequence ?? expiredSequence;
      await savePurgeMarks(tx, workspaceKey, { purged, swept });
      return events.length;
    });
  }
}

/** Removes the deliveries and events whose retention is over. */
export function purge(context: Context): Steps {
  return takeTurns(
    () => listPurgeTargets(context.db, context.policies, context.clock.now()),
    (target) => purgeWorkspace(context, target),
  );
}
