import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { verify } from '@hookline/signing';
import { ok } from '../support/caller.ts';
import { makeCertificate } from '../support/certificate.ts';
import { startNameServer } from '../support/name-server.ts';
import { runHookline } from '../support/process.ts';
import { listenOnLoopback, startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

const system = await startSystem({}, ['api']);
const ONE_ATTEMPT = { policy: { retry_schedule: [] } };

test('the egress proxy carries every delivery, to checked addresses only, and its faults use up no attempt', async () => {
  const tunnels = [];
  let accepting = false;
  const proxy = createServer().on('connect', (request, client) => {
    client.on('error', () => {});
    if (!accepting || request.headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`)
      return client.end('HTTP/1.1 407 Who are you\r\n\r\n');
    tunnels.push(request.url);
    const server = connect(Number(request.url.split(':')[1]), '127.0.0.1', () =>
      client.write('HTTP/1.1 200 OK\r\n\r\n', () => client.pipe(server).pipe(client)),
    );
    server.on('error', () => client.destroy());
  });
  const [tls, dns] = [makeCertificate(), await startNameServer({ 'private.localhost.test': ['127.0.0.2'] })];
  const [plain, secure] = [await startReceiver(), await startReceiver(200, { tls })];
  const workspace = await system.workspace(ONE_ATTEMPT);
  const endpoints = [
    await workspace.addEndpoint(plain),
    await workspace.addEndpoint(secure.url.replace('127.0.0.1', 'localhost')),
    await workspace.addEndpoint(plain),
  ];
  await system.sql('UPDATE endpoints SET url = $2 WHERE id = $1', [
    endpoints[2].id,
    `https://private.localhost.test:${secure.port}/`,
  ]);
  const worker = await system.run('worker', {
    ...dns.env,
    NODE_EXTRA_CA_CERTS: tls.path,
    HOOKLINE_EGRESS_PROXY_URL: `http://me:p%40ss@127.0.0.1:${await listenOnLoopback(proxy)}`,
  });
  await workspace.publish();
  await worker.printed(/Check HOOKLINE_EGRESS_PROXY_URL/);
  accepting = true;

  const logs = await Promise.all(endpoints.map((endpoint) => workspace.ended(endpoint)));
  expect(logs.flat()).toMatchObject([
    { status: 'delivered', attempt_count: 1 },
    { status: 'delivered', attempt_count: 1 },
    { last_error: { code: 'host_not_allowed' } },
  ]);
  expect(new Set(tunnels)).toEqual(new Set([plain, secure].map(({ port }) => `127.0.0.1:${port}`)));
  await worker.stop();
});

test('a worker with the wrong key says so and uses up no attempt; after reencrypt that key is enough', async () => {
  const [workspace, receiver] = [await system.workspace(ONE_ATTEMPT), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver.url.replace('//', '//a:b@'), { headers: { 'X-Key': 'k' } });
  const rotation = await ok(workspace.post(`${endpoint.path}/rotate-secret`));
  const newKey = randomBytes(32).toString('base64');
  const worker = await system.run('worker', { HOOKLINE_ENCRYPTION_KEY: newKey });
  await workspace.publish();
  await worker.printed(/not in HOOKLINE_ENCRYPTION_KEY.*no attempt was used/);
  expect(await runHookline(['reencrypt'], { env: { ...system.env, HOOKLINE_ENCRYPTION_KEY: newKey } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Add it to the list'),
  });
  expect(
    (
      await runHookline(['reencrypt'], {
        env: { ...system.env, HOOKLINE_ENCRYPTION_KEY: `${newKey},${system.env.HOOKLINE_ENCRYPTION_KEY}` },
      })
    ).code,
  ).toBe(0);

  expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'delivered', attempt_count: 1 }]);
  const [{ raw, headers }] = receiver.requests;
  for (const { secret } of [endpoint, rotation]) verify(raw, headers, { secret });
  expect(headers).toMatchObject({ authorization: `Basic ${btoa('a:b')}`, 'x-key': 'k' });
  await worker.stop();
});

test('SIGTERM lets a request in flight finish and be recorded', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver);
  const release = receiver.holdAnswers();
  const worker = await system.run('worker');
  await workspace.publish();
  await receiver.received();
  const exited = worker.stop();
  await worker.printed(/stopping/);
  release();
  expect(await exited).toBe(0);
  expect(await workspace.deliveries(endpoint)).toMatchObject([{ status: 'delivered', attempt_count: 1 }]);
});

test('a frozen worker that wakes up cannot overwrite a success', async () => {
  const [workspace, receiver] = [await system.workspace(ONE_ATTEMPT), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver);
  const release = receiver.holdAnswers();
  const frozen = await system.run('worker');
  await workspace.publish();
  await receiver.received();
  frozen.signal('SIGSTOP');
  release(500);
  receiver.answer = 200;
  await system.run('worker');
  await workspace.ended(endpoint);
  frozen.signal('SIGCONT');
  await frozen.stop();
  expect(await workspace.deliveries(endpoint)).toMatchObject([{ status: 'delivered', last_error: null }]);
  expect(await ok(workspace.get(endpoint.path))).toMatchObject({ failing_since: null });
  expect(receiver.requests[1].headers['hookline-delivery-id']).toBe(
    receiver.requests[0].headers['hookline-delivery-id'],
  );
});

test('a chore that keeps failing holds up no other', async () => {
  await system.sql('ALTER TABLE requeue_state RENAME TO elsewhere');
  const janitor = await system.run('janitor');
  await janitor.printed(/"chore":"requeue".*a chore failed/);
  const workspace = await system.workspace({ policy: { event_retention_seconds: 1 } });
  await workspace.publish();
  await until(async () => (await ok(workspace.get('/events'))).data.length === 0);
  expect(janitor.output()).toContain('SMTP_URL is not set');
});
