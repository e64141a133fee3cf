import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import type { Context } from '@hookline/core';
import { findDelivery } from '@hookline/core/log';
import { withoutReason } from './auth/payload-guard.ts';

type Queue = Context['queue']['shards'][number]['bull'];
type Job = Awaited<ReturnType<Queue['add']>>;

const description =
  'The front of each backlog. "Delayed" jobs wait for their time, and "Waiting children" for room at their endpoint.';

/**
 * Shows each job with its delivery's attempts, last error and times. A job's own figures cover only its own life, and a
 * delivery gets a new job whenever it has waited in Postgres, or Redis has been flushed.
 */
export class DeliveryAdapter extends BullMQAdapter {
  readonly #context: Context;
  readonly #showsPayloads: boolean;

  constructor(queue: Queue, context: Context, showsPayloads: boolean) {
    super(queue, { readOnlyMode: true, description });
    this.#context = context;
    this.#showsPayloads = showsPayloads;
  }

  override async getJob(id: string): Promise<Job | undefined> {
    const job = await super.getJob(id);
    if (job) await this.#describe(job);
    return job;
  }

  override async getJobs(...range: Parameters<BullMQAdapter['getJobs']>): Promise<Job[]> {
    const jobs = await super.getJobs(...range);
    // One at a time, so that a long page takes one connection.
    for (const job of jobs) await this.#describe(job);
    return jobs;
  }

  async #describe(job: Job): Promise<void> {
    const { db, clock } = this.#context;
    const delivery = await findDelivery(db, job.id ?? '', clock.now());
    if (!delivery) return;
    const dueAt = Date.parse(delivery.nextAttemptAt ?? '');
    job.timestamp = Date.parse(delivery.createdAt);
    const last = delivery.attempts.at(-1);
    job.processedOn = last && Date.parse(last.startedAt);
    job.attemptsMade = job.attemptsStarted = delivery.attemptCount;
    const message = last?.errorMessage ?? '';
    job.failedReason = this.#showsPayloads ? message : withoutReason(last?.errorCode ?? null, message);
    // The page adds the delay to the timestamp, and calls that time unknown unless the options have the same delay.
    job.delay = dueAt > clock.now().getTime() ? dueAt - job.timestamp : 0;
    job.opts = { delay: job.delay, backoff: job.opts.backoff };
  }
}
