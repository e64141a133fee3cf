import { ApiError, notFound, RawJson, toJson, type PutFormat } from '@hookline/contract';
import { deleteFormat, findEndpointOfFormat, findFormat, findWorkspaceOfFormat, upsertFormat } from '@hookline/db';
import type { Transaction } from '@hookline/db';
import { BUILT_IN_FORMATS, compileFormat, type CompiledFormat } from '@hookline/signing/formats';
import type { Context } from '../context.ts';
import { checked, compileRow } from './find-format.ts';

function checkIsOwn(name: string): void {
  if (BUILT_IN_FORMATS.has(name))
    throw new ApiError('FORMAT_BUILT_IN', `name: ${name} is built in, and stays as it is. Copy it to another name.`);
}

async function endpointThatUses(tx: Transaction, name: string, authorizing = false): Promise<string | undefined> {
  const endpoint = await findEndpointOfFormat(tx, name, authorizing);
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
    const row = await findFormat(tx, name, 'change');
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
    await upsertFormat(tx, { name, definition: toJson({ ...definition, body: new RawJson(format.body.text) }) });
    return format;
  });
}

export function removeFormat({ db, settings }: Context, name: string): Promise<void> {
  checkIsOwn(name);
  return db.transaction(async (tx) => {
    if (!(await findFormat(tx, name, 'change'))) throw notFound('format', name);
    const workspace = await findWorkspaceOfFormat(tx, name);
    const user =
      (settings.HOOKLINE_POLICY.format === name && 'HOOKLINE_POLICY') ||
      (workspace && `the policy of the workspace ${workspace}`) ||
      (await endpointThatUses(tx, name));
    if (user) throw new ApiError('FORMAT_IN_USE', `This format is named by ${user}. Give that another one first.`);
    await deleteFormat(tx, name);
  });
}
