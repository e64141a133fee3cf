import type { RecoverRequest } from '@hookline/contract';
import { readFeedMarks, sequenceBefore, type EndpointRow, type Sql } from '@hookline/db';

/** The events that a recovery covers: the sequences above `after`, up to `last`. */
export interface Range {
  after: number;
  last: number;
  effectiveSince: Date;
}

/** It is fixed at the start, so that a recovery ends however fast new events come. */
export async function rangeOf(sql: Sql, endpoint: EndpointRow, request: RecoverRequest): Promise<Range> {
  const { workspaceKey, createdAt } = endpoint;
  const { since, until, include_earlier: includeEarlier } = request;
  const last = until ? await sequenceBefore(sql, workspaceKey, until) : (await readFeedMarks(sql, workspaceKey)).head;
  const start = includeEarlier ? 0 : endpoint.startSequence;
  const after = Math.min(last, Math.max(start, await sequenceBefore(sql, workspaceKey, since)));
  return { after, last, effectiveSince: includeEarlier || since > createdAt ? since : createdAt };
}
