// Redis as it is run for high availability, from real nodes on loopback.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { redisServerPath } from '../../apps/cli/src/servers/redis.ts';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { startProcess } from './process.ts';
import { startRedis, temporaryFolder } from './servers.ts';
import { until } from './until.ts';

export const PASSWORD = 'the-password-of-the-nodes';
export const SENTINEL_PASSWORD = 'the-password-of-the-sentinels';
const SLOTS = 16_384;

/** Runs one command on a connection of its own. Rejects if the node is down. */
export async function askRedis({ port, password }, command) {
  const client = new Redis({ host: '127.0.0.1', port, password, retryStrategy: null, protocol: 2 });
  return client
    .on('error', () => {})
    .call(...command)
    .finally(() => client.disconnect());
}

export async function startNode(settings = {}) {
  const server = await startRedis({
    requirepass: PASSWORD,
    masterauth: PASSWORD,
    appendonly: 'no',
    'repl-diskless-sync-delay': '0',
    ...settings,
  });
  const port = Number(new URL(server.url).port);
  const node = Object.assign(server, {
    port,
    url: `redis://:${PASSWORD}@127.0.0.1:${port}`,
    ask: (...command) => askRedis({ port, password: PASSWORD }, command),
    isMaster: async () => (await node.ask('ROLE').catch(() => []))[0] === 'master',
    isInSync: async () => (await node.ask('INFO', 'replication')).includes('master_link_status:up'),
  });
  return node;
}

export async function startReplicaOf(master) {
  const replica = await startNode({ replicaof: `127.0.0.1 ${master.port}` });
  await until(replica.isInSync);
  return replica;
}

async function startSentinel(master) {
  const [folder, port] = [temporaryFolder(), await freePort()];
  const config = `bind 127.0.0.1
port ${port}
requirepass ${SENTINEL_PASSWORD}
sentinel monitor mymaster 127.0.0.1 ${master.port} 2
sentinel auth-pass mymaster ${PASSWORD}
sentinel down-after-milliseconds mymaster 3000
sentinel failover-timeout mymaster 4000
`;
  writeFileSync(join(folder, 'sentinel.conf'), config);
  await startProcess(redisServerPath(), ['sentinel.conf', '--sentinel'], { cwd: folder }).printed(/\+monitor/);
  return { port, ask: (...command) => askRedis({ port, password: SENTINEL_PASSWORD }, command) };
}

/** A master, a replica and three sentinels. `env` points Hookline at them. */
export async function startSentinels() {
  const master = await startNode();
  const nodes = [master, await startReplicaOf(master)];
  const sentinels = [await startSentinel(master), await startSentinel(master), await startSentinel(master)];
  const knowsAll = async ({ ask }) =>
    (await ask('SENTINEL', 'SENTINELS', 'mymaster')).length === 2 &&
    (await ask('SENTINEL', 'REPLICAS', 'mymaster')).some((fields) => fields[fields.indexOf('flags') + 1] === 'slave');
  const ready = () => until(async () => (await Promise.all(sentinels.map(knowsAll))).every(Boolean));
  await ready();
  return {
    nodes,
    sentinels,
    ready,
    env: {
      REDIS_URL: `redis://:${PASSWORD}@${sentinels.map(({ port }) => `127.0.0.1:${port}`).join()}`,
      HOOKLINE_REDIS_MODE: 'sentinel',
      HOOKLINE_REDIS_SENTINEL_PASSWORD: SENTINEL_PASSWORD,
    },
  };
}

/** Three masters with equal ranges of slots, and with `replicas` one replica for each. */
export async function startCluster({ replicas = false, settings = {} } = {}) {
  const nodes = [];
  for (let count = 0; count < (replicas ? 6 : 3); count++) {
    const busPort = await freePort();
    const own = { 'cluster-enabled': 'yes', 'cluster-port': busPort, 'cluster-node-timeout': 3000, ...settings };
    const node = await startNode(own);
    nodes.push(Object.assign(node, { busPort, id: await node.ask('CLUSTER', 'MYID') }));
  }
  const all = (check) => until(async () => (await Promise.all(nodes.map(check))).every(Boolean));
  for (const [index, node] of nodes.entries()) {
    await node.ask('CLUSTER', 'SET-CONFIG-EPOCH', index + 1);
    const [first, end] = [index, index + 1].map((part) => Math.round((part * SLOTS) / 3));
    if (index < 3) await node.ask('CLUSTER', 'ADDSLOTSRANGE', first, end - 1);
  }
  for (const node of nodes) await node.ask('CLUSTER', 'MEET', '127.0.0.1', nodes[0].port, nodes[0].busPort);
  const ready = () =>
    all(async ({ ask }) => {
      const known = await ask('CLUSTER', 'NODES');
      const agrees = nodes.every(({ id }) => known.includes(id)) && !/fail|handshake/.test(known);
      return agrees && (await ask('CLUSTER', 'INFO')).includes('cluster_state:ok');
    });
  await ready();
  for (const [index, node] of nodes.slice(3).entries()) await node.ask('CLUSTER', 'REPLICATE', nodes[index].id);
  await all(async (node) => (await node.isMaster()) || node.isInSync());
  await all(async ({ ask }) => (await ask('CLUSTER', 'NODES')).split('slave').length === nodes.length - 2);
  return {
    nodes,
    ready,
    env: {
      REDIS_URL: nodes
        .slice(0, 3)
        .map(({ url }) => url)
        .join(),
      HOOKLINE_REDIS_MODE: 'cluster',
    },
  };
}

export async function mastersAmong(nodes) {
  const roles = await Promise.all(nodes.map((node) => node.isMaster()));
  return nodes.filter((_node, index) => roles[index]);
}
