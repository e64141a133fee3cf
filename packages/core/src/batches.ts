import { withHistoryLock, type Transaction } from '@hookline/db';
import type { Steps } from '@hookline/runtime';
import type { Context } from './context.ts';

/** Tells Redis of a change, once that has committed. */
export type TellQueue = (committed: Context) => Promise<unknown>;

export function together(first: TellQueue | undefined, second: TellQueue): TellQueue {
  return (committed) => Promise.all([first?.(committed), second(committed)]);
}

export interface Batch {
  /** How many things it dealt with. */
  count: number;
  /** No further batch would find anything to do now. */
  isLast?: boolean;
  tellQueue?: TellQueue;
}

/**
 * How long work on a workspace's deliveries makes progress: recovering, reconciling, cancelling, erasing and following a
 * wake. Each step is one transaction under the workspace's history lock. In it, `runBatch` reads from Postgres how far
 * the work has got, does a bounded part, and saves how far it has got now; or it gives nothing, if nothing is left.
 *
 * No process remembers anything between two steps. So the request that starts the work can take the first step, any
 * janitor can take the next, and one that is killed loses only a transaction that never committed.
 */
export async function* inBatches(
  context: Context,
  workspaceKey: number,
  runBatch: (tx: Transaction) => Promise<Batch | undefined>,
): Steps {
  for (;;) {
    const batch = await withHistoryLock(context.db, workspaceKey, runBatch);
    if (!batch) return;
    if (batch.tellQueue) await context.tryQueue(batch.tellQueue);
    yield batch.count;
    if (batch.isLast) return;
  }
}
