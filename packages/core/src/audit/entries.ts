import { hash } from 'node:crypto';
import { toJson, type AuditEntry } from '@hookline/contract';
import { rowsOf, statement, type Sql } from '@hookline/db';
import { newId } from '@hookline/runtime';

export type Actor = AuditEntry['actor'] & { isOperator: boolean };

export type FieldChanges = NonNullable<AuditEntry['changes']>;

export const SYSTEM: Actor = { kind: 'system', id: null, name: null, isOperator: false };

export interface Change {
  actor: Actor;
  action: string;
  workspace?: { key: number; id: string | null };
  targetId?: string;
  /** The names of those that the request set. */
  fields: string[];
  /** It is stored as it is, so it must hold no secret. */
  changes?: FieldChanges;
  requestId?: string;
}

type Ids = { id: string; actorId: string | null; workspaceKey?: number; workspaceId?: string | null };

const insert = statement<
  Omit<Change, 'workspace' | 'changes'> & Omit<Actor, 'id'> & Ids & { now: Date; changes: string }
>(
  `INSERT INTO audit_entries (id, created_at, actor_kind, actor_id, actor_name, by_operator, action, workspace_key,
                              workspace_id, target_id, fields, changes, request_id)
   VALUES ($id, $now, $kind, $actorId, $name, $isOperator, $action, $workspaceKey, $workspaceId, $targetId, $fields, $changes,
           $requestId)`,
);

/** `sql` is the transaction that makes the change. */
export async function recordChange(sql: Sql, change: Change, now: Date): Promise<void> {
  const { actor, workspace } = change;
  const ids = { id: newId('aud', now), actorId: actor.id, workspaceKey: workspace?.key, workspaceId: workspace?.id };
  await insert(sql, { ...change, ...actor, ...ids, now, changes: toJson(change.changes ?? {}) });
}

export interface PayloadRead {
  workspaceId: string;
  /** The same for all reads that share an entry. */
  readKey: string;
}

/** An actor's reads in one workspace and minute share an entry. */
export function payloadRead({ kind, id, name }: Actor, workspaceId: string, now: Date): PayloadRead {
  const minute = Math.floor(now.getTime() / 60_000);
  return {
    workspaceId,
    readKey: `${minute} ${hash('sha256', JSON.stringify([kind, id, name, workspaceId]), 'base64')}`,
  };
}

const insertReads = statement<
  Omit<Actor, 'id'> & { actorId: string | null; reads: (PayloadRead & { id: string })[]; requestId: string; now: Date }
>(
  `INSERT INTO audit_entries (id, created_at, actor_kind, actor_id, actor_name, by_operator, action, workspace_key,
                              workspace_id, fields, changes, request_id, read_key)
   SELECT reads.id, $now, $kind, $actorId, $name, $isOperator, 'readPayload', (SELECT key FROM workspaces WHERE id = workspace_id),
          workspace_id, '{}', '{}', $requestId, read_key
   FROM ${rowsOf('reads', { id: 'text', workspaceId: 'text', readKey: 'text' })}
   ORDER BY read_key ON CONFLICT (read_key) DO NOTHING`,
);

export async function recordPayloadReads(
  sql: Sql,
  { actor, reads, requestId }: { actor: Actor; reads: PayloadRead[]; requestId: string },
  now: Date,
): Promise<void> {
  const rows = reads.map((read) => ({ ...read, id: newId('aud', now) }));
  await insertReads(sql, { ...actor, actorId: actor.id, reads: rows, requestId, now });
}
