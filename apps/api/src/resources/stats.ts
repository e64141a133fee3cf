import type { Overview, Series, StatsRange, WorkspacePatterns } from '@hookline/contract';
import { checkReadiness, type Context } from '@hookline/core';
import { lastErrorOf, requireEndpoint } from '@hookline/core/endpoints';
import { listTroubledEndpoints, measureBacklog } from '@hookline/core/monitoring';
import {
  countsOfWorkspace,
  countsOfWorstEndpoints,
  countsOverTime,
  findOwnedEndpoints,
  listJanitors,
  pageOfUsage,
  sumUsage,
  USAGE_POSITION,
  type CountRange,
} from '@hookline/db/reads';
import { namedWorkspace } from '../auth/caller.ts';
import type { Handlers } from '../handler.ts';
import { readPage } from '../http/paging.ts';
import { withShownUrl } from './shown-url.ts';

const HOUR = 3600;
const WORST_ENDPOINTS = 10;
const SHAPES: Record<StatsRange, { step: number; buckets: number }> = {
  '1h': { step: 60, buckets: 60 },
  '24h': { step: HOUR, buckets: 24 },
  '7d': { step: 6 * HOUR, buckets: 28 },
  '30d': { step: 24 * HOUR, buckets: 30 },
};

/** Its last bucket is the one that now lies in. */
function countRange(context: Context, range: StatsRange): CountRange {
  const { step, buckets } = SHAPES[range];
  const first = Math.floor(context.clock.now().getTime() / 1000 / step) - buckets + 1;
  return { stored: step < HOUR ? 60 : HOUR, since: new Date(first * step * 1000) };
}

async function series(
  context: Context,
  range: StatsRange,
  of: { workspaces: WorkspacePatterns; endpointId?: string },
): Promise<Series> {
  const { step, buckets: length } = SHAPES[range];
  const counted = countRange(context, range);
  const origin = counted.since.getTime();
  const buckets = Array.from({ length }, (_, index) => ({
    start: new Date(origin + index * step * 1000).toISOString(),
    delivered: 0,
    failed: 0,
  }));
  const total = { delivered: 0, failed: 0 };
  for (const row of await countsOverTime(context.db, { ...counted, ...of })) {
    const bucket = buckets[Math.floor((row.start.getTime() - origin) / 1000 / step)];
    for (const sums of bucket ? [bucket, total] : []) {
      sums.delivered += row.delivered;
      sums.failed += row.failed;
    }
  }
  return { ...total, step_seconds: step, buckets };
}

async function worstEndpoints(
  context: Context,
  range: StatsRange,
  workspaces: WorkspacePatterns,
): Promise<Overview['worst_endpoints']> {
  const counts = await countsOfWorstEndpoints(context.db, {
    ...countRange(context, range),
    workspaces,
    limit: WORST_ENDPOINTS,
  });
  const endpoints = await findOwnedEndpoints(
    context.db,
    counts.map(({ endpointId }) => endpointId),
  );
  return counts.flatMap(({ endpointId, ...sums }) =>
    endpoints
      .filter(({ id }) => id === endpointId)
      .map(({ workspace, url, description, disabledReason, ...health }) => ({
        workspace_id: workspace.id,
        endpoint_id: endpointId,
        host: new URL(url).host,
        description,
        disabled_reason: disabledReason,
        failing_since: health.failingSince?.toISOString() ?? null,
        last_error: lastErrorOf(health),
        ...sums,
      })),
  );
}

async function checkServices(context: Context): Promise<Pick<Overview, 'workers' | 'janitors' | 'redis'>> {
  const [workers, janitors, { redis }] = await Promise.all([
    context.queue.countWorkers().catch(() => null),
    listJanitors(context.db, {}),
    checkReadiness(context),
  ]);
  // A worker cannot show itself to a Redis that refuses writes.
  return { workers: redis === 'up' ? workers : workers || null, janitors: janitors.length, redis };
}

/** All of these read the counts that workers keep, never the log, so their cost does not grow with it. */
export const statsHandlers: Handlers<
  'getEndpointStats' | 'getEndpointTotals' | 'getOverview' | 'listTroubledEndpoints' | 'listUsage'
> = {
  getEndpointStats: async ({ context, workspace, params, query }) =>
    series(context, query.range, {
      workspaces: null,
      endpointId: (await requireEndpoint(context.db, workspace.key, params.id)).id,
    }),

  async getEndpointTotals({ context, workspace, query }) {
    const rows = await countsOfWorkspace(context.db, {
      ...countRange(context, query.range),
      workspaceKey: workspace.key,
    });
    return { data: rows.map(({ endpointId, ...sums }) => ({ endpoint_id: endpointId, ...sums })) };
  },

  async getOverview({ context, workspaces, query }) {
    const [throughput, backlog, services, worst] = await Promise.all([
      series(context, query.range, { workspaces }),
      measureBacklog(context, workspaces),
      workspaces === null ? checkServices(context) : { workers: null, janitors: null, redis: null },
      worstEndpoints(context, query.range, workspaces),
    ]);
    return { throughput, backlog, ...services, worst_endpoints: worst };
  },

  async listTroubledEndpoints({ context, caller, workspaces, query }) {
    let totals = { endpoints: 0, pending: 0, capped: false };
    const page = await readPage(query, {
      list: 'troubled',
      position: /^\d{1,9}$/,
      async fetch(request) {
        const found = await listTroubledEndpoints(context, { ...request, workspaces });
        totals = found.totals;
        return found;
      },
      present: (row) => withShownUrl({ context, caller }, row),
    });
    return { ...page, totals };
  },

  async listUsage({
    context: { db },
    workspaces,
    query: { workspace_id: id, since, until, expand, ...query },
    request,
  }) {
    const filter = { workspaces, workspaceId: namedWorkspace(request, id), since, until };
    const page = await readPage(query, {
      list: 'usage',
      position: USAGE_POSITION,
      fetch: (place) => pageOfUsage(db, { ...place, ...filter }),
      present: ({ workspaceId, ...counts }) => ({ workspace_id: workspaceId, ...counts }),
    });
    return expand ? { ...page, totals: await sumUsage(db, filter) } : page;
  },
};
