// The API's lists of things that have an index of their own, and no filter beside it.
import type { Sql } from '../database.ts';
import type { Freeze } from '../generated/client.ts';
import { AFTER_EVERY_ID, pagedList, walkIndex, type Direction, type PageRequest, type RowPage } from '../paging.ts';
import { typeMatches } from '../patterns.ts';
import { statement } from '../statement.ts';
import { BEFORE_EVERY_ID, WORKSPACE_IS_LIVE } from '../states.ts';
import { allowsSomeOf, allowsWorkspaceId, allowsWorkspaceKey, type Limited } from '../workspace-patterns.ts';
import { loadEndpoints, type EndpointRow } from './endpoints.ts';
import { loadEventTypes, type EventTypeRow } from './event-types.ts';
import type { ApiKeyRow, OperatorKeyRow } from './keys.ts';
import type { WorkspaceRow } from './workspaces.ts';

interface List {
  /** The column that names and orders the rows. */
  key?: string;
  direction?: Direction;
  /** The column that an index has before `key`, with the SQL of its value. */
  owner?: Record<string, string>;
  where?: string;
  /** The fields that can be large. One that is shown twice is named twice. */
  large?: string[];
}

function candidates(table: string, { key = 'id', direction = 'ASC', owner, where = 'true', large = [] }: List): string {
  const after = `coalesce($after::text, '${direction === 'ASC' ? BEFORE_EVERY_ID : AFTER_EVERY_ID}')`;
  const bytes = [1024, ...large.map((text) => `coalesce(octet_length(${text}), 0)`)].join(' + ');
  return `SELECT ${key} AS id, ${key} AS position, ${bytes} AS bytes, true AS matches FROM ${table}
          WHERE ${where} AND ${walkIndex({ from: { ...owner, [key]: after }, direction, rows: '$window::int' })}`;
}

const OF_WORKSPACE = { workspace_key: '$workspaceKey::int' };

type OperatorKeyPage = PageRequest & { createdBy?: string };

const operatorKeys = pagedList<OperatorKeyPage>(
  'ASC',
  candidates('operator_keys', { where: '($createdBy::text IS NULL OR created_by = $createdBy)' }),
);

const loadOperatorKeys = statement<{ ids: string[] }, OperatorKeyRow>(
  'SELECT * FROM operator_keys WHERE id = ANY($ids) ORDER BY id',
);

export function pageOfOperatorKeys(sql: Sql, page: OperatorKeyPage): Promise<RowPage<OperatorKeyRow>> {
  return operatorKeys(sql, page, (ids) => loadOperatorKeys(sql, { ids }));
}

type EndpointPage = PageRequest & { externalId?: string };

const endpoints = pagedList<EndpointPage & { workspaceKey: number }>(
  'ASC',
  candidates('endpoints', {
    owner: OF_WORKSPACE,
    where: `disabled_reason IS DISTINCT FROM 'deleted' AND ($externalId::text IS NULL
            OR id = (SELECT id FROM endpoints WHERE workspace_key = $workspaceKey AND external_id = $externalId))`,
    large: [
      'url',
      'description',
      'filter',
      'template',
      'oauth2',
      'tls',
      'destination',
      'metadata',
      '(events || header_names)::text',
    ],
  }),
);

export function pageOfEndpoints(sql: Sql, workspaceKey: number, page: EndpointPage): Promise<RowPage<EndpointRow>> {
  return endpoints(sql, { ...page, workspaceKey }, (ids) => loadEndpoints(sql, ids));
}

const apiKeys = pagedList<PageRequest & { workspaceKey: number }>(
  'ASC',
  candidates('api_keys', { owner: OF_WORKSPACE, where: 'expires_at IS NULL' }),
);

const loadApiKeys = statement<{ ids: string[] }, ApiKeyRow>('SELECT * FROM api_keys WHERE id = ANY($ids) ORDER BY id');

/** Portal tokens, which expire, are no part of it. */
export function pageOfApiKeys(sql: Sql, workspaceKey: number, page: PageRequest): Promise<RowPage<ApiKeyRow>> {
  return apiKeys(sql, { ...page, workspaceKey }, (ids) => loadApiKeys(sql, { ids }));
}

export type FreezeRow = Freeze & { workspace: { id: string | null } | null };

const freezes = pagedList<PageRequest & Limited & { workspaceKey: number | null }>(
  'DESC',
  candidates('freezes', {
    direction: 'DESC',
    where: `${allowsWorkspaceKey('workspace_key')}
            AND (workspace_key IS NULL OR workspace_key = coalesce($workspaceKey, workspace_key)
                 AND EXISTS (SELECT FROM workspaces w WHERE w.key = workspace_key AND ${WORKSPACE_IS_LIVE}))`,
  }),
);

/** Those in force: in one workspace, or with null in any. */
export function pageOfFreezes(
  sql: Sql,
  workspaceKey: number | null,
  page: PageRequest & Limited,
): Promise<RowPage<FreezeRow>> {
  const include = { workspace: { select: { id: true } } };
  return freezes(sql, { ...page, workspaceKey }, (ids) =>
    sql.models((m) => m.freeze.findMany({ where: { id: { in: ids } }, include, orderBy: { id: 'desc' } })),
  );
}

/** With `seenBy`, a workspace's id, only the types that it sees. */
type EventTypePage = PageRequest & Limited & { seenBy?: string };

const eventTypes = pagedList<EventTypePage>(
  'ASC',
  candidates('event_types', {
    key: 'name',
    where: `($seenBy::text IS NULL OR workspaces = '{}' OR ${typeMatches('workspaces', '$seenBy')})
      AND ${allowsSomeOf('workspaces')}`,
    large: ['description', 'schema', 'example', 'before', 'workspaces::text'],
  }),
);

export function pageOfEventTypes(sql: Sql, page: EventTypePage): Promise<RowPage<EventTypeRow>> {
  return eventTypes(sql, page, (names) => loadEventTypes(sql, { names }));
}

const workspaces = pagedList<PageRequest & Limited & { pattern?: string; search?: string }>(
  'ASC',
  candidates('workspaces', {
    where: `($pattern::text IS NULL OR id ILIKE $pattern OR name ILIKE $pattern
      OR key = (SELECT workspace_key FROM endpoints e WHERE e.id = $search)) AND ${allowsWorkspaceId('id')}`,
    large: ['policy::text', 'policy::text', 'metadata'],
  }),
);

const loadWorkspaces = statement<{ ids: string[] }, WorkspaceRow>(
  'SELECT * FROM workspaces WHERE id = ANY($ids) ORDER BY id',
);

/** A search reads on until the page is full, so it is the one list whose cost grows with its table. */
export function pageOfWorkspaces(
  sql: Sql,
  page: PageRequest & Limited & { search?: string },
): Promise<RowPage<WorkspaceRow>> {
  const pattern = page.search && `%${page.search.replace(/[\\%_]/g, '\\$&')}%`;
  return workspaces(sql, { ...page, pattern }, (ids) => loadWorkspaces(sql, { ids }));
}
