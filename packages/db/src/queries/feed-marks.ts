import type { Sql } from '../database.ts';
import { statement } from '../statement.ts';

export interface FeedMarks {
  /** Every event up to here is committed. */
  head: number;
  /** When the event at `head` was made. */
  headCreatedAt: Date | null;
  purgedSequence: number;
  /** The head when the database was upgraded to 0.3.0. */
  upgradedSequence: number;
}

const findMarks = statement<{ workspaceKey: number }, FeedMarks>(
  `SELECT sequence AS head, last_event_at AS head_created_at, coalesce(purged_sequence, 0) AS purged_sequence, upgraded_sequence
   FROM workspace_counters LEFT JOIN purge_positions USING (workspace_key) WHERE workspace_key = $workspaceKey`,
);

export async function readFeedMarks(sql: Sql, workspaceKey: number): Promise<FeedMarks> {
  const marks = await findMarks.first(sql, { workspaceKey });
  return marks ?? { head: 0, headCreatedAt: null, purgedSequence: 0, upgradedSequence: 0 };
}

/** Gives no row once the event has been purged. */
export const findCreatedAt = statement<{ workspaceKey: number; sequence: number }, { createdAt: Date }>(
  'SELECT created_at FROM events WHERE workspace_key = $workspaceKey AND sequence = $sequence',
);
