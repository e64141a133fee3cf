// A freeze is one row, and changes no delivery. A worker reads it with each delivery, just before the attempt, and drops
// the job of one that is frozen. So frozen deliveries wait in Postgres alone, and cost nothing until they are woken.
import { notFound } from '@hookline/contract';
import { statement, typeMatches, type FreezeRow } from '@hookline/db';
import { newId } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { recordWakes, type WakeScope } from '../owed/wakes.ts';

const appliesTo = (workspaceKey: string): string =>
  `(a_freeze.workspace_key IS NULL OR a_freeze.workspace_key = ${workspaceKey})`;

/** Its first part is worked out once for a whole statement, so that rows cost nothing while nothing is frozen. */
const someFreeze = (workspaceKey: string, condition: string): string => `(EXISTS (SELECT FROM freezes) AND EXISTS (
  SELECT FROM freezes a_freeze WHERE ${appliesTo(workspaceKey)} AND ${condition} OFFSET 0
))`;

/** SQL: a freeze holds the row `o` of `owed`. */
export const IS_FROZEN = someFreeze('o.workspace_key', typeMatches('a_freeze.events', 'o.event_type'));

/** SQL: a freeze holds every delivery to the endpoint `e`. */
export const IS_WHOLLY_FROZEN = someFreeze('e.workspace_key', "'*' = ANY(a_freeze.events)");

export const listFreezesOf = statement<{ workspaceKey: number }, { id: string; events: string[] }>(
  `SELECT id, events FROM freezes a_freeze WHERE ${appliesTo('$workspaceKey')}`,
);

export function createFreeze(
  { db, clock }: Context,
  { workspaceKey, events }: { workspaceKey: number | null; events: string[] },
  reason: string | null,
): Promise<FreezeRow> {
  const createdAt = clock.now();
  const data = { id: newId('frz', createdAt), workspaceKey, events, reason, createdAt };
  return db.models((m) => m.freeze.create({ data, include: { workspace: { select: { id: true } } } }));
}

type Lifted = WakeScope & { events: string[]; reason: string | null };

const deleteFreeze = statement<{ id: string }, Lifted>(
  'DELETE FROM freezes WHERE id = $id RETURNING workspace_key, NULL AS endpoint_id, events, reason',
);

/** Gives what the freeze applied to. */
export async function liftFreeze(context: Context, id: string): Promise<Lifted> {
  const { scope, tellQueue } = await context.db.transaction(async (tx) => {
    const lifted = await deleteFreeze.first(tx, { id });
    if (!lifted) throw notFound('freeze', id);
    return { scope: lifted, tellQueue: await recordWakes(tx, [lifted]) };
  });
  await context.tryQueue(tellQueue);
  return scope;
}
