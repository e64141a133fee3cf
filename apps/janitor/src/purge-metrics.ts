import type { Context } from '@hookline/core';
import { measurePurgeLag } from '@hookline/core/retention';
import { Gauge } from 'prom-client';

/** Measured when it is scraped, so it also grows while no purge runs. While Postgres is down it is NaN. */
export function exposePurgeLag(context: Context): void {
  new Gauge({
    name: 'hookline_purge_lag_seconds',
    help: 'How long ago the retention ended of the oldest delivery or event that the purge has yet to come to.',
    registers: [context.metrics],
    async collect(): Promise<void> {
      this.set(await measurePurgeLag(context).catch(() => NaN));
    },
  });
}
