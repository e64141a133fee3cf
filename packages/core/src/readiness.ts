import { within, type Readiness } from '@hookline/runtime';
import type { Context } from './context.ts';
import { probeWriting } from './trial-write.ts';

/** Ready while Postgres takes writes. Without Redis, events are still accepted. */
export async function checkReadiness(context: Context): Promise<Readiness> {
  const orDown = async <State>(answer: Promise<State>): Promise<State | 'down'> =>
    (await within(
      2000,
      answer.catch(() => undefined),
    )) ?? 'down';
  const [postgres, redis] = await Promise.all([
    orDown(probeWriting(context.db).then(() => 'up' as const)),
    orDown(context.queue.takesWrites().then((takesWrites) => (takesWrites ? 'up' : 'full'))),
  ]);
  return { status: postgres === 'up' ? 'ready' : 'unavailable', postgres, redis };
}
