// A format that was made for one customer can give away that customer, so a workspace knows only of those offered to it.
import { invalid, type Policy } from '@hookline/contract';
import { statement, type Sql } from '@hookline/db';

const listFormatsInUse = statement<{ workspaceKey: number }, { format: string }>(
  "SELECT DISTINCT format FROM endpoints WHERE workspace_key = $workspaceKey AND disabled_reason IS DISTINCT FROM 'deleted'",
);

/** The names of the formats that the workspace's own keys may read and choose. */
export async function offeredFormats(sql: Sql, workspaceKey: number, policy: Policy): Promise<string[]> {
  const inUse = (await listFormatsInUse(sql, { workspaceKey })).map(({ format }) => format);
  return [...new Set([policy.format, ...policy.formats, ...inUse])];
}

/** It says the same whether or not there is such a format. */
export async function checkIsOffered(sql: Sql, workspaceKey: number, policy: Policy, name: string): Promise<void> {
  const offered = await offeredFormats(sql, workspaceKey, policy);
  if (!offered.includes(name)) throw invalid('format', `there is no format "${name}"; choose ${offered.join(' or ')}`);
}
