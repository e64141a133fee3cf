import { Batcher } from '../src/batcher.ts';
import { FairLimiter } from '../src/fair-limiter.ts';
import { FairQueue } from '../src/fair-queue.ts';
import { asOneStep, inSlices } from '../src/slices.ts';

const { jest } = import.meta;

test('a group takes from owners in turn, and an item that does not fit leads the next', async () => {
  const groups = [];
  const batcher = new Batcher({
    run: async (items) => (groups.push(items.join(' ')), items),
    ownerOf: (item) => item[0],
    weigh: (item) => Number(item[1]),
    maxWeight: 4,
  });
  await Promise.all(['a1', 'a1', 'a1', 'a1', 'b1', 'b9', 'c1'].map((item) => batcher.add(item)));
  expect(groups).toEqual(['a1 b1 c1 a1', 'b9', 'a1 a1']);
});

test('a failure that would meet all refuses those that wait, without running them', async () => {
  let runs = 0;
  const run = () => Promise.reject(new Error(`run ${++runs}`));
  const batcher = new Batcher({ run, maxWeight: 1, failsAll: () => true });
  const errors = await Promise.all([1, 2, 3].map((item) => batcher.add(item).catch(({ message }) => message)));
  await batcher.drain();
  expect([errors, batcher.weight]).toEqual([['run 1', 'run 1', 'run 1'], 0]);
});

test('small requests do not pass a large one that is next in line', async () => {
  const limiter = new FairLimiter({ total: 10, perOwner: 10 });
  const release = await limiter.acquire('a', 5, 1);
  const large = limiter.acquire('b', 8, 60_000);
  expect(await limiter.acquire('a', 1, 1)).toBeUndefined();
  expect(limiter.nextInLine).toBe('b');
  release();
  expect(await large).toBeDefined();
});

test("endless computations of one owner stop neither the event loop nor another owner's", async () => {
  let stopped = false;
  function* untilStopped() {
    for (;;) {
      if (stopped) return;
      yield;
    }
  }
  const endless = Array.from({ length: 100 }, () => inSlices('a', untilStopped()));
  await new Promise(setImmediate);
  function* answer() {
    yield;
    return 42;
  }
  expect(await inSlices('b', answer())).toBe(42);
  stopped = true;
  await Promise.all(endless);
});

test.each([
  ['has computed for long rests, while others go on', 100_000, ['other'], ['other', 'slow']],
  ['has only lost the core to another process does not rest', 0, ['slow', 'other'], ['slow', 'other']],
])('an owner whose step %s', async (owner, cpuMicroseconds, duringRest, afterRest) => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
  jest.spyOn(process, 'cpuUsage').mockReturnValue({ user: cpuMicroseconds, system: 0 });
  const done = [];
  const run = (by, work) => inSlices(by, asOneStep(work));
  try {
    await run(owner, () => jest.advanceTimersByTime(100));
    const both = Promise.all([run(owner, () => done.push('slow')), run('other', () => done.push('other'))]);
    for (let turn = 0; turn < 10; turn++) await new Promise(setImmediate);
    expect(done).toEqual(duringRest);
    jest.advanceTimersByTime(100);
    await both;
    expect(done).toEqual(afterRest);
  } finally {
    jest.useRealTimers();
    jest.restoreAllMocks();
  }
});

test('small items fill a group that a large one does not fit, which then goes first', () => {
  const queue = new FairQueue();
  for (const n of [1, 2, 3, 4]) queue.push('light', `small ${n}`, 3);
  for (const n of [1, 2]) queue.push('heavy', `large ${n}`, 100);
  expect([1, 2, 3, 4].map(() => queue.take(10))).toEqual([
    ['small 1', 'small 2', 'small 3'],
    ['large 1'],
    ['small 4'],
    ['large 2'],
  ]);
});
