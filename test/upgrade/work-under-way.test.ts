// A release is stopped in the middle of its work, and the migration is killed again and again. All that is asserted is
// asked of the API or seen by a receiver.
import { verify } from '@hookline/signing';
import { Redis } from 'ioredis';
import { ok } from '../support/caller.ts';
import { onCleanUp, stopAll } from '../support/clean-up.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { BUILDS, installRelease } from './release.ts';

const RECOVERED = 40;
const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const numbersOf = (requests) => requests.map(({ json }) => json.data.n);
const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

/** A workspace with one endpoint. The receiver's `taken` has the requests that it answered with 200. */
async function setUp(old, { status = 200, policy = {}, fields = {} } = {}) {
  const workspace = await old.workspace({ policy });
  const receiver = await startReceiver((request) => {
    if (receiver.status === 200) receiver.taken.push(request);
    return receiver.status;
  });
  Object.assign(receiver, { status, taken: [] });
  const endpoint = await workspace.addEndpoint(receiver, fields);
  return {
    workspace,
    receiver,
    endpoint,
    setStatus: (wanted) => ok(workspace.patch(endpoint.path, { status: wanted })),
    missing: async () => (await ok(workspace.get(`${endpoint.path}/missing`))).count,
    /** Gives the numbers that have arrived, once nothing is pending. */
    async arrived(count) {
      await until(() => receiver.taken.length >= count);
      await workspace.ended(endpoint);
      return numbersOf(receiver.taken);
    },
  };
}

async function beginCommonWork(old) {
  const everyTwoSeconds = { retry_schedule: Array(20).fill(2) };
  const history = await setUp(old, { policy: { retry_schedule: [1] } });
  await history.workspace.publishMany(3, (n) => ({ idempotency_key: `key ${n}`, resource_id: 'inv_1' }));
  const [delivered] = await history.workspace.ended(history.endpoint, 3);
  await ok(history.workspace.post(`${history.endpoint.path}/deliveries/${delivered.id}/redeliver`));
  await ok(history.workspace.post(`${history.endpoint.path}/test`));
  await history.workspace.ended(history.endpoint, 5);
  history.receiver.status = 500;
  await history.workspace.publish('t', { n: 3 });
  await history.workspace.ended(history.endpoint, 6);
  const { next_cursor: cursor } = await ok(history.workspace.get('/events?limit=2'));

  const distant = await setUp(old, { status: 500, policy: { retry_schedule: [3600] } });
  await distant.workspace.publishMany(1);
  await distant.workspace.attempted(distant.endpoint);

  const paused = await setUp(old);
  await paused.setStatus('disabled');
  await paused.workspace.publishMany(5);

  const retrying = await setUp(old, { status: 500, policy: everyTwoSeconds });
  await retrying.workspace.publishMany(5);
  const ordered = await setUp(old, { status: 500, policy: everyTwoSeconds, fields: { ordered: true } });
  await ordered.workspace.publishMany(30);
  await Promise.all([retrying.receiver.received(5), ordered.receiver.received(1)]);
  return { history: { ...history, cursor }, distant, paused, retrying, ordered };
}

async function beginIncidents(old) {
  const { key: operatorKey } = await ok(old.admin.post('/operator-keys', { name: 'On call', role: 'admin' }));
  const frozen = await setUp(old);
  const freeze = await ok(old.admin.post('/freezes', { workspace_id: frozen.workspace.id }));
  await frozen.workspace.publishMany(6, (n) => ({ type: n < 4 ? 'good' : 'wrong' }));
  const cancellation = await ok(
    old.admin.post('/cancellations', { workspace_id: frozen.workspace.id, events: ['wrong'] }),
  );

  const recovering = await setUp(old);
  await recovering.setStatus('disabled');
  await recovering.workspace.publishMany(RECOVERED);
  await recovering.setStatus('enabled');
  const asked = { since: '2020-01-01', rate_per_second: 4 };
  const recovery = await ok(recovering.workspace.post(`${recovering.endpoint.path}/recover`, asked));
  await recovering.receiver.received(3);
  return {
    frozen: { ...frozen, freeze, cancellation, operatorKey },
    recovering: { ...recovering, recovery },
  };
}

/** What must read the same after the upgrade. */
async function readAll({ workspace, endpoint }) {
  const log = await workspace.deliveries(endpoint);
  const get = (path) => ok(workspace.get(path));
  return {
    me: await get('/me'),
    endpoint: await get(endpoint.path),
    feed: await get('/events?limit=500'),
    log,
    details: await Promise.all(log.map(({ id }) => get(`${endpoint.path}/deliveries/${id}`))),
  };
}

/** How a recovery holds back its unsent deliveries differs between releases, so only their identity is compared. */
function withoutWaiting({ log, details, ...rest }) {
  const reduce = (entry) =>
    entry.status === 'pending' ? { id: entry.id, event_id: entry.event_id, status: 'pending' } : entry;
  return { ...rest, log: log.map(reduce), details: details.map(reduce) };
}

describe.each(BUILDS)('after an upgrade from $version', ({ version, program }) => {
  const hasIncidents = version !== '0.1.0';
  let [work, next, before, after] = [];

  beforeAll(async () => {
    const release = await installRelease(program);
    const { old, missing, runUpTo, migrate } = release;
    next = release.next;
    const [api, ...senders] = await Promise.all(['api', 'worker', 'janitor'].map((service) => old.run(service)));
    work = { ...(await beginCommonWork(old)), ...(hasIncidents && (await beginIncidents(old))) };
    const readWork = async () =>
      Object.fromEntries(
        await Promise.all(Object.entries(work).map(async ([name, each]) => [name, await readAll(each)])),
      );
    expect(await Promise.all(senders.map((sender) => sender.stop()))).toEqual([0, 0]);
    before = await readWork();
    await api.stop();

    // Change data capture asks more of a migration: every table that it changes needs a replica identity.
    await old.sql('CREATE PUBLICATION everything FOR ALL TABLES');
    const names = (await missing()).filter((name, index) => name >= '2027' || index % 10 === 0);
    for (const name of names.filter((each) => !each.endsWith('shut_out_older_releases'))) {
      const migration = await runUpTo(name);
      await migration.stop('SIGKILL');
      await migration.letGo();
      expect(await missing()).toContain(name);
    }
    expect(await migrate()).toMatchObject({ code: 0 });

    await next.run('api');
    // As a load balancer would, this points the workspaces' callers at the new API.
    Object.assign(old, { url: next.url, check: next.check });
    after = await readWork();
    for (const { receiver } of [work.history, work.retrying, work.ordered]) receiver.status = 200;
    await Promise.all([next.run('worker'), next.run('janitor')]);
  }, 300_000);
  afterAll(stopAll);

  test('every key works, and every endpoint, event, log entry and attempt reads as before', () => {
    expect(before.history.details.map(({ attempts }) => attempts.length)).toEqual([2, 1, 1, 1, 1, 1]);
    expect(after).toMatchObject({
      ...before,
      ...(hasIncidents && { recovering: withoutWaiting(before.recovering) }),
    });
  });

  test('a cursor goes on, an idempotency key is known, and the secret signs', async () => {
    const { workspace, receiver, endpoint, cursor } = work.history;
    const [first, , ...rest] = before.history.feed.data;
    expect(await workspace.publish('thing.happened', { n: 0 }, { idempotency_key: 'key 0' })).toMatchObject({
      id: first.id,
    });
    const { id } = await workspace.publish('t', { n: 4 });
    const idsAfter = async (place) => (await ok(workspace.get(`/events?cursor=${place}`))).data.map((each) => each.id);
    expect(await idsAfter(cursor)).toEqual([...rest.map((each) => each.id), id]);
    expect(await idsAfter(before.history.feed.next_cursor)).toEqual([id]);
    const { raw, headers } = await until(() => receiver.taken.find(({ json }) => json.id === id));
    expect(verify(raw, headers, { secret: endpoint.secret }).eventId).toBe(id);
  });

  test('a failure is missing, and a recovery sends it and nothing that has arrived', async () => {
    const { workspace, receiver, endpoint, missing, arrived } = work.history;
    await workspace.ended(endpoint);
    const { length } = receiver.taken;
    expect(await missing()).toBe(1);
    await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }));
    expect((await arrived(length + 1)).slice(length)).toEqual([3]);
  });

  test('retries go out once, under their ids, and their earlier attempts count', async () => {
    const { workspace, endpoint, arrived } = work.retrying;
    expect(sorted(await arrived(5))).toEqual(upTo(5));
    expect(await workspace.deliveries(endpoint)).toMatchObject(
      before.retrying.log.map(({ id, attempt_count }) => ({
        id,
        status: 'delivered',
        attempt_count: attempt_count + 1,
      })),
    );
  });

  test('an ordered backlog arrives in its order', async () => {
    expect(await work.ordered.arrived(30)).toEqual(upTo(30));
  });

  test('the events of a pause are missing, and a recovery sends them', async () => {
    const { workspace, endpoint, setStatus, missing, arrived } = work.paused;
    expect(await missing()).toBe(5);
    await setStatus('enabled');
    await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }));
    expect(sorted(await arrived(5))).toEqual(upTo(5));
    expect(await missing()).toBe(0);
  });

  if (hasIncidents) {
    test('a paced recovery goes on, and sends each event once', async () => {
      const { workspace, endpoint, recovery, arrived } = work.recovering;
      expect(before.recovering.log.filter(({ status }) => status === 'delivered').length).toBeLessThan(RECOVERED);
      expect(sorted(await arrived(RECOVERED))).toEqual(upTo(RECOVERED));
      const read = () => ok(workspace.get(`${endpoint.path}/recoveries/${recovery.id}`));
      await until(async () => (await read()).status === 'done');
      expect(await read()).toMatchObject({ rate_per_second: 4, queued: RECOVERED, outcomes: { delivered: RECOVERED } });
    });

    test('a freeze holds until it is lifted, and what was cancelled stays so', async () => {
      const { workspace, receiver, endpoint, freeze, cancellation, operatorKey, missing, arrived } = work.frozen;
      const operator = next.as(operatorKey);
      expect(receiver.requests).toEqual([]);
      expect((await ok(operator.get('/freezes'))).data).toMatchObject([freeze]);
      expect(await ok(operator.get(`/cancellations/${cancellation.id}`))).toMatchObject({
        status: 'done',
        cancelled: 2,
      });
      await ok(operator.delete(`/freezes/${freeze.id}`));
      expect(sorted(await arrived(4))).toEqual(upTo(4));
      expect(await missing()).toBe(0);
      const preview = workspace.post(`${endpoint.path}/recover/preview`, { since: '2020-01-01' });
      expect(await ok(preview)).toMatchObject({ count: 0 });
    });
  }

  test("the old release's jobs leave Redis, and a distant retry keeps its time", async () => {
    const redis = new Redis(next.env.REDIS_URL);
    onCleanUp(() => redis.disconnect());
    await until(async () => (await redis.keys('bull:*')).length === 0);
    const { workspace, receiver, endpoint } = work.distant;
    expect(await workspace.deliveries(endpoint)).toMatchObject(before.distant.log);
    expect(receiver.requests).toHaveLength(1);
  });
});
