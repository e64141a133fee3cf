import { readFileSync } from 'node:fs';
import { createServer } from 'node:tls';
import { connect } from 'node:net';
import { REQUIRED_COMMANDS } from '../../packages/queue/src/rights.ts';
import { makeCertificate } from '../support/certificate.ts';
import { cleanUpAfterEachTest } from '../support/clean-up.ts';
import { runHookline } from '../support/process.ts';
import { listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { PASSWORD, startCluster, startNode, startSentinels } from '../support/redis-nodes.ts';
import { ADMIN_KEY, prepareSystem, startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

cleanUpAfterEachTest();

const [node, cluster, sentinels] = await Promise.all([startNode(), startCluster(), startSentinels()]);
const { env: base } = await prepareSystem({ REDIS_URL: node.url });
const acl = /^ACL SETUSER hookline on >\S+ (.*)$/m
  .exec(readFileSync('docs/running/managed-servers.md', 'utf8'))[1]
  .split(' ');

async function addUser(nodes, name, rules) {
  for (const each of nodes) await each.ask('ACL', 'SETUSER', name, 'on', '>secret', ...rules);
  return `redis://${name}:secret@127.0.0.1:${nodes[0].port}`;
}

/** A TLS server that passes a connection on only if it names `localhost`, as hosted services do. */
async function startRoutingByName(certificate) {
  const server = createServer(certificate, (client) => {
    if (client.on('error', () => {}).servername !== 'localhost') return client.destroy();
    client.pipe(connect(node.port, '127.0.0.1').on('error', () => {})).pipe(client);
  });
  return `rediss://:${PASSWORD}@localhost:${await listenOnLoopback(server)}`;
}

const sentinelAsPlain = `redis://127.0.0.1:${sentinels.sentinels[0].port}`;
const certificate = makeCertificate();

test.each([
  ['a wrong password', { REDIS_URL: node.url.replace(PASSWORD, 'wrong') }, /password in REDIS_URL/],
  ['no password', { HOOKLINE_REDIS_URL: `redis://127.0.0.1:${node.port}` }, /password in HOOKLINE_REDIS_URL/],
  ['a refused database number', { REDIS_URL: `${node.url}/99` }, /database number in REDIS_URL/],
  ['a cluster node as one server', { REDIS_URL: cluster.nodes[0].url }, /HOOKLINE_REDIS_MODE=cluster/],
  ['a list as one server', { REDIS_URL: cluster.env.REDIS_URL }, /HOOKLINE_REDIS_MODE/],
  [
    'a list with and without TLS',
    { ...cluster.env, REDIS_URL: `${node.url},rediss://127.0.0.1:${node.port}` },
    /mixes/,
  ],
  ['a sentinel as one server', { REDIS_URL: sentinelAsPlain }, /HOOKLINE_REDIS_MODE/],
  ['one server as a cluster', { HOOKLINE_REDIS_MODE: 'cluster' }, /HOOKLINE_REDIS_MODE=standalone/],
  ['one server as a sentinel', { HOOKLINE_REDIS_MODE: 'sentinel' }, /HOOKLINE_REDIS_MODE/],
  ['an unknown master', { ...sentinels.env, HOOKLINE_REDIS_SENTINEL_NAME: 'x' }, /HOOKLINE_REDIS_SENTINEL_NAME/],
  ["no sentinels' password", { ...sentinels.env, HOOKLINE_REDIS_SENTINEL_PASSWORD: '' }, /SENTINEL_PASSWORD/],
  ['a user without INFO', { REDIS_URL: await addUser([node], 'a', [...acl, '-info']) }, /give it \+info/],
  ['a user without XADD', { REDIS_URL: await addUser([node], 'b', [...acl, '-xadd']) }, /give it \+xadd\./],
  ['a user without our keys', { REDIS_URL: await addUser([node], 'c', ['+@all', '~app:*']) }, /~hookline:\*/],
  ['an unknown CA', { REDIS_URL: await startRoutingByName(certificate) }, /NODE_EXTRA_CA_CERTS/],
])('%s stops a worker with one sentence, which doctor says too', async (_name, settings, cause) => {
  const env = { ...base, ...settings };
  const [worker, doctor] = await Promise.all([runHookline(['worker'], { env }), runHookline(['doctor'], { env })]);
  expect(worker.code).toBe(1);
  // ioredis prints a line of its own about a refused INFO, if it gets that far before the process ends.
  const ours = worker.stderr.replace(/^Skipping the ready check .*\n/gm, '');
  expect(ours.trim().split('\n')).toEqual([expect.stringMatching(cause)]);
  expect(doctor.stdout.replaceAll(/\s+/g, ' ')).toMatch(cause);
  expect(worker.stdout + worker.stderr + doctor.stdout).not.toContain(PASSWORD);
});

test("the manual's ACL has exactly the commands that start-up asks for", () => {
  expect(acl.filter((rule) => rule.startsWith('+'))).toEqual(REQUIRED_COMMANDS.map((name) => `+${name}`));
});

test.each([
  ['one server', [node], [], {}],
  ['a cluster', cluster.nodes, ['+cluster|slots', '+cluster|info', '+asking'], { HOOKLINE_REDIS_MODE: 'cluster' }],
])("on %s, a user with the manual's ACL is refused nothing", async (_name, nodes, more, settings) => {
  const REDIS_URL = await addUser(nodes, 'hookline', [...acl, ...more]);
  for (const each of nodes) await each.ask('ACL', 'LOG', 'RESET');
  const system = await startSystem({ ...settings, REDIS_URL }, ['api', 'worker', 'janitor']);
  const workspace = await system.workspace({ policy: { retry_schedule: [1] } });
  const receiver = await startReceiver(500);
  const endpoint = await workspace.addEndpoint(receiver, { rate_limit_per_second: 100 });
  await workspace.publish();
  await workspace.attempted(endpoint);
  const release = receiver.holdAnswers();
  await until(() => receiver.open > 0);
  for (const status of ['latest', 'delayed', 'waiting-children', 'active']) {
    const queues = await system.as(ADMIN_KEY).get(`~/admin/queues/api/queues?activeQueue=deliveries&status=${status}`);
    expect(queues.status).toBe(200);
  }
  // The job of a killed worker goes through BullMQ's scripts for stalled jobs.
  await system.processes.worker.stop('SIGKILL');
  release();
  await system.run('worker');
  expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'delivered' }]);
  expect((await system.as().get('~/readyz')).body.redis).toBe('up');
  const log = (await Promise.all(nodes.map((each) => each.ask('ACL', 'LOG')))).flat();
  // ioredis names its connections, and Bull Board lists them, but both go on without.
  const refused = log.map((entry) => entry[entry.indexOf('object') + 1]).filter((name) => !name.startsWith('client'));
  expect(refused).toEqual([]);
});

test('TLS names the host, in a database and under a prefix of its own', async () => {
  const system = await startSystem({
    REDIS_URL: `${await startRoutingByName(certificate)}/3`,
    NODE_EXTRA_CA_CERTS: certificate.path,
    HOOKLINE_REDIS_PREFIX: 'staging:',
  });
  const workspace = await system.workspace();
  const endpoint = await workspace.addEndpoint(await startReceiver());
  await workspace.publish();
  expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'delivered' }]);
  const keys = await node.ask('EVAL', `redis.call('SELECT', 3) return redis.call('KEYS', '*')`, 0);
  expect(new Set(keys.map((key) => key.split(':', 2).join(':')))).toEqual(new Set(['staging:hookline']));
});
