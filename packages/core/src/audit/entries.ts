import type { AuditEntry } from '@hookline/contract';
import { statement, type Sql } from '@hookline/db';
import { newId } from '@hookline/runtime';

export type Actor = AuditEntry['actor'] & { isOperator: boolean };

export const SYSTEM: Actor = { kind: 'system', id: null, name: null, isOperator: false };

export interface Change {
  actor: Actor;
  action: string;
  workspace?: { key: number; id: string | null };
  targetId?: string;
  /** Names only. */
  fields: string[];
  requestId?: string;
}

type Ids = { id: string; actorId: string | null; workspaceKey?: number; workspaceId?: string | null };

const insert = statement<Omit<Change, 'workspace'> & Omit<Actor, 'id'> & Ids & { now: Date }>(
  `INSERT INTO audit_entries (id, created_at, actor_kind, actor_id, actor_name, by_operator, action, workspace_key,
                              workspace_id, target_id, fields, request_id)
   VALUES ($id, $now, $kind, $actorId, $name, $isOperator, $action, $workspaceKey, $workspaceId, $targetId, $fields, $requestId)`,
);

/** `sql` is the transaction that makes the change. */
export async function recordChange(sql: Sql, change: Change, now: Date): Promise<void> {
  const { actor, workspace } = change;
  const ids = { id: newId('aud', now), actorId: actor.id, workspaceKey: workspace?.key, workspaceId: workspace?.id };
  await insert(sql, { ...change, ...actor, ...ids, now });
}
