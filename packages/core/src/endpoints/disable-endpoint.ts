import type { Policy } from '@hookline/contract';
import {
  endpointState,
  findOwnedEndpoints,
  policyInterval,
  statement,
  type BasePolicies,
  type EndpointRef,
  type OwnedEndpoint,
} from '@hookline/db';
import { addSeconds, takeTurns, type Steps } from '@hookline/runtime';
import { recordChange, SYSTEM } from '../audit/entries.ts';
import type { Context } from '../context.ts';
import { notifyOfEndpoint } from '../notices/notify-of-endpoint.ts';
import { stopBacklog } from '../owed/follow-wakes.ts';
import { policyOf } from '../workspaces/policy.ts';
import { withNewVersion } from '../workspaces/versioned-change.ts';
import { saveEndpoint } from './save-endpoint.ts';

/**
 * Hookline disables an endpoint that has failed for too long, or that answers 410. Unlike a pause by its owner, this
 * fails the pending deliveries. `stillApplies` is asked under the workspace's lock, so of several callers at once one
 * disables and notifies, and none acts on an endpoint that has changed meanwhile.
 */
export async function disableEndpoint(
  context: Context,
  ref: EndpointRef,
  reason: 'failing' | 'gone',
  stillApplies: (endpoint: OwnedEndpoint) => boolean,
): Promise<boolean> {
  const now = context.clock.now();
  const tellQueue = await withNewVersion(context.db, ref.workspaceKey, async (tx) => {
    const [endpoint] = await findOwnedEndpoints(tx, [ref.id]);
    if (!endpoint || endpointState(endpoint) !== 'enabled' || !stillApplies(endpoint)) return undefined;
    await saveEndpoint(tx, ref.id, { disabledReason: reason, disabledAt: now });
    const change = { actor: SYSTEM, action: 'disableEndpoint', targetId: ref.id, fields: ['status'] };
    const changes = { status: { from: 'enabled', to: 'disabled' }, disabled_reason: { from: null, to: reason } };
    await recordChange(tx, { ...change, changes, workspace: endpoint.workspace }, now);
    await notifyOfEndpoint(context, tx, endpoint, { kind: reason });
    return stopBacklog(context, tx, ref);
  });
  if (!tellQueue) return false;
  context.logger.warn({ endpoint_id: ref.id, reason }, 'endpoint disabled');
  await context.tryQueue(tellQueue);
  return true;
}

/** Every attempt has failed, from a first failure to a latest one at least `disable_after_seconds` later. */
function hasFailedTooLong({ failingSince, lastFailureAt }: OwnedEndpoint, policy: Policy): boolean {
  if (!failingSince || !lastFailureAt || policy.disable_after_seconds === null) return false;
  return lastFailureAt >= addSeconds(failingSince, policy.disable_after_seconds);
}

const listEndpointsToDisable = statement<{ policies: BasePolicies }, EndpointRef>(
  `SELECT e.id, e.workspace_key
   FROM endpoint_health h JOIN endpoints e ON e.id = h.endpoint_id JOIN workspaces w ON w.key = e.workspace_key
   WHERE e.disabled_reason IS NULL AND h.last_failure_at >= h.failing_since + ${policyInterval('disable_after_seconds')}`,
);

export async function* disableFailingEndpoints(context: Context): Steps {
  const stillFailing = (endpoint: OwnedEndpoint): boolean =>
    hasFailedTooLong(endpoint, policyOf(context, endpoint.workspace));
  async function* disableOne(endpoint: EndpointRef): Steps {
    yield Number(await disableEndpoint(context, endpoint, 'failing', stillFailing));
  }
  yield* takeTurns(() => listEndpointsToDisable(context.db, context), disableOne);
}
