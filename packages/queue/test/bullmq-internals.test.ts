import { Queue, Worker } from 'bullmq';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { until } from '../../../test/support/until.ts';
import { defineJobScript, jobsInHandOf } from '../src/bullmq-internals.ts';
import { groupingBackend } from '../src/grouping-backend.ts';
import { JOB_OPTIONS } from '../src/jobs.ts';
import { openQueue } from './harness.ts';

// Each test does one thing to two queues, by our function and by BullMQ's command, and compares what Redis holds.
const timestamp = Date.now();
let redis, ours, theirs;

const lua = (call) => defineJobScript(redis, ours, 'underTest', `return ${call}`)();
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

const withoutMarker = async (queue, ignoredFields) => ({ ...(await stored(queue, ignoredFields)), marker: undefined });

test.each([
  [60_001, `jobs.setAside('a', ${timestamp + 60_001}, ${timestamp})`],
  [0, `jobs.enqueue('a')`],
])("add stores what BullMQ's does with a delay of %i, and only once", async (delay, place) => {
  const addOurs = (name) =>
    lua(`jobs.add('a', '${name}', '{"n":1}', '${JSON.stringify(JOB_OPTIONS)}', '${timestamp}', '${delay}')`);
  expect([await addOurs('name'), await addOurs('other')]).toEqual([1, null]);
  await lua(place);
  await add(theirs, 'a', delay);
  expect(await withoutMarker(ours, ['opts'])).toEqual(await withoutMarker(theirs, ['opts']));
  expect((await ours.getJob('a')).opts).toMatchObject(JOB_OPTIONS);
});

test("takeUp and enqueue do what promote does, except for resetting the job's note of its delay", async () => {
  for (const [id, delay] of Object.entries({ a: 60_000, b: 70_000, c: 80_000 })) await addToBoth(id, delay);
  for (const id of ['c', 'b']) {
    expect([await lua(`jobs.takeUp('${id}')`), await lua(`jobs.takeUp('${id}')`)]).toEqual([1, null]);
    await lua(`jobs.enqueue('${id}'), jobs.wakeWorker()`);
    await (await theirs.getJob(id)).promote();
  }
  expect(await stored(ours, ['delay'])).toEqual(await stored(theirs, ['delay']));
});

test("remove does what BullMQ's does, and only to a job that is set aside", async () => {
  await addToBoth('a', 60_000);
  await addToBoth('b', 0);
  expect([await lua(`jobs.remove('a')`), await lua(`jobs.remove('b')`)]).toEqual([1, null]);
  await theirs.remove('a');
  expect(await stored(ours)).toEqual(await stored(theirs));
});

test('what is set aside is read as BullMQ reads it', async () => {
  for (const [id, delay] of Object.entries({ c: 80_000, a: 60_000, b: 70_000, d: 0 })) await add(ours, id, delay);
  await lua(`jobs.takeBack('d'), jobs.setAside('d', 1, 2)`);
  expect([await ours.getJobState('d'), await lua('jobs.countSetAside()')]).toEqual(['waiting-children', 4]);
  expect([await lua(`jobs.dataOf('a').n`), await lua(`jobs.dataOf('none')`)]).toEqual([1, null]);
  expect(await lua('jobs.lastSetAside(2)')).toEqual(['b', 'c', 'd']);
  expect(await lua(`jobs.fallenDue(${timestamp + 70_000}, 9)`)).toEqual(['a', 'b']);
  expect(await lua('jobs.nextDueAt()')).toBe(timestamp + 60_000);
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
  const storedJobs = (queue) => withoutMarker(queue, ['processedOn']);

  test("ends jobs and starts the next ones as BullMQ's does", async () => {
    for (const id of ['a', 'b', 'c', 'd', 'e']) await addToBoth(id, 0);
    await addToBoth('later', 60_000);
    const next = [];
    for (const worker of openWorkers()) {
      const running = [await take(worker, 'one'), await take(worker, 'two'), await take(worker, 'three')];
      await redis.sadd(worker.toKey('stalled'), 'a', 'other');
      const results = await Promise.all(running.map((job) => job.moveToCompleted(null, job.token, job.id !== 'b')));
      const [fields, id] = results[2];
      await worker.createJob(fields, id).moveToCompleted(null, 'three');
      next.push([results[0][1], results[1]?.[1], id, fields.data, fields.attemptsStarted]);
    }
    expect(next).toEqual(Array(2).fill(['d', undefined, 'e', '{"n":1}', 1]));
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

  test('a running worker takes waiting jobs in one step, in order, and no more than it has room for', async () => {
    const ids = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
    for (const id of ids) await add(ours, id, 0);
    const connection = redis.duplicate({ maxRetriesPerRequest: null });
    const started = [];
    let finish;
    const finished = new Promise((resolve) => (finish = resolve));
    const backend = groupingBackend(
      connection,
      60_000,
      jobsInHandOf(() => worker),
    );
    const worker = new Worker('ours', (job) => (started.push(job), finished), { connection, concurrency: 5 }, backend);
    onCleanUp(() => (finish(), worker.close()).then(() => connection.disconnect()));
    await until(() => started.length === 5);
    expect([new Set(started.map(({ token }) => token)).size, await ours.getActiveCount()]).toEqual([1, 5]);
    finish();
    await until(async () => started.length === 7 && (await ours.getActiveCount()) === 0);
    await worker.close();
    expect(started.map(({ id }) => id)).toEqual(ids);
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

  test('takeBack leaves a job to the worker that has its lock', async () => {
    await add(ours, 'a', 0);
    await take(openWorkers()[0], 'one');
    expect([await lua(`jobs.takeBack('a')`), await ours.getJobState('a')]).toEqual([null, 'active']);
    await redis.del(ours.toKey('a:lock'));
    expect([await lua(`jobs.takeBack('a')`), await ours.getJobState('a')]).toEqual([1, 'unknown']);
  });

  test('leaves a delayed job that is due to the gate', async () => {
    await add(ours, 'late', 60_000);
    await redis.zadd(ours.toKey('delayed'), 4096, 'late');
    expect(await take(openWorkers()[0], 'one')).toBeUndefined();
  });
});
