import type { Role, Scope } from '@hookline/contract';
import type { ApiKey, OperatorKey } from '../generated/client.ts';
import { statement } from '../statement.ts';
import { WORKSPACE_IS_LIVE } from '../states.ts';

export type ApiKeyRow = ApiKey;
export type OperatorKeyRow = OperatorKey & { role: Role };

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

export const findKeyHolders = statement<{ hashes: string[] }, KeyHolder & { hash: string }>(
  `SELECT k.hash, k.id, k.scopes, k.expires_at, k.workspace_key, w.id AS workspace_id, k.name, k.actor, k.parent_id,
     k.operator_key_id, (SELECT role FROM operator_keys o WHERE o.id = k.operator_key_id) AS operator_role
   FROM api_keys k, LATERAL (SELECT id FROM workspaces w WHERE w.key = k.workspace_key AND ${WORKSPACE_IS_LIVE} LIMIT 1) w
   WHERE k.hash = ANY($hashes)`,
  'prepared',
);
