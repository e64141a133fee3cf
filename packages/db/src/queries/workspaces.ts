import { OPERATOR_WORKSPACE, type Policy, type PolicyFields, type PresetName } from '@hookline/contract';
import type { Sql, Transaction } from '../database.ts';
import type { Workspace } from '../generated/client.ts';

/** One that has not been deleted. */
export type WorkspaceRow = Workspace & { id: string };

export interface NewWorkspace {
  id: string;
  name: string;
  contactEmail: string | null;
  metadata?: string | null;
  preset: PresetName;
  policy: PolicyFields;
  createdAt: Date;
}

/** Each preset with the operator's fields laid over it. */
export type BasePolicies = Record<PresetName, Policy>;

/** A duration of workspace `w`'s policy, for statements that are given the `BasePolicies` as `$policies`. */
export function policyInterval(field: keyof Policy): string {
  return `((($policies::jsonb -> w.preset) || w.policy) ->> '${field}')::bigint * interval '1 second'`;
}

export function insertWorkspace(tx: Transaction, workspace: NewWorkspace): Promise<WorkspaceRow> {
  return tx.models((m) =>
    m.workspace.create({ data: { ...workspace, counter: { create: {} } } }),
  ) as Promise<WorkspaceRow>;
}

/** Nearly every request starts with this, and Prisma would take several times as long over it. */
export async function findWorkspace(sql: Sql, which: { id: string } | { key: number }): Promise<WorkspaceRow | null> {
  const [column, value] = 'id' in which ? ['id', which.id] : ['key', which.key];
  const [row] = await sql.rows<WorkspaceRow>(
    `SELECT key, id, name, contact_email, preset, policy, metadata, created_at FROM workspaces
     WHERE ${column} = $1 AND id IS NOT NULL`,
    [value],
    `find_workspace_by_${column}`,
  );
  return row ?? null;
}

export async function findWorkspaceKey(sql: Sql, id: string): Promise<number | undefined> {
  const [row] = await sql.rows<{ key: number }>('SELECT key FROM workspaces WHERE id = $1', [id]);
  return row?.key;
}

/** Whether any workspace was ever made, even one since deleted. */
export async function hasHadWorkspaces(sql: Sql): Promise<boolean> {
  const [row] = await sql.rows<{ made: boolean }>(
    'SELECT last_value > (SELECT key FROM workspaces WHERE id = $1) AS made FROM workspaces_key_seq',
    [OPERATOR_WORKSPACE],
  );
  return row?.made ?? false;
}

/** Locks the workspace's counter, and gives its sequence. Nothing if the workspace's last row has been erased. */
export async function raiseVersion(tx: Transaction, workspaceKey: number): Promise<number | undefined> {
  const [counter] = await tx.rows<{ sequence: number }>(
    'UPDATE workspace_counters SET settings_version = settings_version + 1 WHERE workspace_key = $1 RETURNING sequence',
    [workspaceKey],
  );
  return counter?.sequence;
}

export function saveWorkspace(
  tx: Transaction,
  key: number,
  data: Partial<Omit<NewWorkspace, 'id'>>,
): Promise<WorkspaceRow> {
  return tx.models((m) => m.workspace.update({ where: { key }, data })) as Promise<WorkspaceRow>;
}

export function markWorkspaceDeleted(tx: Transaction, key: number): Promise<void> {
  return tx.models(async (m) => {
    await m.workspace.update({ where: { key }, data: { id: null, name: '', contactEmail: null, metadata: null } });
    await m.apiKey.deleteMany({ where: { workspaceKey: key } });
    await m.email.deleteMany({ where: { workspaceKey: key } });
  });
}
