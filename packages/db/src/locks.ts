import type { Database, Transaction } from './database.ts';
import { statement } from './statement.ts';

// Two transactions deadlock if they take the same locks in opposite orders. So all of them keep to this one:
//
//   1. advisory locks   2. the workspace's counter   3. endpoints   4. rows of `owed`, by the id of their delivery
//   5. endpoint health, by id   6. a recovery or a withdrawal
//
// A transaction that needs an earlier lock while it holds a later one takes it with SKIP LOCKED, and never waits.
// One that changes a format locks nothing else, so a format's row may be locked at any point.
const HISTORY_LOCK = 1;
export const CHORE_LOCK = 2;
const SUBJECT_LOCK = 3;

/**
 * Work on the history changes pages by the gigabyte. Left in the kernel's cache, they would all go to the disk at the end
 * of a checkpoint, and every publish's commit would wait behind them.
 */
const WRITE_AS_WE_GO = `set_config('backend_flush_after', '256kB', true)`;

/** A condition that is true, for a write that is a transaction by itself, and that a crash of Postgres may lose. */
export const WITHOUT_WAITING_FOR_DISK = "(SELECT set_config('synchronous_commit', 'off', true)) IS NOT NULL";

const lock = statement<{ space: number; workspaceKey: number }>(
  `SELECT pg_advisory_xact_lock($space, $workspaceKey), ${WRITE_AS_WE_GO}`,
);

const lockFree = statement<{ space: number; keys: number[] }, { key: number }>(
  `SELECT key, ${WRITE_AS_WE_GO} FROM unnest($keys::int[]) AS key WHERE pg_try_advisory_xact_lock($space, key)`,
);

/**
 * Held by all that changes what a workspace is owed, other than by publishing and sending: redeliver, recover, reconcile,
 * cancel, erase, wake and purge.
 */
export async function withHistoryLock<Result>(
  db: Database,
  workspaceKey: number,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  const { lockOffset } = await db.installation();
  return db.transaction(async (tx) => {
    await lock(tx, { space: lockOffset + HISTORY_LOCK, workspaceKey });
    return work(tx);
  });
}

/** The same for several workspaces. It waits for none, and `work` is given those that were free. */
export async function withFreeHistoryLocks<Owner extends { workspaceKey: number }, Result>(
  db: Database,
  owners: Owner[],
  work: (tx: Transaction, locked: Owner[]) => Promise<Result>,
): Promise<Result> {
  const { lockOffset } = await db.installation();
  return db.transaction(async (tx) => {
    const keys = owners.map((each) => each.workspaceKey);
    const free = await lockFree(tx, { space: lockOffset + HISTORY_LOCK, keys });
    const locked = owners.filter(({ workspaceKey }) => free.some(({ key }) => key === workspaceKey));
    return work(tx, locked);
  });
}

const lockName = statement<{ space: number; name: string }>('SELECT pg_advisory_xact_lock($space, hashtext($name))');

/** Makes the changes to one thing take turns, so that each can read what it replaces. `db` is one transaction. */
export async function lockSubject(db: Database, name: string): Promise<void> {
  await lockName(db, { space: (await db.installation()).lockOffset + SUBJECT_LOCK, name });
}
