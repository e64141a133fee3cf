import { FIRST_STEP_ROWS, nextStepRows } from '../src/retention/step-size.ts';

/** The size that the steps settle at, and the longest step on the way. */
function settle({ fixedMs, rowMs }) {
  let [rows, longestMs] = [FIRST_STEP_ROWS, 0];
  for (let step = 0; step < 50; step++) {
    const tookMs = fixedMs + rows * rowMs;
    longestMs = Math.max(longestMs, tookMs);
    rows = nextStepRows(rows, tookMs);
  }
  return { rows, longestMs };
}

test.each([
  ['plain events', { fixedMs: 10, rowMs: 0.03 }, 3000],
  ['rows that cost next to nothing', { fixedMs: 1, rowMs: 0.001 }, 5000],
  ['a disk whose commits take longer than a step should', { fixedMs: 300, rowMs: 0.03 }, 500],
  ['events that are missing at thousands of endpoints', { fixedMs: 10, rowMs: 30 }, 33],
])("the purge's steps settle with %s, far within a statement's timeout", (_name, costs, expected) => {
  const { rows, longestMs } = settle(costs);
  expect(rows / expected).toBeCloseTo(1, 1);
  expect(longestMs).toBeLessThan(2000);
});

test('a step that found nothing, or was very slow, is followed by one that can do something', () => {
  expect([nextStepRows(0, 3), nextStepRows(1, 4000)]).toEqual([1, 1]);
});
