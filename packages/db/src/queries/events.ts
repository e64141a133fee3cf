import { LIMITS } from '@hookline/contract';
import type { Sql } from '../database.ts';
import { PAYLOAD_BYTES, withPayload, type StoredPayload } from '../deflating.ts';
import {
  AFTER_EVERY_ID,
  FILTER_WINDOW,
  pagedList,
  walkIndex,
  type Direction,
  type IndexWalk,
  type PagedList,
  type PageRequest,
  type RowPage,
} from '../paging.ts';
import { statement } from '../statement.ts';
import { WORKSPACE_IS_LIVE } from '../states.ts';
import { findDeliveryRef } from './deliveries.ts';

export interface EventRow extends StoredPayload {
  id: string;
  type: string;
  sequence: number | null;
  resourceId: string | null;
  orderingKey: string | null;
  idempotencyKey: string | null;
  deliveryCount: number;
  createdAt: Date;
}

const COLUMNS =
  'id, type, sequence, resource_id, ordering_key, idempotency_key, delivery_count, created_at, data, inflated_bytes';
/** With room for the envelope. */
const SIZE = `512 + ${PAYLOAD_BYTES} AS bytes`;

export interface FeedRange {
  workspaceKey: number;
  /** Sequences above `after`, up to `last`. */
  after: number;
  last: number;
  type?: string;
  resourceId?: string;
  idempotencyKey?: string;
  descending: boolean;
  limit: number;
}

/** The feed in one direction, by each of the indexes that can narrow it. */
function feedLists(direction: Direction): Record<'all' | 'type' | 'resource' | 'key', PagedList<FeedRange>> {
  const list = (where: string): PagedList<FeedRange> =>
    pagedList<FeedRange>(
      direction,
      `SELECT id, sequence AS position, bytes, $type::text IS NULL OR type = $type AS matches
       FROM (SELECT id, workspace_key, sequence, type, resource_id, ${SIZE} FROM events WHERE ${where}) walked
       WHERE workspace_key = $workspaceKey AND sequence > $after AND sequence <= $last
         AND ($resourceId::text IS NULL OR resource_id = $resourceId)`,
    );
  const walk = (index: Pick<IndexWalk, 'within' | 'from' | 'inclusive'>): PagedList<FeedRange> =>
    list(walkIndex({ ...index, direction, rows: '$window::int' }));
  const within = { workspace_key: '$workspaceKey::int' };
  const sequence = direction === 'ASC' ? '$after::bigint' : '$last::bigint + 1';
  return {
    all: walk({ within, from: { sequence } }),
    type: walk({ within, from: { type: '$type::text', sequence } }),
    resource: walk({ from: { resource_id: '$resourceId::text', ...within, sequence } }),
    key: walk({ within: { idempotency_key: '$idempotencyKey::text' }, from: within, inclusive: true }),
  };
}

const FEEDS = { ascending: feedLists('ASC'), descending: feedLists('DESC') };

const loadEvents = statement<{ ids: string[] }, EventRow>(
  `SELECT ${COLUMNS} FROM events WHERE id = ANY($ids) ORDER BY sequence`,
);

/** Its `next` is a sequence. */
export function readFeed(sql: Sql, range: FeedRange): Promise<RowPage<EventRow>> {
  const { type, resourceId, idempotencyKey, descending, limit } = range;
  const index = idempotencyKey ? 'key' : resourceId ? 'resource' : type ? 'type' : 'all';
  const window = type && resourceId ? FILTER_WINDOW : limit + 1;
  return FEEDS[descending ? 'descending' : 'ascending'][index](sql, { ...range, window }, async (ids) => {
    const events = (await loadEvents(sql, { ids })).map(withPayload);
    return descending ? events.reverse() : events;
  });
}

export type FoundEvent = EventRow & { workspaceId: string };

const WORKSPACE_ID = `(SELECT w.id FROM workspaces w WHERE w.key = workspace_key AND ${WORKSPACE_IS_LIVE})`;

const findExact = statement<{ text: string }>(
  `(SELECT FROM events WHERE resource_id = $text LIMIT 1) UNION ALL (SELECT FROM events WHERE idempotency_key = $text LIMIT 1)`,
);

const search = pagedList<{ text: string; before: string; ofDelivery: string | undefined }>(
  'DESC',
  `SELECT id, id AS position, bytes, ${WORKSPACE_ID} IS NOT NULL AS matches FROM (
     (SELECT id, workspace_key, ${SIZE} FROM events
      WHERE ${walkIndex({ from: { resource_id: '$text::text', id: '$before::text' }, direction: 'DESC', rows: '$window::int' })})
     UNION
     (SELECT id, workspace_key, ${SIZE} FROM events WHERE idempotency_key = $text OFFSET 0)
     UNION
     SELECT id, workspace_key, ${SIZE} FROM events WHERE id = ANY(ARRAY[$text, $ofDelivery])
   ) hits WHERE id < $before`,
);

const loadFound = statement<{ ids: string[] }, FoundEvent>(
  `SELECT ${COLUMNS}, ${WORKSPACE_ID} AS workspace_id FROM events WHERE id = ANY($ids) ORDER BY id DESC`,
);

/** The events of a deleted workspace are stored for a while yet, and can make a page short. */
export async function searchEvents(sql: Sql, typed: string, page: PageRequest): Promise<RowPage<FoundEvent>> {
  const { after: before = AFTER_EVERY_ID, limit } = page;
  // Spaces around an id come from pasting it, unless a key really has them.
  const text = typed === typed.trim() || (await findExact(sql, { text: typed })).length > 0 ? typed : typed.trim();
  const ofDelivery = (await findDeliveryRef(sql, text))?.eventId;
  return search(sql, { text, before, ofDelivery, limit, window: limit + LIMITS.pageItems }, async (ids) =>
    (await loadFound(sql, { ids })).filter((row) => row.workspaceId !== null).map(withPayload),
  );
}

const loadEvent = statement<{ workspaceKey: number; id: string }, EventRow>(
  `SELECT * FROM (SELECT ${COLUMNS}, workspace_key FROM events WHERE id = $id OFFSET 0) event WHERE workspace_key = $workspaceKey`,
);

export async function findEvent(sql: Sql, workspaceKey: number, id: string): Promise<EventRow | undefined> {
  return (await loadEvent(sql, { workspaceKey, id })).map(withPayload)[0];
}

/** SQL for the sequence of the last event made before a time; 0 if none is kept. Time never falls as the sequence rises. */
export function lastSequenceBefore(workspaceKey: string, time: string): string {
  return `coalesce((
    SELECT sequence FROM events WHERE workspace_key = ${workspaceKey} AND created_at < ${time} AND sequence IS NOT NULL
    ORDER BY created_at DESC, sequence DESC LIMIT 1
  ), 0)`;
}

const findSequence = statement<{ workspaceKey: number; time: Date }, { sequence: number }>(
  `SELECT ${lastSequenceBefore('$workspaceKey', '$time')} AS sequence`,
);

export async function sequenceBefore(sql: Sql, workspaceKey: number, time: Date): Promise<number> {
  return (await findSequence(sql, { workspaceKey, time }))[0]?.sequence ?? 0;
}

/** It has no place in the feed. */
export const insertTestEvent = statement<{ id: string; workspaceKey: number; type: string; data: Buffer; now: Date }>(
  `INSERT INTO events (id, workspace_key, type, data, delivery_count, created_at)
   VALUES ($id, $workspaceKey, $type, $data, 1, $now)`,
);
