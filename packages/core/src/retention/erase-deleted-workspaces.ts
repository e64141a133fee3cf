import { statement, type Sql } from '@hookline/db';
import { takeTurns, untilNone, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { followChanges } from '../owed/follow-wakes.ts';
import { isOwedAnything } from '../owed/states.ts';

const BATCH = 500;

interface Owner {
  workspaceKey: number;
}

const deleteLog = statement<Owner>(
  `WITH gone AS (
     DELETE FROM ended_deliveries WHERE ctid = ANY(ARRAY(
       SELECT ctid FROM ended_deliveries WHERE workspace_key = $workspaceKey ORDER BY completed_at LIMIT ${BATCH}
     )) RETURNING id
   ), earlier AS (
     DELETE FROM earlier_attempts WHERE delivery_id = ANY(ARRAY(SELECT id FROM gone))
   )
   SELECT FROM gone`,
);

const deleteEvents = statement<Owner>(
  `WITH gone AS (
     DELETE FROM events WHERE id = ANY(ARRAY(SELECT id FROM events WHERE workspace_key = $workspaceKey LIMIT ${BATCH})) RETURNING id
   ), uncancelled AS (
     DELETE FROM cancelled_events WHERE event_id = ANY(ARRAY(SELECT id FROM gone))
   )
   SELECT FROM gone`,
);

const listStillOwed = statement<Owner, Owner & { id: string }>(
  `SELECT id, workspace_key FROM endpoints e WHERE workspace_key = $workspaceKey AND ${isOwedAnything('e.id')}`,
);

/** Of endpoint `e`: it is deleted, and nothing refers to it any more. */
const IS_EMPTY_REMAINS = `CASE WHEN e.disabled_reason = 'deleted' THEN NOT ${isOwedAnything('e.id')}
  AND (SELECT status FROM ended_deliveries WHERE endpoint_key = e.key ORDER BY status, id LIMIT 1) IS NULL END`;

// Those that are deleted, and those that have a deleted endpoint whose row can go.
const listWorkspaces = statement<object, Owner & { deleted: boolean }>(
  `SELECT key AS workspace_key, id IS NULL AS deleted FROM workspaces WHERE key = ANY(ARRAY(
     SELECT key FROM workspaces WHERE id IS NULL UNION SELECT workspace_key FROM endpoints e WHERE ${IS_EMPTY_REMAINS}
   ))`,
);

const listEmptyEndpoints = statement<Owner, { id: string }>(
  `SELECT id FROM endpoints e WHERE workspace_key = $workspaceKey AND ${IS_EMPTY_REMAINS}`,
);

const deleteFailures = statement<{ id: string }>(
  `DELETE FROM failures WHERE delivery_id = ANY(ARRAY(SELECT delivery_id FROM failures WHERE endpoint_id = $id LIMIT ${BATCH}))
   RETURNING 1`,
);

// Its counts of attempts stay, under no endpoint's id, so that past throughput does not change.
const deleteEmptyEndpoint = statement<{ id: string }>(
  `WITH gone AS (DELETE FROM endpoints e WHERE id = $id AND ${IS_EMPTY_REMAINS} RETURNING id),
   woken AS (DELETE FROM wakes WHERE endpoint_id = ANY(ARRAY(SELECT id FROM gone))),
   counts AS (DELETE FROM attempt_counts WHERE endpoint_id = ANY(ARRAY(SELECT id FROM gone)) RETURNING *)
   INSERT INTO attempt_counts AS stored (endpoint_id, step_seconds, start, delivered, failed)
   SELECT '', step_seconds, start, delivered, failed FROM counts ORDER BY step_seconds, start
   ON CONFLICT (endpoint_id, step_seconds, start)
   DO UPDATE SET delivered = stored.delivered + excluded.delivered, failed = stored.failed + excluded.failed`,
);

const deleteEmptyWorkspace = statement<Owner>(
  `DELETE FROM workspaces w WHERE key = $workspaceKey AND id IS NULL
     AND NOT EXISTS (SELECT FROM endpoints WHERE workspace_key = w.key OFFSET 0)
     AND NOT EXISTS (SELECT FROM events WHERE workspace_key = w.key OFFSET 0)`,
);

/** A delivery that is still in flight keeps the events until a later round. */
async function* eraseHistory(context: Context, owner: Owner): Steps {
  const { db } = context;
  for (const endpoint of await listStillOwed(db, owner)) yield* followChanges(context, endpoint);
  yield* untilNone(() => deleteLog(db, owner));
  if ((await listStillOwed(db, owner)).length === 0) yield* untilNone(() => deleteEvents(db, owner));
}

async function* eraseEmptyEndpoints(db: Sql, owner: Owner): Steps {
  for (const endpoint of await listEmptyEndpoints(db, owner)) {
    yield* untilNone(() => deleteFailures(db, endpoint));
    await deleteEmptyEndpoint(db, endpoint);
    yield 1;
  }
}

/** Erases all that deleted workspaces have left, and the deleted endpoints whose deliveries have been purged. */
export function eraseDeletedWorkspaces(context: Context): Steps {
  return takeTurns(
    () => listWorkspaces(context.db, {}),
    async function* (owner): Steps {
      if (owner.deleted) yield* eraseHistory(context, owner);
      yield* eraseEmptyEndpoints(context.db, owner);
      if (owner.deleted) await deleteEmptyWorkspace(context.db, owner);
    },
  );
}
