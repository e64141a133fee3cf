import { ApiError, invalid, notFound, OPERATOR_KEY_PREFIX, type KeyLookup, type Scope } from '@hookline/contract';
import { findKeyHolders, isUniqueViolation, statement, type ApiKeyRow } from '@hookline/db';
import { newId } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { requireWorkspace } from '../workspaces/find-workspace.ts';
import { policyOf } from '../workspaces/policy.ts';
import { adminKeysOf, generateKey, hashKey, possibleHashes } from './key-hashes.ts';

const keyInUse = (): ApiError => new ApiError('ALREADY_EXISTS', 'key: it is in use already. Give another.', 'key');

const findRevoked = statement<{ hash: string }>('SELECT FROM revoked_keys WHERE hash = $hash');

/** The key itself is not stored, so this is the only time that it is known. */
export async function createApiKey(
  context: Context,
  workspaceId: string,
  fields: { scopes: Scope[]; name?: string | null; key?: string },
): Promise<ApiKeyRow & { key: string }> {
  const { db, clock, settings } = context;
  const workspace = await requireWorkspace(db, workspaceId);
  const key = fields.key ?? generateKey('key', policyOf(context, workspace).key_prefix);
  if (adminKeysOf(settings).includes(key)) throw keyInUse();
  if (key.startsWith(OPERATOR_KEY_PREFIX))
    throw invalid('key', `must not start with ${OPERATOR_KEY_PREFIX}, as operator keys do`);
  const createdAt = clock.now();
  const data = {
    id: newId('key', createdAt),
    workspaceKey: workspace.key,
    hash: hashKey(key),
    name: fields.name,
    createdAt,
  };
  return db.transaction(async (tx) => {
    const row = await tx
      .models((m) => m.apiKey.create({ data: { ...data, scopes: [...new Set(fields.scopes)] } }))
      .catch((error: unknown) => {
        throw isUniqueViolation(error) ? keyInUse() : error;
      });
    // After the insert, which has waited for any revocation of this key that was under way.
    if (await findRevoked.first(tx, row))
      throw new ApiError('ALREADY_EXISTS', 'key: it has been revoked, and cannot be added again. Give another.', 'key');
    return { ...row, key };
  });
}

/** A portal token, which expires, is none. */
export async function requireApiKey({ db }: Context, workspaceId: string, id: string): Promise<ApiKeyRow> {
  const { key: workspaceKey } = await requireWorkspace(db, workspaceId);
  const row = await db.models((m) => m.apiKey.findFirst({ where: { workspaceKey, id, expiresAt: null } }));
  if (!row) throw notFound('key', id);
  return row;
}

/** A key that may no longer make portal links loses those that it has made. */
export async function updateApiKey(
  { db }: Context,
  workspaceId: string,
  keyId: string,
  { scopes, name }: { scopes?: Scope[]; name?: string | null },
): Promise<ApiKeyRow> {
  const workspace = await requireWorkspace(db, workspaceId);
  return db.transaction(async (tx) => {
    // A portal token, which expires, cannot be changed.
    const where = { workspaceKey: workspace.key, id: keyId, expiresAt: null };
    await tx.models((m) => m.apiKey.updateMany({ where, data: { name, scopes: scopes && [...new Set(scopes)] } }));
    const row = await tx.models((m) => m.apiKey.findFirst({ where }));
    if (!row) throw notFound('key', keyId);
    if (!row.scopes.includes('write')) await tx.models((m) => m.apiKey.deleteMany({ where: { parentId: keyId } }));
    return row;
  });
}

const moveToRevoked = statement<{ key: number; workspaceId: string; keyId: string }>(
  `WITH revoked AS (DELETE FROM api_keys WHERE workspace_key = $key AND id = $keyId RETURNING id, hash)
   INSERT INTO revoked_keys (id, workspace_id, hash) SELECT id, $workspaceId, hash FROM revoked RETURNING id`,
);

/** Only its hash is left. The portal links that the key has made end with it. */
export async function revokeApiKey({ db }: Context, workspaceId: string, keyId: string): Promise<void> {
  const { key } = await requireWorkspace(db, workspaceId);
  if (!(await moveToRevoked.first(db, { key, workspaceId, keyId }))) throw notFound('key', keyId);
}

/** What a key is to a workspace, which need not exist yet. */
export async function lookUpApiKey({ db, settings }: Context, workspaceId: string, key: string): Promise<KeyLookup> {
  if (adminKeysOf(settings).includes(key) || key.startsWith(OPERATOR_KEY_PREFIX)) return { status: 'taken' };
  const holder = await findKeyHolders.first(db, { hashes: [...possibleHashes([key], settings).keys()] });
  if (holder?.workspaceId === workspaceId && !holder.expiresAt)
    return { status: 'present', api_key: { id: holder.id, name: holder.name, scopes: holder.scopes } };
  if (holder) return { status: 'taken' };
  if (await findRevoked.first(db, { hash: hashKey(key) })) return { status: 'revoked' };
  // An earlier release did not keep the hash of a key that it revoked.
  const unknown = await db.models((m) => m.revokedKey.findFirst({ where: { hash: null, workspaceId } }));
  return { status: unknown ? 'perhaps_revoked' : 'free' };
}
