import type { Role, Scope } from '@hookline/contract';
import type { Sql, Transaction } from '../database.ts';
import type { ApiKey, Prisma } from '../generated/client.ts';
import { WORKSPACE_IS_LIVE } from '../states.ts';

export type ApiKeyRow = ApiKey;

export interface KeyHolder {
  id: string;
  scopes: Scope[];
  expiresAt: Date | null;
  workspaceKey: number;
  workspaceId: string;
  name: string | null;
  /** These four are of a portal token. With neither id, the admin key made it. */
  actor: string | null;
  parentId: string | null;
  operatorKeyId: string | null;
  operatorRole: Role | null;
}

export function findKeyHolders(sql: Sql, hashes: string[]): Promise<(KeyHolder & { hash: string })[]> {
  return sql.rows(
    `SELECT k.hash, k.id, k.scopes, k.expires_at, k.workspace_key, w.id AS workspace_id, k.name, k.actor, k.parent_id,
       k.operator_key_id, (SELECT role FROM operator_keys o WHERE o.id = k.operator_key_id) AS operator_role
     FROM api_keys k, LATERAL (
       SELECT id FROM workspaces w WHERE w.key = k.workspace_key AND ${WORKSPACE_IS_LIVE} LIMIT 1
     ) w
     WHERE k.hash = ANY($1)`,
    [hashes],
    'find_key_holders',
  );
}

export function insertApiKey(sql: Sql, key: Prisma.ApiKeyCreateManyInput): Promise<ApiKeyRow> {
  return sql.models((m) => m.apiKey.create({ data: key }));
}

/** Nothing for a portal token, which cannot be changed. */
export async function saveApiKey(
  sql: Sql,
  where: { workspaceKey: number; id: string },
  data: { scopes?: Scope[]; name?: string | null },
): Promise<ApiKeyRow | null> {
  const lasting = { ...where, expiresAt: null };
  await sql.models((m) => m.apiKey.updateMany({ where: lasting, data }));
  return sql.models((m) => m.apiKey.findFirst({ where: lasting }));
}

export async function deletePortalTokensOf(tx: Transaction, parentId: string): Promise<void> {
  await tx.models((m) => m.apiKey.deleteMany({ where: { parentId } }));
}

/** Only its hash is left. False if there is no such key. */
export async function moveToRevokedKeys(
  sql: Sql,
  workspace: { key: number; id: string },
  id: string,
): Promise<boolean> {
  const rows = await sql.rows(
    `WITH revoked AS (DELETE FROM api_keys WHERE workspace_key = $1 AND id = $3 RETURNING id, hash)
     INSERT INTO revoked_keys (id, workspace_id, hash) SELECT id, $2, hash FROM revoked RETURNING id`,
    [workspace.key, workspace.id, id],
  );
  return rows.length > 0;
}

/** With a null `hash`, it asks whether the workspace has a revoked key whose hash an earlier release did not keep. */
export async function hasRevokedKey(
  sql: Sql,
  where: { hash: string } | { hash: null; workspaceId: string },
): Promise<boolean> {
  return (await sql.models((m) => m.revokedKey.findFirst({ where }))) !== null;
}
