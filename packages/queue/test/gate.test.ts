import { until } from '../../../test/support/until.ts';
import { gateKey, openGate } from './harness.ts';

let rig;
beforeEach(async () => void (rig = await openGate()));

test('max_concurrency bounds the slots, and a freed one goes to the oldest entry', async () => {
  await rig.heartbeat();
  const jobs = await rig.add('a', 5, { maxConcurrency: 2 });
  const slots = await rig.start();
  expect(slots).toHaveLength(2);
  expect(await rig.acquire(jobs[4])).toBeUndefined();
  expect(await rig.queue.findAtLimit(['a', 'b'])).toEqual(new Set(['a']));
  await rig.release(slots[0]);
  await rig.release(slots[0]);
  expect(await rig.handedOutIds()).toEqual(['a2']);
  await rig.gate.send({ cancelReservation: jobs[2].entry });
  expect(await rig.handedOutIds()).toEqual(['a3']);
});

test('a limit that is lowered holds for slots that were reserved before', async () => {
  await rig.heartbeat();
  await rig.add('a', 3);
  await rig.queue.setLimits({ id: 'a', maxConcurrency: 1, rateLimitPerSecond: null });
  expect((await rig.start()).filter(Boolean)).toHaveLength(1);
});

test('a rate limit counts starts, and asks for a run when its window frees up', async () => {
  const timers = [];
  rig.gate.watcher = {
    usageElsewhere() {},
    afterRun: ({ nextTimerMs }) => nextTimerMs >= 0 && timers.push(nextTimerMs),
  };
  await rig.heartbeat();
  await rig.add('a', 5, { rateLimitPerSecond: 2 });
  const slots = await rig.start();
  expect(slots).toHaveLength(2);
  await Promise.all(slots.map(rig.release));
  await rig.elapse(-60_000);
  expect(await rig.handedOutIds()).toEqual([]);
  expect(timers.at(-1)).toBeLessThanOrEqual(1030);
  await rig.elapse(61_030);
  await rig.gate.send({});
  expect(await rig.handedOutIds()).toEqual(['a2', 'a3']);
});

test('a rate limit counts from when a request starts, however long after its grant that is', async () => {
  await rig.heartbeat();
  await rig.add('a', 2, { rateLimitPerSecond: 1 });
  const [slot] = await rig.start();
  await rig.elapse(3000);
  await rig.gate.send({ started: slot });
  expect(await rig.handedOutIds()).toEqual([]);
  await rig.elapse(1030);
  await rig.gate.send({});
  expect(await rig.handedOutIds()).toEqual(['a1']);
});

test('a slot counts against a rate limit for as long as it is renewed, until a second after its request has started', async () => {
  await rig.heartbeat();
  await rig.add('a', 2, { rateLimitPerSecond: 1 });
  const [slot] = await rig.start();
  const renewAfter = async (ms) => {
    await rig.elapse(ms);
    await rig.gate.send({ heartbeat: 'alive 1000', renew: [slot] });
    return rig.handedOutIds();
  };
  for (let n = 0; n < 4; n++) expect(await renewAfter(5000)).toEqual([]);
  await rig.gate.send({ started: slot, renew: [slot] });
  await renewAfter(0);
  expect(await renewAfter(1030)).toEqual(['a1']);
});

test('no job is handed out without a worker, and then endpoints take turns', async () => {
  await rig.add('a', 4);
  await rig.add('b', 2);
  expect(await rig.handedOutIds()).toEqual([]);
  await rig.heartbeat();
  expect(await rig.handedOutIds()).toEqual(['a0', 'b0', 'a1', 'b1', 'a2', 'a3']);
});

test('the entry of a removed job takes no slot', async () => {
  await rig.add('a', 2, { maxConcurrency: 1 });
  await rig.queue.remove([{ id: 'a0', endpointId: 'a' }]);
  await rig.heartbeat();
  expect(await rig.handedOutIds()).toEqual(['a1']);
});

test("a dead worker's held and reserved slots expire, and a renewed one stays", async () => {
  await rig.heartbeat(1000, 'dead');
  await rig.add('a', 6, { maxConcurrency: 3 });
  const [first, second] = await rig.handedOut();
  const [, renewed] = [await rig.acquire(first), await rig.acquire(second)];
  await rig.elapse(8001);
  await rig.gate.send({ heartbeat: 'alive 1000', renew: [renewed] });
  expect(await rig.handedOutIds()).toEqual(['a3', 'a4']);
  expect(await rig.gate.countWorkers()).toBe(1);
});

test('a retry waits in the list until it is due, and then takes its turn', async () => {
  await rig.heartbeat();
  await rig.add('a', 3, { maxConcurrency: 2, nextAttemptAt: new Date(Date.now() + 5000) });
  expect(await rig.handedOutIds()).toEqual([]);
  await rig.elapse(5001);
  await rig.heartbeat();
  expect(await rig.handedOutIds()).toEqual(['a0', 'a1']);
});

const statesOf = (jobs) => Promise.all(jobs.map(({ id }) => rig.bull.getJobState(id)));

test('a job goes straight to a worker if its endpoint has room, and only a retry has a date', async () => {
  await rig.heartbeat();
  const due = await rig.add('a', 2, { maxConcurrency: 1 });
  const dueAt = Date.now() + 60_000;
  const retries = await rig.add('b', 2, { maxConcurrency: 1, nextAttemptAt: new Date(dueAt) });
  expect(await statesOf([...due, ...retries])).toEqual(['waiting', 'waiting-children', 'delayed', 'delayed']);
  expect(await Promise.all(due.map(async ({ id }) => (await rig.bull.getJob(id)).delay))).toEqual([0, 0]);
  // Redis reads its own clock a moment after ours.
  const storedAt = (await rig.redis.zscore(rig.bull.toKey('delayed'), 'b0')) / 4096;
  expect([storedAt >= dueAt, storedAt <= Date.now() + 60_000]).toEqual([true, true]);

  await rig.elapse(60_001);
  await rig.heartbeat();
  expect(await statesOf(retries)).toEqual(['waiting', 'waiting-children']);
});

test('an offer brings a job forward, never puts it off, and never doubles it', async () => {
  const [job] = await rig.add('a', 1, { nextAttemptAt: new Date(Date.now() + 60_000) });
  const now = { ...job, nextAttemptAt: new Date(0) };
  await rig.queue.offer([now, job, now, job], new Date());
  expect(await statesOf([job])).toEqual(['waiting-children']);
  await rig.heartbeat();
  await rig.queue.offer([now], new Date());
  expect(await rig.bull.getJobCounts('waiting', 'delayed', 'waiting-children')).toMatchObject({
    waiting: 1,
    delayed: 0,
    'waiting-children': 0,
  });
});

test('a retry whose worker died before it could offer it still takes its turn', async () => {
  const [job] = await rig.add('a', 1, { nextAttemptAt: new Date(Date.now() + 5000) });
  await rig.redis.del(gateKey('waiting:a'));
  await rig.elapse(5001);
  await rig.heartbeat();
  expect(await rig.acquire(job)).toBeDefined();
});

test('an endpoint does not stop for good when Redis evicts the set of its slots, or that of its jobs', async () => {
  await rig.heartbeat();
  const jobs = await rig.add('a', 2, { maxConcurrency: 1, speed: 'slow' });
  const [slot] = await rig.start();
  await rig.redis.del(gateKey('acquired'), rig.bull.toKey('waiting-children'));
  await rig.release(slot);
  await rig.elapse(60_001);
  await rig.heartbeat();
  expect(await rig.redis.exists(gateKey('shares'))).toBe(0);
  await rig.queue.offer(jobs.slice(1), new Date());
  expect(await rig.handedOutIds()).toEqual(['a1']);
});

test('publishing stops waiting for a shard that hangs, and its offer still arrives', async () => {
  const [job] = await rig.add('a', 1);
  await rig.redis.client('PAUSE', 60_000, 'WRITE');
  const first = rig.queue.offerPublished([{ ...job, id: 'first' }], new Date());
  await until(() => rig.gate.isSilent);
  await rig.queue.offerPublished([{ ...job, id: 'second' }], new Date());
  expect(await rig.redis.zcard(gateKey('waiting:a'))).toBe(1);
  await rig.redis.client('UNPAUSE');
  await first;
  await rig.gate.drain();
  expect(await rig.redis.zcard(gateKey('waiting:a'))).toBe(3);
  expect(rig.gate.isSilent).toBe(false);
});
