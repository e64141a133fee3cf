import type { Backlog, WorkspacePatterns } from '@hookline/contract';
import { allowsEndpointId, BEFORE_EVERY_ID, statement, type Limited, type Sql } from '@hookline/db';
import type { Context } from '../context.ts';
import { HOLD } from '../owed/holds.ts';
import { ENDPOINTS_WITH_BACKLOG } from '../owed/wakes.ts';

/** How many deliveries one count reads, twice over. It is needed most when the backlog is huge, so it must stay quick then. */
const MOST_READ = 12_000;

export interface EndpointBacklog {
  endpointId: string;
  paused: boolean;
  pending: number;
  /** Not yet due. The others are overdue. */
  retrying: number;
  /** How many of the overdue ones something holds. */
  held: number;
  /** How many of those are frozen, and how many behind another in their order. */
  frozen: number;
  behind: number;
  /** Of those that nothing holds. */
  oldestDueAt: Date | null;
  /** There are more, which are due later than those that were counted. */
  capped: boolean;
}

const listEndpoints = statement<Limited & { after: string }, { id: string }>(
  `SELECT id FROM (${ENDPOINTS_WITH_BACKLOG}) busy WHERE ${allowsEndpointId('busy.id')}`,
);

const countFronts = statement<{ ids: string[]; limit: number; now: Date }, EndpointBacklog>(
  `SELECT e.id AS endpoint_id, e.disabled_reason IS NOT NULL AS paused, counts.* FROM endpoints e, LATERAL (
     SELECT count(*) AS pending, count(*) FILTER (WHERE due_at > $now) AS retrying, count(hold) AS held,
            count(*) FILTER (WHERE hold = 'freeze') AS frozen, count(*) FILTER (WHERE hold = 'order') AS behind,
            min(due_at) FILTER (WHERE due_at <= $now AND hold IS NULL) AS oldest_due_at, count(*) = $limit AS capped
     FROM (
       SELECT due_at, CASE WHEN due_at <= $now THEN ${HOLD} END AS hold FROM owed o
       WHERE endpoint_id = e.id AND due_at IS NOT NULL ORDER BY due_at LIMIT $limit
     ) front
   ) counts WHERE e.id = ANY($ids) AND pending > 0`,
);

/** Every endpoint gets an equal part of what is read, and then those that have more share as much again. */
export async function countBacklogs(sql: Sql, now: Date, workspaces: WorkspacePatterns): Promise<EndpointBacklog[]> {
  const count = (ids: string[], more: number): Promise<EndpointBacklog[]> =>
    countFronts(sql, { ids, limit: more + Math.ceil(MOST_READ / Math.max(ids.length, 1)), now });
  const all = (await listEndpoints(sql, { after: BEFORE_EVERY_ID, workspaces })).map(({ id }) => id);
  const counted = await count(all, 1);
  const large = counted.filter(({ capped }) => capped);
  if (large.length === 0 || large.length > all.length / 2) return counted;
  const again = await count(
    large.map(({ endpointId }) => endpointId),
    1,
  );
  return [...counted.filter(({ capped }) => !capped), ...again];
}

/** Splits the pending deliveries by what they wait for. Only `due` says anything about Hookline's own health. */
export async function measureBacklog(context: Context, workspaces: WorkspacePatterns): Promise<Backlog> {
  const now = context.clock.now();
  const endpoints = await countBacklogs(context.db, now, workspaces);
  const waiting = endpoints.filter(({ oldestDueAt }) => oldestDueAt).map(({ endpointId }) => endpointId);
  // Without Redis nothing is held by a limit: it is all simply late.
  const atLimit = await context.queue.findAtLimit(waiting).catch(() => new Set<string>());

  const backlog: Backlog = { due: 0, retrying: 0, held: 0, paused: 0, oldest_due_seconds: null, capped: false };
  for (const { endpointId, paused, pending, retrying, held, oldestDueAt, capped } of endpoints) {
    backlog.capped ||= capped;
    if (paused) {
      backlog.paused += pending;
      continue;
    }
    const due = atLimit.has(endpointId) ? 0 : pending - retrying - held;
    backlog.retrying += retrying;
    backlog.held += pending - retrying - due;
    backlog.due += due;
    if (oldestDueAt && due > 0)
      backlog.oldest_due_seconds = Math.max(backlog.oldest_due_seconds ?? 0, (+now - +oldestDueAt) / 1000);
  }
  return backlog;
}
