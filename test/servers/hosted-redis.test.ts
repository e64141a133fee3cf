// Redis as hosted services and careful operators run it, and what a process does until it can use its Redis.
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { redisServerPath } from '../../apps/cli/src/servers/redis.ts';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { makeAuthority } from '../support/authority.ts';
import { cleanUpAfterEachTest } from '../support/clean-up.ts';
import { runHookline, startProcess } from '../support/process.ts';
import { listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { PASSWORD, startCluster, startNode } from '../support/redis-nodes.ts';
import { temporaryFolder } from '../support/servers.ts';
import { prepareSystem, startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

cleanUpAfterEachTest();

async function expectDelivery(system) {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  await workspace.addEndpoint(receiver);
  await workspace.publishMany(12);
  expect(await receiver.received(12)).toHaveLength(12);
}

async function askDoctor(env) {
  const { stdout } = await runHookline(['doctor', '--json'], { env });
  const findings = stdout.trim().split('\n');
  return findings.map((line) => JSON.parse(line)).find(({ check }) => check === 'Redis');
}

const readinessOf = async ({ metricsUrl }) => (await fetch(`${metricsUrl}/readyz`)).status;

/** One address in front of a node. Gives its URL. */
async function startFront(node, { request = (text) => text, answer = (text) => text }) {
  const server = createServer((client) => {
    const inner = connect(node.port, '127.0.0.1');
    for (const [from, to, change] of [
      [client, inner, request],
      [inner, client, answer],
    ]) {
      from.on('error', () => {}).on('close', () => to.destroy());
      from.setEncoding('latin1').on('data', (text) => to.write(change(text), 'latin1'));
    }
  });
  return `redis://:${PASSWORD}@127.0.0.1:${await listenOnLoopback(server)}`;
}

/** The node knows the command, of four letters, under another name. The front translates it for clients, but not for scripts. */
async function startRefusingInScripts(name) {
  const node = await startNode({ 'rename-command': `${name} mine` });
  const sent = new RegExp(`(\\*\\d\r\n\\$4\r\n)${name}\r\n`, 'gi');
  return startFront(node, { request: (text) => text.replace(sent, '$1mine\r\n') });
}

/** Names that end in `.test` are not asked of any name server: `known.test` is loopback, and the others do not exist. */
function stubNames() {
  const path = join(temporaryFolder(), 'names.cjs');
  writeFileSync(
    path,
    `const dns = require('node:dns');
const [real, realPromise] = [dns.lookup, dns.promises.lookup];
const missing = (name) => Object.assign(new Error('getaddrinfo ENOTFOUND ' + name), { code: 'ENOTFOUND' });
const isMissing = (name) => name.endsWith('.test') && name !== 'known.test';
const addressOf = (name) => (name === 'known.test' ? '127.0.0.1' : name);
dns.lookup = (name, ...rest) => (isMissing(name) ? setImmediate(rest.at(-1), missing(name)) : real(addressOf(name), ...rest));
dns.promises.lookup = (name, options) => (isMissing(name) ? Promise.reject(missing(name)) : realPromise(addressOf(name), options));
require('node:module').syncBuiltinESMExports();`,
  );
  return { NODE_OPTIONS: `--require "${path}"` };
}

test('a Redis that refuses INFO in scripts delivers', async () => {
  const system = await startSystem({ REDIS_URL: await startRefusingInScripts('info') });
  await expectDelivery(system);
  expect((await askDoctor(system.env)).status).toBe('ok');
});

test('one address that refuses keys of different slots delivers, and shows its queue', async () => {
  const node = await startNode({ 'cluster-enabled': 'yes', 'cluster-port': await freePort() });
  await node.ask('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
  await until(async () => (await node.ask('CLUSTER', 'INFO')).includes('cluster_state:ok'));
  await expect(node.ask('EXISTS', 'a', 'b')).rejects.toThrow('CROSSSLOT');
  const REDIS_URL = await startFront(node, { answer: (text) => text.replace('_mode:cluster', '_kind:cluster') });
  const system = await startSystem({ REDIS_URL });
  await expectDelivery(system);
  expect((await system.admin.get('~/admin/queues/api/queues?activeQueue=deliveries')).status).toBe(200);
});

test('a Redis that refuses the gate stops a worker and a janitor, and fails doctor, with its reason', async () => {
  const { env } = await prepareSystem({ REDIS_URL: await startRefusingInScripts('time') });
  const finding = await askDoctor(env);
  expect(finding).toMatchObject({
    status: 'fail',
    detail: expect.stringMatching(/refuses the script.*Unknown .*command/),
  });
  for (const command of ['worker', 'janitor'])
    expect(await runHookline([command], { env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(finding.detail),
    });
});

test('with a mistyped host, a worker and a janitor are not ready, and the API is', async () => {
  const settings = { REDIS_URL: 'redis://mistyped.test', HOOKLINE_METRICS_PORT: '0', ...stubNames() };
  const { processes, as } = await startSystem(settings, ['api', 'worker', 'janitor']);
  expect(await Promise.all([processes.api, processes.worker, processes.janitor].map(readinessOf))).toEqual([
    200, 503, 503,
  ]);
  expect((await as().get('~/readyz')).status).toBe(200);
  expect(processes.worker.output()).toContain('mistyped.test');
  expect(await processes.janitor.stop()).toBe(0);
});

test('a Redis that is away at start-up is waited for, and a later outage leaves a process ready', async () => {
  const node = await startNode();
  await node.stop();
  const system = await startSystem({ REDIS_URL: node.url, HOOKLINE_METRICS_PORT: '0' }, ['api', 'worker', 'janitor']);
  const refused = await system.run('worker', { REDIS_URL: node.url.replace(PASSWORD, 'wrong') });
  const { worker, janitor } = system.processes;
  await node.start();
  for (const running of [worker, janitor]) await until(async () => (await readinessOf(running)) === 200);
  await expectDelivery(system);
  expect([await refused.exited, refused.stderr()]).toEqual([1, expect.stringContaining('refuses the password')]);
  await node.stop();
  expect([await readinessOf(worker), await readinessOf(janitor)]).toEqual([200, 200]);
});

test('a Redis that is full, or a replica, fails doctor and is waited for', async () => {
  const node = await startNode({ maxmemory: '1' });
  const system = await startSystem({ REDIS_URL: node.url });
  expect(await askDoctor(system.env)).toMatchObject({ status: 'fail', detail: expect.stringContaining('full') });
  await node.ask('CONFIG', 'SET', 'maxmemory', 0);
  await node.ask('REPLICAOF', '127.0.0.1', (await startNode()).port);
  expect(await askDoctor(system.env)).toMatchObject({ status: 'fail', detail: expect.stringContaining('READONLY') });
  const worker = await system.run('worker', { HOOKLINE_METRICS_PORT: '0' });
  expect(await readinessOf(worker)).toBe(503);
  await node.ask('REPLICAOF', 'NO', 'ONE');
  await until(async () => (await readinessOf(worker)) === 200);
  await expectDelivery(system);
});

test("a cluster's other seeds serve when one name does not resolve, and the log and doctor name it", async () => {
  const { nodes, env } = await startCluster();
  const REDIS_URL = `redis://:${PASSWORD}@gone.test:${nodes[0].port},known.test:${nodes[1].port}`;
  const system = await startSystem({ ...env, REDIS_URL, ...stubNames() });
  await expectDelivery(system);
  expect(system.processes.start.output()).toContain('gone.test');
  expect(await askDoctor(system.env)).toMatchObject({ status: 'warn', detail: expect.stringContaining('gone.test') });
});

describe('TLS that asks for a client certificate, as Redis does by default', () => {
  const authority = makeAuthority('authority');
  const [server, client, stranger] = [authority.issue('server'), authority.issue('client'), makeAuthority('stranger')];
  const filesOf = ({ path, keyPath }) => ({ HOOKLINE_REDIS_CLIENT_CERT: path, HOOKLINE_REDIS_CLIENT_KEY: keyPath });
  const tls = {
    'tls-cert-file': `"${server.path}"`,
    'tls-key-file': `"${server.keyPath}"`,
    'tls-ca-cert-file': `"${authority.path}"`,
  };

  async function startTlsNode() {
    const port = await freePort();
    await startNode({ ...tls, 'tls-port': port });
    return { port, env: { REDIS_URL: `rediss://:${PASSWORD}@127.0.0.1:${port}`, NODE_EXTRA_CA_CERTS: authority.path } };
  }

  test('delivers with one, and otherwise says what is wrong', async () => {
    const { env } = await startTlsNode();
    const system = await startSystem({ ...env, ...filesOf(client) });
    await expectDelivery(system);
    for (const [settings, cause] of [
      [filesOf({}), /wants a client certificate.*HOOKLINE_REDIS_CLIENT_CERT/],
      [filesOf(stranger), /wants a client certificate that it trusts/],
      [filesOf({ path: client.path }), /Set both/],
      [filesOf({ ...client, keyPath: stranger.keyPath }), /certificate and its key.*mismatch/],
      [filesOf({ ...client, path: 'none.pem' }), /ENOENT.*none\.pem/],
      [{ REDIS_URL: env.REDIS_URL.replace('rediss', 'redis') }, /starts with rediss/],
    ]) {
      const { code, stderr } = await runHookline(['worker'], { env: Object.assign({}, system.env, settings) });
      expect([code, stderr.trim().split('\n')]).toEqual([1, [expect.stringMatching(cause)]]);
    }
  });

  test("delivers through a sentinel whose user has only the manual's rights, and so no INFO", async () => {
    const [master, folder, port] = [await startTlsNode(), temporaryFolder(), await freePort()];
    const rights = '+sentinel|get-master-addr-by-name +sentinel|sentinels +subscribe &+switch-master';
    const config = `bind 127.0.0.1
port 0
tls-port ${port}
tls-replication yes
${Object.entries(tls)
  .map((setting) => setting.join(' '))
  .join('\n')}
user default off
user hookline on >secret ${rights}
sentinel monitor mymaster 127.0.0.1 ${master.port} 1
sentinel auth-pass mymaster ${PASSWORD}
`;
    writeFileSync(join(folder, 'sentinel.conf'), config);
    await startProcess(redisServerPath(), ['sentinel.conf', '--sentinel'], { cwd: folder }).printed(/\+monitor/);
    const system = await startSystem({
      ...master.env,
      ...filesOf(client),
      REDIS_URL: `rediss://:${PASSWORD}@127.0.0.1:${port}`,
      HOOKLINE_REDIS_MODE: 'sentinel',
      HOOKLINE_REDIS_SENTINEL_USERNAME: 'hookline',
      HOOKLINE_REDIS_SENTINEL_PASSWORD: 'secret',
    });
    await expectDelivery(system);
    expect((await askDoctor(system.env)).status).toBe('ok');
  });
});
