import { ATTEMPT_ERROR_CODES } from '@hookline/contract';
import { addAttemptCounts, type Counts } from '@hookline/db';
import { errorMessage, throttledWarning } from '@hookline/runtime';
import { Counter, Histogram } from 'prom-client';
import type { Context } from '../context.ts';
import type { FinishedAttempt } from './make-attempt.ts';
import type { Transition } from './retry-schedule.ts';

const FLUSH_MS = 1000;

/** Tells the log, the metrics, the trace and the charts of each attempt. */
export class AttemptMetrics {
  readonly #context: Context;
  readonly #attempts: Counter;
  readonly #ownFaults: Counter;
  readonly #duration: Histogram;
  readonly #lag: Histogram;
  readonly #timer = setInterval(() => {
    this.#flushing ??= this.#flush().finally(() => (this.#flushing = undefined));
  }, FLUSH_MS);
  readonly #warn: (error: unknown) => void;
  #flushing: Promise<void> | undefined;
  #counts = new Map<string, Counts & { endpointId: string }>();

  constructor(context: Context) {
    const registers = [context.metrics];
    this.#context = context;
    this.#warn = throttledWarning(context.logger, 'a delivery was put off by a fault of our own; no attempt was used');
    this.#attempts = new Counter({
      name: 'hookline_attempts_total',
      help: 'Attempts, by outcome: delivered, or the code of the error.',
      labelNames: ['outcome'],
      registers,
    });
    // Each starts at zero, or `rate` would miss its first count.
    for (const outcome of ['delivered', ...ATTEMPT_ERROR_CODES]) this.#attempts.inc({ outcome }, 0);
    this.#ownFaults = new Counter({
      name: 'hookline_attempts_put_off_total',
      help: 'Attempts put off by a fault of our own, such as a missing key or proxy.',
      registers,
    });
    this.#duration = new Histogram({
      name: 'hookline_attempt_seconds',
      help: 'Time that an attempt took.',
      buckets: [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
      registers,
    });
    this.#lag = new Histogram({
      name: 'hookline_attempt_lag_seconds',
      help: 'Time from when an attempt was due until it started.',
      buckets: [0.005, 0.025, 0.1, 0.5, 1, 5, 30, 300],
      registers,
    });
  }

  attempted(attempt: FinishedAttempt, next: Transition | undefined): void {
    const { delivery, error, startedAt } = attempt;
    const { endpointId } = delivery;
    this.#attempts.inc({ outcome: error?.code ?? 'delivered' });
    this.#duration.observe(attempt.durationMs / 1000);
    this.#lag.observe((startedAt.getTime() - (delivery.dueAt ?? startedAt).getTime()) / 1000);
    const counts = this.#counts.get(endpointId) ?? { endpointId, delivered: 0, failed: 0 };
    counts[error ? 'failed' : 'delivered']++;
    this.#counts.set(endpointId, counts);
    this.#context.tracing?.attempted(attempt);
    this.#context.logger.info(
      {
        delivery_id: delivery.id,
        event_id: delivery.eventId,
        endpoint_id: endpointId,
        workspace_id: attempt.workspaceId,
        attempt: delivery.attemptCount + 1,
        response_status: attempt.status,
        error_code: error?.code,
        duration_ms: attempt.durationMs,
        status: next?.status,
      },
      'attempt',
    );
  }

  putOff(fault: unknown): void {
    this.#ownFaults.inc();
    this.#warn(fault);
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#flushing;
    await this.#flush();
  }

  /** The charts may lose a second to a crash or an outage. The log of attempts never does. */
  async #flush(): Promise<void> {
    const { db, clock, logger } = this.#context;
    const counts = [...this.#counts.values()];
    if (counts.length === 0) return;
    this.#counts = new Map();
    await addAttemptCounts(db, counts, clock.now()).catch((error: unknown) =>
      logger.debug({ cause: errorMessage(error) }, 'counts were lost'),
    );
  }
}
