import { jest } from '@jest/globals';
import { Batcher } from '../src/batcher.ts';
import { awaitLoopTurn, chargeLoopTime, holdStarts } from '../src/loop-time.ts';

beforeAll(() => void jest.useFakeTimers());
afterAll(() => void jest.useRealTimers());
afterEach(() => jest.advanceTimersByTimeAsync(60_000));

function starter() {
  const started = [];
  const ask = (owner, ms, count = 1) => {
    for (let n = 0; n < count; n++)
      void awaitLoopTurn(owner, { guessedMs: ms, expectedMs: () => ms }).then(() => started.push(owner));
  };
  return { started, ask, countOf: (owner) => started.filter((each) => each === owner).length };
}

test('work starts no faster than the loop can do it, and a newcomer waits for one booking at most', async () => {
  const { started, ask, countOf } = starter();
  for (let owner = 0; owner < 30; owner++) ask(owner, 10, 20);
  await jest.advanceTimersByTimeAsync(1005);
  expect(started).toHaveLength(102);
  for (let count = 1; count <= 20; count++) {
    ask('bystander', 0.1);
    await jest.advanceTimersByTimeAsync(12);
    expect(countOf('bystander')).toBe(count);
  }
});

test('owners get equal time, not equal numbers of starts, and what is measured counts too', async () => {
  const { ask, countOf } = starter();
  ask('costly', 10, 500);
  ask('cheap', 1, 5000);
  ask('charged', 1, 5000);
  chargeLoopTime('charged', 600);
  await jest.advanceTimersByTimeAsync(2400);
  expect([countOf('costly') * 10, countOf('cheap'), countOf('charged')].map((ms) => Math.round(ms / 100))).toEqual([
    10, 10, 4,
  ]);
});

test('a stream of newcomers does not starve an owner that has had a turn', async () => {
  const { ask, countOf } = starter();
  ask('first', 20);
  ask('busy', 5, 5);
  for (let newcomer = 0; newcomer < 100; newcomer++) {
    ask(newcomer, 5);
    await jest.advanceTimersByTimeAsync(5);
  }
  expect(countOf('busy')).toBe(5);
});

test('an owner starts nothing until its last hold has ended, while others go on', async () => {
  const { started, ask } = starter();
  const [first, second] = [holdStarts('held'), holdStarts('held')];
  ask('held', 1);
  ask('other', 1, 2);
  first();
  await jest.advanceTimersByTimeAsync(1000);
  expect(started).toEqual(['other', 'other']);
  second();
  await jest.advanceTimersByTimeAsync(2);
  expect(started).toEqual(['other', 'other', 'held']);
});

test('warm work starts after each costly start, though it has used more than the others', async () => {
  const { started, ask } = starter();
  for (let owner = 0; owner < 100; owner++) ask('cold' + owner, 8);
  for (let n = 0; n < 3; n++)
    void awaitLoopTurn('warm', { guessedMs: 4, expectedMs: () => 4, isWarm: true }).then(() => started.push('warm'));
  chargeLoopTime('warm', 100);
  await jest.advanceTimersByTimeAsync(1);
  expect(started).toEqual(['cold0', 'warm']);
  await jest.advanceTimersByTimeAsync(24);
  expect(started).toEqual(['cold0', 'warm', 'cold1', 'warm', 'cold2', 'warm']);
});

test('work that is warm keeps going beside thousands of newcomers', async () => {
  const { started, ask, countOf } = starter();
  for (let owner = 0; owner < 3000; owner++) ask(owner, 1);
  for (let count = 1; count <= 50; count++) {
    void awaitLoopTurn('warm', { guessedMs: 1, expectedMs: () => 1, isWarm: true }).then(() => started.push('warm'));
    await jest.advanceTimersByTimeAsync(10);
    expect(countOf('warm')).toBe(count);
  }
});

test.each([0.1, 1, 7])(
  'a backlog of warm work of %d ms each does not starve an owner that has to connect',
  async (ms) => {
    const { ask, countOf } = starter();
    for (let n = 0; n < 1000 / ms; n++)
      void awaitLoopTurn('busy', { guessedMs: 0.03, expectedMs: () => ms, isWarm: true });
    for (let count = 1; count <= 20; count++) {
      ask('bystander', 1.6);
      await jest.advanceTimersByTimeAsync(40);
      expect(countOf('bystander')).toBe(count);
    }
  },
);

test('an item with patience goes with the next group, or by itself once its time is up', async () => {
  const groups = [];
  const batcher = new Batcher({ run: async (items) => (groups.push(items), items), maxWeight: 10 });
  void batcher.add('a', 50);
  void batcher.add('b', 20);
  await jest.advanceTimersByTimeAsync(19);
  expect(groups).toEqual([]);
  await jest.advanceTimersByTimeAsync(3);
  void batcher.add('c', 50);
  void batcher.add('d');
  await jest.advanceTimersByTimeAsync(100);
  expect(groups).toEqual([
    ['a', 'b'],
    ['c', 'd'],
  ]);
});
