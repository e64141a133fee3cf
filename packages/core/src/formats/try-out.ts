import { inOneTransaction } from '@hookline/db';
import type { Context } from '../context.ts';

/** Makes a change to the formats and takes it back, so that it gives or throws just what the real one would. */
export async function tryOut<Result>(context: Context, change: (context: Context) => Promise<Result>): Promise<Result> {
  const takeBack = new Error('The change was only tried out.');
  let result: Result | undefined;
  await inOneTransaction(context.db, async (db) => {
    result = await change({ ...context, db });
    throw takeBack;
  }).catch((error: unknown) => {
    if (error !== takeBack) throw error;
  });
  return result as Result;
}
