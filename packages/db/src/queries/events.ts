import { LIMITS } from '@hookline/contract';
import type { Sql } from '../database.ts';
import {
  AFTER_EVERY_ID,
  FILTER_WINDOW,
  scanPage,
  walkIndex,
  type IndexWalk,
  type PageRequest,
  type RowPage,
} from '../paging.ts';
import { statement } from '../statement.ts';
import { WORKSPACE_IS_LIVE } from '../states.ts';
import { findDeliveryRef } from './deliveries.ts';

export interface EventRow {
  id: string;
  type: string;
  sequence: number | null;
  /** Null once erased. */
  data: Buffer | null;
  resourceId: string | null;
  orderingKey: string | null;
  idempotencyKey: string | null;
  deliveryCount: number;
  createdAt: Date;
}

const COLUMNS = 'id, type, sequence, resource_id, ordering_key, idempotency_key, delivery_count, created_at';
/** With room for the envelope. The size of a payload is known without reading it. */
const SIZE = '512 + coalesce(octet_length(data), 0) AS bytes';

export interface FeedRange {
  workspaceKey: number;
  /** Sequences above `after`, up to `last`. */
  after: number;
  last: number;
  type?: string;
  resourceId?: string;
  descending: boolean;
  limit: number;
}

/** The index that narrows the range most. `start` is the SQL of the sequence after which the walk starts. */
function feedIndex({ type, resourceId }: FeedRange, start: string): Pick<IndexWalk, 'within' | 'from'> {
  const workspace = { workspace_key: '$1::int' };
  if (resourceId !== undefined) return { from: { resource_id: '$5::text', ...workspace, sequence: start } };
  return { within: workspace, from: { ...(type !== undefined && { type: '$4::text' }), sequence: start } };
}

/** Its `next` is a sequence. */
export function readFeed(sql: Sql, range: FeedRange): Promise<RowPage<EventRow>> {
  const { workspaceKey, after, last, type, resourceId, descending, limit } = range;
  const direction = descending ? 'DESC' : 'ASC';
  const window = type !== undefined && resourceId !== undefined ? FILTER_WINDOW : limit + 1;
  const index = feedIndex(range, descending ? '$3::bigint + 1' : '$2::bigint');
  return scanPage(sql, {
    candidates: `SELECT id, sequence AS position, bytes, $4::text IS NULL OR type = $4 AS matches FROM (
                   SELECT id, workspace_key, sequence, type, resource_id, ${SIZE} FROM events
                   WHERE ${walkIndex({ ...index, direction, rows: window })}
                 ) walked
                 WHERE workspace_key = $1 AND sequence > $2 AND sequence <= $3 AND ($5::text IS NULL OR resource_id = $5)`,
    values: [workspaceKey, after, last, type, resourceId],
    direction,
    window,
    limit,
    load: (ids) =>
      sql.rows(`SELECT ${COLUMNS}, data FROM events WHERE id = ANY($1) ORDER BY sequence ${direction}`, [ids]),
  });
}

export type FoundEvent = EventRow & { workspaceId: string };

/** The events of a deleted workspace are stored for a while yet, and can make a page short. */
export async function searchEvents(
  sql: Sql,
  typed: string,
  { after, limit }: PageRequest,
): Promise<RowPage<FoundEvent>> {
  // Spaces around an id come from pasting it, unless a `resource_id` really has them.
  const isExact =
    typed === typed.trim() || (await sql.rows('SELECT FROM events WHERE resource_id = $1 LIMIT 1', [typed])).length > 0;
  const text = isExact ? typed : typed.trim();
  const window = limit + LIMITS.pageItems;
  const walk = walkIndex({ from: { resource_id: '$1::text', id: '$2::text' }, direction: 'DESC', rows: window });
  const workspaceId = `(SELECT w.id FROM workspaces w WHERE w.key = workspace_key AND ${WORKSPACE_IS_LIVE})`;
  return scanPage(sql, {
    candidates: `SELECT id, id AS position, bytes, ${workspaceId} IS NOT NULL AS matches FROM (
                   (SELECT id, workspace_key, ${SIZE} FROM events WHERE ${walk})
                   UNION
                   SELECT id, workspace_key, ${SIZE} FROM events
                   WHERE id = ANY(ARRAY[$1, $3])
                 ) hits WHERE id < $2`,
    values: [text, after ?? AFTER_EVERY_ID, (await findDeliveryRef(sql, text))?.eventId],
    direction: 'DESC',
    window,
    limit,
    async load(ids) {
      const rows = await sql.rows<FoundEvent>(
        `SELECT ${COLUMNS}, data, ${workspaceId} AS workspace_id FROM events WHERE id = ANY($1) ORDER BY id DESC`,
        [ids],
      );
      return rows.filter((row) => row.workspaceId !== null);
    },
  });
}

export async function findEvent(sql: Sql, workspaceKey: number, id: string): Promise<EventRow | undefined> {
  const [row] = await sql.rows<EventRow>(`SELECT ${COLUMNS}, data FROM events WHERE id = $1 AND workspace_key = $2`, [
    id,
    workspaceKey,
  ]);
  return row;
}

/** The sequence of the last event made before `time`; 0 if none is kept. Time never falls as the sequence rises. */
export async function sequenceBefore(sql: Sql, workspaceKey: number, time: Date): Promise<number> {
  const [row] = await sql.rows<{ sequence: number }>(
    `SELECT sequence FROM events WHERE workspace_key = $1 AND created_at < $2 AND sequence IS NOT NULL
     ORDER BY created_at DESC, sequence DESC LIMIT 1`,
    [workspaceKey, time],
  );
  return row?.sequence ?? 0;
}

/** It has no place in the feed. */
export const insertTestEvent = statement<{ id: string; workspaceKey: number; type: string; data: Buffer; now: Date }>(
  `INSERT INTO events (id, workspace_key, type, data, delivery_count, created_at)
   VALUES ($id, $workspaceKey, $type, $data, 1, $now)`,
);
