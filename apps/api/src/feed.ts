import type { FeedQuery, Page } from '@hookline/contract';
import { readFeed, readFeedMarks, sequenceBefore, type EventRow, type Sql } from '@hookline/db/reads';
import { checkFeedCursor, checkNotPurged, decodeFeedCursor, encodeFeedCursor } from './feed-cursor.ts';

/** The head is read first: every event up to it is committed, so the cursor can move that far even when a filter matches nothing. */
export async function readFeedPage(
  sql: Sql,
  workspaceKey: number,
  query: FeedQuery,
): Promise<Page<EventRow> & { next_cursor: string }> {
  const cursor = query.cursor === undefined ? undefined : decodeFeedCursor(workspaceKey, query.cursor);
  const descending = query.order === 'desc';

  const marks = await readFeedMarks(sql, workspaceKey);
  if (cursor) await checkFeedCursor(sql, workspaceKey, cursor, marks);
  const { head, purgedSequence } = marks;
  const since = query.since ? await sequenceBefore(sql, workspaceKey, query.since) : 0;
  const until = query.until ? await sequenceBefore(sql, workspaceKey, query.until) : head;
  const after = Math.max(purgedSequence, since, descending ? 0 : (cursor?.sequence ?? 0));
  const last = Math.min(head, until, descending ? (cursor?.sequence ?? head) : head);
  const { rows, next } = await readFeed(sql, {
    workspaceKey,
    after,
    last,
    descending,
    type: query.type,
    resourceId: query.resource_id,
    idempotencyKey: query.idempotency_key,
    limit: query.limit,
  });

  // A purge may have run meanwhile, and taken events out of this very page.
  const marksNow = await readFeedMarks(sql, workspaceKey);
  if (cursor) checkNotPurged(cursor, marksNow);
  const purgedNow = marksNow.purgedSequence;
  const kept = rows.filter((row) => (row.sequence ?? 0) > purgedNow);
  const hasMore = next !== undefined;
  const reached = hasMore
    ? Number(next) - (descending ? 1 : 0)
    : descending
      ? Math.min(after, last)
      : Math.max(after, last);
  const next_cursor = encodeFeedCursor(workspaceKey, Math.max(reached, purgedNow), marksNow);
  return { data: kept, next_cursor, has_more: hasMore };
}
