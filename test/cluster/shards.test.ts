import { setTimeout as pause } from 'node:timers/promises';
import { startReceiver } from '../support/receiver.ts';
import { PASSWORD, startCluster, startNode } from '../support/redis-nodes.ts';
import { prepareSystem, startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

const SERVICES = ['api', 'worker', 'janitor'];
const boardOf = async (system) => (await system.admin.get('~/admin/queues/api/queues')).body.queues;

async function addEndpoints(system, count, receiver, settings = {}) {
  const workspace = await system.workspace();
  for (let n = 0; n < count; n++) await workspace.addEndpoint(`${receiver.url}/${n}`, settings);
  return workspace;
}

test('while one node is down, the shards on the others go on, and the rest follow when it is back', async () => {
  const cluster = await startCluster({ settings: { 'cluster-require-full-coverage': 'no' } });
  const system = await startSystem(cluster.env, SERVICES);
  const receiver = await startReceiver();
  const workspace = await addEndpoints(system, 19, receiver);
  await workspace.publish();
  await receiver.received(19);
  expect(await boardOf(system)).toHaveLength(16);
  const counts = await Promise.all(cluster.nodes.map(async ({ ask }) => (await ask('KEYS', '*:endpoint:*')).length));
  expect(counts[0] + counts[1] + counts[2]).toBe(19);

  await cluster.nodes[1].stop('SIGKILL');
  await until(async () => /master,fail /.test(await cluster.nodes[0].ask('CLUSTER', 'NODES')));
  await workspace.publish();
  await receiver.received(38 - counts[1]);
  await cluster.nodes[1].start();
  expect(await receiver.received(38)).toHaveLength(38);
});

test('a node that dies while a slot moves to it ends no process, and publishing goes on', async () => {
  const { nodes, env } = await startCluster({ settings: { 'cluster-require-full-coverage': 'no' } });
  const system = await startSystem({ ...env, HOOKLINE_QUEUE_SHARDS: '1' }, SERVICES);
  const receiver = await startReceiver();
  const workspace = await addEndpoints(system, 1, receiver);
  // A single shard is in the middle of the slots.
  const [to, from] = nodes;
  const slot = await from.ask('CLUSTER', 'KEYSLOT', await until(() => from.ask('RANDOMKEY')));
  await to.ask('CLUSTER', 'SETSLOT', slot, 'IMPORTING', from.id);
  await from.ask('CLUSTER', 'SETSLOT', slot, 'MIGRATING', to.id);
  for (let keys; (keys = await from.ask('CLUSTER', 'GETKEYSINSLOT', slot, 100)).length > 0;)
    await from.ask('MIGRATE', '127.0.0.1', to.port, '', 0, 5000, 'REPLACE', 'AUTH', PASSWORD, 'KEYS', ...keys);
  await to.stop('SIGKILL');
  await workspace.publish();
  await until(async () => /master,fail /.test(await from.ask('CLUSTER', 'NODES')));
  const late = await system.run('worker');
  await workspace.publish();

  await from.ask('CLUSTER', 'SETSLOT', slot, 'STABLE');
  await to.start();
  await receiver.received(2);
  const ended = [...Object.values(system.processes), late].filter(({ isRunning }) => !isRunning());
  expect(ended.map(({ stderr }) => stderr())).toEqual([]);
});

/** The process gets a moment of CPU time about twice a second, so its timers and its sockets' answers come at once. */
async function starve(running, seconds) {
  for (let turn = 0; turn < 2 * seconds; turn++) {
    running.signal('SIGSTOP');
    await pause(300 + (turn % 5) * 100);
    running.signal('SIGCONT');
    await pause(15);
  }
}

test('a worker that was starved while a node was down takes jobs from all its shards again', async () => {
  const cluster = await startCluster({ settings: { 'cluster-require-full-coverage': 'no' } });
  const system = await startSystem(cluster.env, SERVICES);
  const receiver = await startReceiver();
  const workspaces = [await addEndpoints(system, 20, receiver), await addEndpoints(system, 20, receiver)];
  await cluster.nodes[1].stop('SIGKILL');
  await starve(system.processes.worker, 12);
  await cluster.nodes[1].start();
  for (const workspace of workspaces) await workspace.publish();
  expect(await receiver.received(40)).toHaveLength(40);
});

test("one endpoint reaches its max_concurrency over two workers, and all together keep to a worker's own", async () => {
  const settings = { HOOKLINE_QUEUE_SHARDS: '16', HOOKLINE_WORKER_CONCURRENCY: '40' };
  const system = await startSystem(settings, SERVICES);
  const [alone, crowd] = [await startReceiver(), await startReceiver()];
  const second = await system.run('worker');
  let release = alone.holdAnswers();
  await (await addEndpoints(system, 1, alone, { max_concurrency: 50 })).publishMany(120);
  await until(() => alone.open === 50);
  release();
  await alone.received(120);
  expect(alone.mostOpen).toBe(50);

  await second.stop();
  release = crowd.holdAnswers();
  await (await addEndpoints(system, 19, crowd)).publishMany(20);
  await until(() => crowd.open >= 28);
  release();
  await crowd.received(380);
  expect(crowd.mostOpen).toBeLessThanOrEqual(40);
});

test('waiting retries outlive two changes in the number of shards, and the old keys go', async () => {
  const node = await startNode();
  const system = await startSystem({ REDIS_URL: node.url }, SERVICES);
  await node.ask('SET', 'someone:else', 'keeps this');
  const receiver = await startReceiver(500);
  const workspace = await system.workspace({ policy: { retry_schedule: Array(20).fill(5) } });
  for (let n = 0; n < 5; n++) await workspace.addEndpoint(`${receiver.url}/${n}`);
  await workspace.publishMany(4);
  await receiver.received(20);
  for (const count of [4, 3]) {
    await (await system.run('worker', { HOOKLINE_QUEUE_SHARDS: String(count) })).stop();
    await until(async () => (await boardOf(system)).length === count, 10_000);
  }
  receiver.answer = 200;
  await until(async () => (await system.sql(`SELECT FROM ended_deliveries WHERE status = 'delivered'`)).length === 20);
  const others = async () => (await node.ask('KEYS', '*')).filter((key) => !key.startsWith('hookline:queues:3:'));
  await until(async () => (await others()).length === 1);
  expect(await others()).toEqual(['someone:else']);
});

test('two Hooklines with prefixes share one Redis', async () => {
  const { url: REDIS_URL } = await startNode();
  const [idle, busy] = await Promise.all(
    ['a:', 'b:'].map((HOOKLINE_REDIS_PREFIX) => prepareSystem({ REDIS_URL, HOOKLINE_REDIS_PREFIX })),
  );
  await Promise.all([idle.run('worker'), busy.run('api')]);
  const receiver = await startReceiver();
  await (await addEndpoints(busy, 1, receiver)).publishMany(10);
  expect((await busy.admin.get('/stats/overview')).body.workers).toBe(0);
  await busy.run('worker');
  expect(await receiver.received(10)).toHaveLength(10);
});
