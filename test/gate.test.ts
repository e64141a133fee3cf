import { Redis } from 'ioredis';
import { ok } from './support/caller.ts';
import { startNameServer } from './support/name-server.ts';
import { hang, startReceiver } from './support/receiver.ts';
import { startSystem } from './support/system.ts';
import { until } from './support/until.ts';

const dns = await startNameServer({ 'healthy.test': ['127.0.0.1'] });
const system = await startSystem({ ...dns.env, HOOKLINE_WORKER_CONCURRENCY: '256' }, ['api', 'worker', 'janitor']);
await system.run('worker');
const numbers = (receiver, key) =>
  receiver.requests.filter(({ json }) => json.type === key).map(({ json }) => json.data.n);

test('max_concurrency holds over all workers, is reached, and can be raised', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver, { max_concurrency: 5 });
  const release = receiver.holdAnswers();
  await workspace.publishMany(60);
  await receiver.received(5);
  await until(async () => (await ok(system.admin.get('/stats/overview'))).backlog.held === 60);
  expect(receiver.mostOpen).toBe(5);
  await ok(workspace.patch(endpoint.path, { max_concurrency: 32 }));
  await receiver.received(32);
  release();
  expect(await workspace.ended(endpoint, 60)).toMatchObject(Array(60).fill({ status: 'delivered', attempt_count: 1 }));
  expect(receiver.mostOpen).toBe(32);
});

test('rate_limit_per_second holds in every sliding second, and uses up no attempt', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver, { rate_limit_per_second: 10 });
  await workspace.publishMany(35);
  const log = await workspace.ended(endpoint, 35);
  const starts = log
    .flatMap(({ attempts }) => attempts.map((attempt) => Date.parse(attempt.started_at)))
    .sort((a, b) => a - b);
  expect(starts).toHaveLength(35);
  expect(Math.min(...starts.slice(10).map((start, index) => start - starts[index]))).toBeGreaterThanOrEqual(1000);
});

describe('an ordered endpoint', () => {
  const keyed = (n) => ({ type: `k${n % 3}`, ordering_key: n % 3 ? `k${n % 3}` : undefined });

  test('gets each key one at a time and in sequence, through retries and a lost Redis', async () => {
    const [workspace, receiver] = [await system.workspace({ policy: { retry_schedule: [1] } }), await startReceiver()];
    const endpoint = await workspace.addEndpoint(receiver, { ordered: true });
    const redis = new Redis(system.env.REDIS_URL);
    receiver.answer = async ({ json }) => {
      if (json.data.n === 13) await redis.flushall();
      return json.data.n === 4 ? 500 : 200;
    };
    await workspace.publishMany(30, keyed);
    await workspace.ended(endpoint, 30);
    redis.disconnect();
    const inSequence = (first) => Array.from({ length: 10 }, (_, index) => first + 3 * index);
    expect(['k0', 'k1', 'k2'].map((key) => numbers(receiver, key))).toEqual([
      inSequence(0),
      inSequence(1).toSpliced(1, 0, 4),
      inSequence(2),
    ]);
    expect(receiver.mostOpen).toBeLessThanOrEqual(3);
  });

  test('keeps to its rate limit within one key', async () => {
    const workspace = await system.workspace();
    const endpoint = await workspace.addEndpoint(await startReceiver(), { ordered: true, rate_limit_per_second: 5 });
    const publishedAt = Date.now();
    await workspace.publishMany(6);
    const [sixth] = await workspace.ended(endpoint, 6);
    expect(Date.parse(sixth.attempts[0].started_at) - publishedAt).toBeGreaterThanOrEqual(1000);
  });

  test.each(['erased', 'no longer ordered'])(
    'is held back by a retry in that key alone, until it is %s',
    async (how) => {
      const [workspace, receiver] = [
        await system.workspace(),
        await startReceiver(({ json }) => (json.data.n === 1 ? 500 : 200)),
      ];
      const endpoint = await workspace.addEndpoint(receiver, { ordered: true });
      const [, stuck] = await workspace.publishMany(9, keyed);
      await until(
        async () =>
          (await workspace.deliveries(endpoint, 'status=delivered')).length === 6 && numbers(receiver, 'k1').length > 0,
      );
      expect(numbers(receiver, 'k1')).toEqual([1]);
      await ok(
        how === 'erased'
          ? system.admin.delete(`/events/${stuck.id}/data`)
          : workspace.patch(endpoint.path, { ordered: false }),
      );
      await receiver.received(9);
    },
  );
});

test('a recovery of several batches survives a killed janitor, and sends nothing twice when asked twice', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver);
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  await workspace.publishMany(3100);
  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  await system.processes.janitor.stop('SIGKILL');
  const asked = await Promise.all(
    [1, 2].map(() => ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }))),
  );
  expect(asked).toMatchObject(Array(2).fill({ status: 'running' }));
  await Promise.all([system.run('janitor'), system.run('janitor')]);
  const done = await until(async () => {
    const { data } = await ok(workspace.get(`${endpoint.path}/recoveries`));
    return data.every(({ status }) => status === 'done') && data;
  });
  await until(async () => (await workspace.deliveries(endpoint, 'status=pending')).length === 0);
  expect([
    done[0].queued + done[1].queued,
    receiver.requests.length,
    new Set(receiver.requests.map(({ json }) => json.id)).size,
  ]).toEqual([3100, 3100, 3100]);
});

test('a healthy endpoint is served while 30 hang, with more work than the workers have room for, and 20 names stall', async () => {
  const [troubled, hanging] = [
    await system.workspace({ policy: { max_endpoints: 50, timeout_seconds: 30 } }),
    await startReceiver(hang),
  ];
  const urls = Array.from({ length: 50 }, (_, n) => (n < 30 ? `${hanging.url}/${n}` : `https://stall${n}.test/`));
  await Promise.all(urls.map((url) => troubled.addEndpoint(url)));
  await troubled.publishMany(40);
  await until(() => new Set(hanging.requests.map(({ url }) => url)).size === 30);

  const [workspace, healthy] = [await system.workspace(), await startReceiver()];
  await workspace.addEndpoint(`http://healthy.test:${healthy.port}/`);
  await workspace.publishMany(100);
  await healthy.received(100);
  // Not one of the hanging requests had to end first.
  expect(hanging.open).toBe(hanging.requests.length);
});
