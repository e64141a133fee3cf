import type { Backlog } from '@hookline/contract';
import type { Context } from '@hookline/core';
import { measureBacklog } from '@hookline/core/monitoring';
import { LRUCache } from 'lru-cache';
import { Gauge } from 'prom-client';

/** Measured when it is scraped. While Postgres is down the values are NaN, and the other metrics are still served. */
export function exposeBacklog(context: Context): void {
  const cache = new LRUCache<'backlog', Backlog>({
    max: 1,
    ttl: 1000,
    fetchMethod: () => measureBacklog(context, null),
  });
  const measure = (): Promise<Backlog | undefined> => cache.fetch('backlog').catch(() => undefined);
  const pending: Gauge = new Gauge({
    name: 'hookline_backlog_deliveries',
    help: 'Pending deliveries: due, retrying, held by a freeze or by the limits of their endpoint, or paused.',
    labelNames: ['state'],
    registers: [],
    async collect(): Promise<void> {
      const measured = await measure();
      for (const state of ['due', 'retrying', 'held', 'paused'] as const)
        pending.set({ state }, measured?.[state] ?? NaN);
    },
  });
  const oldest: Gauge = new Gauge({
    name: 'hookline_oldest_due_seconds',
    help: 'How long the oldest due delivery has waited.',
    registers: [],
    async collect(): Promise<void> {
      const measured = await measure();
      oldest.set(measured ? (measured.oldest_due_seconds ?? 0) : NaN);
    },
  });
  const capped: Gauge = new Gauge({
    name: 'hookline_backlog_capped',
    help: '1 if only the front of the largest backlogs was counted, so that more deliveries are pending.',
    registers: [],
    async collect(): Promise<void> {
      capped.set(Number((await measure())?.capped ?? NaN));
    },
  });
  for (const gauge of [pending, oldest, capped]) context.metrics.registerMetric(gauge);
}
