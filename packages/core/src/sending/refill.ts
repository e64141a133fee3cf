import { rowsOf, statement, walkIndex } from '@hookline/db';
import type { Scheduled } from '@hookline/queue';
import { groupBy } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { IS_WHOLLY_FROZEN } from '../incidents/freezes.ts';
import { IS_HELD } from '../owed/holds.ts';
import { JOB_COLUMNS } from '../owed/states.ts';

/** How many held deliveries one read passes over, on its way to those that may go. The endpoints share that. */
const PASSED_OVER = 5000;

interface Wanted {
  endpointId: string;
  nextAttemptAt: Date;
  id: string;
  count: number;
  /** The most rows to look at. */
  reach: number;
}

const from = {
  endpoint_id: 'wanted.endpoint_id',
  due_at: 'wanted.next_attempt_at',
  id: "coalesce(wanted.id, '00000000-0000-0000-0000-000000000000')",
};

// Gives the deliveries that may go, and the one at which it stopped looking.
const listBacklogs = statement<{ wanted: Wanted[]; now: Date }, Scheduled & { isAtReach: boolean }>(
  `SELECT ${JOB_COLUMNS}, o.held, o.nth = wanted.reach AS is_at_reach
   FROM ${rowsOf('wanted', { endpointId: 'text', nextAttemptAt: 'timestamptz', id: 'uuid', count: 'int', reach: 'int' })}
   JOIN endpoints e ON e.id = wanted.endpoint_id AND e.disabled_reason IS NULL AND NOT ${IS_WHOLLY_FROZEN}, LATERAL (
     SELECT * FROM (
       SELECT *, ${IS_HELD} AS held, row_number() OVER () AS nth FROM (
         SELECT * FROM owed WHERE due_at IS NOT NULL AND ${walkIndex({ from, inclusive: true, direction: 'ASC', rows: 'wanted.reach' })}
       ) o
     ) ahead WHERE NOT held OR nth = wanted.reach LIMIT wanted.count
   ) o ORDER BY o.due_at, o.id`,
);

/**
 * Redis has jobs for the front of each backlog only. This reads on in Postgres, for the endpoints whose waiting lists
 * are running low. Gives how many endpoints it served.
 */
export async function refillWaitingLists({ db, queue, clock }: Context): Promise<number> {
  const refills = await queue.leaseRefills();
  if (refills.length === 0) return 0;
  const share = Math.ceil(PASSED_OVER / refills.length);
  const wanted = refills.map(({ endpointId, from: start, count }) => ({
    endpointId,
    count,
    reach: count + share,
    ...start,
  }));
  const pending = await listBacklogs(db, { wanted, now: clock.now() });
  await queue.offer(pending, clock.now());
  const pages = groupBy(pending, ({ endpointId }) => endpointId);
  await queue.finishRefills(
    refills.map((refill) => {
      const page = pages.get(refill.endpointId) ?? [];
      const last = page.at(-1);
      return { ...refill, next: page.length === refill.count || last?.isAtReach ? last : undefined };
    }),
    clock.now(),
  );
  return refills.length;
}
