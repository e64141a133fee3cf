// The backlog is limited by Postgres's disk, not by Redis's memory. These run real processes on a Redis of 4 MiB.
import { Redis } from 'ioredis';
import { ok } from '../support/caller.ts';
import { onCleanUp } from '../support/clean-up.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/servers.ts';
import { startSystem } from '../support/system.ts';
import { DELIVERIES } from '../support/long-log.ts';
import { until } from '../support/until.ts';

const MAX_MEMORY = 4 * 2 ** 20;
/** A job takes about 1 KB, so each backlog by itself would fill Redis. */
const BACKLOG = 5000;
const ORDERING_KEYS = 50;

const { url } = await startRedis({ maxmemory: String(MAX_MEMORY) });
const system = await startSystem({ REDIS_URL: url });
const redis = new Redis(url);
onCleanUp(() => redis.disconnect());
const [bystander, healthy] = [await system.workspace(), await startReceiver()];
await bystander.addEndpoint(healthy);

const readiness = () => ok(system.as().get('~/readyz'));
const arrivalOf = ({ id }) => until(() => healthy.requests.some(({ json }) => json.id === id));
const countByStatus = (endpoint) =>
  system.sql(`SELECT status, count(*)::int FROM ${DELIVERIES} WHERE endpoint_id = $1 GROUP BY status`, [endpoint.id]);

test.each([false, true])(
  'a backlog that Redis could not hold waits in Postgres, and drains (ordered: %s)',
  async (ordered) => {
    const workspace = await system.workspace({ policy: { retry_schedule: Array(20).fill(5) } });
    const dead = await startReceiver();
    const fail = dead.holdAnswers();
    const endpoint = await workspace.addEndpoint(dead, { ordered });
    await workspace.publishMany(BACKLOG, (n) => ({ ordering_key: String(n % ORDERING_KEYS) }));
    await arrivalOf(await bystander.publish());
    fail(500);
    await dead.received(ORDERING_KEYS);

    await arrivalOf(await bystander.publish());
    expect(await countByStatus(endpoint)).toEqual([{ status: 'pending', count: BACKLOG }]);
    expect(await redis.dbsize()).toBeLessThan(BACKLOG / 2);
    expect((await readiness()).redis).toBe('up');

    const arrived = [];
    dead.answer = ({ json }) => (arrived.push(json.data.n), 200);
    await arrivalOf(await bystander.publish());
    await until(async () => (await countByStatus(endpoint)).every(({ status }) => status !== 'pending'), 120_000);
    expect(await countByStatus(endpoint)).toEqual([{ status: 'delivered', count: BACKLOG }]);
    // The sort is stable, so it keeps the order of arrival within each ordering key.
    const byKey = (numbers) => numbers.toSorted((a, b) => (a % ORDERING_KEYS) - (b % ORDERING_KEYS));
    const published = Array.from({ length: BACKLOG }, (_, n) => n);
    expect(byKey(ordered ? arrived : arrived.toSorted((a, b) => a - b))).toEqual(byKey(published));
    expect(await redis.info('errorstats')).not.toContain('OOM');
  },
  180_000,
);

test('while Redis refuses writes, /readyz says so and events are accepted; they are sent once it has room', async () => {
  // Another program's data, of which Hookline can free nothing.
  await redis.setrange('ballast', MAX_MEMORY, 'x');
  expect(await readiness()).toMatchObject({ status: 'ready', postgres: 'up', redis: 'full' });
  const { redis: shown, workers } = await ok(system.admin.get('/stats/overview'));
  expect([shown, workers === 0]).toEqual(['full', false]);
  const event = await bystander.publish();

  await redis.del('ballast');
  expect((await readiness()).redis).toBe('up');
  await arrivalOf(event);
});
