import { python, startRabbitMq } from '../support/brokers.ts';
import { ok } from '../support/caller.ts';
import { makeCertificate } from '../support/certificate.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';
import { expectNoTrace, POLICY, sendOne, verified } from './helpers.ts';

const certificate = makeCertificate();
const [rabbit, system] = await Promise.all([
  startRabbitMq({ certificate, settings: { max_message_size: 500_000 } }),
  startSystem({ LOG_LEVEL: 'debug' }, ['api', 'worker', 'janitor']),
]);
const workspace = await system.workspace({ policy: POLICY });
const pika = (code, more = {}) =>
  python(`import pika\nchannel = pika.BlockingConnection(pika.URLParameters(given['url'])).channel()\n${code}`, {
    url: rabbit.url,
    ...more,
  });
await pika(`
for name in ('bound', 'direct', 'busy'): channel.queue_declare(name, durable=True)
channel.queue_declare('full', durable=True, arguments={'x-max-length': 0, 'x-overflow': 'reject-publish'})
channel.queue_bind('bound', 'amq.topic', 'invoice.*')`);

const drain = (queue) =>
  pika(
    `result = []
while (got := channel.basic_get(given['queue'], auto_ack=True))[0]:
  result.append({**vars(got[1]), 'body': got[2].decode()})`,
    { queue },
  );
const to = (fields) => ({ destination: { type: 'rabbitmq', ...fields } });
const direct = to({ routing_key: 'direct' });

test("over TLS, a message of several frames is routed by the event's type, is persistent, and its signature holds", async () => {
  const settings = {
    ...to({ exchange: 'amq.topic' }),
    tls: { ca: String(certificate.cert) },
    headers: { 'X-Team': 'a' },
  };
  const data = { text: 'ü'.repeat(150_000) };
  const { endpoint, delivery, event } = await sendOne(workspace, rabbit.tlsUrl, settings, {
    type: 'invoice.paid',
    data,
  });
  expect(delivery).toMatchObject({ status: 'delivered', response_status: null });
  expect(delivery.attempts[0].url).toBe(`amqps://127.0.0.1:${rabbit.tlsPort}`);
  const [message] = await drain('bound');
  expect(message).toMatchObject({ delivery_mode: 2, message_id: event.id, content_type: 'application/json' });
  expect(verified(message.body, message.headers, endpoint).data).toEqual(data);
  expect([message.headers['x-team'], message.headers.authorization]).toEqual(['a', undefined]);
});

test('a test is sent, also to the virtual host written as %2F', async () => {
  const endpoint = await workspace.addEndpoint(`${rabbit.url}/%2F`, { ...direct, events: ['none'] });
  await ok(workspace.post(`${endpoint.path}/test`));
  expect((await workspace.ended(endpoint))[0].status).toBe('delivered');
  expect(await drain('direct')).toMatchObject([{ type: 'webhook.test' }]);
});

test.each([
  ['a message that no queue takes', rabbit.url, to({ exchange: 'amq.topic' }), 'destination', /NO_ROUTE.*Bind one/],
  ['a full queue', rabbit.url, to({ routing_key: 'full' }), 'destination', /did not take the message/],
  ['a wrong exchange', rabbit.url, to({ exchange: 'none' }), 'destination', /no exchange 'none'.*Create the exchange/],
  ['a wrong virtual host', `${rabbit.url}/none`, direct, 'destination', /Check the virtual host/],
  ['a wrong password', rabbit.url.replace('the-', 'not-'), direct, 'destination', /Check the URL's user and password/],
  ['no password', `amqp://127.0.0.1:${rabbit.port}`, direct, 'destination', /needs a user and a password/],
  ['an unknown authority', rabbit.tlsUrl, direct, 'tls', /SELF_SIGNED/],
  ['TLS to the plain port', rabbit.url.replace('amqp', 'amqps'), direct, 'tls', /handshake/],
  ['no TLS to its port', rabbit.tlsUrl.replace('amqps', 'amqp'), direct, 'connection', /the one for amqp:\/\//],
])('%s fails the attempt with the reason, and is tried again', async (_name, url, settings, code, reason) => {
  const { delivery } = await sendOne(workspace, url, settings);
  expect(delivery).toMatchObject({ status: 'pending', last_error: { code, message: expect.stringMatching(reason) } });
});

test('a message that is too large fails for good at once', async () => {
  const { delivery } = await sendOne(workspace, rabbit.url, direct, { data: { text: 'x'.repeat(600_000) } });
  expect(delivery).toMatchObject({ status: 'failed', attempt_count: 1, last_error: { code: 'destination' } });
});

test('killing the worker, and then the broker, loses nothing', async () => {
  const busy = await system.workspace({ policy: { ...POLICY, retry_schedule: Array(100).fill(1) } });
  const endpoint = await busy.addEndpoint(rabbit.url, { ...to({ routing_key: 'busy' }), max_concurrency: 4 });
  const published = [];
  // Each failed attempt makes a delivery larger, so one page may not hold them all.
  async function count(status, cursor = '') {
    const page = await ok(
      system.admin.get(`${endpoint.path}/deliveries?limit=500&status=${status}${cursor}`, { 'workspace-id': busy.id }),
    );
    return page.data.length + (page.has_more ? await count(status, `&cursor=${page.next_cursor}`) : 0);
  }
  async function underLoad(strike) {
    const before = await count('delivered');
    published.push(...(await busy.publishMany(240)));
    await until(async () => (await count('delivered')) > before);
    await strike();
  }
  await underLoad(() => system.processes.worker.stop('SIGKILL'));
  system.processes.worker2 = await system.run('worker');
  await underLoad(() => rabbit.kill());
  await rabbit.start();
  await until(async () => (await count('delivered')) === published.length, 90_000);
  expect(new Set((await drain('busy')).map(({ message_id }) => message_id))).toEqual(
    new Set(published.map(({ id }) => id)),
  );
});

test('the password is in no log, job or row', () =>
  expectNoTrace(system, ['rabbit-password', Buffer.from(`hookline:${rabbit.password}`).toString('base64')]));
