import type { UpdateEndpoint } from '@hookline/contract';
import { endpointState, type EndpointRow, type Transaction, type WorkspaceRow } from '@hookline/db';
import { idFloor } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { holdFormat } from '../formats/find-format.ts';
import { checkIsOffered } from '../formats/offered-formats.ts';
import { followChanges } from '../owed/follow-wakes.ts';
import { keepPastSubscription, readSubscriber, type Subscription } from '../owed/subscriptions.ts';
import { recordWakes } from '../owed/wakes.ts';
import { policyOf } from '../workspaces/policy.ts';
import { withNewVersion } from '../workspaces/versioned-change.ts';
import { checkBrand } from './brand.ts';
import { resolveCredentials } from './credentials.ts';
import { checkExternalIdIsFree, plainSettings, type WithJsonText } from './endpoint-settings.ts';
import { requireEndpoint } from './find-endpoint.ts';
import { checkTokenUrl } from './oauth2.ts';
import { retireSecret } from './retired-secrets.ts';
import { resetHealth, saveEndpoint, type EndpointChange } from './save-endpoint.ts';
import { secretChange, type Author } from './secrets.ts';
import { resolveTemplate } from './template.ts';
import { checkHeadersAreFree, checkUrl, resolveTarget } from './url-and-headers.ts';

/** Pausing one that Hookline has disabled keeps that reason. */
function statusChange(before: EndpointRow, status: UpdateEndpoint['status'], now: Date): EndpointChange {
  const enabled = endpointState(before) === 'enabled';
  if (status === 'enabled' && !enabled) return { disabledReason: null, disabledAt: null };
  return status === 'disabled' && enabled ? { disabledReason: 'manual', disabledAt: now } : {};
}

/** What is already pending follows the change: it is put in order, or let go. */
function orderChange(before: EndpointRow, ordered: boolean | undefined): EndpointChange {
  if (ordered === undefined || ordered === before.ordered) return {};
  return { orderBacklogAfter: ordered ? idFloor('dlv', 0) : null };
}

function changesMatching(before: Subscription, after: Subscription): boolean {
  if (after.events.join() !== before.events.join() || after.filter !== before.filter) return true;
  return after.filter !== null && after.payloadVersion !== before.payloadVersion;
}

/** Makes the checks that may wait for DNS. Gives the function that works out the change, in a transaction. */
export async function prepareUpdate(
  context: Context,
  workspace: WorkspaceRow,
  id: string,
  fields: WithJsonText<UpdateEndpoint>,
  author: Author,
): Promise<(tx: Transaction) => Promise<{ before: EndpointRow; change: EndpointChange }>> {
  const { clock, keyring } = context;
  const workspaceKey = workspace.key;
  const policy = policyOf(context, workspace);
  const settings = plainSettings(fields, clock.now());
  const parsed = fields.url === undefined ? undefined : await checkUrl(context, workspaceKey, fields.url);
  await checkTokenUrl(context, workspaceKey, fields.oauth2);

  return async (tx) => {
    const before = await requireEndpoint(tx, workspaceKey, id);
    await checkExternalIdIsFree(tx, before, fields.external_id);
    if (fields.format && !author.isOperator) await checkIsOffered(tx, workspaceKey, policy, fields.format);
    const format = await holdFormat(tx, fields.format ?? before.format, 'format');
    const { brand = before.brand } = fields;
    const target = resolveTarget(keyring, { ...before, brand }, parsed, fields);
    checkHeadersAreFree(fields.headers, format, brand);
    if (brand !== before.brand) checkBrand(brand, format, target.headerNames);
    const change = {
      ...settings,
      brand: fields.brand,
      format: fields.format,
      template: resolveTemplate({ given: fields.template, stored: before.template, format }, policy, author),
      ...secretChange(keyring, before, format, { secret: fields.secret, author }),
      ...target,
      ...resolveCredentials(context, before, { target, format, policy }, fields),
      ...statusChange(before, fields.status, clock.now()),
      ...orderChange(before, fields.ordered),
    };
    return { before, change };
  };
}

/** Changes, pauses or enables an endpoint. Publishes and attempts that start afterwards see the change. */
export async function updateEndpoint(
  context: Context,
  workspace: WorkspaceRow,
  id: string,
  fields: WithJsonText<UpdateEndpoint>,
  author: Author,
): Promise<{ before: EndpointRow; endpoint: EndpointRow }> {
  const { db, queue } = context;
  const plan = await prepareUpdate(context, workspace, id, fields, author);
  const { wakes, ...rows } = await withNewVersion(db, workspace.key, async (tx, lastSequence) => {
    const { before, change } = await plan(tx);
    if (fields.secret !== undefined) await retireSecret(tx, context.keyring, before);
    // Read under the lock, since the workspace's payload version may have changed since the request came.
    const past = await readSubscriber(tx, id);
    await saveEndpoint(tx, id, change);
    if (changesMatching(past, await readSubscriber(tx, id))) {
      await keepPastSubscription(tx, { ...past, lastSequence });
      await saveEndpoint(tx, id, { matchingSequence: lastSequence });
    }
    const isEnabledNow = change.disabledReason === null;
    const letsGo = isEnabledNow || change.orderBacklogAfter !== undefined;
    if (letsGo) await recordWakes(tx, [{ workspaceKey: workspace.key, endpointId: id }]);
    if (isEnabledNow) await resetHealth(tx, { id });
    return { before, endpoint: await requireEndpoint(tx, workspace.key, id), wakes: letsGo };
  });
  await context.tryQueue(() => queue.setLimits(rows.endpoint));
  // One step, so that a small backlog follows at once. The janitor does the rest.
  if (wakes) await context.tryQueue((committed) => followChanges(committed, rows.endpoint).next());
  return rows;
}
