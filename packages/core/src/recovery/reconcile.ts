import { distinctValues, findWorkspace, statement, type EndpointRef } from '@hookline/db';
import { takeTurns, type Steps } from '@hookline/runtime';
import { inBatches } from '../batches.ts';
import type { Context } from '../context.ts';
import { AWAITS_WITHDRAWAL } from '../incidents/coverage.ts';
import { makeDeliveries } from '../owed/new-deliveries.ts';
import { mayReconcile } from '../owed/reconcile-time.ts';
import type { Standing } from '../owed/states.ts';
import { policyOf } from '../workspaces/policy.ts';

const BATCH = 500;

interface DueEvent {
  eventId: string;
  eventType: string;
  standing: Standing;
  reconcileRound: number;
  withdrawn: boolean;
}

const takeDue = statement<{ id: string; now: Date }, DueEvent>(
  `UPDATE owed o SET reconcile_at = NULL
   WHERE ctid = ANY(ARRAY(
     SELECT ctid FROM owed WHERE endpoint_id = $id AND reconcile_at <= $now ORDER BY reconcile_at LIMIT ${BATCH}
   )) AND (SELECT disabled_reason IS NULL FROM endpoints WHERE id = $id)
   RETURNING event_id, event_type, standing, reconcile_round, ${AWAITS_WITHDRAWAL} AS withdrawn`,
);

/** Sends anew the endpoint's missing events whose wait is over, a batch for each step. */
function reconcileEndpoint(context: Context, { id, workspaceKey }: EndpointRef): Steps {
  return inBatches(context, workspaceKey, async (tx) => {
    const now = context.clock.now();
    const due = await takeDue(tx, { id, now });
    const workspace = due.length > 0 && (await findWorkspace(tx, { key: workspaceKey }));
    if (!workspace) return undefined;
    // The policy may have changed during the wait.
    const policy = policyOf(context, workspace);
    const wanted = due.filter((event) => !event.withdrawn && mayReconcile(event, policy));
    const made = await makeDeliveries(tx, wanted, { endpointId: id, origin: 'reconcile', now });
    return { count: made.length, tellQueue: ({ queue }) => queue.offer(made, now) };
  });
}

// It reads one index entry for each endpoint, so rows that wait for a disabled one cost nothing.
const listEndpoints = statement<{ now: Date }, EndpointRef>(
  `SELECT e.id, e.workspace_key FROM (${distinctValues('owed', 'endpoint_id', 'reconcile_at IS NOT NULL')}) waiting
   JOIN endpoints e ON e.id = waiting.endpoint_id AND e.disabled_reason IS NULL
   WHERE (SELECT min(reconcile_at) FROM owed WHERE endpoint_id = e.id) <= $now`,
);

/** Events of the types in `reconcile_events` are sent anew after their delivery has failed for good. */
export function reconcile(context: Context): Steps {
  return takeTurns(
    () => listEndpoints(context.db, { now: context.clock.now() }),
    (endpoint) => reconcileEndpoint(context, endpoint),
  );
}
