import type { TroubledEndpoint } from '@hookline/contract';
import {
  allowsWorkspaceKey,
  endpointState,
  findOwnedEndpoints,
  statement,
  type EndpointRow,
  type Limited,
  type PageRequest,
  type RowPage,
} from '@hookline/db';
import { timeOfId } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { lastErrorOf } from '../endpoints/endpoint-health.ts';
import { countBacklogs, type EndpointBacklog } from './backlog.ts';

type Reason = TroubledEndpoint['reason'];

/** Longer than an attempt may usually take, so a delivery that has been due for this long is not simply in flight. */
const LATE_MS = 60_000;

type EndpointCondition = Pick<
  EndpointRow,
  'id' | 'disabledReason' | 'failingSince' | 'maxConcurrency' | 'rateLimitPerSecond'
>;

// Of the given endpoints, and of all that are failing.
const listConditions = statement<Limited & { ids: string[] }, EndpointCondition>(
  `SELECT e.id, e.disabled_reason, h.failing_since, e.max_concurrency, e.rate_limit_per_second
   FROM endpoint_health h JOIN endpoints e ON e.id = h.endpoint_id
   WHERE (h.failing_since IS NOT NULL OR h.endpoint_id = ANY($ids)) AND e.disabled_reason IS DISTINCT FROM 'deleted'
     AND ${allowsWorkspaceKey('e.workspace_key')}`,
);

const listOldestPending = statement<{ ids: string[] }, { endpointId: string; id: string }>(
  `SELECT o.endpoint_id, o.id FROM unnest($ids::text[]) AS e(id), LATERAL (
     SELECT endpoint_id, id FROM owed WHERE endpoint_id = e.id AND origin IS NOT NULL ORDER BY id LIMIT 1
   ) o`,
);

/** The cause that has to be dealt with first. Nothing if the endpoint keeps up. */
function reasonOf(endpoint: EndpointCondition, backlog: EndpointBacklog | undefined, now: Date): Reason | undefined {
  if (endpointState(endpoint) === 'paused') return backlog && 'paused';
  if (backlog?.frozen) return 'frozen';
  if (endpoint.failingSince) return 'failing';
  if (!backlog) return undefined;
  const ready = backlog.pending - backlog.retrying - backlog.behind;
  const isLate = now.getTime() - (backlog.oldestDueAt ?? now).getTime() > LATE_MS;
  if (backlog.behind > 0 && ready <= Math.max(backlog.behind, endpoint.maxConcurrency)) return 'order';
  if (ready > (endpoint.rateLimitPerSecond ?? Infinity)) return 'rate_limit';
  return ready > endpoint.maxConcurrency || isLate ? 'concurrency' : undefined;
}

/** The largest backlog first. It reads pending deliveries and the endpoints' health, and nothing that has ended. */
export async function listTroubledEndpoints(
  { db, clock }: Context,
  { after, limit, workspaces }: PageRequest & Limited,
): Promise<RowPage<TroubledEndpoint> & { totals: { endpoints: number; pending: number; capped: boolean } }> {
  const now = clock.now();
  const backlogs = new Map((await countBacklogs(db, now, workspaces)).map((backlog) => [backlog.endpointId, backlog]));
  const all = (await listConditions(db, { ids: [...backlogs.keys()], workspaces }))
    .flatMap((endpoint) => {
      const backlog = backlogs.get(endpoint.id);
      const reason = reasonOf(endpoint, backlog, now);
      return reason
        ? { id: endpoint.id, reason, pending: backlog?.pending ?? 0, capped: backlog?.capped ?? false }
        : [];
    })
    .sort((a, b) => b.pending - a.pending || (a.id < b.id ? -1 : 1));
  const start = Number(after ?? 0);
  const page = all.slice(start, start + limit);
  const ids = page.map(({ id }) => id);
  const oldest = new Map((await listOldestPending(db, { ids })).map((row) => [row.endpointId, timeOfId(row.id)]));
  const endpoints = new Map((await findOwnedEndpoints(db, ids)).map((endpoint) => [endpoint.id, endpoint]));
  const rows = page.flatMap(({ id, reason, pending, capped }) => {
    const endpoint = endpoints.get(id);
    if (!endpoint) return [];
    return {
      workspace_id: endpoint.workspace.id,
      endpoint_id: id,
      url: endpoint.url,
      description: endpoint.description,
      disabled_reason: endpoint.disabledReason,
      pending,
      capped,
      oldest_pending_at: oldest.get(id)?.toISOString() ?? null,
      reason,
      failing_since: endpoint.failingSince?.toISOString() ?? null,
      last_error: lastErrorOf(endpoint),
    };
  });
  const pending = all.reduce((sum, each) => sum + each.pending, 0);
  const totals = { endpoints: all.length, pending, capped: all.some((each) => each.capped) };
  return { rows, totals, next: start + limit < all.length ? String(start + limit) : undefined };
}
