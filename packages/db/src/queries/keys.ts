import type { Rights, Role, Scope } from '@hookline/contract';
import type { ApiKey, OperatorKey } from '../generated/client.ts';
import { statement } from '../statement.ts';
import { WORKSPACE_IS_LIVE } from '../states.ts';

export type ApiKeyRow = ApiKey;
export type OperatorKeyRow = Omit<OperatorKey, 'workspaces'> & Rights;

export interface KeyHolder {
  id: string;
  scopes: Scope[];
  expiresAt: Date | null;
  workspaceKey: number;
  workspaceId: string;
  name: string | null;
  /** These are of a portal token. With none of the three ids, the admin key made it. */
  actor: string | null;
  parentId: string | null;
  operatorKeyId: string | null;
  userId: string | null;
  userName: string | null;
  operatorRole: Role | null;
  /** The console session in which it was made. */
  sessionId: string | null;
  payloads: boolean;
}

export const findKeyHolders = statement<{ hashes: string[] }, KeyHolder & { hash: string }>(
  `SELECT k.hash, k.id, k.scopes, k.expires_at, k.workspace_key, w.id AS workspace_id, k.name, k.actor, k.parent_id,
     k.operator_key_id, s.user_id, s.user_name, coalesce(o.role, s.role) AS operator_role, k.session_id,
     coalesce(o.payloads, s.payloads, true) AS payloads
   FROM api_keys k
   LEFT JOIN LATERAL (SELECT role, payloads FROM operator_keys WHERE id = k.operator_key_id LIMIT 1) o ON true
   LEFT JOIN LATERAL (SELECT user_id, user_name, role, payloads FROM console_sessions WHERE id = k.session_id LIMIT 1) s ON true,
   LATERAL (SELECT id FROM workspaces w WHERE w.key = k.workspace_key AND ${WORKSPACE_IS_LIVE} LIMIT 1) w
   WHERE k.hash = ANY($hashes)`,
  'prepared',
);
