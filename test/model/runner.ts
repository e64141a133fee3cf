// Draws a sequence from a seed, runs it, and shrinks it if it fails.
import fc from 'fast-check';
import { commands, setups } from './commands.ts';
import { replay, runSequence } from './sequence.ts';

/** So many are drawn for each step that is wanted, since many do not apply when their turn comes. */
const DRAWN_PER_STEP = 4;
/** While shrinking, something counts as stuck much sooner, or each try would take 10 s. */
const SHRINKING_PATIENCE_MS = 700;

/** Gives the shortest failure that it has found, or nothing. */
export async function trySeed(rig, seed, { steps = 50, shrinkSeconds = 120, without = [], tries = 3 } = {}) {
  let first;
  let failure;
  let shrinkUntil;
  const property = fc.asyncProperty(commands(3 * DRAWN_PER_STEP * steps, without), setups, async (drawn, setup) => {
    if (!failure) fc.pre([...drawn].length >= DRAWN_PER_STEP * steps);
    else if (performance.now() > shrinkUntil) return true;
    const drive = (run) => fc.asyncModelRun(() => ({ model: run, real: undefined }), drawn);
    const found = await runSequence(rig, setup, drive, {
      steps,
      ...(failure && { patienceMs: SHRINKING_PATIENCE_MS }),
    });
    // A shorter sequence that breaks another promise may only have been given too little time.
    if (!found || (failure && found.error.promise !== failure.error.promise)) return true;
    shrinkUntil ??= found.hasTimedOut ? 0 : performance.now() + shrinkSeconds * 1000;
    first ??= found;
    failure = found;
    return false;
  });
  const result = await fc.check(property, { seed, numRuns: 1, unbiased: true, endOnFailure: shrinkSeconds === 0 });
  if (result.failed && !failure) throw result.errorInstance ?? new Error(`Seed ${seed} gave no sequence.`);
  if (first?.hasTimedOut && tries > 1) return trySeed(rig, seed, { steps, shrinkSeconds, without, tries: tries - 1 });
  if (failure === first) return first;
  // With all the time that it is allowed. If it then passes, it depends on a race, and the whole sequence tells more.
  return (await replay(rig, failure.sequence)) ?? first;
}

export function describeFailure({ error, sequence, story }) {
  return [
    error.promise ? error.message : error.stack,
    '',
    `The policy is ${JSON.stringify(sequence.policy)}`,
    ...story,
    '',
    `To replay these ${sequence.steps.length} steps:`,
    `npm run model -- --replay '${JSON.stringify(sequence)}'`,
  ].join('\n');
}
