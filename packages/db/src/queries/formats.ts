import type { Sql, Transaction } from '../database.ts';
import type { Format } from '../generated/client.ts';
import { WORKSPACE_IS_LIVE } from '../states.ts';

export type FormatRow = Format;

/** SQL for a text that changes whenever a format does. */
export const FORMATS_REVISION = "(SELECT md5(string_agg(name || ' ' || xmin::text, ' ' ORDER BY name)) FROM formats)";

/**
 * All that starts to name a format locks it for `use`, and what replaces or deletes it for `change`. So a change sees
 * every endpoint and policy that names the format.
 */
export async function findFormat(sql: Sql, name: string, lock?: 'use' | 'change'): Promise<FormatRow | undefined> {
  const clause = lock ? { use: 'FOR KEY SHARE', change: 'FOR UPDATE' }[lock] : '';
  return (await sql.rows<FormatRow>(`SELECT name, definition FROM formats WHERE name = $1 ${clause}`, [name]))[0];
}

/** In the order of their names' bytes, whatever the database's collation. */
export function listFormats(sql: Sql, page: { after?: string; take?: number } = {}): Promise<FormatRow[]> {
  return sql.rows(
    'SELECT name, definition FROM formats WHERE name COLLATE "C" > $1 ORDER BY name COLLATE "C" LIMIT $2',
    [page.after ?? '', page.take ?? null],
  );
}

export async function upsertFormat(tx: Transaction, format: FormatRow): Promise<void> {
  await tx.models((m) => m.format.upsert({ where: { name: format.name }, create: format, update: format }));
}

export async function deleteFormat(tx: Transaction, name: string): Promise<void> {
  await tx.models((m) => m.format.delete({ where: { name } }));
}

/** With `authorizing`, only one that has OAuth2 or a password in its URL. */
export async function findEndpointOfFormat(
  sql: Sql,
  name: string,
  authorizing = false,
): Promise<{ id: string; workspaceId: string } | undefined> {
  const [row] = await sql.rows<{ id: string; workspaceId: string }>(
    `SELECT e.id, w.id AS workspace_id FROM endpoints e JOIN workspaces w ON w.key = e.workspace_key
     WHERE e.format = $1 AND e.disabled_reason IS DISTINCT FROM 'deleted' AND ${WORKSPACE_IS_LIVE}
       AND (NOT $2 OR e.oauth2 IS NOT NULL OR e.basic_auth IS NOT NULL) LIMIT 1`,
    [name, authorizing],
  );
  return row;
}

/** The id of a workspace whose own policy names the format. */
export async function findWorkspaceOfFormat(sql: Sql, name: string): Promise<string | undefined> {
  const [row] = await sql.rows<{ id: string }>(
    `SELECT id FROM workspaces w WHERE policy ->> 'format' = $1 AND ${WORKSPACE_IS_LIVE} LIMIT 1`,
    [name],
  );
  return row?.id;
}
