import { ApiError } from '@hookline/contract';
import { statement, type Database, type Transaction } from '@hookline/db';

const raiseVersion = statement<{ workspaceKey: number }, { sequence: number }>(
  'UPDATE workspace_counters SET settings_version = settings_version + 1 WHERE workspace_key = $workspaceKey RETURNING sequence',
);

/**
 * Every change to a workspace or its endpoints starts with this. Raising the workspace's version locks its counter, which
 * puts the change before or after each publish, and tells every process that its snapshot is stale. Gives the workspace's
 * latest sequence.
 */
export async function lockForChange(tx: Transaction, workspaceKey: number): Promise<number> {
  const counter = await raiseVersion.first(tx, { workspaceKey });
  if (!counter) throw new ApiError('NOT_FOUND', 'The workspace has been deleted.');
  return counter.sequence;
}

/** Runs `change` in a transaction that starts with `lockForChange`. */
export function withNewVersion<Result>(
  db: Database,
  workspaceKey: number,
  change: (tx: Transaction, sequence: number) => Promise<Result>,
): Promise<Result> {
  return db.transaction(async (tx) => change(tx, await lockForChange(tx, workspaceKey)));
}
