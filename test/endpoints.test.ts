import { ok } from './support/caller.ts';
import { hang, startReceiver } from './support/receiver.ts';
import { startSystem } from './support/system.ts';
import { until } from './support/until.ts';

const system = await startSystem();
const { admin } = system;
const somewhere = await startReceiver();

describe('registering', () => {
  test.each([
    [{ url: 'example.com/hook' }, 'url'],
    [{ url: 'ftp://127.0.0.1/' }, 'url'],
    [{ url: `${somewhere.url}\0` }, 'url'],
    [{ url: `${somewhere.url}/${'a'.repeat(2048)}` }, 'url'],
    [{ events: [] }, 'events'],
    [{ events: ['a*b'] }, 'events[0]'],
    [{ description: '\ud83c' }, 'description'],
    [{ secret: 'short' }, 'secret'],
    [{ secret: 'long enough, but not base64', format: 'standard' }, 'secret'],
    [{ max_concurrency: 257 }, 'max_concurrency'],
    [{ filter: { amount: 1 } }, 'filter'],
    [{ filter: { 'data.a': { $like: 1 } } }, '$like'],
    [{ headers: { 'X-A': 'a\r\nX-B: b' } }, 'headers.X-A'],
    [{ headers: { 'X-A\r\n': 'a' } }, 'headers'],
    [{ headers: { 'X-A': '1', 'x-a': '2' } }, 'headers.x-a'],
    ...[
      'Host',
      'content-md5',
      'Expect',
      'Proxy-Foo',
      'Transfer-Encoding',
      'hookline-signature',
      'Webhook-Id',
      'X-Hookline-Event',
    ].map((name) => [{ headers: { [name]: 'a' } }, name]),
    [{ url: somewhere.url.replace('//', '//a:b@'), headers: { authorization: 'a' } }, 'Authorization'],
  ])('%j is refused by name, at creation and by PATCH', async (fields, named) => {
    const workspace = await system.workspace();
    const { path } = await workspace.addEndpoint(somewhere);
    for (const answer of [
      await workspace.post('/webhook-endpoints', { url: somewhere.url, events: ['*'], ...fields }),
      await workspace.patch(path, fields),
    ]) {
      expect(answer.body.error).toMatchObject({ code: 'VALIDATION_FAILED', message: expect.stringContaining(named) });
    }
  });

  test('of 30 creations at once, exactly 20 succeed', async () => {
    const workspace = await system.workspace();
    const answers = await Promise.all(
      Array.from({ length: 30 }, () => workspace.post('/webhook-endpoints', { url: somewhere.url, events: ['*'] })),
    );
    expect(answers.map(({ body }) => body.error?.code ?? 'made').sort()).toEqual([
      ...Array(10).fill('ENDPOINT_LIMIT'),
      ...Array(20).fill('made'),
    ]);
  });

  test('a taken external_id is 409 even at the limit, and is free after a deletion', async () => {
    const workspace = await system.workspace({ policy: { max_endpoints: 1 } });
    const { path, secret } = await workspace.addEndpoint(somewhere, { external_id: 'old-7' });
    expect(
      (await workspace.post('/webhook-endpoints', { url: somewhere.url, events: ['*'], external_id: 'old-7' })).status,
    ).toBe(409);
    expect((await workspace.get('/webhook-endpoints')).text + (await workspace.get(path)).text).not.toContain(secret);
    await ok(workspace.delete(path));
    expect((await workspace.get(path)).status).toBe(404);
    await workspace.addEndpoint(somewhere, { external_id: 'old-7' });
  });

  test('a URL is trimmed, and changed by nothing but URL parsing', async () => {
    const [workspace, receiver] = [await system.workspace(), await startReceiver()];
    const path = '/a%20b%22//c%zz?q=%20%22+x&y&%7e=~';
    const endpoint = await workspace.addEndpoint(`  http://my_host.localhost:${receiver.port}${path}\n`);
    await workspace.publish();
    expect(endpoint.url).toBe(`http://my_host.localhost:${receiver.port}${path}`);
    expect(await receiver.received()).toMatchObject([
      { url: path, headers: { host: `my_host.localhost:${receiver.port}` } },
    ]);
  });
});

describe('credentials', () => {
  test('are sent, never shown, kept on their origin and dropped off it', async () => {
    const [workspace, receiver, elsewhere] = [await system.workspace(), await startReceiver(), await startReceiver()];
    const endpoint = await workspace.addEndpoint(receiver.url.replace('//', '//us%40er:50%off@'), {
      headers: { 'X-Api-Key': 'k1' },
    });
    expect(endpoint).toMatchObject({ url: receiver.url, headers: { 'X-Api-Key': '********' }, has_basic_auth: true });
    await ok(
      workspace.patch(endpoint.path, { url: `${receiver.url}/2`, headers: { ...endpoint.headers, 'X-More': 'k2' } }),
    );
    await workspace.publish();
    expect((await receiver.received())[0].headers).toMatchObject({
      authorization: `Basic ${btoa('us@er:50%off')}`,
      'x-api-key': 'k1',
      'x-more': 'k2',
    });

    expect((await workspace.patch(endpoint.path, { url: elsewhere.url, headers: endpoint.headers })).status).toBe(422);
    await ok(workspace.patch(endpoint.path, { url: elsewhere.url }));
    await workspace.publish();
    expect(Object.keys((await elsewhere.received())[0].headers).filter((name) => /^(x-|auth)/.test(name))).toEqual([]);
  });
});

test('a filter compares numbers exactly, and with decimal strings by value', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const filter = '{"data.amount":{"$gte":50,"$lt":9007199254740993},"data.asset":"USDT"}';
  expect(
    (await workspace.post('/webhook-endpoints', `{"url":"${receiver.url}","events":["*"],"filter":${filter}}`)).text,
  ).toContain(filter);
  const counts = [];
  for (const amount of ['"50.000000"', '"49.999999999999999999"', '9007199254740992', '9007199254740993', 'null']) {
    counts.push(
      (await ok(workspace.post('/events', `{"type":"t","data":{"amount":${amount},"asset":"USDT"}}`))).delivery_count,
    );
  }
  expect(counts).toEqual([1, 0, 1, 0, 0]);
});

describe('while a delivery waits', () => {
  async function waitingDelivery() {
    const [workspace, receiver] = [
      await system.workspace({ policy: { retry_schedule: [3600, 3600] } }),
      await startReceiver((_, response) => void response.writeHead(500).end('private')),
    ];
    const endpoint = await workspace.addEndpoint(receiver);
    const event = await workspace.publish('t', 'private', { idempotency_key: 'k' });
    const delivery = await workspace.attempted(endpoint);
    return { workspace, receiver, endpoint, event, delivery, path: `${endpoint.path}/deliveries/${delivery.id}` };
  }

  test('redelivering it brings its next attempt forward, to the URL of now', async () => {
    const { workspace, endpoint, delivery, path } = await waitingDelivery();
    const moved = await startReceiver();
    await ok(workspace.patch(endpoint.path, { url: moved.url }));
    expect(await workspace.post(`${path}/redeliver`)).toMatchObject({
      status: 202,
      body: { id: delivery.id, status: 'pending' },
    });
    expect(await workspace.ended(endpoint)).toMatchObject([{ id: delivery.id, status: 'delivered', attempt_count: 2 }]);
    expect((await ok(workspace.get(endpoint.path))).failing_since).toBeNull();
  });

  test.each(['endpoint', 'workspace'])('deleting its %s ends it', async (what) => {
    const { workspace, receiver, endpoint, delivery } = await waitingDelivery();
    await ok(what === 'endpoint' ? workspace.delete(endpoint.path) : admin.delete(`/workspaces/${workspace.id}`));
    await until(
      async () => (await system.sql('SELECT FROM owed WHERE event_id = $1', [delivery.event_id])).length === 0,
    );
    expect(receiver.requests).toHaveLength(1);
  });

  test('erasing its event fails it, and leaves no payload or response', async () => {
    const { workspace, endpoint, event, path } = await waitingDelivery();
    expect((await admin.delete(`/events/${event.id}/data`)).status).toBe(204);
    expect(await ok(workspace.get(path))).toMatchObject({
      status: 'failed',
      last_error: { code: 'erased' },
      request_body: null,
      attempts: [{ response_body: null }],
    });
    expect((await ok(workspace.get('/events'))).data).toMatchObject([{ id: event.id, data: null, erased: true }]);
    expect((await workspace.post(`${path}/redeliver`)).status).toBe(409);
    expect(await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }))).toMatchObject({
      status: 'done',
      queued: 0,
    });
    expect((await workspace.post('/events', { type: 't', data: 'private', idempotency_key: 'k' })).status).toBe(200);
  });
});

test('an attempt in flight when its endpoint is disabled is logged, and then its delivery fails', async () => {
  const workspace = await system.workspace({ preset: 'standard' });
  const receiver = await startReceiver(({ json }, response) => {
    if (json.type === 'gone') return 410;
    receiver.held = response;
  });
  const endpoint = await workspace.addEndpoint(receiver);
  await workspace.publish('held');
  await receiver.received();
  await workspace.publish('gone');
  await until(async () => (await ok(workspace.get(endpoint.path))).status === 'disabled');
  receiver.held.writeHead(500).end('too late');
  const [, { id }] = await workspace.ended(endpoint, 2);
  expect(await ok(workspace.get(`${endpoint.path}/deliveries/${id}`))).toMatchObject({
    status: 'failed',
    last_error: { code: 'endpoint_disabled' },
    attempts: [{ response_status: 500, response_body: 'too late', error: { code: 'http_status' } }],
  });
});

test('a pause holds pending deliveries, and events published meanwhile are left for recover', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver, { max_concurrency: 1 });
  const release = receiver.holdAnswers();
  await workspace.publishMany(3);
  await receiver.received();
  expect(await ok(workspace.patch(endpoint.path, { status: 'disabled' }))).toMatchObject({
    status: 'disabled',
    disabled_reason: 'manual',
  });
  release();
  expect((await workspace.publish('t', { n: 3 })).delivery_count).toBe(0);
  expect((await workspace.post(`${endpoint.path}/test`)).body.error.code).toBe('ENDPOINT_DISABLED');
  await until(async () => (await ok(admin.get('/stats/overview'))).backlog.paused === 2);
  expect(receiver.requests).toHaveLength(1);

  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  await workspace.ended(endpoint, 3);
  expect(await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }))).toMatchObject({
    status: 'done',
    queued: 1,
    skipped: 0,
  });
  await workspace.ended(endpoint, 4);
  expect(receiver.requests.map(({ json }) => json.data.n)).toEqual([0, 1, 2, 3]);
});

test('a test event goes to one endpoint, once, and leaves no mark on the feed or its health', async () => {
  const [workspace, receiver, other] = [
    await system.workspace({ preset: 'standard' }),
    await startReceiver(410),
    await startReceiver(hang),
  ];
  const endpoint = await workspace.addEndpoint(receiver, { events: ['invoice.*'], format: 'combined' });
  await workspace.addEndpoint(other);
  expect(await workspace.post(`${endpoint.path}/test`)).toMatchObject({
    status: 202,
    body: { origin: 'test', event_type: 'webhook.test' },
  });
  expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'failed', attempt_count: 1 }]);
  expect([receiver.requests[0].json, other.requests]).toMatchObject([{ type: 'webhook.test', sequence: null }, []]);
  expect((await ok(workspace.get('/events'))).data).toEqual([]);
  expect(await ok(workspace.get(endpoint.path))).toMatchObject({ status: 'enabled', failing_since: null });
});

test('the log is filtered, counted in the stats, and served in capitals under /v2/webhooks', async () => {
  const [workspace, receiver] = [
    await system.workspace({ policy: { retry_schedule: [] } }),
    await startReceiver(({ json }) => (json.type === 'good' ? 204 : 403)),
  ];
  const endpoint = await workspace.addEndpoint(receiver);
  await workspace.publishMany(3, (n) => ({ type: n ? 'good' : 'bad' }));
  const [{ created_at: time }] = await workspace.ended(endpoint, 3);
  const count = async (query) => (await workspace.deliveries(endpoint, query)).length;
  expect(await Promise.all(['status=FAILED', 'event_type=good', `since=${time}`, `until=${time}`].map(count))).toEqual([
    1, 2, 3, 0,
  ]);
  expect((await workspace.get(`~/v2/webhooks/${endpoint.id}/deliveries?status=failed`)).body.data).toMatchObject([
    { status: 'FAILED', response_status: 403 },
  ]);
  expect((await workspace.get('~/v2/webhooks')).body.data).toMatchObject([{ id: endpoint.id, status: 'enabled' }]);
  await until(async () =>
    (await ok(workspace.get('/stats/endpoints'))).data.some(({ delivered, failed }) => delivered === 2 && failed === 1),
  );
  for (const range of ['1h', '24h', '7d', '30d'])
    expect(await ok(workspace.get(`${endpoint.path}/stats?range=${range}`))).toMatchObject({ delivered: 2, failed: 1 });
});

test('an endpoint can be made paused', async () => {
  const workspace = await system.workspace();
  const endpoint = await workspace.addEndpoint(await startReceiver(), { status: 'disabled' });
  expect(endpoint).toMatchObject({ status: 'disabled', disabled_reason: 'manual' });
  expect((await workspace.publish()).delivery_count).toBe(0);
});

test('the end of time, in any zone, can bound a recovery', async () => {
  const workspace = await system.workspace();
  const { path } = await workspace.addEndpoint(await startReceiver());
  await ok(workspace.post(`${path}/recover`, { since: '2020-01-01', until: '9999-12-31T23:59:59-05:00' }));
  expect((await ok(workspace.get(`${path}/recoveries`))).data).toMatchObject([{ until: '9999-12-31T23:59:59.999Z' }]);
});
