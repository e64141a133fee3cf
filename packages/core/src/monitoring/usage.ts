import { statement, USAGE_SUMS } from '@hookline/db';
import type { Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';

const BATCH = 5000;

const addUp = statement<object, { count: number }>(
  `WITH moved AS (
     DELETE FROM usage_entries WHERE ctid = ANY(ARRAY(SELECT ctid FROM usage_entries LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))
     RETURNING *
   ), added AS (
     INSERT INTO usage_days AS stored (day, workspace_id, events, deliveries, attempts)
     SELECT day, workspace_id, ${USAGE_SUMS} FROM moved GROUP BY 1, 2 ORDER BY 1, 2
     ON CONFLICT (day, workspace_id) DO UPDATE SET events = stored.events + excluded.events,
       deliveries = stored.deliveries + excluded.deliveries, attempts = stored.attempts + excluded.attempts
   )
   SELECT count(*) FROM moved`,
);

/** Adds the entries that publishing and sending have left to their days. New ones keep coming, so a short batch ends it. */
export async function* tallyUsage({ db }: Context): Steps {
  while ((await addUp.first(db, {}))?.count === BATCH) yield BATCH;
}
