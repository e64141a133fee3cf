import { createServer } from 'node:net';
import { Redis } from 'ioredis';
import { ok } from '../../../test/support/caller.ts';
import { makeCertificate } from '../../../test/support/certificate.ts';
import { startMailServer } from '../../../test/support/mail-server.ts';
import { startNameServer } from '../../../test/support/name-server.ts';
import { hang, listenOnLoopback, startReceiver } from '../../../test/support/receiver.ts';
import { startSystem } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';

const trusted = makeCertificate();
const dns = await startNameServer({ 'wrong-name.test': ['127.0.0.1'] });
const mailServer = await startMailServer();
const system = await startSystem({
  ...dns.env,
  NODE_EXTRA_CA_CERTS: trusted.path,
  SMTP_URL: mailServer.url,
  HOOKLINE_METRICS_PORT: '0',
  LOG_LEVEL: 'trace',
});

/** Publishes one event to the target, and gives its delivery once that has ended. */
async function deliver(target, policy = {}) {
  const workspace = await system.workspace({ policy: { retry_schedule: [], ...policy } });
  const endpoint = await workspace.addEndpoint(target);
  await workspace.publish();
  const [{ id }] = await workspace.ended(endpoint);
  return ok(workspace.get(`${endpoint.path}/deliveries/${id}`));
}

const rawServer = async (onData) =>
  `http://127.0.0.1:${await listenOnLoopback(createServer((socket) => socket.on('error', () => {}).once('data', () => onData(socket))))}/`;

describe('a 200 is delivered, once, whatever its body does', () => {
  test.concurrent.each([
    ['50 MB', (response) => response.end(Buffer.alloc(50e6, 'a')), 'a'.repeat(2048)],
    ['NUL bytes', (response) => response.end('a\0b'), 'a\0b'],
    ['an emoji across the cut', (response) => response.end(`${'a'.repeat(2046)}😊`), 'a'.repeat(2046)],
    ['false gzip', (response) => response.setHeader('content-encoding', 'gzip').end('plain'), 'plain'],
    ['no body', (response) => response.end(), ''],
    [
      'a body that breaks off',
      (response) => response.setHeader('content-length', 99).write('half', () => response.destroy()),
      'half',
    ],
    ['a body that never ends', (response) => response.write('.'), '.'],
  ])('%s', async (_name, respond, kept) => {
    const receiver = await startReceiver((_, response) => void respond(response));
    expect(await deliver(receiver, { retry_schedule: [1] })).toMatchObject({
      status: 'delivered',
      attempts: [{ response_status: 200, response_body: kept }],
    });
    await until(() => receiver.open === 0);
    expect(receiver.requests).toHaveLength(1);
  });
});

describe('with two waits in the schedule, there are exactly three attempts', () => {
  test.concurrent.each([
    ['403', () => startReceiver(403), 'http_status'],
    ['an unknown name', () => 'https://missing.test/', 'dns'],
    ['an untrusted certificate', () => startReceiver(200, { tls: makeCertificate() }), 'tls'],
    [
      "another name's certificate",
      async () => `https://wrong-name.test:${(await startReceiver(200, { tls: trusted })).port}/`,
      'tls',
    ],
    ['a reset', () => rawServer((socket) => socket.resetAndDestroy()), 'connection'],
    ['an answer that is not HTTP', () => rawServer((socket) => socket.end('hello\r\n\r\n')), 'connection'],
    ['no answer', () => startReceiver(hang), 'timeout'],
    ['a name whose DNS stalls', () => 'https://stall.test/', 'dns'],
  ])('%s', async (name, target, code) => {
    const delivery = await deliver(await target(), {
      retry_schedule: [1, 1],
      timeout_seconds: /no answer|stalls/.test(name) ? 1 : 10,
    });
    const error = { code, message: expect.stringMatching(/\w/) };
    expect(delivery).toMatchObject({
      status: 'failed',
      attempt_count: 3,
      last_error: error,
      attempts: [1, 2, 3].map((number) => ({ number, status: 'failed', error })),
    });
    const [first, second] = delivery.attempts;
    expect(Date.parse(second.started_at) - Date.parse(first.started_at)).toBeGreaterThanOrEqual(
      1000 + first.duration_ms - 2,
    );
  });
});

test('https is delivered', async () => {
  const receiver = await startReceiver(200, { tls: trusted });
  expect((await deliver(receiver.url.replace('127.0.0.1', 'localhost'))).status).toBe('delivered');
});

test.each([302, 307])('a %i is not followed', async (status) => {
  const second = await startReceiver();
  const first = await startReceiver((_, response) => void response.writeHead(status, { location: second.url }).end());
  expect(await deliver(first)).toMatchObject({ status: 'failed', response_status: status });
  expect(second.requests).toEqual([]);
});

test.each([
  ['101 Switching Protocols\r\nUpgrade: x\r\nConnection: upgrade', 'failed'],
  ['103 Early Hints\r\n\r\nHTTP/1.1 204 OK', 'delivered'],
  ['999 Odd', 'failed'],
  ['304 Same', 'failed'],
])('HTTP/1.1 %j is %s', async (head, status) => {
  expect(
    (await deliver(await rawServer((socket) => socket.end(`HTTP/1.1 ${head}\r\n\r\n`)), { timeout_seconds: 1 })).status,
  ).toBe(status);
});

test('a kept socket that closes as it is reused costs no attempt', async () => {
  const used = new WeakSet();
  const receiver = await startReceiver((_, { socket }) =>
    used.has(socket) ? void socket.destroy() : (used.add(socket), 200),
  );
  for (let count = 0; count < 2; count++)
    expect(await deliver(receiver)).toMatchObject({ status: 'delivered', attempt_count: 1 });
  expect(receiver.requests).toHaveLength(3);
});

test('a kept socket that the receiver drops after holding the request is a failed attempt, and is not sent again', async () => {
  const receiver = await startReceiver();
  const workspace = await system.workspace({ policy: { retry_schedule: [] } });
  const endpoint = await workspace.addEndpoint(receiver);
  await workspace.publish();
  await workspace.ended(endpoint);
  receiver.answer = (_, { socket }) => void setTimeout(() => socket.destroy(), 1500);
  await workspace.publish();
  expect((await workspace.ended(endpoint, 2))[0]).toMatchObject({
    attempt_count: 1,
    last_error: { code: 'connection' },
  });
  expect(receiver.requests).toHaveLength(2);
});

test('a 200 with 20 KB of headers is delivered', async () => {
  const receiver = await startReceiver(
    (_, response) => void response.writeHead(200, { 'x-long': 'a'.repeat(20_000) }).end(),
  );
  expect(await deliver(receiver)).toMatchObject({ status: 'delivered', attempt_count: 1 });
});

test('when many get 429, Retry-After is a floor and the retries are spread', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [60] } });
  const endpoint = await workspace.addEndpoint(
    await startReceiver((_, response) => void response.writeHead(429, { 'retry-after': '1000' }).end()),
  );
  await workspace.publishMany(300);
  const log = await until(async () => {
    const all = await workspace.deliveries(endpoint);
    return all.every((delivery) => delivery.attempt_count === 1) && all;
  });
  const waits = log.map(({ next_attempt_at: next, attempts: [first] }) =>
    Math.round((Date.parse(next) - Date.parse(first.started_at) - first.duration_ms) / 1000),
  );
  expect(Math.min(...waits)).toBeGreaterThanOrEqual(1000);
  expect(Math.max(...waits)).toBeLessThanOrEqual(1100);
  expect(new Set(waits).size).toBeGreaterThan(50);
});

test('a name that turns private after registration is refused at every kind of attempt', async () => {
  const receiver = await startReceiver();
  const workspace = await system.workspace({ policy: { retry_schedule: [] } });
  const url = `https://moving.test:${receiver.port}/`;
  const endpoint = await workspace.addEndpoint(url);
  // Loopback, but outside the one address that is allowed.
  dns.records['moving.test'] = ['127.0.0.2'];
  await until(async () => (await workspace.patch(endpoint.path, { url })).body.error?.code === 'HOST_NOT_ALLOWED');
  expect((await workspace.post('/webhook-endpoints', { url, events: ['*'] })).body.error.code).toBe('HOST_NOT_ALLOWED');
  await workspace.publish();
  const [{ id }] = await workspace.ended(endpoint);
  await ok(workspace.post(`${endpoint.path}/deliveries/${id}/redeliver`));
  await ok(workspace.post(`${endpoint.path}/test`));
  expect((await workspace.ended(endpoint, 3)).map((delivery) => delivery.last_error.code)).toEqual(
    Array(3).fill('host_not_allowed'),
  );
});

test('no secret reaches a log line, an email, a metric, a job or a stored error', async () => {
  const receiver = await startReceiver(hang);
  const policy = { retry_schedule: [1], timeout_seconds: 1, alert_after_failures: 1 };
  const workspace = await system.workspace({ contact_email: 'leaks@example.com', policy });
  const endpoint = await workspace.addEndpoint(`${receiver.url.replace('//', '//user:MARKER@')}?token=MARKER`, {
    secret: 'MARKER-MARKER-MARKER',
    headers: { 'X-Key': 'MARKER' },
  });
  const event = await workspace.publish();
  await workspace.attempted(endpoint);
  const redis = new Redis(system.env.REDIS_URL);
  const [delivery] = await workspace.deliveries(endpoint);
  const job = await redis.hgetall((await redis.keys(`*:deliveries:${delivery.id}`))[0]);
  redis.disconnect();
  await until(() => mailServer.to('leaks@example.com').length > 0);

  const { start } = system.processes;
  const metrics = await (await fetch(`${start.metricsUrl}/metrics`)).text();
  const stored = await system.sql(
    `SELECT to_jsonb(e) - 'url' FROM endpoints e UNION ALL SELECT to_jsonb(a) FROM earlier_attempts a UNION ALL SELECT to_jsonb(d) FROM ended_deliveries d`,
  );
  const operator = await system.admin.get('/events?limit=500', { 'workspace-id': 'operator' });
  expect(job.data).toContain(endpoint.id);
  expect(JSON.stringify([start.output(), mailServer.mails, metrics, job, stored, operator.text])).not.toMatch(
    new RegExp(`MARKER|${btoa('user:MARKER')}|${workspace.key}`),
  );

  expect(start.lines().filter((line) => line.event_id === event.id)).toMatchObject([
    { request_id: expect.any(String) },
    { delivery_id: delivery.id, attempt: 1 },
    { delivery_id: delivery.id, attempt: 2 },
  ]);
  for (const sample of [
    'hookline_attempts_total{outcome="timeout"}',
    'hookline_events_published_total{result="new"}',
    'hookline_backlog_deliveries{state="retrying"}',
    'hookline_chore_runs_total{chore="alert",result="ok"}',
  ])
    expect(metrics).toContain(sample);
  expect(metrics).not.toMatch(/\b(ep|ws)_0/);
});
