// The API's lists of things that have an index of their own, and no filter beside it.
import type { Sql } from '../database.ts';
import type { Freeze } from '../generated/client.ts';
import { AFTER_EVERY_ID, scanPage, walkIndex, type Direction, type PageRequest, type RowPage } from '../paging.ts';
import { BEFORE_EVERY_ID, WORKSPACE_IS_LIVE } from '../states.ts';
import type { ApiKeyRow } from './api-keys.ts';
import { loadEndpoints, type EndpointRow } from './endpoints.ts';
import type { EventTypeRow } from './event-types.ts';
import type { OperatorKeyRow } from './operator-keys.ts';
import type { WorkspaceRow } from './workspaces.ts';

interface List<Row> {
  table: string;
  /** The column that names and orders the rows. */
  key?: string;
  direction?: Direction;
  /** The column that an index has before `key`, with the SQL of its value. */
  owner?: Record<string, string>;
  where?: string;
  /** The parameters from `$2` on. */
  values?: unknown[];
  /** The size of a row's fields that can be large. */
  bytes?: string;
  load(ids: string[]): Promise<Row[]>;
}

function readList<Row>(sql: Sql, { after, limit }: PageRequest, list: List<Row>): Promise<RowPage<Row>> {
  const { table, key = 'id', direction = 'ASC', owner, where = 'true', values = [], bytes = '0' } = list;
  const walk = walkIndex({ from: { ...owner, [key]: '$1::text' }, direction, rows: limit + 1 });
  return scanPage(sql, {
    candidates: `SELECT ${key} AS id, ${key} AS position, 1024 + ${bytes} AS bytes, true AS matches
                 FROM ${table} WHERE ${where} AND ${walk}`,
    values: [after ?? (direction === 'ASC' ? BEFORE_EVERY_ID : AFTER_EVERY_ID), ...values],
    direction,
    window: limit + 1,
    limit,
    load: (ids) => list.load(ids),
  });
}

const sizeOf = (...texts: string[]): string => texts.map((text) => `coalesce(octet_length(${text}), 0)`).join(' + ');
const OLDEST_FIRST = { id: 'asc' } as const;

export function pageOfOperatorKeys(
  sql: Sql,
  page: PageRequest & { createdBy?: string },
): Promise<RowPage<OperatorKeyRow>> {
  return readList(sql, page, {
    table: 'operator_keys',
    where: '($2::text IS NULL OR created_by = $2)',
    values: [page.createdBy],
    load: (ids) => sql.rows('SELECT * FROM operator_keys WHERE id = ANY($1) ORDER BY id', [ids]),
  });
}

export function pageOfEndpoints(
  sql: Sql,
  workspaceKey: number,
  page: PageRequest & { externalId?: string },
): Promise<RowPage<EndpointRow>> {
  return readList(sql, page, {
    table: 'endpoints',
    owner: { workspace_key: '$2::int' },
    where: `disabled_reason IS DISTINCT FROM 'deleted'
            AND ($3::text IS NULL OR id = (SELECT id FROM endpoints WHERE workspace_key = $2 AND external_id = $3))`,
    values: [workspaceKey, page.externalId],
    bytes: sizeOf(
      'url',
      'description',
      'filter',
      'template',
      'oauth2',
      'tls',
      'metadata',
      "array_to_string(events || header_names, ',')",
    ),
    load: (ids) => loadEndpoints(sql, ids),
  });
}

/** Portal tokens, which expire, are no part of it. */
export function pageOfApiKeys(sql: Sql, workspaceKey: number, page: PageRequest): Promise<RowPage<ApiKeyRow>> {
  return readList(sql, page, {
    table: 'api_keys',
    owner: { workspace_key: '$2::int' },
    where: 'expires_at IS NULL',
    values: [workspaceKey],
    load: (ids) => sql.models((m) => m.apiKey.findMany({ where: { id: { in: ids } }, orderBy: OLDEST_FIRST })),
  });
}

export type FreezeRow = Freeze & { workspace: { id: string | null } | null };

/** Those in force: in one workspace, or with null in any. */
export function pageOfFreezes(sql: Sql, workspaceKey: number | null, page: PageRequest): Promise<RowPage<FreezeRow>> {
  return readList(sql, page, {
    table: 'freezes',
    direction: 'DESC',
    where: `(workspace_key IS NULL OR (
      workspace_key = coalesce($2, workspace_key)
      AND EXISTS (SELECT FROM workspaces w WHERE w.key = workspace_key AND ${WORKSPACE_IS_LIVE})
    ))`,
    values: [workspaceKey],
    load: (ids) =>
      sql.models((m) =>
        m.freeze.findMany({
          where: { id: { in: ids } },
          include: { workspace: { select: { id: true } } },
          orderBy: { id: 'desc' },
        }),
      ),
  });
}

export function pageOfEventTypes(sql: Sql, page: PageRequest): Promise<RowPage<EventTypeRow>> {
  return readList(sql, page, {
    table: 'event_types',
    key: 'name',
    bytes: sizeOf('description', 'schema', 'example'),
    load: (names) =>
      sql.models((m) => m.eventType.findMany({ where: { name: { in: names } }, orderBy: { name: 'asc' } })),
  });
}

/** A search reads on until the page is full, so it is the one list whose cost grows with its table. */
export function pageOfWorkspaces(sql: Sql, page: PageRequest & { search?: string }): Promise<RowPage<WorkspaceRow>> {
  return readList(sql, page, {
    table: 'workspaces',
    where: '($2::text IS NULL OR id ILIKE $2 OR name ILIKE $2)',
    values: [page.search && `%${page.search.replace(/[\\%_]/g, '\\$&')}%`],
    bytes: `2 * ${sizeOf('policy::text')} + ${sizeOf('metadata')}`,
    load: (ids) =>
      sql.models((m) => m.workspace.findMany({ where: { id: { in: ids } }, orderBy: OLDEST_FIRST })) as Promise<
        WorkspaceRow[]
      >,
  });
}
