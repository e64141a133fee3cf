import { ok } from '../support/caller.ts';
import { DAY } from '../support/clocked-system.ts';
import { holdLock, waitingForLocks } from '../support/locks.ts';
import { startReceiver } from '../support/receiver.ts';
import { chores, clock, system } from '../support/stage.ts';
import { until } from '../support/until.ts';
import { testErasures } from './erasures.ts';
import { dataAt, setUpFrozen } from './frozen.ts';

const { admin } = system;
const cancel = (body) => ok(admin.post('/cancellations', body));
const progress = ({ id }) => ok(admin.get(`/cancellations/${id}`));
const recover = (workspace, endpoint) => ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }));

describe('a cancellation', () => {
  test('ends what matches its types and times; only a redelivery sends that again', async () => {
    const { workspace, receiver, endpoint, thaw } = await setUpFrozen({ ordered: true });
    const paused = await workspace.addEndpoint(await startReceiver());
    await ok(workspace.patch(paused.path, { status: 'disabled' }));
    await workspace.publish('invoice.paid', 'before');
    clock.advance(60);
    const wrong = await workspace.publish('invoice.paid', 'wrong');
    await workspace.publish('user.made', 'another type');
    clock.advance(60);
    const after = await workspace.publish('invoice.paid', 'after');

    const body = {
      workspace_id: workspace.id,
      events: ['invoice.*'],
      since: wrong.created_at,
      until: after.created_at,
    };
    expect(await admin.post('/cancellations', { ...body, dry_run: true })).toMatchObject({
      status: 200,
      body: { count: 1, capped: false },
    });
    expect(await admin.post('/cancellations', body)).toMatchObject({
      status: 202,
      body: { ...body, status: 'done', cancelled: 1, erased: 0 },
    });
    await thaw();
    const cancelled = (await workspace.ended(endpoint, 4)).find(({ event_id: id }) => id === wrong.id);
    expect(cancelled).toMatchObject({ status: 'failed', attempt_count: 0, last_error: { code: 'cancelled' } });
    expect(dataAt(receiver)).toEqual(['before', 'another type', 'after']);
    expect(await system.sql('SELECT FROM failures WHERE endpoint_id = $1', [endpoint.id])).toEqual([]);

    await chores('expire');
    await ok(workspace.patch(paused.path, { status: 'enabled' }));
    expect(await ok(workspace.get(`${endpoint.path}/missing`))).toMatchObject({ count: 0 });
    expect(await ok(workspace.get(`${paused.path}/missing`))).toMatchObject({ count: 3 });
    expect(await recover(workspace, endpoint)).toMatchObject({ queued: 0 });
    expect(await recover(workspace, paused)).toMatchObject({ queued: 3 });
    await ok(admin.post(`${endpoint.path}/deliveries/${cancelled.id}/redeliver`, {}, { 'workspace-id': workspace.id }));
    expect((await receiver.received(4))[3].json.data).toBe('wrong');
  });

  test('of one endpoint stops its reconciliation, and leaves the others theirs', async () => {
    const workspace = await system.workspace({ policy: { retry_schedule: [], reconcile_events: ['*'] } });
    const receiver = await startReceiver(500);
    const [stopped, other] = [await workspace.addEndpoint(receiver), await workspace.addEndpoint(receiver)];
    await workspace.publish();
    await Promise.all([workspace.ended(stopped), workspace.ended(other)]);
    expect(await cancel({ endpoint_id: stopped.id, since: '2020-01-01' })).toMatchObject({
      workspace_id: workspace.id,
      cancelled: 0,
    });
    clock.advance(DAY);
    await chores('reconcile');
    expect(await workspace.deliveries(stopped)).toHaveLength(1);
    expect(await workspace.deliveries(other)).toHaveLength(2);
  });

  test('writes off missing events in batches, and counts them', async () => {
    const workspace = await system.workspace();
    const add = () => workspace.addEndpoint('http://127.0.0.1:9/', { status: 'disabled' });
    const endpoints = [await add(), await add()];
    await workspace.publishMany(1100, (n) => ({ type: n % 100 === 0 ? 'good' : 'bad' }));
    const started = await cancel({ workspace_id: workspace.id, events: ['bad'], since: '2020-01-01' });
    const counts = () =>
      Promise.all(endpoints.map(async ({ path }) => (await ok(workspace.get(`${path}/missing`))).count));
    expect([started.status, await counts()]).toEqual(['running', [11, 11]]);
    await chores('cancel');
    expect(await progress(started)).toMatchObject({ status: 'done', cancelled: 0, missing: 2178 });
    expect(await counts()).toEqual([11, 11]);
  });

  test('does not count what an earlier one covers and has yet to come to', async () => {
    const { workspace, endpoint, thaw } = await setUpFrozen();
    clock.advance(60);
    const pending = await workspace.publish('twice.cancelled');
    await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
    await workspace.publish('twice.cancelled');
    const body = { events: ['twice.cancelled'] };
    expect(await cancel({ ...body, dry_run: true })).toMatchObject({ count: 1, missing: 1 });

    expect(await cancel({ ...body, since: pending.created_at })).toMatchObject({ status: 'running' });
    expect(await cancel({ ...body, dry_run: true })).toMatchObject({ count: 0, missing: 0 });
    expect((await admin.post('/cancellations', body)).status).toBe(202);
    await chores('cancel');
    await thaw();
  });

  test('with no `since` refuses to write off missing events, and covers only what is still owed', async () => {
    const [workspace, receiver] = [await system.workspace(), await startReceiver()];
    const endpoint = await workspace.addEndpoint(receiver);
    const arrived = await workspace.publish('doubtful');
    await workspace.ended(endpoint);
    await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
    const missed = await workspace.publish('doubtful');
    await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
    const body = { events: ['doubtful'] };
    expect(await cancel({ ...body, dry_run: true })).toMatchObject({
      count: 0,
      missing: 1,
      oldest_missing_at: missed.created_at,
    });
    expect(await admin.post('/cancellations', body)).toMatchObject({
      status: 422,
      body: {
        error: {
          field: 'since',
          message: expect.stringContaining(`1 missing event, the oldest from ${missed.created_at}`),
        },
      },
    });

    await recover(workspace, endpoint);
    await workspace.ended(endpoint, 2);
    const answer = receiver.holdAnswers();
    const inFlight = await workspace.publish('doubtful');
    await receiver.received(3);
    const freeze = await ok(admin.post('/freezes', { workspace_id: workspace.id }));
    const wrong = await workspace.publish('doubtful');
    await cancel(body);
    const flags = async () => (await ok(workspace.get('/events'))).data.map(({ cancelled }) => cancelled);
    const expected = [undefined, undefined, true, true];
    expect(await flags()).toEqual(expected);
    answer();
    await until(async () => (await workspace.deliveries(endpoint, `event_id=${inFlight.id}`))[0].arrived);
    await chores('cancel', 'expire');
    expect(await flags()).toEqual(expected);
    expect((await ok(workspace.get(`/events/${wrong.id}/endpoints`))).data).toMatchObject([{ outcome: 'cancelled' }]);

    await ok(admin.delete(`/freezes/${freeze.id}`));
    const { key } = await ok(admin.post('/operator-keys', { name: 'support', role: 'support' }));
    const [{ id }] = await workspace.deliveries(endpoint);
    for (const caller of [workspace, system.as(key, { 'workspace-id': workspace.id })])
      for (const path of [`deliveries/${id}/redeliver`, `events/${wrong.id}/send`])
        expect(await caller.post(`${endpoint.path}/${path}`)).toMatchObject({
          status: 409,
          body: { error: { code: 'EVENT_CANCELLED' } },
        });
    await ok(workspace.post(`${endpoint.path}/events/${arrived.id}/send`));
  });

  test.each([200, 500])('leaves a request in flight its turn, until it is answered %i', async (status) => {
    const [workspace, receiver] = [await system.workspace(), await startReceiver()];
    const endpoint = await workspace.addEndpoint(receiver, { ordered: true });
    const answer = receiver.holdAnswers();
    await workspace.publish('wrong');
    await workspace.publish('next');
    await receiver.received();
    await cancel({ workspace_id: workspace.id, events: ['wrong'] });
    await chores('wake');
    expect((await workspace.deliveries(endpoint))[0].waiting_for).toBe('order');
    receiver.answer = 200;
    answer(status);
    const [, wrong] = await workspace.ended(endpoint, 2);
    expect([wrong.attempt_count, wrong.last_error?.code]).toEqual([1, status === 200 ? undefined : 'cancelled']);
    expect(receiver.mostOpen).toBe(1);
  });

  test('wakes what waited in order behind a cancelled retry', async () => {
    const workspace = await system.workspace({ policy: { retry_schedule: [DAY] } });
    const receiver = await startReceiver(({ json }) => (json.type === 'stuck' ? 500 : 200));
    const endpoint = await workspace.addEndpoint(receiver, { ordered: true });
    await workspace.publish('stuck');
    await workspace.attempted(endpoint);
    await workspace.publish('next');
    await cancel({ workspace_id: workspace.id, events: ['stuck'] });
    await chores('wake');
    expect((await workspace.ended(endpoint, 2)).map(({ status }) => status)).toEqual(['delivered', 'failed']);
  });

  test('holds its deliveries before the janitor comes to them, and goes on after a step was lost', async () => {
    clock.advance(60);
    const [large, small] = [await setUpFrozen(), await setUpFrozen()];
    for (let more = 0; more < 4; more++) await large.workspace.addEndpoint(large.receiver);
    await large.workspace.publishMany(500, () => ({ type: 'bad' }));
    await small.workspace.publish('bad');
    const started = await cancel({ events: ['bad'], since: clock.now().toISOString(), erase: true });
    expect(started).toMatchObject({ status: 'running', cancelled: 0, workspace_id: null, completed_at: null });
    await Promise.all([large.thaw(), small.thaw()]);
    await large.workspace.publish('bad', 'later');
    await large.receiver.received(5);

    const unlock = await holdLock(system, 'SELECT FROM withdrawals WHERE id = $1 FOR NO KEY UPDATE', [started.id]);
    const round = chores('cancel').catch((error) => error);
    await waitingForLocks(system, 2);
    await system.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                      WHERE datname = current_database() AND wait_event_type = 'Lock'`);
    await unlock();
    expect(await round).toBeInstanceOf(Error);
    expect(await progress(started)).toMatchObject({ status: 'running', cancelled: 0 });

    await chores('cancel');
    expect(await progress(started)).toMatchObject({ status: 'done', cancelled: 2501, erased: 501 });
    expect([...dataAt(large.receiver), ...dataAt(small.receiver)]).toEqual(Array(5).fill('later'));
    expect((await ok(small.workspace.get('/events'))).data).toMatchObject([{ data: null, erased: true }]);
  });

  test('that is under way spares a delivery that is redelivered', async () => {
    const { workspace, receiver, endpoint, thaw } = await setUpFrozen({ ordered: true });
    await workspace.publish('mistaken', 'wanted');
    await workspace.publish('next', 'next');
    const started = await cancel({ events: ['mistaken'] });
    const [, held] = await workspace.deliveries(endpoint);
    clock.advance(1);
    await ok(admin.post(`${endpoint.path}/deliveries/${held.id}/redeliver`, {}, { 'workspace-id': workspace.id }));
    await chores('cancel');
    await thaw();
    await workspace.ended(endpoint, 2);
    expect(new Set(dataAt(receiver))).toEqual(new Set(['wanted', 'next']));
    expect(await progress(started)).toMatchObject({ status: 'done', cancelled: 0 });
  });

  test('is refused without a condition, or with ones that do not fit together', async () => {
    const [{ endpoint }, other] = [await setUpFrozen(), await system.workspace()];
    const statusOf = async (body, headers) => (await admin.post('/cancellations', body, headers)).status;
    for (const body of [
      {},
      { erase: true, dry_run: true },
      { events: [] },
      { endpoint_id: endpoint.id, erase: true },
      { since: '2030-01-02', until: '2030-01-01' },
    ])
      expect([body, await statusOf(body)]).toEqual([body, 422]);
    expect(await statusOf({ events: ['t'], erase: true }, { 'workspace-id': '' })).toBe(422);
    expect(await statusOf({ endpoint_id: endpoint.id }, { 'workspace-id': other.id })).toBe(404);
    expect(await statusOf({}, { 'workspace-id': other.id })).toBe(202);
  });
});

describe('an erasure', testErasures);
