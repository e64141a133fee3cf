import { FIRST_STEP, nextStep } from '../src/retention/step-size.ts';

/** The size that the steps settle at, and the longest step on the way. */
function settle({ fixedMs, rowMs }) {
  let [size, longestMs] = [FIRST_STEP, 0];
  for (let step = 0; step < 50; step++) {
    const tookMs = fixedMs + size.events * rowMs;
    longestMs = Math.max(longestMs, tookMs);
    size = nextStep(size, { deliveries: 0, events: size.events }, tookMs);
  }
  return { rows: size.events, longestMs };
}

test.each([
  ['plain events', { fixedMs: 10, rowMs: 0.045 }, 2000],
  ['rows that cost next to nothing', { fixedMs: 1, rowMs: 0.001 }, 2500],
  ['a disk whose commits take longer than a step should', { fixedMs: 300, rowMs: 0.03 }, 500],
  ['events that are missing at thousands of endpoints', { fixedMs: 10, rowMs: 30 }, 33],
])("the purge's steps settle with %s, far within a statement's timeout", (_name, costs, expected) => {
  const { rows, longestMs } = settle(costs);
  expect(rows / expected).toBeCloseTo(1, 1);
  expect(longestMs).toBeLessThan(2000);
});

test('cheap deliveries do not make the first step over events large', () => {
  expect(nextStep(FIRST_STEP, { deliveries: 2000, events: 0 }, 10)).toEqual({ deliveries: 2500, events: 50 });
});

test('a very slow step is followed by one that can still do something', () => {
  expect(nextStep(FIRST_STEP, { deliveries: 1, events: 1 }, 4000)).toEqual({ deliveries: 1, events: 1 });
});
