// For the console and the command line: a freeze or a cancellation of a mistyped type succeeds, and stops nothing.
import { LIMITS, matchesType, type PendingCount } from '@hookline/contract';
import type { Hookline } from './client.ts';

const DAY_MS = 86_400_000;
const MOST_WORKSPACES = 10;
/** The feed has no filter for a prefix, so that is looked for among so many of its newest events. */
const NEWEST_EVENTS = 100;

interface Scope {
  workspace_id?: string;
  events?: string[];
}

async function busiestWorkspaces(client: Hookline): Promise<string[]> {
  const query = { since: new Date(Date.now() - DAY_MS).toISOString().slice(0, 10), limit: LIMITS.pageItems };
  const { data } = await client.request('GET /usage', { query });
  const ids = data.toSorted((a, b) => b.events - a.events).map((day) => day.workspace_id);
  return [...new Set(ids)].slice(0, MOST_WORKSPACES);
}

async function isInFeed(client: Hookline, workspaceId: string, pattern: string): Promise<boolean> {
  const filter = pattern.endsWith('*') ? { limit: NEWEST_EVENTS } : { type: pattern, limit: 1 };
  // Usage outlives a deleted workspace.
  const page = await client
    .request('GET /events', { workspaceId, query: { order: 'desc', ...filter } })
    .catch(() => {});
  return page?.data.some(({ type }) => matchesType([pattern], type)) ?? false;
}

async function isSeen(client: Hookline, scope: Scope, workspaces: string[], pattern: string): Promise<boolean> {
  for (const workspaceId of workspaces) if (await isInFeed(client, workspaceId, pattern)) return true;
  const body = { workspace_id: scope.workspace_id, events: [pattern], dry_run: true };
  return ((await client.request('POST /freezes', { body })) as PendingCount).count > 0;
}

/**
 * A sentence that names the scope's types of which no event is pending, or in the feed of its workspace or else of the
 * busiest ones. It never throws, since nothing may keep an operator from stopping deliveries.
 */
export async function warnOfUnseenTypes(client: Hookline, scope: Scope): Promise<string | undefined> {
  const patterns = scope.events?.filter((pattern) => pattern !== '*') ?? [];
  if (patterns.length === 0) return undefined;
  try {
    const workspaces = scope.workspace_id ? [scope.workspace_id] : await busiestWorkspaces(client);
    const seen = await Promise.all(patterns.map((pattern) => isSeen(client, scope, workspaces, pattern)));
    const unseen = patterns.filter((_, index) => !seen[index]);
    return unseen.length > 0
      ? `No recent event of the type ${unseen.join(' or ')} was found. Check the spelling.`
      : undefined;
  } catch {
    return undefined;
  }
}
