import { Counter, Gauge, Registry } from 'prom-client';
import { Lag } from './lag.ts';
import type { Counts, Source } from './source.ts';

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

export function addGauges({ registry }: RelayMetrics, source: Source): void {
  // The gauges of one scrape are collected at once, and share one count.
  let counting: Promise<Counts | undefined> | undefined;
  const count = (): Promise<Counts | undefined> =>
    (counting ??= source
      .count()
      .catch(() => undefined)
      .finally(() => (counting = undefined)));
  new Gauge({
    ...source.words.gauge,
    labelNames: ['state'] as const,
    registers: [registry],
    async collect() {
      const counts = await count();
      this.reset();
      if (counts) for (const state of ['waiting', 'refused'] as const) this.set({ state }, counts[state]);
    },
  });
  const lag = new Lag();
  new Gauge({
    name: 'hookline_relay_lag_seconds',
    help: 'How long scrapes have seen the oldest waiting row or message. NaN while the outbox cannot be read.',
    registers: [registry],
    async collect() {
      const counts = await count();
      this.set(counts ? lag.look(counts.span, performance.now()) : NaN);
    },
  });
}
