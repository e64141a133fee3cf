import { jest } from '@jest/globals';
import { gateKey, openGate } from './harness.ts';

let rig;
beforeEach(async () => void (rig = await openGate()));

const countJobs = () => rig.bull.getWaitingChildrenCount();

/** Makes the gate read Redis's memory again, as it does after a second. Until then it only estimates. */
function expireMemoryReading() {
  jest.spyOn(performance, 'now').mockReturnValue(performance.now() + 1001);
}
afterEach(() => jest.restoreAllMocks());

async function limitMemory(megabytes) {
  expireMemoryReading();
  await rig.redis.config('SET', 'maxmemory', megabytes * 2 ** 20);
}

test('only the front of a backlog gets jobs, and a refill is asked for once half of them have gone', async () => {
  const jobs = await rig.add('a', 3000);
  const kept = await countJobs();
  expect(kept).toBeGreaterThan(1500);
  expect(kept).toBeLessThanOrEqual(2048);
  expect(await rig.queue.leaseRefills()).toEqual([]);
  await rig.queue.remove(jobs.slice(0, 1200));
  const [refill] = await rig.queue.leaseRefills();
  expect(refill).toMatchObject({ endpointId: 'a', from: { id: `a${kept}`, nextAttemptAt: new Date(kept) } });
  await rig.queue.finishRefills([{ ...refill, next: undefined }], new Date());
  await rig.elapse(60_000);
  expect(await rig.queue.leaseRefills()).toEqual([]);
});

test('a refill whose reader has died is handed out again, and a late finish does not end it', async () => {
  await rig.queue.offerBacklogs(['a']);
  const [first] = await rig.queue.leaseRefills();
  expect(await rig.queue.leaseRefills()).toEqual([]);
  await rig.elapse(10_001);
  await rig.heartbeat();
  expect(await rig.queue.leaseRefills()).toMatchObject([{ from: first.from }]);
  await rig.queue.finishRefills([{ ...first, lease: 'an earlier one', next: undefined }], new Date());
  await rig.elapse(10_001);
  await rig.heartbeat();
  expect(await rig.queue.leaseRefills()).toHaveLength(1);
});

test('a bookmark that is set during a refill outlasts it', async () => {
  await rig.queue.offerBacklogs(['a']);
  const [refill] = await rig.queue.leaseRefills();
  await rig.queue.offerBacklogs(['a']);
  await rig.queue.finishRefills([{ ...refill, next: undefined }], new Date());
  expect(await rig.queue.leaseRefills()).toMatchObject([{ endpointId: 'a' }]);
});

test('backlogs leave a small Redis room, and a healthy endpoint still gets its jobs', async () => {
  await limitMemory(8);
  for (let n = 0; n < 20; n++) await rig.add(`dead${n}-`, 1000, { speed: 'slow' });
  expect(await countJobs()).toBeLessThan(4000);
  expect(await rig.queue.takesWrites()).toBe(true);
  await rig.add('healthy', 20, { speed: 'quick' });
  expect(await rig.redis.zcard(gateKey('waiting:healthy'))).toBe(20);
});

test('a Redis that is full of jobs is emptied by the workers, and the backlogs are read again', async () => {
  for (let n = 0; n < 6; n++) await rig.add(`dead${n}-`, 2000, { maxConcurrency: 1 });
  await limitMemory(4);
  expect(await rig.queue.takesWrites()).toBe(false);
  for (let second = 0; second < 10; second++) {
    await rig.heartbeat();
    expireMemoryReading();
  }
  expect(await countJobs()).toBeLessThanOrEqual(256);
  expect(await rig.queue.takesWrites()).toBe(true);
  await rig.heartbeat();
  expect((await rig.queue.leaseRefills()).length).toBeGreaterThan(0);
});

test("a held delivery's job is removed, unless something has woken it", async () => {
  const [woken, held] = await rig.add('a', 2);
  await rig.redis.zrem(gateKey('waiting:a'), held.entry);
  for (const { entry } of [woken, held]) await rig.gate.send({ removeUnlessListed: entry });
  expect(await rig.bull.getRanges(['waiting-children'], 0, -1)).toEqual(['a0']);
});
