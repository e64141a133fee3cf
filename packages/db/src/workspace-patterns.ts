// SQL for the conditions of an operator who is limited to the ids and prefixes `$workspaces`. With null they are true, and
// Postgres drops them before it plans. `IS TRUE` keeps them from changing the index that a statement walks.
import { OPERATOR_WORKSPACE, type WorkspacePatterns } from '@hookline/contract';

export interface Limited {
  workspaces: WorkspacePatterns;
}

const whenLimited = (condition: string): string => `($workspaces::text[] IS NULL OR ${condition}) IS TRUE`;

/** As `matchesWorkspace` does it. */
const matches = (
  id: string,
): string => `(${id} = ANY($workspaces) OR ${id} <> '${OPERATOR_WORKSPACE}' AND ${id} ^@ ANY(ARRAY(
  SELECT left(pattern, -1) FROM unnest($workspaces) pattern WHERE right(pattern, 1) = '*'
)))`;

const KEYS = `SELECT key FROM workspaces allowed WHERE ${matches('allowed.id')}`;

export const allowsWorkspaceId = (id: string): string => whenLimited(matches(id));

export const allowsWorkspaceKey = (key: string): string => whenLimited(`${key} IN (${KEYS})`);

export const allowsEndpointId = (id: string): string =>
  whenLimited(`${id} IN (SELECT id FROM endpoints owned WHERE owned.workspace_key IN (${KEYS}))`);

const covers = (pattern: string, other: string): string =>
  `right(${pattern}, 1) = '*' AND ${other} ^@ left(${pattern}, -1)`;

/** For another list of ids and prefixes, which stands for all if it is empty. As `sharedPatterns` does it. */
export const allowsSomeOf = (patterns: string): string =>
  whenLimited(`${patterns} = '{}' OR EXISTS (
    SELECT FROM unnest(${patterns}) theirs, unnest($workspaces) own
    WHERE theirs = own OR ${covers('theirs', 'own')} OR ${covers('own', 'theirs')}
  )`);
