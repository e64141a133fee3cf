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
import { allowsWorkspaceKey, type Limited } from '../workspace-patterns.ts';
import { findDeliveryRef } from './deliveries.ts';

export interface EventRow extends StoredPayload {
  id: string;
  type: string;
  sequence: number | null;
  dataBefore: Buffer | null;
  resourceId: string | null;
  orderingKey: string | null;
  idempotencyKey: string | null;
  deliveryCount: number;
  createdAt: Date;
}

const COLUMNS =
  'id, type, sequence, resource_id, ordering_key, idempotency_key, delivery_count, created_at, data, inflated_bytes, data_before';
/** With room for the envelope. */
const SIZE = `512 + ${PAYLOAD_BYTES} AS bytes`;

/** For a walk over the events of a resource. Its indexes have only a hash, so the caller must still compare `resource_id`. */
export function ofResource(resourceId: string, walk: Pick<IndexWalk, 'from' | 'direction' | 'rows'>): string {
  const from = { 'hashtext(resource_id)': `hashtext(${resourceId})`, ...walk.from };
  return `resource_id IS NOT NULL AND ${walkIndex({ ...walk, from })}`;
}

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
      `SELECT id, sequence AS position, bytes, 
              ($type::text IS NULL OR type = $type) AND ($resourceId::text IS NULL OR resource_id = $resourceId) IS TRUE AS matches
       FROM (SELECT id, workspace_key, sequence, type, resource_id, ${SIZE} FROM events WHERE ${where}) walked
       WHERE workspace_key = $workspaceKey AND sequence > $after AND sequence <= $last`,
    );
  const walk = (index: Pick<IndexWalk, 'within' | 'from' | 'inclusive'>): PagedList<FeedRange> =>
    list(walkIndex({ ...index, direction, rows: '$window::int' }));
  const within = { workspace_key: '$workspaceKey::int' };
  const sequence = direction === 'ASC' ? '$after::bigint' : '$last::bigint + 1';
  return {
    all: walk({ within, from: { sequence } }),
    type: walk({ within, from: { type: '$type::text', sequence } }),
    resource: list(ofResource('$resourceId::text', { from: { ...within, sequence }, direction, rows: '$window::int' })),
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

// It is part of each walk, so that not even a cursor names another workspace's event.
const ALLOWED = allowsWorkspaceKey('workspace_key');

const findExact = statement<Limited & { text: string }>(
  `(SELECT FROM events WHERE hashtext(resource_id) = hashtext($text) AND resource_id = $text AND ${ALLOWED} LIMIT 1)
   UNION ALL (SELECT FROM events WHERE idempotency_key = $text AND ${ALLOWED} LIMIT 1)`,
);

const search = pagedList<Limited & { text: string; before: string; ofDelivery: string | undefined }>(
  'DESC',
  `SELECT id, id AS position, bytes, bool_or(hit) AND ${WORKSPACE_ID} IS NOT NULL AS matches FROM (
     (SELECT id, workspace_key, ${SIZE}, resource_id = $text AS hit FROM events
      WHERE ${ALLOWED} AND ${ofResource('$text::text', { from: { id: '$before::text' }, direction: 'DESC', rows: '$window::int' })})
     UNION ALL
     (SELECT id, workspace_key, ${SIZE}, true FROM events WHERE idempotency_key = $text OFFSET 0)
     UNION ALL
     SELECT id, workspace_key, ${SIZE}, true FROM events WHERE id = ANY(ARRAY[$text, $ofDelivery])
   ) hits WHERE id < $before AND ${ALLOWED} GROUP BY id, workspace_key, bytes`,
);

/** With its workspace's payload version. */
type SearchHit = FoundEvent & { payloadVersion: string };

const loadFound = statement<{ ids: string[] }, SearchHit>(
  `SELECT ${COLUMNS}, ${WORKSPACE_ID} AS workspace_id,
          (SELECT payload_version FROM workspaces WHERE key = workspace_key) AS payload_version
   FROM events WHERE id = ANY($ids) ORDER BY id DESC`,
);

/** The events of a deleted workspace are stored for a while yet, and can make a page short. */
export async function searchEvents(sql: Sql, typed: string, page: PageRequest & Limited): Promise<RowPage<SearchHit>> {
  const { after: before = AFTER_EVERY_ID, limit, workspaces } = page;
  // Spaces around an id come from pasting it, unless a key really has them.
  const text =
    typed === typed.trim() || (await findExact(sql, { text: typed, workspaces })).length > 0 ? typed : typed.trim();
  const ofDelivery = (await findDeliveryRef(sql, text))?.eventId;
  return search(sql, { text, before, ofDelivery, workspaces, limit, window: limit + LIMITS.pageItems }, async (ids) =>
    (await loadFound(sql, { ids })).filter((row) => row.workspaceId !== null).map(withPayload),
  );
}

const loadEvent = statement<{ workspaceKey: number; id: string }, EventRow>(
  `SELECT * FROM (SELECT ${COLUMNS}, workspace_key FROM events WHERE id = $id OFFSET 0) event WHERE workspace_key = $workspaceKey`,
);

export async function findEvent(sql: Sql, workspaceKey: number, id: string): Promise<EventRow | undefined> {
  return (await loadEvent(sql, { workspaceKey, id })).map(withPayload)[0];
}

/**
 * SQL for the sequence of the last event made before a time; 0 if none is kept. Time never falls as the sequence rises, so
 * a binary search of the feed finds it, and times need no index. It looks from `low` to `high`, and skips purged stretches.
 */
export function lastSequenceBefore(workspaceKey: string, time: string): string {
  return `(WITH RECURSIVE search(low, high) AS (
    SELECT CASE WHEN last_event_at < ${time} THEN sequence ELSE 0 END, sequence
    FROM workspace_counters head WHERE head.workspace_key = ${workspaceKey}
    UNION ALL
    SELECT CASE WHEN probe.is_before THEN probe.sequence ELSE low END, CASE WHEN probe.is_before THEN high ELSE (low + high) / 2 END
    FROM search LEFT JOIN LATERAL (
      SELECT sequence, created_at < ${time} AS is_before FROM events probed
      WHERE probed.workspace_key = ${workspaceKey} AND sequence > (low + high) / 2 AND sequence <= high ORDER BY sequence LIMIT 1
    ) probe ON true WHERE low < high
  ) SELECT coalesce(max(low), 0) FROM search)`;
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
