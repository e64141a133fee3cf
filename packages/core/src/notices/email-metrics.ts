import { countUnsentEmails } from '@hookline/db';
import { Counter, Gauge } from 'prom-client';
import type { Context } from '../context.ts';

const METRIC = 'hookline_emails_total';
const RESULTS = ['sent', 'refused', 'put_off', 'expired'] as const;

export function exposeEmailMetrics({ db, metrics }: Context): void {
  const help = 'Emails that were sent, refused for their mailbox, put off, or given up after 7 days.';
  const counter = new Counter({ name: METRIC, help, labelNames: ['result'], registers: [metrics] });
  // `increase()` does not see the step that makes a series.
  for (const result of RESULTS) counter.inc({ result }, 0);

  const unsent: Gauge = new Gauge({
    name: 'hookline_unsent_emails',
    help: 'Emails that no server has taken: waiting for their first try, or failing.',
    labelNames: ['state'],
    registers: [metrics],
    async collect(): Promise<void> {
      // While Postgres is down, the other metrics are still served.
      const counts = await countUnsentEmails(db).catch(() => undefined);
      for (const state of ['waiting', 'failing'] as const) unsent.set({ state }, counts?.[state] ?? NaN);
    },
  });
}

export function countEmail({ metrics }: Context, result: (typeof RESULTS)[number]): void {
  (metrics.getSingleMetric(METRIC) as Counter | undefined)?.inc({ result });
}
