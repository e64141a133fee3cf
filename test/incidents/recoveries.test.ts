import { isDeepStrictEqual } from 'node:util';
import { ok } from '../support/caller.ts';
import { DAY } from '../support/clocked-system.ts';
import { startReceiver } from '../support/receiver.ts';
import { chores, clock, system } from '../support/stage.ts';
import { until } from '../support/until.ts';

const SINCE = { since: '2020-01-01' };

/** An enabled endpoint that has missed that many events in a pause. */
async function afterPause(count, settings = {}, more = undefined) {
  const workspace = await system.workspace({ policy: { retry_schedule: [DAY] } });
  const receiver = await startReceiver();
  const endpoint = await workspace.addEndpoint(receiver, settings);
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  await workspace.publishMany(count, more);
  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  await chores('wake');
  const pathOf = ({ id }) => `${endpoint.path}/recoveries/${id}`;
  return {
    workspace,
    receiver,
    endpoint,
    recover: (fields = {}) => ok(workspace.post(`${endpoint.path}/recover`, { ...SINCE, ...fields })),
    preview: (fields = {}) => ok(workspace.post(`${endpoint.path}/recover/preview`, { ...SINCE, ...fields })),
    read: (recovery) => ok(workspace.get(pathOf(recovery))),
    stop: (recovery) => ok(workspace.delete(pathOf(recovery))),
    missing: async () => (await ok(workspace.get(`${endpoint.path}/missing`))).count,
    arrivals: () => receiver.requests.map(({ json }) => json.data.n ?? json.data),
  };
}

test('a preview counts by type what a recovery then sends, and `events` narrows both', async () => {
  const types = ['invoice.paid', 'user.made', 'invoice.sent', 'invoice.paid'];
  const { workspace, endpoint, recover, preview, missing, arrivals } = await afterPause(4, {}, (n) => ({
    type: types[n],
  }));
  expect(await preview()).toMatchObject({ count: 4, capped: false });
  expect(await preview({ events: ['invoice.*'] })).toMatchObject({
    count: 3,
    types: [
      { type: 'invoice.paid', count: 2 },
      { type: 'invoice.sent', count: 1 },
    ],
  });
  expect(await workspace.deliveries(endpoint)).toEqual([]);
  expect(await recover({ events: ['invoice.*'] })).toMatchObject({ status: 'done', queued: 3 });
  await workspace.ended(endpoint, 3);
  expect(arrivals().sort((a, b) => a - b)).toEqual([0, 2, 3]);
  expect(await missing()).toBe(1);
  for (const fields of [{ events: [] }, { rate_per_second: 0 }])
    expect((await workspace.post(`${endpoint.path}/recover`, { ...SINCE, ...fields })).status).toBe(422);
});

test('events from before the endpoint was made need `include_earlier`, and are sent once', async () => {
  const workspace = await system.workspace();
  await workspace.publish();
  clock.advance(60);
  const endpoint = await workspace.addEndpoint(await startReceiver());
  const recover = (fields) => ok(workspace.post(`${endpoint.path}/recover`, { ...SINCE, ...fields }));
  expect(await recover({})).toMatchObject({ queued: 0, effective_since: endpoint.created_at });
  const earlier = { include_earlier: true };
  expect(await recover(earlier)).toMatchObject({ queued: 1, effective_since: '2020-01-01T00:00:00.000Z' });
  await workspace.ended(endpoint);
  expect(await recover(earlier)).toMatchObject({ queued: 0, skipped: 0 });
  clock.advance(8 * DAY);
  await chores('purge');
  expect(await recover(earlier)).toMatchObject({ queued: 0, skipped: 1 });
});

test('a recovery says what became of its deliveries, and counts the retries that it brings forward', async () => {
  const { workspace, endpoint, receiver, recover, preview, read } = await afterPause(3);
  receiver.answer = ({ json }) => (json.data.n === 0 ? 200 : 500);
  const first = await recover();
  await until(async () => (await read(first)).outcomes.pending === 0);
  expect((await read(first)).outcomes).toEqual({ delivered: 1, pending: 0, retrying: 2, failed: 0, capped: false });

  clock.advance(1);
  expect(await preview()).toMatchObject({ count: 0, retried: 2 });
  const second = await recover();
  expect(second).toMatchObject({ queued: 0, retried: 2 });
  await workspace.ended(endpoint, 3);
  expect((await read(second)).outcomes).toMatchObject({ delivered: 0, retrying: 0, failed: 2 });
});

test('a live event goes ahead of recovered ones', async () => {
  const { workspace, endpoint, receiver, recover, arrivals } = await afterPause(20, { max_concurrency: 1 });
  const answer = receiver.holdAnswers();
  await recover();
  await receiver.received();
  expect(await workspace.deliveries(endpoint)).toHaveLength(1);
  clock.advance(1);
  await workspace.publish('t', 'live');
  answer();
  await workspace.ended(endpoint, 21);
  expect(arrivals().indexOf('live')).toBe(1);
});

test('on an ordered endpoint, recovered events of a key go one at a time, apart from the live ones', async () => {
  const { workspace, endpoint, receiver, recover, arrivals } = await afterPause(
    12,
    { ordered: true, max_concurrency: 4 },
    () => ({ ordering_key: 'k' }),
  );
  receiver.answer = 500;
  await recover();
  await until(async () => (await workspace.deliveries(endpoint)).at(-1).attempt_count === 1);
  receiver.answer = 200;
  await workspace.publish('t', 'live', { ordering_key: 'k' });
  await workspace.attempted(endpoint);
  clock.advance(2 * DAY);
  await system.wakeDue();
  await until(async () => (await chores('recover'), receiver.requests.length === 14));
  expect(arrivals()).toEqual([0, 'live', ...Array(12).keys()]);
  expect(receiver.mostOpen).toBe(1);
});

test('an older event that a second recovery adds to a line waits for the one in flight', async () => {
  const { workspace, endpoint, receiver, recover, arrivals } = await afterPause(3, { ordered: true }, (n) => ({
    type: n === 1 ? 'a' : 'b',
  }));
  const answer = receiver.holdAnswers();
  await recover({ events: ['a'] });
  await receiver.received();
  await recover();
  expect((await workspace.deliveries(endpoint)).map((each) => each.waiting_for)).toEqual(['order', 'order', null]);
  answer();
  await workspace.ended(endpoint, 3);
  expect([arrivals(), receiver.mostOpen]).toEqual([[1, 0, 2], 1]);
});

test('a type that is added later is sent once, and what was owed is never skipped', async () => {
  const { workspace, endpoint, recover, arrivals } = await afterPause(0, { events: ['a'] });
  for (const type of ['b', 'a', 'b', 'a']) await workspace.publish(type, type);
  await workspace.ended(endpoint, 2);
  clock.advance(8 * DAY);
  await chores('purge');
  await ok(workspace.patch(endpoint.path, { events: ['a', 'b'] }));
  await chores('expire');
  expect(await recover()).toMatchObject({ queued: 2, skipped: 0 });
  await workspace.ended(endpoint, 2);
  expect(await recover()).toMatchObject({ queued: 0, skipped: 0 });
  clock.advance(8 * DAY);
  await chores('purge');
  expect(await recover()).toMatchObject({ queued: 0, skipped: 2 });
  expect(arrivals()).toEqual(['a', 'a', 'b', 'b']);
});

test('each event is judged by the subscription of its time, however many there have been', async () => {
  const { workspace, endpoint, recover, arrivals } = await afterPause(0);
  const numbers = Array.from({ length: 20 }, (_, n) => n);
  for (const n of numbers) {
    await ok(workspace.patch(endpoint.path, { filter: { 'data.n': n % 3 === 0 ? n : -n } }));
    await workspace.publish('t', { n });
  }
  await workspace.ended(endpoint, 7);
  await ok(workspace.patch(endpoint.path, { filter: null }));
  expect(await recover()).toMatchObject({ queued: 13 });
  await workspace.ended(endpoint, 20);
  expect(arrivals().sort((a, b) => a - b)).toEqual(numbers);
});

// A pace goes by real time. These tests set a lower bound on the gaps, which a slow machine cannot break by much.
describe('a pace', () => {
  const mostInASecond = (requests) =>
    Math.max(...requests.map(({ at }) => requests.filter((other) => other.at >= at && other.at < at + 1000).length));

  test('holds for retries that fell due in a pause, when the recovery enables the endpoint', async () => {
    const { workspace, endpoint, receiver, recover, preview, read } = await afterPause(0);
    receiver.answer = 500;
    await workspace.publishMany(12);
    await until(async () => (await workspace.deliveries(endpoint)).every((each) => each.attempt_count === 1));
    await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
    clock.advance(2 * DAY);
    const { created_at: since } = await workspace.publish();
    receiver.answer = 200;
    const fields = { since, enable: true, rate_per_second: 5 };
    const { key } = await ok(system.admin.post('/operator-keys', { name: 'support', role: 'support' }));
    const bySupport = await system.as(key, { 'workspace-id': workspace.id }).post(`${endpoint.path}/recover`, fields);
    expect(bySupport.status).toBe(403);
    expect(await preview(fields)).toMatchObject({ count: 1, retried: 12 });

    const recovery = await recover(fields);
    await system.wakeDue();
    await workspace.ended(endpoint, 13);
    await until(async () => (await read(recovery)).status === 'done');
    expect(await read(recovery)).toMatchObject({ queued: 1, retried: 12, outcomes: { delivered: 13 } });
    expect(mostInASecond(receiver.requests.slice(12))).toBeLessThanOrEqual(6);
  });

  test.each(['pause', 'freeze'])('holds after a %s', async (hold) => {
    const { workspace, endpoint, receiver, recover } = await afterPause(12);
    await recover({ rate_per_second: 5 });
    await receiver.received(2);
    const freeze =
      hold === 'freeze' &&
      (await ok(system.admin.post('/freezes', { workspace_id: workspace.id, events: ['thing.*'] })));
    if (!freeze) await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
    await chores('recover');
    clock.advance(60);
    await ok(
      freeze ? system.admin.delete(`/freezes/${freeze.id}`) : workspace.patch(endpoint.path, { status: 'enabled' }),
    );
    await chores('wake', 'recover');
    await workspace.ended(endpoint, 12);
    expect(mostInASecond(receiver.requests)).toBeLessThanOrEqual(6);
  });
});

describe('stopping', () => {
  test.each([false, true])('leaves what was not sent missing again (ordered: %s)', async (ordered) => {
    const { receiver, recover, read, stop, missing } = await afterPause(10, {
      ordered,
      max_concurrency: ordered ? 32 : 1,
    });
    const answer = receiver.holdAnswers();
    const recovery = await recover();
    const queued = ordered ? 10 : 1;
    expect(recovery).toMatchObject({ status: ordered ? 'done' : 'running', queued });
    await receiver.received();
    await stop(recovery);
    answer();
    await until(async () => (await read(recovery)).outcomes.delivered === 1);
    await chores('recover');
    expect(await read(recovery)).toMatchObject({
      status: 'cancelled',
      queued,
      waiting: 0,
      outcomes: { failed: queued - 1 },
    });
    expect([receiver.requests.length, await missing()]).toEqual([1, 9]);

    await recover();
    await receiver.received(10);
    expect(await missing()).toBe(0);
  });

  test('and recovering again at once sends nothing twice that is in flight', async () => {
    const { workspace, endpoint, receiver, recover, stop } = await afterPause(40);
    const answer = receiver.holdAnswers();
    const first = await recover();
    await receiver.received(32);
    await stop(first);
    expect(await recover()).toMatchObject({ queued: 8 });
    answer();
    expect(await workspace.ended(endpoint, 40)).toMatchObject(Array(40).fill({ status: 'delivered' }));
    expect(receiver.requests).toHaveLength(40);
  });

  test('leaves what it has yet to end to the next recovery, which keeps it in order', async () => {
    const { workspace, endpoint, receiver, recover, stop, arrivals } = await afterPause(400, { ordered: true });
    const answer = receiver.holdAnswers();
    const first = await recover();
    await receiver.received();
    await stop(first);
    expect(await recover()).toMatchObject({ queued: 399 });
    await chores('wake');
    answer();
    await receiver.received(400);
    await until(async () => (await workspace.deliveries(endpoint, 'status=pending')).length === 0);
    expect(arrivals()).toEqual([...Array(400).keys()]);
  });

  test('ends what a freeze has caught on its way out', async () => {
    const { workspace, endpoint, receiver, recover, read, stop, missing } = await afterPause(10);
    await ok(system.admin.post('/freezes', { workspace_id: workspace.id, events: ['thing.*'] }));
    const recovery = await recover();
    expect(recovery).toMatchObject({ status: 'running', waiting: 10 });
    await stop(recovery);
    expect((await read(recovery)).outcomes).toMatchObject({ pending: 0, failed: 10 });
    expect((await workspace.deliveries(endpoint))[0].last_error.code).toBe('recovery_stopped');
    expect([receiver.requests.length, await missing()]).toEqual([0, 10]);
  });

  test('gives a retry that has not been sent its own time back', async () => {
    const { workspace, endpoint, receiver, recover, stop } = await afterPause(0);
    receiver.answer = 500;
    await workspace.publishMany(3);
    await until(async () => (await workspace.deliveries(endpoint)).every((each) => each.attempt_count === 1));
    const before = await workspace.deliveries(endpoint);
    // A live event takes the only slot, so the retry that the recovery lets go has to wait.
    await ok(workspace.patch(endpoint.path, { max_concurrency: 1 }));
    const answer = receiver.holdAnswers();
    await workspace.publish();
    await receiver.received(4);
    const recovery = await recover();
    expect(recovery).toMatchObject({ retried: 1 });
    await stop(recovery);
    answer();
    await until(async () => (await workspace.deliveries(endpoint, 'status=delivered')).length === 1);
    await until(async () => isDeepStrictEqual(await workspace.deliveries(endpoint, 'status=pending'), before));
    expect(receiver.requests).toHaveLength(4);
    expect((await workspace.delete(`${endpoint.path}/recoveries/rec_none`)).status).toBe(404);
  });
});
