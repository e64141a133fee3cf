import { listBacklogs } from '@hookline/db';
import { groupBy } from '@hookline/runtime';
import type { Context } from '../context.ts';

/**
 * Redis has jobs for the front of each backlog only. This reads on in Postgres, for the endpoints whose waiting lists
 * are running low. Gives how many endpoints it served.
 */
export async function refillWaitingLists({ db, queue, clock }: Context): Promise<number> {
  const refills = await queue.leaseRefills();
  if (refills.length === 0) return 0;
  const pending = await listBacklogs(
    db,
    refills.map(({ endpointId, from, count }) => ({ endpointId, count, ...from })),
  );
  await queue.offer(pending, clock.now());
  const pages = groupBy(pending, ({ endpointId }) => endpointId);
  await queue.finishRefills(
    refills.map((refill) => {
      const page = pages.get(refill.endpointId) ?? [];
      return { ...refill, next: page.length < refill.count ? undefined : page.at(-1) };
    }),
    clock.now(),
  );
  return refills.length;
}
