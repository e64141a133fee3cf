import { inOneTransaction, lockSubject } from '@hookline/db';
import type { Context } from '../context.ts';

export interface ChangeContext extends Context {
  /** For dropping a cache, which could otherwise be filled again with what is about to change. */
  afterCommit(work: () => unknown): void;
  /** Reads what is about to change. Others who do so under the same `name` wait, and find this change made. */
  readBefore<Value>(name: string, read: () => Promise<Value>): Promise<Value>;
}

/** All that `work` writes commits together, or not at all. Redis hears of it afterwards, when workers can see it. */
export async function asOneChange<Result>(
  context: Context,
  work: (context: ChangeContext) => Promise<Result>,
): Promise<Result> {
  const putOff: (() => unknown)[] = [];
  const result = await inOneTransaction(context.db, (db) =>
    work({
      ...context,
      db,
      afterCommit: (later) => void putOff.push(later),
      readBefore: (name, read) => lockSubject(db, name).then(read),
      tryQueue: async (later) => void putOff.push(() => context.tryQueue(later)),
    }),
  );
  for (const later of putOff) await later();
  return result;
}
