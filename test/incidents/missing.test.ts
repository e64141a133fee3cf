import { readHeaders } from '@hookline/db';
import { ok } from '../support/caller.ts';
import { DAY } from '../support/clocked-system.ts';
import { startReceiver } from '../support/receiver.ts';
import { admin, chores, clock, setUp, system } from '../support/stage.ts';
import { until } from '../support/until.ts';

const NOTHING = { count: 0, oldest_at: null, capped: false };
const missingOf = (workspace, endpoint) => ok(workspace.get(`${endpoint.path}/missing`));
const setStatus = (workspace, endpoint, status) => ok(workspace.patch(endpoint.path, { status }));

describe('what is missing', () => {
  test('stays in sight after one of the failed events has been redelivered', async () => {
    const { workspace, endpoint, receiver, send, recover } = await setUp();
    const [newest, ...others] = await send(4);
    receiver.answer = 200;
    await ok(workspace.post(`${endpoint.path}/deliveries/${newest.id}/redeliver`));
    await workspace.ended(endpoint, 5);

    expect(await workspace.deliveries(endpoint, `event_id=${newest.event_id}`)).toMatchObject([
      { status: 'delivered', arrived: true },
      { id: newest.id, status: 'failed', arrived: true },
    ]);
    expect(await workspace.deliveries(endpoint, 'missing=true')).toMatchObject(
      others.map(({ id }) => ({ id, arrived: false })),
    );
    const missing = await missingOf(workspace, endpoint);
    expect(missing).toEqual({ count: 3, oldest_at: newest.created_at, capped: false });
    expect(await recover({ since: missing.oldest_at })).toMatchObject({ queued: 3 });
    await workspace.ended(endpoint, 8);
    expect(await missingOf(workspace, endpoint)).toEqual(NOTHING);
    expect(await workspace.deliveries(endpoint, 'missing=true')).toEqual([]);
  });

  test('counts what a pause kept from it, and nothing that a recovery would not send', async () => {
    const workspace = await system.workspace();
    const receiver = await startReceiver();
    const endpoint = await workspace.addEndpoint(receiver, { events: ['t'], filter: { data: { $ne: 'filtered' } } });
    await setStatus(workspace, endpoint, 'disabled');
    await workspace.publish('u', 'other type');
    await workspace.publish('t', 'filtered');
    const erased = await workspace.publish('t', 'erased');
    await ok(admin.delete(`/events/${erased.id}/data`, { 'workspace-id': workspace.id }));
    clock.advance(1);
    const first = await workspace.publish('t', 'first pause');
    await setStatus(workspace, endpoint, 'enabled');
    await workspace.publish('t', 'live');
    await workspace.ended(endpoint);
    await setStatus(workspace, endpoint, 'disabled');
    await workspace.publish('t', 'second pause');

    const expected = { count: 2, oldest_at: first.created_at, capped: false };
    expect(await missingOf(workspace, endpoint)).toEqual(expected);
    await setStatus(workspace, endpoint, 'enabled');
    await ok(workspace.post(`${endpoint.path}/recover`, { since: first.created_at }));
    await workspace.ended(endpoint, 3);
    expect(receiver.requests.map(({ json }) => json.data).sort()).toEqual(['first pause', 'live', 'second pause']);
    expect(await missingOf(workspace, endpoint)).toEqual(NOTHING);
  });

  test('includes what came after a 410, and an event counts once however often it failed', async () => {
    const { workspace, endpoint, receiver, send, read } = await setUp({ disable_on_410: true });
    const [failed] = await send();
    receiver.answer = 410;
    await ok(workspace.post(`${endpoint.path}/deliveries/${failed.id}/redeliver`));
    await until(async () => (await read()).disabled_reason === 'gone');
    await workspace.publish();
    expect(await missingOf(workspace, endpoint)).toMatchObject({ count: 2 });
  });

  test('is kept, listed and recovered for as long as its event is, however soon the log is purged', async () => {
    const { workspace, endpoint, receiver, send, recover } = await setUp();
    const [failed] = await send();
    await setStatus(workspace, endpoint, 'disabled');
    const paused = await workspace.publishMany(2);
    await setStatus(workspace, endpoint, 'enabled');
    receiver.answer = 200;
    await workspace.publish();
    await workspace.ended(endpoint, 2);
    clock.advance(8 * DAY);
    await chores('purge');
    expect(await workspace.deliveries(endpoint)).toEqual([]);

    const first = await ok(workspace.get(`${endpoint.path}/missing/events?limit=2`));
    const second = await ok(workspace.get(`${endpoint.path}/missing/events?cursor=${first.next_cursor}`));
    expect([...first.data, ...second.data]).toEqual([
      { event_id: failed.event_id, event_type: 't', created_at: failed.created_at, reason: 'failed' },
      ...paused.map(({ id, type, created_at }) => ({ event_id: id, event_type: type, created_at, reason: 'disabled' })),
    ]);
    expect(await workspace.post(`${endpoint.path}/events/${paused[0].id}/send`)).toMatchObject({
      status: 202,
      body: { event_id: paused[0].id, origin: 'redeliver', status: 'pending', arrived: false },
    });
    await workspace.ended(endpoint);
    expect(await recover({ since: failed.created_at, events: ['t'] })).toMatchObject({ queued: 1, skipped: 0 });
    await workspace.ended(endpoint, 2);
    expect(await missingOf(workspace, endpoint)).toMatchObject({ count: 1 });
    clock.advance(90 * DAY);
    await chores('purge');
    expect(await missingOf(workspace, endpoint)).toEqual(NOTHING);
  });

  test('is nothing after a failed redelivery of an event that has arrived', async () => {
    const { workspace, endpoint, receiver, send } = await setUp({}, 200);
    const [{ event_id: id }] = await send();
    clock.advance(8 * DAY);
    await chores('purge');
    receiver.answer = 500;
    await ok(workspace.post(`${endpoint.path}/events/${id}/send`));
    expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'failed', arrived: true }]);
    expect(await missingOf(workspace, endpoint)).toEqual(NOTHING);
    const other = await (await system.workspace()).publish();
    expect((await workspace.post(`${endpoint.path}/events/${other.id}/send`)).status).toBe(404);
  });

  test('stops counting at 10,000', async () => {
    const { workspace, endpoint } = await setUp();
    await setStatus(workspace, endpoint, 'disabled');
    const [{ created_at }] = await workspace.publishMany(10_001);
    expect(await missingOf(workspace, endpoint)).toEqual({ count: 10_000, oldest_at: created_at, capped: true });
  });
});

test('redelivering at once from many sides leaves one pending delivery', async () => {
  const { workspace, endpoint, receiver, send, recover } = await setUp();
  const [failed] = await send();
  const answer = receiver.holdAnswers();
  const redeliver = () => ok(workspace.post(`${endpoint.path}/deliveries/${failed.id}/redeliver`));
  const [, ...answers] = await Promise.all([recover(), redeliver(), redeliver(), redeliver()]);
  expect(new Set(answers.map(({ id }) => id)).size).toBe(1);
  answer();
  expect(await workspace.ended(endpoint, 2)).toHaveLength(2);
});

test('an event says what became of it at each endpoint, and shows its keys when asked', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [DAY], disable_on_410: true } });
  const receiver = await startReceiver();
  const endpoints = {
    delivered: await workspace.addEndpoint(receiver),
    pending: await workspace.addEndpoint(await startReceiver(500)),
    failed: await workspace.addEndpoint(await startReceiver(410)),
    not_subscribed: await workspace.addEndpoint(receiver, { events: ['other'] }),
    filtered: await workspace.addEndpoint(receiver, { filter: { 'data.n': 2 } }),
    disabled: await workspace.addEndpoint(receiver),
    unknown: await workspace.addEndpoint(receiver, { events: ['other'] }),
  };
  await setStatus(workspace, endpoints.disabled, 'disabled');
  const keys = { resource_id: 'inv_1', ordering_key: 'acme', idempotency_key: 'inv_1:paid' };
  const { id } = await workspace.publish('t', { n: 1 }, keys);
  await setStatus(workspace, endpoints.disabled, 'enabled');
  await ok(workspace.patch(endpoints.unknown.path, { events: ['t'] }));
  endpoints.created_later = await workspace.addEndpoint(receiver);
  await Promise.all([workspace.ended(endpoints.delivered), workspace.ended(endpoints.failed)]);

  const outcomes = async () =>
    Object.fromEntries(
      (await ok(workspace.get(`/events/${id}/endpoints`))).data.map((each) => [each.endpoint_id, each.outcome]),
    );
  expect(await outcomes()).toEqual(
    Object.fromEntries(Object.entries(endpoints).map(([outcome, endpoint]) => [endpoint.id, outcome])),
  );
  expect(await ok(workspace.get(`/events/${id}?expand=keys`))).toMatchObject(keys);
  expect((await ok(workspace.get('/events?expand=keys'))).data).toMatchObject([keys]);
  expect(await ok(workspace.get(`/events/${id}`))).not.toHaveProperty('resource_id');

  clock.advance(8 * DAY);
  await chores('purge');
  expect(await outcomes()).toMatchObject({ [endpoints.delivered.id]: 'unknown' });
});

describe('the log', () => {
  test('keeps where an attempt went, and the masked headers of a failure or a test', async () => {
    const workspace = await system.workspace({ policy: { retry_schedule: [] } });
    const receiver = await startReceiver(({ headers }, response) => {
      response.writeHead(500, { 'set-cookie': 'session=1', 'x-echo': `got ${headers['x-token']}`, 'x-trace': 'abc' });
      response.end(`${headers['x-token']} ${headers.authorization} ${'x'.repeat(3000)}`);
    });
    const url = `${receiver.url.replace('//', '//user:the-password@')}?token=in-the-query`;
    const endpoint = await workspace.addEndpoint(url, { format: 'standard', headers: { 'X-Token': 'a-long-token' } });
    const event = await workspace.publish();
    const [{ id }] = await workspace.ended(endpoint);
    await ok(workspace.patch(endpoint.path, { url: (await startReceiver()).url }));
    const attemptOf = async (caller, deliveryId) => (await ok(caller.get(`/deliveries/${deliveryId}`))).attempts[0];

    const masked = '********';
    const signature = receiver.requests[0].headers['webhook-signature'];
    expect(await attemptOf(workspace, id)).toMatchObject({
      url: receiver.url,
      request_headers: { authorization: masked, 'x-token': masked, 'webhook-signature': signature },
      response_headers: { 'set-cookie': masked, 'x-echo': masked, 'x-trace': 'abc' },
      response_body: expect.stringMatching(/^\*{8} Basic \*{8} x+$/),
      response_truncated: true,
    });
    const rows = await system.sql('SELECT url, headers FROM ended_deliveries WHERE headers IS NOT NULL');
    const stored = JSON.stringify(rows.map((row) => [row.url, readHeaders(row.headers)]));
    expect(stored).not.toMatch(/a-long-token|Basic|session=|in-the-query|the-password/);
    const { key } = await ok(admin.post(`/workspaces/${workspace.id}/api-keys`, { scopes: ['read'] }));
    expect((await attemptOf(system.as(key), id)).request_headers['webhook-signature']).toBe(masked);

    const test = await ok(workspace.post(`${endpoint.path}/test`));
    await workspace.publish();
    const [success] = await workspace.ended(endpoint, 3);
    expect(await attemptOf(workspace, test.id)).toMatchObject({ status: 'delivered', response_truncated: false });
    expect(await attemptOf(workspace, success.id)).toMatchObject({ request_headers: null, response_headers: null });

    await ok(admin.delete(`/events/${event.id}/data`, { 'workspace-id': workspace.id }));
    expect(await attemptOf(workspace, id)).toMatchObject({ request_headers: null, response_headers: null });
  });

  test('of a deleted endpoint stays readable, to its own workspace alone', async () => {
    const { workspace, endpoint, send } = await setUp();
    const [{ id }] = await send();
    await ok(workspace.delete(endpoint.path));
    await chores('wake', 'purge');
    expect(await workspace.deliveries(endpoint)).toMatchObject([{ id }]);
    const other = await system.workspace();
    for (const path of [`/deliveries/${id}`, `${endpoint.path}/deliveries/${id}`]) {
      expect(await ok(workspace.get(path))).toMatchObject({ id, endpoint_id: endpoint.id });
      expect((await other.get(path)).status).toBe(404);
    }
  });

  test('says what a pending delivery waits for', async () => {
    const workspace = await system.workspace({ policy: { retry_schedule: [DAY] } });
    const endpoint = await workspace.addEndpoint(await startReceiver(500), { ordered: true });
    await workspace.publish();
    await workspace.attempted(endpoint);
    await workspace.publish();
    const waits = async () => (await workspace.deliveries(endpoint)).map((each) => each.waiting_for);
    expect(await waits()).toEqual(['order', null]);
    await ok(system.admin.post('/freezes', { workspace_id: workspace.id }));
    expect(await waits()).toEqual(['freeze', 'freeze']);
    await setStatus(workspace, endpoint, 'disabled');
    expect(await waits()).toEqual(['pause', 'pause']);
  });
});
