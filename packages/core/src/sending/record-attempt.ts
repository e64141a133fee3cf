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

type Recorded = Transition & Moved;

interface Written {
  attempt: FinishedAttempt;
  /** Missing if the row was locked, or had moved on. */
  state: Recorded | undefined;
}

const REFUSED_WAIT_MS = 2000;
/** An attempt keeps its slot until it is recorded. Waiting a tenth of its own time for others costs its endpoint little. */
const patienceOf = ({ durationMs }: FinishedAttempt): number => Math.min(durationMs / 10, 50);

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
  const { delivery, policy, endedAt, status, retryAfter, error, final, gone } = attempt;
  const urlHasChanged = row && row.url !== attempt.url;
  let next = afterAttempt(
    delivery,
    { status, retryAfter, error, final, gone, urlHasChanged },
    policy,
    endedAt,
    Math.random(),
  );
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
  async record(given: FinishedAttempt): Promise<Recorded | undefined> {
    const { attempt, state: inGroup } = await this.#batcher
      .add(given, patienceOf(given))
      .catch(() => this.#recordWithoutText(given));
    // A group waits for no lock, since it serves all workspaces.
    const state = inGroup ?? (await this.#persist(() => this.#recordAlone(attempt)));
    if (state?.gone) await this.#persist(() => this.#disable(attempt));
    return state;
  }

  async #recordAlone(attempt: FinishedAttempt): Promise<Recorded | undefined> {
    const own = this.#shareOf(attempt);
    const [written] = await own.db.transaction((tx) => this.#lockAndSave(tx, [attempt], 'all'));
    if (!written?.state && !attempt.error)
      await recordLateArrival(own, attempt.delivery, plan(attempt, undefined).outcome);
    return written?.state;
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
    if (attempts.every(({ error }) => error === null)) return this.#save(db, attempts, undefined);
    return db.transaction((tx) => this.#lockAndSave(tx, attempts, 'free'));
  }

  async #lockAndSave(tx: Transaction, attempts: FinishedAttempt[], which: 'all' | 'free'): Promise<Written[]> {
    const ids = attempts.map(({ delivery }) => delivery.id);
    const rows = await lockDeliveries(tx, ids, this.context.clock.now(), which);
    const written = await this.#save(tx, attempts, rows);
    // What was stopped in flight ends now. Its wake tells the queue.
    const stopped = rows.filter(({ hold }) => isStop(hold)).map(({ id }) => id);
    const ended = new Set((await endStopped(this.context, tx, stopped)).ended);
    for (const { state } of written)
      if (state && ended.has(state.id)) Object.assign(state, { status: 'failed', nextAttemptAt: null });
    return written;
  }

  /** With `rows`, only the attempts of those are saved. */
  async #save(sql: Sql, attempts: FinishedAttempt[], rows: LockedDelivery[] | undefined): Promise<Written[]> {
    const rowOf = new Map(rows?.map((row) => [row.id, row]));
    const saved = rows ? attempts.filter(({ delivery }) => rowOf.has(delivery.id)) : attempts;
    const plans = new Map(saved.map((attempt) => [attempt.delivery.id, plan(attempt, rowOf.get(attempt.delivery.id))]));
    const health = healthChanges(
      saved
        .filter(({ delivery }) => !isTest(delivery))
        .map(({ delivery, url, endedAt, error }) => ({ endpointId: delivery.endpointId, url, endedAt, error })),
    );
    const outcomes = Array.from(plans.values(), ({ outcome }) => outcome);
    const moved = await saveOutcomes(sql, outcomes, { health, worker: this.worker });
    const states = new Map(moved.map((row) => [row.id, Object.assign(row, plans.get(row.id)?.next)]));
    return attempts.map((attempt) => ({ attempt, state: states.get(attempt.delivery.id) }));
  }
}
