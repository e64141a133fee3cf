import type { Policy, PresetName } from '@hookline/contract';
import type { Sql } from '../database.ts';
import type { Workspace } from '../generated/client.ts';
import { statement } from '../statement.ts';

/** One that has not been deleted. */
export type WorkspaceRow = Workspace & { id: string };

/** Each preset with the operator's fields laid over it. */
export type BasePolicies = Record<PresetName, Policy>;

/** A duration of workspace `w`'s policy, for statements that are given the `BasePolicies` as `$policies`. */
export function policyInterval(field: keyof Policy): string {
  return `((($policies::jsonb -> w.preset) || w.policy) ->> '${field}')::bigint * interval '1 second'`;
}

// Nearly every request starts with one of these, and Prisma would take several times as long over it.
const LIVE =
  'SELECT key, id, name, contact_email, preset, policy, aws_external_id, metadata, payload_version, created_at FROM workspaces WHERE id IS NOT NULL';
const findById = statement<{ id: string }, WorkspaceRow>(`${LIVE} AND id = $id`, 'prepared');
const findByKey = statement<{ key: number }, WorkspaceRow>(`${LIVE} AND key = $key`, 'prepared');

export async function findWorkspace(sql: Sql, which: { id: string } | { key: number }): Promise<WorkspaceRow | null> {
  return (await ('id' in which ? findById.first(sql, which) : findByKey.first(sql, which))) ?? null;
}
