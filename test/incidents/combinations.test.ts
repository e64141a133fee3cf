import { ok } from '../support/caller.ts';
import { DAY, HOUR } from '../support/clocked-system.ts';
import { holdLock, waitingForLocks } from '../support/locks.ts';
import { startReceiver } from '../support/receiver.ts';
import { admin, chores, clock, system } from '../support/stage.ts';
import { startTokenServer } from '../support/token-server.ts';
import { until } from '../support/until.ts';

const SINCE = { since: '2020-01-01' };
const mostInASecond = (requests) =>
  Math.max(...requests.map(({ at }) => requests.filter((other) => other.at >= at && other.at < at + 1000).length));

/** An enabled endpoint that has missed that many events in a pause. */
async function afterPause(count, settings = {}, more = undefined) {
  const workspace = await system.workspace({ policy: { retry_schedule: [HOUR, DAY] } });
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
    read: (recovery) => ok(workspace.get(pathOf(recovery))),
    stop: (recovery) => ok(workspace.delete(pathOf(recovery))),
  };
}

const nothingIsClaimed = (endpoint) =>
  until(
    async () =>
      (await system.sql('SELECT FROM owed WHERE endpoint_id = $1 AND claimed_by IS NOT NULL', [endpoint.id])).length ===
      0,
  );

test('a paced recovery ends with its own events, however many retries fall due after it began', async () => {
  const { workspace, endpoint, receiver, recover, read } = await afterPause(3, {}, () => ({ type: 'missed' }));
  receiver.answer = 500;
  await workspace.publishMany(40);
  await until(async () => (await workspace.deliveries(endpoint)).every((each) => each.attempt_count === 1));
  receiver.answer = 200;
  const recovery = await recover({ events: ['missed'], rate_per_second: 4 });
  clock.advance(2 * HOUR);
  await system.wakeDue();
  await until(async () => (await read(recovery)).status === 'done');
  expect((await read(recovery)).queued).toBe(3);
  expect((await read(recovery)).retried).toBeLessThan(10);
  await workspace.ended(endpoint, 43);
});

test('a pause holds for an attempt that is waiting for its time in a pace', async () => {
  const { endpoint, receiver, recover } = await afterPause(50);
  const { id } = await recover({ rate_per_second: 40 });
  await receiver.received(2);
  const release = await holdLock(system, 'SELECT FROM recoveries WHERE id = $1 FOR UPDATE', [id]);
  await waitingForLocks(system, 2);
  await until(() => receiver.open === 0);
  // Here the API and the worker share one pool, and those that wait for the lock have the workspace's part of it.
  await system.sql("UPDATE endpoints SET disabled_reason = 'manual', disabled_at = now() WHERE id = $1", [endpoint.id]);
  const [{ now }] = await system.sql('SELECT clock_timestamp() AS now');
  // No attempt gets its time while the lock is held. Those that had one have started 100 ms later.
  await until(() => Date.now() > now.getTime() + 500);
  const before = receiver.requests.length;
  await release();
  await nothingIsClaimed(endpoint);
  expect(receiver.requests.length - before).toBe(0);
});

test('a pace holds while the token server is slow', async () => {
  let give;
  const token = new Promise((resolve) => (give = resolve));
  const tokens = await startTokenServer(() => token);
  const { workspace, endpoint, receiver, recover } = await afterPause(16, { oauth2: tokens.oauth2 });
  await recover({ rate_per_second: 5 });
  const start = Date.now();
  await until(() => Date.now() > start + 3000);
  give({ expires_in: 3600 });
  await workspace.ended(endpoint, 16);
  expect(mostInASecond(receiver.requests)).toBeLessThanOrEqual(6);
});

test('a cancellation covers what a recovery makes while it is being stored', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  await workspace.publishMany(20, () => ({ type: 'wrong' }));
  const endpoint = await workspace.addEndpoint(receiver);
  const freeze = await ok(admin.post('/freezes', { workspace_id: workspace.id, events: ['wrong'] }));
  // The recovery is stopped after it has picked its events, and before it commits.
  const release = await holdLock(system, 'LOCK usage_entries IN SHARE MODE');
  const recovering = ok(workspace.post(`${endpoint.path}/recover`, { ...SINCE, include_earlier: true }));
  await waitingForLocks(system, 1);
  const cancelling = ok(admin.post('/cancellations', { workspace_id: workspace.id, events: ['wrong'], ...SINCE }));
  await waitingForLocks(system, 2);
  await release();
  await Promise.all([recovering, cancelling]);
  await chores('cancel');
  await ok(admin.delete(`/freezes/${freeze.id}`));
  await chores('wake', 'recover');
  await workspace.ended(endpoint, 0);
  expect(receiver.requests.length).toBe(0);
});

test('a running cancellation with no time does not come to cover an event that is sent after it', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver(500)];
  const endpoint = await workspace.addEndpoint(receiver, { events: ['wrong'] });
  const [other] = [await workspace.publish('other'), await workspace.publish('wrong')];
  await receiver.received(1);
  await ok(admin.post('/cancellations', { events: ['other', 'wrong'] }));
  await ok(workspace.post(`${endpoint.path}/events/${other.id}/send`));
  const flags = async () => (await ok(workspace.get('/events'))).data.map(({ cancelled }) => cancelled);
  expect(await flags()).toEqual([undefined, true]);
  await chores('cancel');
  expect(await flags()).toEqual([undefined, true]);
});

describe('with much under way', () => {
  test('a 410, enabling and recovering send nothing twice that is in flight', async () => {
    const { workspace, endpoint, receiver, recover } = await afterPause(0);
    await ok(admin.patch(`/workspaces/${workspace.id}`, { policy: { disable_on_410: true } }));
    let answer;
    const held = new Promise((resolve) => (answer = resolve));
    receiver.answer = () => (receiver.requests.length === 32 ? 410 : held);
    await workspace.publishMany(40);
    await until(async () => (await ok(workspace.get(endpoint.path))).status === 'disabled');
    await recover({ enable: true });
    answer(200);
    await until(async () => (await workspace.deliveries(endpoint, 'status=delivered')).length === 40);
    expect(receiver.requests).toHaveLength(41);
  });

  test('a stop after 10 of 200 retries leaves the others their own time', async () => {
    const { workspace, endpoint, receiver, recover, stop } = await afterPause(0);
    receiver.answer = 500;
    await workspace.publishMany(200);
    await until(async () => (await workspace.deliveries(endpoint)).every((each) => each.attempt_count === 1));
    receiver.answer = 200;
    const recovery = await recover({ rate_per_second: 10 });
    await receiver.received(210);
    await stop(recovery);
    // The promise holds from the stop's answer, however long that took.
    const atStop = receiver.requests.length;
    expect(atStop).toBeLessThan(300);
    await nothingIsClaimed(endpoint);
    await chores('wake', 'recover');
    await until(async () =>
      (await workspace.deliveries(endpoint, 'status=pending')).every(
        (each) => new Date(each.next_attempt_at) > clock.now(),
      ),
    );
    expect(receiver.requests.length).toBeLessThanOrEqual(atStop + 2);
  });

  test('what is published after enabling is sent, while the janitor fails the old backlog', async () => {
    const { workspace, endpoint, receiver } = await afterPause(0, { max_concurrency: 1 });
    await ok(admin.patch(`/workspaces/${workspace.id}`, { policy: { disable_on_410: true } }));
    const answer = receiver.holdAnswers();
    await workspace.publishMany(2000);
    answer(410);
    await until(async () => (await ok(workspace.get(endpoint.path))).status === 'disabled');
    receiver.answer = 200;
    const failing = chores('wake');
    await ok(workspace.patch(endpoint.path, { status: 'enabled', max_concurrency: 32 }));
    const { id } = await workspace.publish('new');
    await failing;
    await until(() => receiver.requests.some(({ json }) => json.id === id));
  });
});
