import { Redis } from 'ioredis';
import { ok } from '../support/caller.ts';
import { holdLock, waitingForLocks } from '../support/locks.ts';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

// More than the batch that a request runs by itself.
const MANY = 2500;
const system = await startSystem({}, ['api', 'worker']);
const { admin } = system;

async function setUp() {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  return { workspace, receiver, endpoint: await workspace.addEndpoint(receiver) };
}

/** Kills a janitor that has done a batch's work and waits to save its progress. Gives the end, under the next one. */
async function finishAfterKill(table, started, read, meanwhile = async () => {}) {
  expect(started.status).toBe('running');
  const unlock = await holdLock(system, `SELECT FROM ${table} WHERE id = $1 FOR NO KEY UPDATE`, [started.id]);
  const killed = await system.run('janitor');
  await waitingForLocks(system, 1);
  await killed.stop('SIGKILL');
  await unlock();
  expect(await read()).toMatchObject(started);
  await meanwhile();

  const janitor = await system.run('janitor');
  await until(async () => (await read()).status === 'done');
  await janitor.stop();
  return read();
}

test('a cancellation goes on after its janitor is killed, and counts each delivery once', async () => {
  const { workspace, receiver, endpoint } = await setUp();
  const freeze = await ok(admin.post('/freezes', { workspace_id: workspace.id }));
  await workspace.publishMany(MANY);
  const started = await ok(admin.post('/cancellations', { workspace_id: workspace.id }));
  await ok(admin.delete(`/freezes/${freeze.id}`));
  const read = () => ok(admin.get(`/cancellations/${started.id}`));
  expect(await finishAfterKill('withdrawals', started, read)).toMatchObject({ cancelled: MANY });
  expect((await ok(workspace.get(`${endpoint.path}/deliveries?status=pending`))).data).toEqual([]);
  expect((await ok(workspace.get(`${endpoint.path}/deliveries?missing=true`))).data).toEqual([]);
  expect(receiver.requests).toEqual([]);
});

test('an erasure goes on after its janitor is killed', async () => {
  const workspace = await system.workspace();
  await workspace.publishMany(MANY, () => ({ resource_id: 'ada' }));
  const started = await ok(admin.post('/erasures', { workspace_id: workspace.id, resource_id: 'ada' }));
  const read = () => ok(admin.get(`/erasures/${started.id}`));
  expect(await finishAfterKill('withdrawals', started, read)).toMatchObject({ erased: MANY });
  expect((await ok(admin.get('/search?q=ada'))).data).toEqual([]);
});

test('a recovery goes on after its janitor is killed, and sends each event once', async () => {
  const { workspace, receiver, endpoint } = await setUp();
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  await workspace.publishMany(MANY, () => ({ type: 'held' }));
  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  // Frozen, so that no worker comes to the recovery's row before the janitor does.
  const freeze = await ok(admin.post('/freezes', { workspace_id: workspace.id, events: ['held'] }));
  const started = await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }));
  const read = () => ok(workspace.get(`${endpoint.path}/recoveries/${started.id}`));
  const lift = () => ok(admin.delete(`/freezes/${freeze.id}`));
  expect(await finishAfterKill('recoveries', started, read, lift)).toMatchObject({ queued: MANY });

  await until(async () => (await ok(workspace.get(`${endpoint.path}/deliveries?status=pending`))).data.length === 0);
  expect(receiver.requests).toHaveLength(MANY);
  expect(new Set(receiver.requests.map(({ json }) => json.id)).size).toBe(MANY);
});

test('a freeze holds after every process is killed and Redis is emptied', async () => {
  const { workspace, receiver, endpoint } = await setUp();
  const freeze = await ok(admin.post('/freezes', { workspace_id: workspace.id, events: ['held'] }));
  await workspace.publish('held');
  await system.processes.worker.stop('SIGKILL');
  await workspace.publish('free');
  await system.processes.api.stop('SIGKILL');
  const redis = new Redis(system.env.REDIS_URL);
  await redis.flushall().finally(() => redis.disconnect());

  await system.useApi((await system.run('start')).url);
  await until(async () => (await workspace.deliveries(endpoint)).some(({ status }) => status === 'delivered'));
  expect(receiver.requests.map(({ json }) => json.type)).toEqual(['free']);
  await ok(admin.delete(`/freezes/${freeze.id}`));
  expect(await workspace.ended(endpoint, 2)).toMatchObject(Array(2).fill({ status: 'delivered', attempt_count: 1 }));
});
