import type { AuditEntry } from '@hookline/contract';
import { idFloor } from '@hookline/runtime';
import type { Sql } from '../database.ts';
import type { AuditEntry as StoredEntry } from '../generated/client.ts';
import { AFTER_EVERY_ID, FILTER_WINDOW, pagedList, walkIndex, type PageRequest, type RowPage } from '../paging.ts';
import { statement } from '../statement.ts';
import { BEFORE_EVERY_ID } from '../states.ts';

export type AuditEntryRow = StoredEntry & { actorKind: AuditEntry['actor']['kind'] };

export interface AuditFilter extends PageRequest {
  /** For a workspace's own view, in which no operator can be found by `actorId`. */
  workspaceKey?: number;
  workspaceId?: string;
  actorId?: string;
  action?: string;
  targetId?: string;
  since?: Date;
  until?: Date;
}

const FILTERS = [
  ['workspaceKey', 'workspace_key', '$workspaceKey::int'],
  ['targetId', 'target_id', '$targetId::text'],
  ['workspaceId', 'workspace_id', '$workspaceId::text'],
  ['actorId', 'actor_id', '$actorId::text'],
  ['action', 'action', '$action::text'],
] as const;

const MATCHES = `${FILTERS.map(([, column, value]) => `(${value} IS NULL OR ${column} = ${value}) IS TRUE`).join(' AND ')}
  AND ($workspaceKey IS NULL OR $actorId IS NULL OR NOT by_operator)`;

const candidates = (walked: Record<string, string>): string => `
  SELECT id, id AS position, 1024 + coalesce(octet_length(changes), 0) AS bytes, ${MATCHES} AS matches FROM (
    SELECT * FROM audit_entries
    WHERE ${walkIndex({ from: { ...walked, id: '$before::text' }, direction: 'DESC', rows: '$window::int' })}
  ) walked WHERE id >= $floor`;

type Walk = AuditFilter & { before: string; floor: string };

const listAll = pagedList<Walk>('DESC', candidates({}));
const LISTS = FILTERS.map(([field, column, value]) => ({
  field,
  list: pagedList<Walk>('DESC', candidates({ [column]: value })),
}));

const load = statement<{ ids: string[] }, AuditEntryRow>(
  'SELECT * FROM audit_entries WHERE id = ANY($ids) ORDER BY id DESC',
);

/** The first filter that is given has its index walked. The others look at a window of that for each page. */
export function pageOfAuditLog(sql: Sql, filter: AuditFilter): Promise<RowPage<AuditEntryRow>> {
  const { since, until, after = AFTER_EVERY_ID } = filter;
  const [walked, other] = LISTS.filter(({ field }) => filter[field] !== undefined);
  const [before] = [after, until ? idFloor('aud', until) : AFTER_EVERY_ID].sort() as [string];
  const floor = since ? idFloor('aud', since) : BEFORE_EVERY_ID;
  const walk = { ...filter, before, floor, window: other && FILTER_WINDOW };
  return (walked?.list ?? listAll)(sql, walk, (ids) => load(sql, { ids }));
}
