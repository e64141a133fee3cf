// The event loop is shared too. Yielding now and then is not enough to share it: a hundred requests that each compute
// for 5 ms before they yield still keep the network waiting for half a second. So all long computations of the process
// draw on one allowance for each turn of the loop, and their owners take turns at it.
//
// Some steps cannot be interrupted, and take far more than the allowance. A delivery needs about ten turns, and would meet
// such a step in each. So a rest follows it, in which the loop turns freely for all but the owners that have such steps.
import { LRUCache } from 'lru-cache';
import { FairQueue, type Owner } from './fair-queue.ts';
import { chargeLoopTime, holdStarts, startComputing } from './loop-time.ts';

/** A computation that yields wherever it may be interrupted, which should be every few milliseconds at least. */
export type Sliced<Result> = Generator<void, Result, void>;

interface Task {
  owner: Owner;
  line: Owner;
  /** Computes up to the next `yield`, and says whether that was the end. */
  step(): boolean;
}

const ALLOWANCE_MS = 4;
const SLICE_MS = 0.5;
const LONG_STEP_MS = 2 * ALLOWANCE_MS;
/** How long an owner is slow for each millisecond too many. So a garbage collection in its step hardly counts against it. */
const SLOW_FOR = 50;

const waiting = new FairQueue<Task>();
const slowUntil = new LRUCache<Owner, number>({ max: 1000 });
let spentMs = 0;
let restUntil = 0;
let nextTurn: NodeJS.Immediate | undefined;
let endOfRest: NodeJS.Timeout | undefined;

function mayRun(owner: Owner): boolean {
  const now = performance.now();
  return now >= restUntil || now >= (slowUntil.get(owner) ?? 0);
}

function markSlow(owner: Owner, ms: number): void {
  slowUntil.set(owner, Math.max(slowUntil.get(owner) ?? 0, performance.now() + (ms - LONG_STEP_MS) * SLOW_FOR));
}

/**
 * Whoever foresees a long step says so, and calls the result when that is over. Else thirty owners would each have one before
 * any of them had to rest. Meanwhile the owner starts nothing, since more of such work would only pile up behind it.
 */
export function expectLongStep(owner: Owner, ms: number): () => void {
  markSlow(owner, ms);
  return holdStarts(owner);
}

function restAfter(owner: Owner, ms: number): void {
  if (ms <= LONG_STEP_MS) return;
  markSlow(owner, ms);
  restUntil = Math.max(restUntil, performance.now() + ms - LONG_STEP_MS);
}

function runSlice(task: Task): void {
  const [start, computedMs] = [performance.now(), startComputing()];
  let ended = task.step();
  while (!ended && performance.now() - start < SLICE_MS) ended = task.step();
  const ms = performance.now() - start;
  spentMs += ms;
  chargeLoopTime(task.owner, ms);
  if (ms > LONG_STEP_MS) restAfter(task.line, computedMs());
  if (!ended) waiting.push(task.line, task);
}

function planTurn(): void {
  nextTurn ??= setImmediate(runTurn);
}

function runTurn(): void {
  clearTimeout(endOfRest);
  spentMs = 0;
  while (spentMs < ALLOWANCE_MS) {
    const [task] = waiting.take(0, mayRun);
    if (!task) break;
    runSlice(task);
  }
  nextTurn = undefined;
  if (spentMs >= ALLOWANCE_MS) return planTurn();
  spentMs = 0;
  if (!waiting.isEmpty) endOfRest = setTimeout(planTurn, Math.max(restUntil - performance.now(), 1));
}

/** For work that cannot be interrupted, and should still wait for its owner's turn. */
export function* asOneStep<Result>(work: () => Result): Sliced<Result> {
  yield;
  return work();
}

/** Short work on a quiet process is done at once. Work in a `line` of its own does not wait or rest with the owner's other work. */
export function inSlices<Result>(owner: Owner, work: Sliced<Result>, line = owner): Promise<Result> {
  return new Promise((resolve, reject) => {
    function step(): boolean {
      try {
        const next = work.next();
        if (next.done) resolve(next.value);
        return next.done === true;
      } catch (error) {
        reject(error as Error);
        return true;
      }
    }
    if (spentMs < ALLOWANCE_MS && mayRun(line)) runSlice({ owner, line, step });
    else waiting.push(line, { owner, line, step });
    planTurn();
  });
}
