import { describeFailure, trySeed } from './runner.ts';
import { startRig } from './world.ts';

let rig;
beforeAll(async () => void (rig = await startRig()));

// `npm run model` runs many more, and takes the time to shrink a failure further.
test.each([1, 2, 3, 4, 5])('the six promises hold through the 50 random steps of seed %i', async (seed) => {
  const failure = await trySeed(rig, seed, { shrinkSeconds: 20 });
  expect(failure && describeFailure(failure)).toBeUndefined();
});
