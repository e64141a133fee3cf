// A backlog may have millions of rows, so a request that changes what holds them cannot change them too. In its own
// transaction it records a wake, which says "look at this scope again". follow-wakes.ts does that, a batch at a time.
import { BEFORE_EVERY_ID, rowsOf, statement, type Sql } from '@hookline/db';
import type { Steps } from '@hookline/runtime';
import type { TellQueue } from '../batches.ts';
import type { Context } from '../context.ts';

/** One endpoint; or with null, all of a workspace's; or with null for both, all. */
export interface WakeScope {
  workspaceKey: number | null;
  endpointId: string | null;
}

const BATCH = 1000;

const insert = statement<{ scopes: WakeScope[] }, WakeScope>(
  `INSERT INTO wakes (workspace_key, endpoint_id)
   SELECT DISTINCT * FROM ${rowsOf('scopes', { workspaceKey: 'int', endpointId: 'text' })}
   RETURNING workspace_key, endpoint_id`,
);

/** Gives what to tell Redis just after the commit, so that most deliveries need not wait for the janitor. */
export async function recordWakes(sql: Sql, scopes: WakeScope[]): Promise<TellQueue> {
  const distinct = scopes.length > 0 ? await insert(sql, { scopes }) : [];
  return (committed) => Promise.all(distinct.map((scope) => offerBacklogs(committed, scope).next()));
}

/** A query for the next endpoints after `$after` that have a pending delivery. It reads one index entry for each. */
export const ENDPOINTS_WITH_BACKLOG = `
  WITH RECURSIVE found(id) AS (
    SELECT $after::text COLLATE "C"
    UNION ALL
    SELECT (SELECT endpoint_id FROM owed WHERE endpoint_id > found.id AND due_at IS NOT NULL ORDER BY endpoint_id, due_at LIMIT 1)
    FROM found WHERE id IS NOT NULL
  ) SELECT id FROM found WHERE id > $after`;

const listWithBacklog = statement<{ after: string }, { id: string }>(`${ENDPOINTS_WITH_BACKLOG} LIMIT ${BATCH}`);

const listEnabled = statement<{ workspaceKey: number; after: string }, { id: string }>(
  `SELECT id FROM endpoints WHERE workspace_key = $workspaceKey AND id > $after AND disabled_reason IS NULL
   ORDER BY id LIMIT ${BATCH}`,
);

/** Has Redis read the scope's backlogs again from their start. */
export async function* offerBacklogs(
  { db, queue }: Context,
  { workspaceKey, endpointId }: WakeScope,
  wanted: (endpointId: string) => boolean = () => true,
): Steps {
  if (endpointId !== null) return queue.offerBacklogs([endpointId]);
  for (let after: string | undefined = BEFORE_EVERY_ID; after !== undefined;) {
    const page: { id: string }[] = await (workspaceKey === null
      ? listWithBacklog(db, { after })
      : listEnabled(db, { workspaceKey, after }));
    await queue.offerBacklogs(page.map(({ id }) => id).filter(wanted));
    yield page.length;
    after = page[BATCH - 1]?.id;
  }
}
