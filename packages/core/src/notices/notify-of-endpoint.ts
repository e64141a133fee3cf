import { OPERATOR_WORKSPACE, type DeliveryError } from '@hookline/contract';
import type { OwnedEndpoint, Transaction } from '@hookline/db';
import { newId } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { lastErrorOf } from '../endpoints/endpoint-health.ts';
import { guideUrlOf } from '../workspaces/guide-link.ts';
import { policyOf } from '../workspaces/policy.ts';
import { composeEmail, type Trouble } from './email-text.ts';

/** Stores the owners' emails and the operator's event in the caller's transaction. The janitor sends them. */
export async function notifyOfEndpoint(
  context: Context,
  tx: Transaction,
  endpoint: OwnedEndpoint,
  trouble: Trouble,
  lastError: DeliveryError | null = lastErrorOf(endpoint),
): Promise<void> {
  const { workspace, workspaceKey, failingSince } = endpoint;
  const now = context.clock.now();
  const { brand, portal } = policyOf(context, workspace);
  const { host } = new URL(endpoint.url);

  const addresses = [endpoint.alertEmail, workspace.contactEmail].filter((address) => address !== null);
  for (const recipient of new Map(addresses.map((address) => [address.toLowerCase(), address])).values()) {
    const text = composeEmail(trouble, {
      brand,
      portal,
      workspaceName: workspace.name,
      endpointId: endpoint.id,
      host,
      lastError,
      failingSince,
      guideUrl: await guideUrlOf(tx, context.settings, workspaceKey),
    });
    const data = { id: newId('mail', now), workspaceKey, recipient, createdAt: now, nextAttemptAt: now, ...text };
    await tx.models((m) => m.email.create({ data }));
  }

  if (workspace.id === OPERATOR_WORKSPACE) return;
  const detail = trouble.kind === 'alert' ? { failures: trouble.failures } : { reason: trouble.kind };
  const data = {
    workspace_id: workspace.id,
    endpoint_id: endpoint.id,
    host,
    ...detail,
    failing_since: failingSince,
    last_error: lastError,
  };
  const type = trouble.kind === 'alert' ? 'endpoint.failing' : 'endpoint.disabled';
  await tx.models((m) =>
    m.notice.create({ data: { id: newId('note', now), workspaceKey, type, data: JSON.stringify(data) } }),
  );
}
