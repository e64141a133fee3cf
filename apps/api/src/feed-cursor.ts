// A feed's cursor is a boundary between two sequences, so it serves both orders.
//
// After a restore from a backup the same sequences go to other events, and a reader would skip those. So a cursor also
// carries the time of the feed's newest event when it was given out. An event behind the cursor that was made after that
// time is not the one that the reader has passed. Cursors of 0.1.0 and 0.2.0 have no time. They, and new cursors in the
// same range, are good as far as the feed had got when the database was upgraded.
import { ApiError, decodeCursor, encodeCursor } from '@hookline/contract';
import { findCreatedAt, type FeedMarks, type Sql } from '@hookline/db/reads';

export interface FeedCursor {
  sequence: number;
  headCreatedAtMs: number | undefined;
}

const listOf = (workspaceKey: number): string => `feed${workspaceKey}`;

export function encodeFeedCursor(workspaceKey: number, sequence: number, marks: FeedMarks): string {
  const time = sequence > marks.upgradedSequence ? `.${marks.headCreatedAt?.getTime() ?? 0}` : '';
  return encodeCursor(listOf(workspaceKey), `${sequence}${time}`);
}

export function decodeFeedCursor(workspaceKey: number, text: string): FeedCursor {
  const position = decodeCursor(listOf(workspaceKey), text, /^\d{1,15}(\.\d{1,15})?$/);
  const [sequence = 0, headCreatedAtMs] = position.split('.').map(Number);
  return { sequence, headCreatedAtMs };
}

function expired(why: string): ApiError {
  return new ApiError(
    'CURSOR_EXPIRED',
    `cursor: ${why}. Start again without a cursor, and skip the events that you have seen.`,
  );
}

export function checkNotPurged({ sequence }: FeedCursor, marks: FeedMarks): void {
  if (sequence < marks.purgedSequence) throw expired('events after it have been purged');
}

async function isFromThisFeed(sql: Sql, workspaceKey: number, cursor: FeedCursor, marks: FeedMarks): Promise<boolean> {
  const { sequence, headCreatedAtMs } = cursor;
  if (headCreatedAtMs === undefined) return sequence <= marks.upgradedSequence;
  if (sequence > marks.head) return false;
  const createdAt =
    sequence === marks.head
      ? marks.headCreatedAt
      : ((await findCreatedAt.first(sql, { workspaceKey, sequence }))?.createdAt ?? null);
  return createdAt === null || createdAt.getTime() <= headCreatedAtMs;
}

export async function checkFeedCursor(
  sql: Sql,
  workspaceKey: number,
  cursor: FeedCursor,
  marks: FeedMarks,
): Promise<void> {
  checkNotPurged(cursor, marks);
  if (!(await isFromThisFeed(sql, workspaceKey, cursor, marks)))
    throw expired('it is from before the feed was restored from a backup');
}
