import type { Database } from '@hookline/db';
import type { Sender, Turn } from '@hookline/egress';
import { dueOf, type JobRun, type NextStep } from '@hookline/queue';
import type { Batcher } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { endStopped } from '../owed/end-stopped.ts';
import { isStop } from '../owed/holds.ts';
import type { Moved } from '../owed/outcomes.ts';
import { Paces } from '../recovery/pace.ts';
import { RecoverySteps } from '../recovery/recover.ts';
import { AttemptMetrics } from './attempt-metrics.ts';
import { Claims, type DueDelivery, type Loaded } from './claims.ts';
import { AttemptMaker, type FinishedAttempt, type Sendable } from './make-attempt.ts';
import { formerLineFinder, lineWaker, type Line } from './ordering.ts';
import { Recorder } from './record-attempt.ts';

/** A row that was read longer ago than this is read again before it is sent. */
const FRESH_MS = 250;
const LOCKED_WAIT_MS = 100;
const CLAIMED_WAIT_MS = 1000;
const OWN_FAULT_WAIT_MS = 3000;
const NO_ROOM_WAIT_MS = 1000;
/** How long a shutdown waits for a Postgres that is down, to record what was sent. */
const RECORD_GRACE_MS = 15_000;
const DONE: NextStep = { kind: 'done' };

/** After an attempt in a `line`, that has to be woken. `nextId` is the delivery that has probably come first in it. */
type Ran = NextStep & { line?: Line; nextId?: string | null };

const lineOf = ({ endpointId, origin }: DueDelivery, { orderingKey }: Moved): Line | undefined =>
  orderingKey === null ? undefined : { endpointId, origin, orderingKey };

/** For a wait that the row does not name. The job keeps the row's due time, by which a refill would find it. */
const waitFor = (dueAt: Date, waitMs: number): NextStep => ({
  kind: 'wait',
  due: [dueAt.getTime(), Math.round(waitMs)],
});

/**
 * What a worker does with a job: it claims the delivery's row, gets a slot from the gate, makes the attempt and records
 * it. The row decides and not the job, so a job that is stale, early or doubled sends nothing.
 */
export class DeliveryRunner {
  readonly #context: Context;
  readonly #stopLoading = new AbortController();
  readonly #stopRecording = new AbortController();
  readonly #claims: Claims;
  readonly #paces = new Paces();
  readonly #attempts: AttemptMaker;
  readonly #recorder: Recorder;
  readonly #lines: Batcher<Line, void>;
  readonly #formerLines: Batcher<string, Line | undefined>;
  readonly #recoveries: RecoverySteps;
  readonly #metrics: AttemptMetrics;

  constructor(context: Context, sender: Sender) {
    this.#context = context;
    this.#claims = new Claims(context, this.#stopLoading.signal);
    this.#attempts = new AttemptMaker(context, sender);
    this.#recorder = new Recorder(context, this.#claims.worker, this.#stopRecording.signal);
    this.#lines = lineWaker(context);
    this.#formerLines = formerLineFinder(context);
    this.#recoveries = new RecoverySteps(context);
    this.#metrics = new AttemptMetrics(context);
  }

  /** A line's deliveries follow one another at once, for as long as they may keep the first one's slot. */
  async run(job: JobRun): Promise<NextStep> {
    const first = await this.#runOne(job);
    let latest: Ran | undefined = first;
    while (latest?.nextId) latest = await job.inSameSlot(latest.nextId, (next) => this.#runOne(next));
    // It comes before the job is done, so that a fault here repeats the job, and no line is left waiting.
    if (first.line) await this.#lines.add(first.line);
    return first;
  }

  async #runOne(job: JobRun): Promise<Ran> {
    const askedAt = performance.now();
    let loaded: Loaded | undefined;
    let turn: Turn | undefined;
    try {
      loaded = await this.#claims.take(job.deliveryId);
      let found = await this.#decide(job, loaded);
      if ('kind' in found) return found;
      const { delivery, endpoint } = found;
      if (!(await job.acquireSlot(endpoint))) return this.#waitUntil(delivery.dueAt);
      // The turn comes before the check below, so that what has stopped the delivery meanwhile holds. A fault shows in the attempt.
      turn = await job.timeWait(this.#attempts.awaitTurn(found)).catch(() => undefined);
      const waitMs = delivery.paced ? await this.#awaitPace(found) : 0;
      if (waitMs > 0) return waitFor(delivery.dueAt, waitMs);
      if (!delivery.data || performance.now() - askedAt > FRESH_MS)
        found = await this.#decide(job, await this.#claims.retake(delivery, turn?.bookedMs ?? 0));
      return 'kind' in found ? found : await this.#sendAndRecord(job, found, turn);
    } finally {
      turn?.end();
      const released = await this.#claims.release(job.deliveryId);
      const line = released && loaded && lineOf(loaded.delivery, released);
      if (line) await this.#lines.add(line);
    }
  }

  /** `jobsEnded` settles once no job is running any more. */
  async close(jobsEnded: Promise<void>): Promise<void> {
    this.#stopLoading.abort();
    const grace = setTimeout(() => this.#stopRecording.abort(), RECORD_GRACE_MS);
    await jobsEnded;
    clearTimeout(grace);
    await this.#recoveries.close();
    await this.#metrics.close();
    this.#claims.close();
    this.#attempts.close();
  }

  /** Gives what may be sent now, or else what is to become of the job. */
  async #decide({ deliveryId: id, endpointId }: JobRun, loaded: Loaded | undefined): Promise<Sendable | NextStep> {
    const now = this.#context.clock.now();
    if (!loaded) {
      if (await this.#claims.look(id)) return waitFor(new Date(0), LOCKED_WAIT_MS);
      // The run that ended it may have died before it woke the next one in its line.
      // A line that moves on in one slot often leaves such a job, so reading the whole backlog again is the last resort.
      const line = await this.#formerLines.add(id);
      await (line ? this.#lines.add(line) : this.#context.queue.offerBacklogs([endpointId]));
      return DONE;
    }
    const { delivery, recipient, formats } = loaded;
    const { hold, dueAt } = delivery;
    if (delivery.claimed) return recipient ? { delivery, formats, ...recipient } : waitFor(dueAt, 0);
    if (isStop(hold)) return this.#endStopped(loaded);
    if (dueAt > now) return this.#waitUntil(dueAt);
    if (hold === null) return waitFor(dueAt, CLAIMED_WAIT_MS);
    return {
      kind: 'held',
      due: dueOf({ nextAttemptAt: dueAt }, now),
      stillHeld: async () => (await this.#claims.look(id))?.held ?? true,
    };
  }

  /** If it does not end, it has its own time back, or has been claimed. Its next run will tell. */
  async #endStopped({ delivery, recipient }: Loaded): Promise<NextStep> {
    const context = this.#context;
    const batch = await this.#shareOf(recipient?.workspace.id).transaction((tx) =>
      endStopped(context, tx, [delivery.id]),
    );
    await context.tryQueue(batch.tellQueue);
    return batch.ended.length > 0 ? DONE : waitFor(delivery.dueAt, batch.count > 0 ? 0 : CLAIMED_WAIT_MS);
  }

  /** For what may wait for one workspace's locks. */
  #shareOf(workspaceId: string = ''): Database {
    return this.#context.db.onBehalfOf(workspaceId);
  }

  #waitUntil(dueAt: Date, failure?: string): NextStep {
    return { kind: 'wait', due: dueOf({ nextAttemptAt: dueAt }, this.#context.clock.now()), failure };
  }

  #advanceRecovery({ delivery: { recoveryId, workspaceKey }, workspace }: Sendable): void {
    if (recoveryId) this.#recoveries.takeSoon(this.#shareOf(workspace.id), { id: recoveryId, workspaceKey });
  }

  /** Gives 0 once the attempt may start, or else when to ask again. */
  async #awaitPace(sendable: Sendable): Promise<number> {
    // All that waited for one token after their turns would go at once.
    await this.#attempts.fetchToken(sendable).catch(() => {});
    const waitMs = await this.#paces.awaitTurn(
      this.#shareOf(sendable.workspace.id),
      sendable.delivery.recoveryId as string,
    );
    // The next one's time may come long before this one is answered.
    if (waitMs === 0) this.#advanceRecovery(sendable);
    return waitMs;
  }

  async #sendAndRecord(job: JobRun, sendable: Sendable, turn: Turn | undefined): Promise<Ran> {
    const { delivery } = sendable;
    const { id, dueAt } = delivery;
    let attempt: FinishedAttempt | undefined;
    try {
      attempt = await job.time((onStart) => this.#attempts.make(sendable, onStart)).finally(turn?.end);
    } catch (fault) {
      this.#metrics.putOff(fault);
      return waitFor(dueAt, OWN_FAULT_WAIT_MS * (1 + Math.random()));
    }
    if (!attempt) return waitFor(dueAt, NO_ROOM_WAIT_MS * (1 + Math.random()));
    const recorded = await this.#recorder.record(attempt);
    this.#metrics.attempted(attempt, recorded);
    if (!recorded) return waitFor(dueAt, 0);
    this.#claims.forget(id);
    this.#advanceRecovery(sendable);
    const line = lineOf(delivery, recorded);
    if (recorded.nextAttemptAt)
      return { ...this.#waitUntil(recorded.nextAttemptAt, attempt.error?.message ?? ''), line };
    return { kind: 'done', line, nextId: line && delivery.nextId };
  }
}
