// How many rows the purge takes in one step. No fixed number suits all: an event of a megabyte, or one that is missing at
// a thousand endpoints, costs hundreds of times what a plain one does. So each step is sized by the time of the last.
//
// A step's round trips and its commit cost the same for any number of rows, so short steps purge slowly. Long ones keep
// a core of Postgres from the publishes, and the workspaces' history locked.

const STEP_MS = 100;
const MOST_ROWS = 2500;
/** On a slow disk even an empty step can take `STEP_MS`. So up to this many rows, a step may take longer. */
const FEW_ROWS = 500;
const SMALL_STEP_MS = 1000;

/** Rows of each kind. They are sized apart, since cheap deliveries say nothing of what their events cost. */
export interface StepSize {
  deliveries: number;
  events: number;
}

/** A round starts small, so that one which follows a statement's timeout gets further. */
export const FIRST_STEP: StepSize = { deliveries: 50, events: 50 };

/** At most twice as many as the last step has `done`, because the next rows may cost more. */
export function nextStep(last: StepSize, done: StepSize, tookMs: number): StepSize {
  function sizeFor(kind: keyof StepSize): number {
    if (done[kind] === 0) return last[kind];
    const within = (ms: number): number => Math.floor(done[kind] * Math.min(2, ms / tookMs));
    return Math.max(1, Math.min(FEW_ROWS, within(SMALL_STEP_MS)), Math.min(MOST_ROWS, within(STEP_MS)));
  }
  return { deliveries: sizeFor('deliveries'), events: sizeFor('events') };
}
