// The event loop is shared too. Yielding now and then is not enough to share it: a hundred requests that each compute
// for 5 ms before they yield still keep the network waiting for half a second. So all long computations of the process
// draw on one allowance for each turn of the loop, and their owners take turns at it.
import { FairQueue, type Owner } from './fair-queue.ts';
import { chargeLoopTime } from './loop-time.ts';

/** A computation that yields wherever it may be interrupted, which should be every few milliseconds at least. */
export type Sliced<Result> = Generator<void, Result, void>;

interface Task {
  owner: Owner;
  /** Computes up to the next `yield`, and says whether that was the end. */
  step(): boolean;
}

const ALLOWANCE_MS = 4;
const SLICE_MS = 0.5;

const waiting = new FairQueue<Task>();
let spentMs = 0;
let nextTurn: NodeJS.Immediate | undefined;

function runSlice(task: Task): void {
  const start = performance.now();
  let ended = task.step();
  while (!ended && performance.now() - start < SLICE_MS) ended = task.step();
  const ms = performance.now() - start;
  spentMs += ms;
  chargeLoopTime(task.owner, ms);
  if (!ended) waiting.push(task.owner, task);
}

function runTurn(): void {
  spentMs = 0;
  while (spentMs < ALLOWANCE_MS && !waiting.isEmpty) waiting.take(0).forEach(runSlice);
  if (waiting.isEmpty) spentMs = 0;
  nextTurn = waiting.isEmpty ? undefined : setImmediate(runTurn);
}

/** For work that cannot be interrupted, and should still wait for its owner's turn. */
export function* asOneStep<Result>(work: () => Result): Sliced<Result> {
  yield;
  return work();
}

/** Short work on a quiet process is done at once. */
export function inSlices<Result>(owner: Owner, work: Sliced<Result>): Promise<Result> {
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
    if (spentMs < ALLOWANCE_MS) runSlice({ owner, step });
    else waiting.push(owner, { owner, step });
    nextTurn ??= setImmediate(runTurn);
  });
}
