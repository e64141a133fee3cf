import { Counter, Gauge, Registry } from 'prom-client';
import type { Source } from './source.ts';

export interface RelayMetrics {
  registry: Registry;
  rows: Counter<'result'>;
  failures: Counter;
}

export function createMetrics(): RelayMetrics {
  const registry = new Registry();
  const rows = new Counter({
    name: 'hookline_relay_rows_total',
    help: 'Rows or messages that this relay has published, or set aside as refused.',
    labelNames: ['result'] as const,
    registers: [registry],
  });
  for (const result of ['published', 'refused']) rows.inc({ result }, 0);
  const failures = new Counter({
    name: 'hookline_relay_failures_total',
    help: 'Tries that failed for no fault of a row or message, and are repeated.',
    registers: [registry],
  });
  return { registry, rows, failures };
}

export function addGauge({ registry }: RelayMetrics, source: Source): void {
  new Gauge({
    ...source.words.gauge,
    labelNames: ['state'] as const,
    registers: [registry],
    async collect() {
      const counts = await source.count().catch(() => ({}));
      this.reset();
      for (const [state, count] of Object.entries<number>(counts)) this.set({ state }, count);
    },
  });
}
