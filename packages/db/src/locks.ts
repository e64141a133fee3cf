import type { Database, Transaction } from './database.ts';

// Two transactions deadlock if they take the same locks in opposite orders. So all of them keep to this one:
//
//   1. advisory locks   2. deliveries, by id   3. the workspace's counter   4. endpoints   5. endpoint health, by id
//   6. a recovery or a withdrawal
//
// A transaction that needs an earlier lock while it holds a later one takes it with SKIP LOCKED, and never waits.
// One that changes a format locks nothing else, so a format's row may be locked at any point.
const HISTORY_LOCK = 1;
export const CHORE_LOCK = 2;

/**
 * Work on the history changes pages by the gigabyte. Left in the kernel's cache, they would all go to the disk at the end
 * of a checkpoint, and every publish's commit would wait behind them.
 */
const WRITE_AS_WE_GO = `set_config('backend_flush_after', '256kB', true)`;

/**
 * Held by all that reads a workspace's past deliveries in order to add to them or remove them: redeliver, recover,
 * reconcile, cancel, erase and purge. Publishing and sending never take it.
 */
export async function withHistoryLock<Result>(
  db: Database,
  workspaceKey: number,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  const { lockOffset } = await db.installation();
  return db.transaction(async (tx) => {
    await tx.rows(`SELECT pg_advisory_xact_lock($1, $2), ${WRITE_AS_WE_GO}`, [lockOffset + HISTORY_LOCK, workspaceKey]);
    return work(tx);
  });
}
