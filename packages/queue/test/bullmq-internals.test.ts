import { Queue, Worker } from 'bullmq';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { defineJobScript } from '../src/bullmq-internals.ts';
import { groupingBackend } from '../src/grouping-backend.ts';
import { JOB_OPTIONS } from '../src/jobs.ts';
import { openQueue } from './harness.ts';

// Each test does one thing to two queues, by our function and by BullMQ's command, and compares what Redis holds.
const timestamp = Date.now();
let redis, ours, theirs;

const lua = (call) =>
  defineJobScript(redis, ours, 'underTest', `local result = ${call} jobs.wakeWorkers() return result`)();
const add = (queue, jobId, delay) => queue.add('name', { n: 1 }, { ...JOB_OPTIONS, jobId, delay, timestamp });
const addToBoth = (id, delay) => Promise.all([add(ours, id, delay), add(theirs, id, delay)]);

/** All of a queue's keys, except its settings, its counter of ids and its stream of events, which we do not use. */
async function stored(queue, ignoredFields = []) {
  const found = {};
  for (const key of await redis.keys(queue.toKey('*'))) {
    const [name, type] = [key.slice(queue.toKey('').length), await redis.type(key)];
    if (['meta', 'id', 'events'].includes(name)) continue;
    if (type === 'zset') found[name] = await redis.zrange(key, 0, -1, 'WITHSCORES');
    else if (type === 'list') found[name] = await redis.lrange(key, 0, -1);
    else if (type === 'string') found[name] = [await redis.get(key), (await redis.pttl(key)) > 0];
    else if (type === 'set') found[name] = await redis.smembers(key);
    else
      found[name] = Object.fromEntries(
        Object.entries(await redis.hgetall(key)).filter(([field]) => !ignoredFields.includes(field)),
      );
  }
  return found;
}

beforeEach(async () => {
  ({ redis } = await openQueue());
  [ours, theirs] = ['ours', 'theirs'].map((name) => new Queue(name, { connection: redis }));
  onCleanUp(() => Promise.all([ours.close(), theirs.close()]));
});

test('addDelayed stores what add does, and only once', async () => {
  const addOurs = (delay) =>
    lua(`jobs.addDelayed('a', 'name', '{"n":1}', '${JSON.stringify(JOB_OPTIONS)}', '${timestamp}', '${delay}')`);
  expect([await addOurs(60_001), await addOurs(5)]).toEqual([1, null]);
  await add(theirs, 'a', 60_001);
  expect(await stored(ours, ['opts'])).toEqual(await stored(theirs, ['opts']));
  expect((await ours.getJob('a')).opts).toMatchObject(JOB_OPTIONS);
});

test('isDelayed and countDelayed agree with BullMQ', async () => {
  await Promise.all([add(ours, 'a', 60_000), add(ours, 'b', 0)]);
  for (const id of ['a', 'b', 'none'])
    expect((await lua(`jobs.isDelayed('${id}')`)) === 1).toBe((await ours.getJobState(id)) === 'delayed');
  expect([await lua('jobs.countDelayed()'), await ours.getDelayedCount()]).toEqual([1, 1]);
});

test('postpone gives the due time that changeDelay does, and delays no other job', async () => {
  await addToBoth('a', 1000);
  await addToBoth('b', 0);
  await (await theirs.getJob('a')).changeDelay(60_000);
  const { delayed, marker } = await stored(theirs);
  const dueAt = marker[marker.indexOf('1') + 1];
  for (const id of ['a', 'b']) await lua(`jobs.postpone('${id}', ${dueAt})`);
  expect((await stored(ours)).delayed).toEqual(delayed);
});

test("promote does what BullMQ's does, except for resetting the job's note of its delay", async () => {
  for (const [id, delay] of Object.entries({ a: 60_000, b: 70_000, c: 80_000 })) await addToBoth(id, delay);
  for (const id of ['c', 'b']) {
    expect([await lua(`jobs.promote('${id}')`), await lua(`jobs.promote('${id}')`)]).toEqual([1, null]);
    await (await theirs.getJob(id)).promote();
  }
  expect(await stored(ours, ['delay'])).toEqual(await stored(theirs, ['delay']));
});

test('removeDelayed does what remove does, and only to a delayed job', async () => {
  await addToBoth('a', 60_000);
  await addToBoth('b', 0);
  expect([await lua(`jobs.removeDelayed('a')`), await lua(`jobs.removeDelayed('b')`)]).toEqual([1, null]);
  await theirs.remove('a');
  expect(await stored(ours)).toEqual(await stored(theirs));
});

test('dataOf and lastDelayed read what BullMQ has stored', async () => {
  for (const [id, delay] of Object.entries({ c: 80_000, a: 60_000, b: 70_000 })) await add(ours, id, delay);
  expect([await lua(`jobs.dataOf('a').n`), await lua(`jobs.dataOf('none').n`)]).toEqual([1, null]);
  expect(await lua('jobs.lastDelayed(2)')).toEqual(['b', 'c']);
});

describe('the backend that starts jobs, and completes them in groups', () => {
  /** Workers that take a job only when they are asked to: ours, and BullMQ's own. */
  function openWorkers() {
    const connection = redis.duplicate({ maxRetriesPerRequest: null });
    const options = { connection, autorun: false, lockDuration: 60_000, removeOnComplete: { count: 0 } };
    const workers = [
      new Worker('ours', null, options, groupingBackend(connection, 60_000)),
      new Worker('theirs', null, options),
    ];
    onCleanUp(() => Promise.all(workers.map((worker) => worker.close())).then(() => connection.disconnect()));
    return workers;
  }
  const take = (worker, token) => worker.getNextJob(token, { block: false });
  const storedJobs = async (queue) => ({ ...(await stored(queue, ['processedOn'])), marker: undefined });

  test("ends jobs and starts the next ones as BullMQ's does", async () => {
    for (const id of ['a', 'b', 'c', 'd', 'e']) await addToBoth(id, 0);
    await addToBoth('later', 60_000);
    const next = [];
    for (const worker of openWorkers()) {
      const running = [await take(worker, 'one'), await take(worker, 'two'), await take(worker, 'three')];
      await redis.sadd(worker.toKey('stalled'), 'a', 'other');
      const results = await Promise.all(running.map((job) => job.moveToCompleted(null, job.token, job.id !== 'b')));
      const [fields, id] = results[2];
      const last = await worker.createJob(fields, id).moveToCompleted(null, 'three');
      next.push([results[0][1], results[1]?.[1], id, fields.data, fields.attemptsStarted, Math.floor(last[3])]);
    }
    expect(next).toEqual(Array(2).fill(['d', undefined, 'e', '{"n":1}', 1, timestamp + 60_000]));
    expect(await storedJobs(ours)).toEqual(await storedJobs(theirs));
    expect(await storedJobs(ours)).toMatchObject({ active: ['d'], 'd:lock': ['one', true], stalled: ['other'] });
  });

  test('wakes another worker only while it leaves jobs waiting', async () => {
    for (const id of ['a', 'b']) await add(ours, id, 0);
    const [worker] = openWorkers();
    const markers = [];
    for (const token of ['one', 'two']) {
      await redis.del(ours.toKey('marker'));
      markers.push([(await take(worker, token)).id, await redis.zrange(ours.toKey('marker'), 0, -1)]);
    }
    expect(markers).toEqual([
      ['a', ['0']],
      ['b', []],
    ]);
  });

  test('goes from the last job to its wait without asking again, and the wait finds a job that came between', async () => {
    await add(ours, 'a', 0);
    const [worker] = openWorkers();
    expect((await take(worker, 'one')).id).toBe('a');
    await redis.del(ours.toKey('marker'));
    await add(ours, 'b', 0);
    expect(await take(worker, 'two')).toBeUndefined();
    expect((await worker.getNextJob('two')).id).toBe('b');
  });

  test('asks again after a wait, though it took the last job during that wait', async () => {
    await add(ours, 'a', 0);
    await redis.del(ours.toKey('marker'));
    const [worker] = openWorkers();
    const waiting = worker.backend.waitForJob(5);
    expect((await take(worker, 'one')).id).toBe('a');
    await add(ours, 'b', 0);
    await waiting;
    expect((await take(worker, 'two')).id).toBe('b');
  });

  test('starts no job while the queue is paused', async () => {
    await add(ours, 'a', 0);
    const [worker] = openWorkers();
    await ours.pause();
    expect(await take(worker, 'one')).toBeUndefined();
    await ours.resume();
    expect((await take(worker, 'one')).id).toBe('a');
  });

  test('starts a job in a full Redis, since only jobs that end make room', async () => {
    await add(ours, 'a', 0);
    const [worker] = openWorkers();
    await worker.waitUntilReady();
    await redis.config('SET', 'maxmemory', 1);
    expect((await take(worker, 'one')).id).toBe('a');
  });

  test('refuses a job whose lock was lost, and ends the others of its group', async () => {
    for (const id of ['a', 'b', 'c']) await addToBoth(id, 0);
    const outcomes = [];
    for (const worker of openWorkers()) {
      const running = [await take(worker, 'one'), await take(worker, 'two'), await take(worker, 'three')];
      await redis.del(worker.toKey('a:lock'));
      await redis.set(worker.toKey('b:lock'), 'another');
      const ends = await Promise.allSettled(running.map((job) => job.moveToCompleted(null, job.token)));
      outcomes.push(ends.map((end) => end.reason?.message));
    }
    expect(outcomes[0]).toEqual([expect.stringContaining('lock'), expect.stringContaining('Lock'), undefined]);
    expect(outcomes[0]).toEqual(outcomes[1]);
    expect(await storedJobs(ours)).toEqual(await storedJobs(theirs));
  });

  test("keeps the stream of events as short as BullMQ's does", async () => {
    await addToBoth('a', 0);
    for (const worker of openWorkers()) {
      const job = await take(worker, 'one');
      await redis.hset(worker.toKey('meta'), 'opts.maxLenEvents', 100);
      await Promise.all(Array.from({ length: 1000 }, () => redis.xadd(worker.toKey('events'), '*', 'event', 'active')));
      await job.moveToCompleted(null, 'one');
      expect(await redis.xlen(worker.toKey('events'))).toBeLessThan(300);
    }
  });

  test('lets a delayed job that is due start, though other jobs keep waiting', async () => {
    for (const id of ['a', 'b']) await add(ours, id, 0);
    await add(ours, 'late', 60_000);
    const [worker] = openWorkers();
    const first = await take(worker, 'one');
    await redis.zadd(ours.toKey('delayed'), 4096, 'late');
    expect((await first.moveToCompleted(null, 'one'))[0]).toBeNull();
    expect([(await take(worker, 'one')).id, (await take(worker, 'two')).id]).toEqual(['b', 'late']);
  });
});
