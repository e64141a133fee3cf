import { Batcher, throttledWarning, within, type Logger, type Service } from '@hookline/runtime';
import { DelayedError, Worker, type Job, type WorkerOptions } from 'bullmq';
import { jobsInHandOf } from './bullmq-internals.ts';
import { connectPatiently } from './connection.ts';
import type { DeliveryQueue } from './delivery-queue.ts';
import type { EndpointLimits } from './gate-request.ts';
import { groupingBackend } from './grouping-backend.ts';
import { entryOf, offerOf, type Due, type JobData } from './jobs.ts';
import type { Shard } from './shard.ts';
import { Slots } from './slots.ts';
import { WorkerRoom } from './worker-room.ts';

/** What is to become of a job. */
export type NextStep =
  /** Its row is final or gone. */
  | { kind: 'done' }
  /** It goes back to its waiting list. `failure` is the error of the attempt, if one was made. */
  | { kind: 'wait'; due: Due; failure?: string }
  /** Until something wakes it. That may have happened a moment ago, so `stillHeld` is asked once it can be woken. */
  | { kind: 'held'; due: Due; stillHeld(): Promise<boolean> };

export interface JobRun {
  deliveryId: string;
  endpointId: string;
  /** Asks for one of the endpoint's slots. It is kept until the handler returns. */
  acquireSlot(limits: EndpointLimits): Promise<boolean>;
  /** Runs the request itself, so that the gate learns when it starts, and how quickly the endpoint answers. */
  time<Result>(send: (onStart: () => void) => Promise<Result>): Promise<Result>;
  /** The same for a wait before the request, if that is the workspace's own doing. */
  timeWait<Result>(wait: Promise<Result>): Promise<Result>;
  /**
   * Runs another delivery to the same endpoint in this job's slot, which spares it the way through Redis. It has no job
   * of its own, so if it does not end, the caller must offer one. Gives nothing if it is not to go this way.
   */
  inSameSlot<Step extends NextStep>(id: string, handle: (run: JobRun) => Promise<Step>): Promise<Step> | undefined;
}

export interface ConsumerOptions {
  concurrency: number;
  logger: Logger;
  handle(run: JobRun): Promise<NextStep>;
  /** Called when waiting lists need more deliveries from Postgres, and never twice at once. Gives how many it served. */
  refill(): Promise<number>;
}

/** After a fault of our own, which uses up no attempt. */
const FAULT_WAIT_MS = 2000;
/** A job is delayed first and offered second. If the process dies in between, the gate lists it after this. */
const OFFER_GRACE_MS = 10_000;
/** Short enough that a dead worker's jobs are running again within 30 s. */
const LOCK_MS = 10_000;

/** After this, a slot takes no further delivery, and goes to whoever's turn it is. */
const SLOT_TURN_MS = 250;

/** A failed attempt. It tells the backoff strategy the wait that the delivery's retry schedule has given. */
class RetryLater extends Error {
  constructor(
    message: string,
    readonly waitMs: number,
  ) {
    super(message);
  }
}

export function consume(queue: DeliveryQueue, options: ConsumerOptions): Service {
  const slots = new Slots(queue, options.concurrency);
  const room = new WorkerRoom(options.concurrency);
  const running = new Map<string, Promise<NextStep>>();
  const warn = throttledWarning(options.logger, 'a job was put off by a fault of our own; no attempt was used');
  const warnOfRefill = throttledWarning(options.logger, 'a backlog could not be read from Postgres; it is tried again');
  let closed = false;
  /** Once asked, it runs one refill after another, until one finds nothing to do. */
  const refills = new Batcher<void, void>({
    async run(asked) {
      if (!closed && (await options.refill().catch(warnOfRefill))) void refills.add();
      return asked;
    },
    maxWeight: Infinity,
  });

  async function runHandler(id: string, data: JobData): Promise<NextStep> {
    const entry = entryOf(id, data);
    const leave = await room.enter(data);
    let slot: string | undefined;
    let granted: { limits: EndpointLimits; at: number } | undefined;
    function onStart(): void {
      if (slot && granted?.limits.rateLimitPerSecond) slots.tellStart(slot);
    }
    const run: JobRun = {
      deliveryId: id,
      endpointId: data.endpoint_id,
      async acquireSlot(limits) {
        slot = await slots.acquire(entry, limits);
        if (slot) granted = { limits, at: performance.now() };
        return slot !== undefined;
      },
      time: (send) => slots.time(data.endpoint_id, () => send(onStart)),
      timeWait: (wait) => slots.timeWait(data.endpoint_id, wait),
      inSameSlot(deliveryId, handle) {
        // Only the gate can count a rate limit.
        if (granted?.limits.rateLimitPerSecond !== null || performance.now() - granted.at > SLOT_TURN_MS)
          return undefined;
        if (closed || running.has(deliveryId)) return undefined;
        const step = handle({ ...run, deliveryId, acquireSlot: async (limits) => limits === granted?.limits });
        running.set(deliveryId, step);
        return step.finally(() => running.delete(deliveryId));
      },
    };
    try {
      if (!leave) throw new Error('This worker had no room.');
      return await options.handle(run);
    } finally {
      running.delete(id);
      leave?.();
      if (slot) slots.release(slot);
      else slots.cancelReservation(entry);
    }
  }

  async function process(job: Job<JobData>, token: string = ''): Promise<void> {
    const { id, data } = job;
    // Redis lost this job's data. It ends here, and the janitor makes a whole one.
    if (!id || !data.endpoint_id) return;
    // Its delivery may be in flight here already: in another job's slot, or since before Redis lost its data.
    if (running.has(id)) slots.cancelReservation(entryOf(id, data));
    else running.set(id, runHandler(id, data));
    const step = await running.get(id)?.catch(warn);
    if (step && step.kind === 'done') return;
    if (step && step.kind === 'wait' && step.failure !== undefined)
      await job.moveToFailed(new RetryLater(step.failure, step.due[1]), token);
    else await job.moveToDelayed(Date.now() + (step ? OFFER_GRACE_MS : FAULT_WAIT_MS), token);
    if (step) await offerAgain(id, data, step).catch(warn);
    throw new DelayedError();
  }

  async function offerAgain(id: string, data: JobData, step: Exclude<NextStep, { kind: 'done' }>): Promise<void> {
    const held = step.kind === 'held' && (await step.stillHeld());
    const { gate } = queue.shardOf(data.endpoint_id);
    await gate.send(held ? { removeUnlessListed: entryOf(id, data) } : { offer: [offerOf(id, data, step.due)] });
  }

  const connection = connectPatiently(queue.setup, options.logger);
  const warnOfQueue = throttledWarning(options.logger, 'the queue reported a fault');

  function startWorker({ names }: Shard): Worker<JobData> {
    const settings: WorkerOptions = {
      connection,
      prefix: names.bullPrefix,
      // A single endpoint may need all of it. The gates and `room` keep the sum within it too.
      concurrency: options.concurrency,
      // The check would leave the worker broken for good if its one command failed.
      skipVersionCheck: true,
      lockDuration: LOCK_MS,
      stalledInterval: 4000,
      runRetryDelay: 1000,
      maxStalledCount: 2 ** 31 - 1,
      // A failed job that was kept would swallow a new one with its id.
      removeOnFail: { count: 0 },
      settings: {
        backoffStrategy: (_attemptsMade, _type, error) =>
          Math.ceil(error instanceof RetryLater ? Math.max(error.waitMs, 1) : FAULT_WAIT_MS),
      },
    };
    const backend = groupingBackend(
      connection,
      LOCK_MS,
      jobsInHandOf(() => worker),
    );
    const worker: Worker<JobData> = new Worker<JobData>(names.queue, process, settings, backend);
    return worker.on('error', warnOfQueue);
  }

  let workers: Worker<JobData>[] = [];
  let closing: Promise<unknown[]> = Promise.resolve([]);
  function closeWorkers(): void {
    closing = Promise.allSettled([closing, ...workers.map((worker) => worker.close())]);
  }
  function serveShards(): void {
    closeWorkers();
    slots.watchShards(() => void refills.add());
    workers = queue.shards.map(startWorker);
  }
  queue.on('shards', serveShards);
  serveShards();

  return {
    async close(): Promise<void> {
      queue.off('shards', serveShards);
      slots.retire();
      closed = true;
      closeWorkers();
      // Sends are bounded by their deadline. Telling Redis is not, if it is down.
      do await Promise.allSettled(running.values());
      while (!(await within(2000, closing)) && running.size > 0);
      await refills.drain();
      slots.close();
      connection.disconnect();
    },
  };
}
