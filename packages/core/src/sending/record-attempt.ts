import { setTimeout as sleep } from 'node:timers/promises';
import { isUnavailable, storeHeaders, type Sql, type Transaction } from '@hookline/db';
import { Batcher, throttledWarning } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { disableEndpoint } from '../endpoints/disable-endpoint.ts';
import { healthChanges } from '../endpoints/endpoint-health.ts';
import { endStopped, staysOwed } from '../owed/end-stopped.ts';
import { isStop } from '../owed/holds.ts';
import {
  lockDeliveries,
  saveOutcomes,
  type AttemptOutcome,
  type LockedDelivery,
  type Moved,
} from '../owed/outcomes.ts';
import { reconcileTime } from '../owed/reconcile-time.ts';
import { isTest } from '../owed/states.ts';
import { recordLateArrival } from './late-arrival.ts';
import type { FinishedAttempt } from './make-attempt.ts';
import { outlastOutage } from './outlast-outage.ts';
import { afterAttempt, type Transition } from './retry-schedule.ts';

interface Planned {
  next: Transition;
  outcome: AttemptOutcome;
}

interface Written {
  outcome: AttemptOutcome;
  /** Missing if the row had moved on. */
  state: (Transition & Moved) | undefined;
}

const REFUSED_WAIT_MS = 2000;

function failureReport(attempt: FinishedAttempt, reconcileAt: Date | null): string {
  const { delivery } = attempt;
  return JSON.stringify({
    workspace_id: attempt.workspaceId,
    endpoint_id: delivery.endpointId,
    host: attempt.host,
    delivery_id: delivery.id,
    event_id: delivery.eventId,
    event_type: delivery.eventType,
    attempt_count: delivery.attemptCount + 1,
    last_error: attempt.error,
    failed_at: attempt.endedAt,
    reconcile_at: reconcileAt,
  });
}

/** `row` is the delivery as it is now. It matters to a failure only. */
function plan(attempt: FinishedAttempt, row: LockedDelivery | undefined): Planned {
  const { delivery, policy, endedAt, status, retryAfter, error } = attempt;
  const urlHasChanged = row && row.url !== attempt.url;
  let next = afterAttempt(delivery, { status, retryAfter, error, urlHasChanged }, policy, endedAt, Math.random());
  // It is to end as cancelled or erased, and not as a failure that raises an alert.
  if (error && (row?.hold === 'cancelled' || row?.hold === 'erased'))
    next = { ...next, status: 'pending', nextAttemptAt: endedAt, completedAt: null };
  const missing = next.status === 'failed' && row !== undefined && staysOwed(row);
  const reconcileAt = missing ? reconcileTime(delivery, policy, endedAt) : null;
  // Disabling raises one event for the endpoint, and none for its deliveries.
  const isReported = next.status === 'failed' && !next.gone && !isTest(delivery);
  const outcome = {
    id: delivery.id,
    eventId: delivery.eventId,
    number: delivery.attemptCount + 1,
    workspaceId: attempt.workspaceId,
    url: attempt.loggedUrl,
    headers: attempt.headers ? storeHeaders(attempt.headers) : null,
    startedAt: attempt.startedAt,
    durationMs: attempt.durationMs,
    responseStatus: status,
    responseBody: attempt.body,
    errorCode: error?.code ?? null,
    errorMessage: error?.message ?? null,
    status: next.status,
    nextAttemptAt: next.nextAttemptAt,
    completedAt: next.completedAt,
    missing,
    reconcileAt,
    report: isReported ? failureReport(attempt, reconcileAt) : null,
  };
  return { next, outcome };
}

/** Records attempts in groups. The request has been sent, so whatever goes wrong here, only the record is tried again. */
export class Recorder {
  readonly #warn: (error: unknown) => void;
  readonly #batcher = new Batcher<FinishedAttempt, Written>({
    run: (attempts) => this.#persist(() => this.#write(attempts)),
    maxWeight: 500,
    mayBeOneItem: (error) => !isUnavailable(error),
  });

  constructor(
    private readonly context: Context,
    private readonly worker: string,
    private readonly giveUp: AbortSignal,
  ) {
    this.#warn = throttledWarning(context.logger, 'Postgres does not answer; attempts wait to be recorded');
  }

  /** Gives the delivery's new state; or nothing if the row had moved on, and must be read again. */
  async record(attempt: FinishedAttempt): Promise<Written['state']> {
    const { outcome, state } = await this.#batcher.add(attempt).catch(() => this.#recordWithoutText(attempt));
    if (!state && !attempt.error)
      await this.#persist(() => recordLateArrival(this.#shareOf(attempt), attempt.delivery, outcome));
    if (state?.gone) await this.#persist(() => this.#disable(attempt));
    return state;
  }

  /** If Postgres refuses a record, the receiver's text is the likely cause, and the outcome matters more. */
  async #recordWithoutText(attempt: FinishedAttempt): Promise<Written> {
    const error = attempt.error && { ...attempt.error, message: 'The error could not be stored.' };
    for (;;) {
      try {
        return await this.#batcher.add({ ...attempt, body: null, headers: undefined, error });
      } catch (refusal) {
        if (this.giveUp.aborted) throw refusal;
        this.#warn(refusal);
        await sleep(REFUSED_WAIT_MS);
      }
    }
  }

  #persist<Result>(work: () => Promise<Result>): Promise<Result> {
    return outlastOutage(work, this.#warn, this.giveUp);
  }

  /** What waits for a workspace's lock may use only that workspace's share of the connections. */
  #shareOf({ workspaceId }: FinishedAttempt): Context {
    return { ...this.context, db: this.context.db.onBehalfOf(workspaceId) };
  }

  #disable(attempt: FinishedAttempt): Promise<boolean> {
    const ref = { id: attempt.delivery.endpointId, workspaceKey: attempt.delivery.workspaceKey };
    return disableEndpoint(this.#shareOf(attempt), ref, 'gone', (endpoint) => endpoint.url === attempt.url);
  }

  /** Successes alone take one statement. */
  #write(attempts: FinishedAttempt[]): Promise<Written[]> {
    const { db } = this.context;
    if (attempts.every(({ error }) => error === null)) return this.#save(db, attempts, []);
    return db.transaction((tx) => this.#writeWithFailures(tx, attempts));
  }

  async #writeWithFailures(tx: Transaction, attempts: FinishedAttempt[]): Promise<Written[]> {
    const ids = attempts.map(({ delivery }) => delivery.id);
    const rows = await lockDeliveries(tx, ids, this.context.clock.now());
    const written = await this.#save(tx, attempts, rows);
    // What was stopped in flight ends now. Its wake tells the queue.
    const stopped = rows.filter(({ hold }) => isStop(hold)).map(({ id }) => id);
    const ended = new Set((await endStopped(this.context, tx, stopped)).ended);
    for (const { state } of written)
      if (state && ended.has(state.id)) Object.assign(state, { status: 'failed', nextAttemptAt: null });
    return written;
  }

  async #save(sql: Sql, attempts: FinishedAttempt[], rows: LockedDelivery[]): Promise<Written[]> {
    const rowOf = new Map(rows.map((row) => [row.id, row]));
    const planned = attempts.map((attempt) => plan(attempt, rowOf.get(attempt.delivery.id)));
    const health = healthChanges(
      attempts
        .filter(({ delivery }) => !isTest(delivery))
        .map(({ delivery, url, endedAt, error }) => ({ endpointId: delivery.endpointId, url, endedAt, error })),
    );
    const outcomes = planned.map(({ outcome }) => outcome);
    const moved = new Map(
      (await saveOutcomes(sql, outcomes, { health, worker: this.worker })).map((row) => [row.id, row]),
    );
    return planned.map(({ next, outcome }) => {
      const row = moved.get(outcome.id);
      return { outcome, state: row && Object.assign(row, next) };
    });
  }
}
