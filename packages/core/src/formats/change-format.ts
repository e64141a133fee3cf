import { ApiError, notFound, RawJson, toJson, type PutFormat } from '@hookline/contract';
import { statement, WORKSPACE_IS_LIVE, type Transaction } from '@hookline/db';
import { BUILT_IN_FORMATS, compileFormat, signsTwice, type CompiledFormat } from '@hookline/signing/formats';
import type { Context } from '../context.ts';
import { NO_PREVIOUS_SECRET } from '../endpoints/secrets.ts';
import { checked, compileRow, lockFormat } from './find-format.ts';

function checkIsOwn(name: string): void {
  if (BUILT_IN_FORMATS.has(name))
    throw new ApiError('FORMAT_BUILT_IN', `name: ${name} is built in, and stays as it is. Copy it to another name.`);
}

// With `authorizing`, only one that has OAuth2 or a password in its URL.
const findEndpointOfFormat = statement<{ name: string; authorizing: boolean }, { id: string; workspaceId: string }>(
  `SELECT e.id, w.id AS workspace_id FROM endpoints e JOIN workspaces w ON w.key = e.workspace_key
   WHERE e.format = $name AND e.disabled_reason IS DISTINCT FROM 'deleted' AND ${WORKSPACE_IS_LIVE}
     AND (NOT $authorizing OR e.oauth2 IS NOT NULL OR (e.basic_auth IS NOT NULL AND e.destination IS NULL)) LIMIT 1`,
);

const findWorkspaceOfFormat = statement<{ name: string }, { id: string }>(
  `SELECT id FROM workspaces w WHERE (policy ->> 'format' = $name OR policy -> 'formats' ? $name)
     AND ${WORKSPACE_IS_LIVE} LIMIT 1`,
);

async function endpointThatUses(tx: Transaction, name: string, authorizing = false): Promise<string | undefined> {
  const endpoint = await findEndpointOfFormat.first(tx, { name, authorizing });
  return endpoint && `the endpoint ${endpoint.id} of the workspace ${endpoint.workspaceId}`;
}

const setsAuthorization = ({ headers }: Pick<PutFormat, 'headers'>): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');

/** Adds a format, or replaces it. `bodyText` is its template as it was written. */
export function putFormat({ db }: Context, name: string, fields: PutFormat, bodyText: string): Promise<CompiledFormat> {
  checkIsOwn(name);
  const { name: _name, built_in: _builtIn, ...definition } = fields;
  const format = checked(() => compileFormat({ ...definition, name }, bodyText));
  return db.transaction(async (tx) => {
    const row = await lockFormat.first(tx, { name });
    const before = row && compileRow(row).definition;
    // These two say what a secret means, and the endpoints have theirs already.
    const changed = (['algorithm', 'secret_encoding'] as const).find((key) => before && before[key] !== fields[key]);
    const user = changed && (await endpointThatUses(tx, name));
    if (user) {
      throw new ApiError(
        'FORMAT_IN_USE',
        `${changed}: cannot change while ${user} has this format. Add another format, and move the endpoints to it.`,
      );
    }
    const rival =
      before && !setsAuthorization(before) && setsAuthorization(fields) && (await endpointThatUses(tx, name, true));
    if (rival) {
      throw new ApiError(
        'FORMAT_IN_USE',
        `headers.Authorization: ${rival} needs this header for its OAuth2 token or its URL's password. Give it another format first.`,
      );
    }
    const stored = { name, definition: toJson({ ...definition, body: new RawJson(format.body.text) }) };
    await tx.models((m) => m.format.upsert({ where: { name }, create: stored, update: stored }));
    // Or its endpoints would go on promising that an old secret signs.
    const where = { format: name, previousSecretExpiresAt: { not: null } };
    if (!signsTwice(format)) await tx.models((m) => m.endpoint.updateMany({ where, data: NO_PREVIOUS_SECRET }));
    return format;
  });
}

export function removeFormat({ db, settings }: Context, name: string): Promise<void> {
  checkIsOwn(name);
  return db.transaction(async (tx) => {
    if (!(await lockFormat.first(tx, { name }))) throw notFound('format', name);
    const workspace = await findWorkspaceOfFormat.first(tx, { name });
    const { format, formats = [] } = settings.HOOKLINE_POLICY;
    const user =
      ([format, ...formats].includes(name) && 'HOOKLINE_POLICY') ||
      (workspace && `the policy of the workspace ${workspace.id}`) ||
      (await endpointThatUses(tx, name));
    if (user) throw new ApiError('FORMAT_IN_USE', `This format is named by ${user}. Give that another one first.`);
    await tx.models((m) => m.format.delete({ where: { name } }));
  });
}
