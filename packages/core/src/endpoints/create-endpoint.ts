import { ApiError, DEFAULT_MAX_CONCURRENCY, originOf, type CreateEndpoint } from '@hookline/contract';
import { statement, type EndpointRow, type Transaction, type WorkspaceRow } from '@hookline/db';
import { newId } from '@hookline/runtime';
import { newSecret } from '@hookline/signing/formats';
import type { Context } from '../context.ts';
import { holdFormat } from '../formats/find-format.ts';
import { checkIsOffered } from '../formats/offered-formats.ts';
import { policyOf } from '../workspaces/policy.ts';
import { withNewVersion } from '../workspaces/versioned-change.ts';
import { NO_CREDENTIALS, resolveCredentials } from './credentials.ts';
import { checkExternalIdIsFree, plainSettings, type WithJsonText } from './endpoint-settings.ts';
import { requireEndpoint } from './find-endpoint.ts';
import { checkTokenUrl } from './oauth2.ts';
import { checkOwnSecret, shownSecret, storedSecret, type Author } from './secrets.ts';
import { resolveTemplate } from './template.ts';
import { checkHeadersAreFree, checkUrl, resolveTarget } from './url-and-headers.ts';

const countEndpoints = statement<{ workspaceKey: number }, { count: number }>(
  "SELECT count(*) FROM endpoints WHERE workspace_key = $workspaceKey AND disabled_reason IS DISTINCT FROM 'deleted'",
);

async function checkEndpointLimit(tx: Transaction, workspaceKey: number, limit: number): Promise<void> {
  if (((await countEndpoints.first(tx, { workspaceKey }))?.count ?? 0) < limit) return;
  throw new ApiError(
    'ENDPOINT_LIMIT',
    `This workspace may have ${limit} endpoints. Delete one, or ask for a higher limit.`,
  );
}

/** Gives the secret beside the row, where it is encrypted. */
export async function createEndpoint(
  context: Context,
  workspace: WorkspaceRow,
  fields: WithJsonText<CreateEndpoint>,
  author: Author,
): Promise<{ endpoint: EndpointRow; secret: string | null }> {
  const { db, clock, keyring } = context;
  const policy = policyOf(context, workspace);
  const settings = plainSettings(fields, clock.now());
  const parsed = await checkUrl(context, workspace.key, fields.url);
  await checkTokenUrl(context, workspace.key, fields.oauth2);
  const now = clock.now();
  const id = newId('ep', now);
  const blank = { id, brand: policy.brand, url: originOf(parsed.url), basicAuth: null, headers: null, headerNames: [] };
  const row = {
    ...blank,
    ...resolveTarget(keyring, blank, parsed, fields),
    ...settings,
    ...(fields.status === 'disabled' && { disabledReason: 'manual', disabledAt: now }),
    maxConcurrency: settings.maxConcurrency ?? DEFAULT_MAX_CONCURRENCY,
    ordered: settings.ordered ?? false,
    workspaceKey: workspace.key,
    format: fields.format ?? policy.format,
    createdAt: now,
  };
  return withNewVersion(db, workspace.key, async (tx, startSequence) => {
    if (fields.format && !author.isOperator) await checkIsOffered(tx, workspace.key, policy, fields.format);
    const format = await holdFormat(tx, row.format, 'format');
    checkHeadersAreFree(fields.headers, format, row.brand);
    if (fields.secret !== undefined) checkOwnSecret(fields.secret, format, author);
    const secret = fields.secret ?? newSecret(format, policy.secret_prefix);
    const template = resolveTemplate({ given: fields.template, stored: null, format }, policy, author);
    await checkExternalIdIsFree(tx, row, fields.external_id);
    await checkEndpointLimit(tx, workspace.key, policy.max_endpoints);
    const secrets = storedSecret(keyring, id, format, secret);
    const credentials = resolveCredentials(
      context,
      { ...row, ...NO_CREDENTIALS },
      { target: row, format, policy },
      fields,
    );
    await tx.models(async (m) => {
      // A nested `create` would take four statements.
      await m.endpoint.createMany({ data: { ...row, ...secrets, ...credentials, template, startSequence } });
      await m.endpointHealth.createMany({ data: { endpointId: id } });
    });
    return { endpoint: await requireEndpoint(tx, workspace.key, id), secret: shownSecret(format, secret) };
  });
}
