// A link in an email or a page cannot send a key, and a key must not stand in a URL. So each workspace has a random token
// that only says whose brand, format and schedule the guide should describe.
import { findWorkspace, statement, type Sql, type WorkspaceRow } from '@hookline/db';
import { publicUrl, type Settings } from '@hookline/runtime';

const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const findToken = statement<{ key: number }, { token: string }>(
  'SELECT guide_token::text AS token FROM workspaces WHERE key = $key',
);
const findKey = statement<{ token: string }, { key: number }>(
  'SELECT key FROM workspaces WHERE guide_token = $token::text::uuid',
);

export async function guideUrlOf(sql: Sql, settings: Settings, key: number): Promise<string> {
  const row = await findToken.first(sql, { key });
  return `${publicUrl(settings)}/guide${row ? `?for=${row.token}` : ''}`;
}

export async function findWorkspaceOfGuide(sql: Sql, token: string): Promise<WorkspaceRow | null> {
  const found = UUID.test(token) ? await findKey.first(sql, { token }) : undefined;
  return found ? findWorkspace(sql, found) : null;
}
