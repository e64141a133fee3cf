import type { Context } from '@hookline/core';
import { disableFailingEndpoints } from '@hookline/core/endpoints';
import { showSignsOfLife, tallyUsage } from '@hookline/core/monitoring';
import { runWithdrawals } from '@hookline/core/incidents';
import { alertOfFailures, exposeEmailMetrics, publishOperatorEvents, sendEmails } from '@hookline/core/notices';
import { followWakes } from '@hookline/core/owed';
import { reconcile, runRecoveries } from '@hookline/core/recovery';
import { eraseDeletedWorkspaces, expire, purge } from '@hookline/core/retention';
import { createRequeue } from '@hookline/core/sending';
import type { Service } from '@hookline/runtime';
import { exposeBacklog } from './backlog-metrics.ts';
import { exposePurgeLag } from './purge-metrics.ts';
import { runChores, type Duty } from './runner.ts';

/** For chores that deliveries wait on, whatever the interval is set to. */
const URGENT_SECONDS = 4;
/** An email that has failed is tried again within a minute. */
const MAIL_SECONDS = 30;

/** The janitor only keeps the time. What each chore does is in core. The names here are the labels of the metrics. */
export function createDuties(): Record<string, Duty> {
  return {
    requeue: { chore: createRequeue(), atLeastEvery: URGENT_SECONDS },
    wake: { chore: followWakes, atLeastEvery: URGENT_SECONDS },
    recover: { chore: runRecoveries, atLeastEvery: URGENT_SECONDS },
    cancel: { chore: runWithdrawals, atLeastEvery: URGENT_SECONDS },
    reconcile: { chore: reconcile },
    alert: { chore: alertOfFailures, wakes: ['mail', 'announce'] },
    disable: { chore: disableFailingEndpoints, wakes: ['mail', 'announce'] },
    announce: { chore: publishOperatorEvents },
    mail: { chore: sendEmails, atLeastEvery: MAIL_SECONDS },
    tally: { chore: tallyUsage },
    purge: { chore: purge, gentle: true },
    erase: { chore: eraseDeletedWorkspaces, gentle: true },
    expire: { chore: expire, gentle: true },
  };
}

export function startJanitor(context: Context): Service {
  if (!context.settings.SMTP_URL) context.logger.warn('SMTP_URL is not set: emails wait, for up to 7 days');
  exposeBacklog(context);
  exposePurgeLag(context);
  exposeEmailMetrics(context);
  const parts = [showSignsOfLife(context), runChores(context, createDuties())];
  return {
    async close(): Promise<void> {
      await Promise.all(parts.map((part) => part.close()));
    },
  };
}
