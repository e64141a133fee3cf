import { ApiError } from '@hookline/contract';
import { raiseVersion, type Database, type Transaction } from '@hookline/db';

/**
 * Every change to a workspace or its endpoints starts with this. Raising the workspace's version locks its counter, which
 * puts the change before or after each publish, and tells every process that its snapshot is stale. Gives the workspace's
 * latest sequence.
 */
export async function lockForChange(tx: Transaction, workspaceKey: number): Promise<number> {
  const sequence = await raiseVersion(tx, workspaceKey);
  if (sequence === undefined) throw new ApiError('NOT_FOUND', 'The workspace has been deleted.');
  return sequence;
}

/** Runs `change` in a transaction that starts with `lockForChange`. */
export function withNewVersion<Result>(
  db: Database,
  workspaceKey: number,
  change: (tx: Transaction, sequence: number) => Promise<Result>,
): Promise<Result> {
  return db.transaction(async (tx) => change(tx, await lockForChange(tx, workspaceKey)));
}
