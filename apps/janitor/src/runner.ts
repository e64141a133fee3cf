import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '@hookline/core';
import { throttledWarning, type Service, type Steps } from '@hookline/runtime';
import { Counter, Gauge, Histogram } from 'prom-client';

export interface Duty {
  chore: (context: Context) => Steps;
  /** Seconds. */
  atLeastEvery?: number;
  /** Chores that have work once this one has done any. */
  wakes?: string[];
  /** It rests after each step for half as long as the step took, which leaves the database to publishers. */
  gentle?: boolean;
}

const RETRY_SECONDS = 2;

/** Each chore has its own timer and lock, so one that fails or runs long holds up no other. */
export function runChores(context: Context, duties: Record<string, Duty>): Service {
  const { logger, settings } = context;
  const common = { labelNames: ['chore'], registers: [context.metrics] };
  const runs = new Counter({
    ...common,
    name: 'hookline_chore_runs_total',
    help: 'Rounds of a chore: ok, failed, or skipped for another janitor.',
    labelNames: ['chore', 'result'],
  });
  const items = new Counter({
    ...common,
    name: 'hookline_chore_items_total',
    help: 'Things that a chore has dealt with.',
  });
  const seconds = new Histogram({
    ...common,
    name: 'hookline_chore_seconds',
    help: 'Time that a round took.',
    buckets: [0.01, 0.1, 1, 10, 100],
  });
  const lastOk = new Gauge({
    ...common,
    name: 'hookline_chore_last_success_timestamp_seconds',
    help: 'When a chore last made progress or finished a round; 0 if it never has.',
  });
  /** Aborting one ends that chore's rest. */
  const alarms = new Map<string, AbortController>();
  let stopped = false;

  async function round(chore: string, duty: Duty): Promise<void> {
    let total = 0;
    let stepStart = performance.now();
    for await (const count of duty.chore(context)) {
      total += count;
      items.inc({ chore }, count);
      lastOk.setToCurrentTime({ chore });
      if (count > 0) for (const name of duty.wakes ?? []) alarms.get(name)?.abort();
      if (stopped) break;
      if (duty.gentle) await sleep((performance.now() - stepStart) / 2);
      stepStart = performance.now();
    }
    lastOk.setToCurrentTime({ chore });
    if (total > 0) logger.info({ chore, count: total }, 'chore done');
  }

  async function repeat(chore: string, duty: Duty): Promise<void> {
    const warn = throttledWarning(logger.child({ chore }), 'a chore failed, and will be tried again');
    // An alert cannot fire for a series that does not exist.
    lastOk.set({ chore }, 0);
    for (;;) {
      const alarm = new AbortController();
      alarms.set(chore, alarm);
      const elapsed = seconds.startTimer({ chore });
      const result = await context.choreLocks
        .runAlone(chore, () => round(chore, duty))
        .then(
          (ran) => (ran ? 'ok' : 'skipped'),
          (error: unknown) => (warn(error), 'failed'),
        );
      runs.inc({ chore, result });
      const interval = Math.min(
        settings.HOOKLINE_JANITOR_INTERVAL_SECONDS,
        duty.atLeastEvery ?? Infinity,
        result === 'failed' ? RETRY_SECONDS : Infinity,
      );
      await sleep(Math.max(interval - elapsed(), 0.05) * 1000, undefined, { signal: alarm.signal }).catch(() => {});
      if (stopped) return;
    }
  }

  const loops = Object.entries(duties).map(([name, duty]) => repeat(name, duty));
  return {
    async close(): Promise<void> {
      stopped = true;
      for (const alarm of alarms.values()) alarm.abort();
      await Promise.all(loops);
    },
  };
}
