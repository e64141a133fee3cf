import { endpointState, statement, type EndpointRef, type Transaction } from '@hookline/db';
import { NO_WORKSPACE, takeTurns, type Steps } from '@hookline/runtime';
import { inBatches, together, type Batch, type TellQueue } from '../batches.ts';
import type { Context } from '../context.ts';
import { putInOrder } from '../sending/ordering.ts';
import { refillWaitingLists } from '../sending/refill.ts';
import { endStopped } from './end-stopped.ts';
import { IN_FLIGHT } from './states.ts';
import { offerBacklogs, recordWakes, type WakeScope } from './wakes.ts';

const BATCH = 1000;
/** The workspace's publishes may wait for this one. It covers all that a recovery has ready. */
const FIRST_BATCH = 256;

// A row that is locked or in flight is in a worker's hands, and that worker will find the stop.
const lockBacklog = statement<{ endpointId: string; limit: number }, { id: string }>(
  `SELECT id FROM owed o WHERE endpoint_id = $endpointId AND due_at IS NOT NULL AND NOT ${IN_FLIGHT}
   ORDER BY due_at LIMIT $limit FOR UPDATE SKIP LOCKED`,
);

const lockOfStoppedRecoveries = statement<{ endpointId: string; limit: number }, { id: string }>(
  `SELECT o.id FROM recoveries r, LATERAL (
     SELECT id FROM owed o WHERE recovery_id = r.id AND state = 'pending' AND released_by = 'recovery' AND NOT ${IN_FLIGHT}
     LIMIT $limit FOR UPDATE SKIP LOCKED
   ) o WHERE r.endpoint_id = $endpointId AND r.cancelled_at IS NOT NULL LIMIT $limit`,
);

const forgetMissing = statement<{ endpointId: string }>(
  `DELETE FROM owed WHERE ctid = ANY(ARRAY(
     SELECT ctid FROM owed WHERE endpoint_id = $endpointId AND state = 'missing' AND event_sequence > 0
     ORDER BY event_sequence LIMIT ${BATCH}
   )) RETURNING 1`,
);

const readEndpoint = statement<{ endpointId: string }, { disabledReason: string | null }>(
  'SELECT disabled_reason FROM endpoints WHERE id = $endpointId',
);

/** Ends some of what the endpoint's state, or a recovery's stop, has stopped. Gives nothing once none is left. */
async function endSomeStopped(
  context: Context,
  tx: Transaction,
  endpointId: string,
  limit: number = BATCH,
): Promise<Batch | undefined> {
  const state = endpointState(await readEndpoint.first(tx, { endpointId }));
  const list = state === 'disabled' || state === 'deleted' ? lockBacklog : lockOfStoppedRecoveries;
  const ids = (await list(tx, { endpointId, limit })).map(({ id }) => id);
  const batch = await endStopped(context, tx, ids);
  if (batch.count > 0) return batch;
  const forgotten = state === 'deleted' ? await forgetMissing(tx, { endpointId }) : [];
  return forgotten.length > 0 ? { count: forgotten.length } : undefined;
}

/**
 * For the transaction that disables or deletes an endpoint, or stops its recovery. It ends a first batch, and records a
 * wake for the rest. Gives what to tell Redis after the commit.
 */
export async function stopBacklog(
  context: Context,
  tx: Transaction,
  { id, workspaceKey }: EndpointRef,
): Promise<TellQueue> {
  const batch = await endSomeStopped(context, tx, id, FIRST_BATCH);
  return together(batch?.tellQueue, await recordWakes(tx, [{ workspaceKey, endpointId: id }]));
}

/** Makes an endpoint's backlog follow whatever has changed. Each step reads the present state, so it may run at any time. */
export async function* followChanges(context: Context, { id, workspaceKey }: EndpointRef): Steps {
  yield* inBatches(context, workspaceKey, async (tx) => (await endSomeStopped(context, tx, id)) ?? putInOrder(tx, id));
  await context.queue.offerBacklogs([id]);
  yield await refillWaitingLists(context);
}

const listWakes = statement<object, WakeScope & { ids: string[] }>(
  `SELECT workspace_key, endpoint_id, array_agg(id::text) AS ids FROM (SELECT * FROM wakes ORDER BY id LIMIT 20000) oldest
   GROUP BY 1, 2`,
);

const deleteWakes = statement<{ ids: string[] }>('DELETE FROM wakes WHERE id = ANY($ids::text[]::bigint[])');

/** Only the wakes that were there before the work began are deleted, so a change during it is looked at again. */
export function followWakes(context: Context): Steps {
  return takeTurns(
    async () =>
      (await listWakes(context.db, {})).map((wake) => ({
        workspaceKey: wake.workspaceKey ?? NO_WORKSPACE,
        id: wake.endpointId ?? undefined,
        wake,
      })),
    async function* ({ workspaceKey, id, wake }): Steps {
      yield* id === undefined ? offerBacklogs(context, wake) : followChanges(context, { id, workspaceKey });
      await deleteWakes(context.db, wake);
    },
  );
}
