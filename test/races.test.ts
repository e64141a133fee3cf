import { ok } from './support/caller.ts';
import { startClockedSystem } from './support/clocked-system.ts';
import { holdLock, waitingForLocks } from './support/locks.ts';
import { startReceiver } from './support/receiver.ts';
import { until } from './support/until.ts';

// No chore runs here unless a test asks for it, so no sweep can hide a delivery that was never woken.
// An answer that a test holds must not time out on a busy machine: its retry would wait for a clock that stands still.
const system = await startClockedSystem({ HOOKLINE_POLICY: '{"timeout_seconds":30}' });
const { clock, chores, sql } = system;

const onlyOneJobRuns = () =>
  until(async () => {
    const { waiting, active } = await system.context.queue.shards[0].bull.getJobCounts('waiting', 'active');
    return waiting === 0 && active === 1;
  });

describe('an answer from a URL that the endpoint has left', () => {
  test.each([410, 500])('is logged, and a %i is retried at the new URL and leaves its health alone', async (status) => {
    const workspace = await system.workspace({ preset: 'standard', policy: { retry_schedule: [60] } });
    const [old, moved] = [await startReceiver(), await startReceiver()];
    const endpoint = await workspace.addEndpoint(old);
    const answer = old.holdAnswers();
    await workspace.publish();
    await old.received();
    await ok(workspace.patch(endpoint.path, { url: moved.url }));
    answer(status);

    const waiting = await workspace.attempted(endpoint);
    expect(waiting).toMatchObject({ status: 'pending', attempts: [{ response_status: status }] });
    expect(await ok(workspace.get(endpoint.path))).toMatchObject({
      status: 'enabled',
      failing_since: null,
      last_error: null,
    });
    clock.set(waiting.next_attempt_at);
    await system.wakeDue();
    expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'delivered', attempt_count: 2 }]);
    expect(moved.requests).toHaveLength(1);
  });

  test.each([410, 500])(
    'and a %i on the last attempt, whose record waits while the URL changes, get one more',
    async (status) => {
      const workspace = await system.workspace({ preset: 'standard', policy: { retry_schedule: [] } });
      const [old, moved] = [await startReceiver(), await startReceiver()];
      const endpoint = await workspace.addEndpoint(old);
      const answer = old.holdAnswers();
      await workspace.publish();
      await old.received();
      const release = await holdLock(system, 'SELECT FROM owed WHERE endpoint_id = $1 FOR UPDATE', [endpoint.id]);
      answer(status);
      await waitingForLocks(system, 1);
      await ok(workspace.patch(endpoint.path, { url: moved.url }));
      await release();
      expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'delivered', attempt_count: 2 }]);
      expect(await sql('SELECT FROM failures WHERE endpoint_id = $1', [endpoint.id])).toEqual([]);
    },
  );

  test('does not end the failures of the new URL when it is a success', async () => {
    const workspace = await system.workspace({ policy: { retry_schedule: [] } });
    const [old, moved] = [await startReceiver(), await startReceiver(500)];
    const endpoint = await workspace.addEndpoint(old);
    const answer = old.holdAnswers();
    await workspace.publish();
    await old.received();
    await ok(workspace.patch(endpoint.path, { url: moved.url }));
    await workspace.publish();
    await workspace.attempted(endpoint);
    answer(200);
    expect(await workspace.ended(endpoint, 2)).toMatchObject([{ status: 'failed' }, { status: 'delivered' }]);
    expect((await ok(workspace.get(endpoint.path))).failing_since).not.toBeNull();
  });
});

test('an attempt whose record Postgres refuses is recorded without its text, and is not sent again', async () => {
  const workspace = await system.workspace();
  const receiver = await startReceiver((_request, response) => void response.end('refused text'));
  const endpoint = await workspace.addEndpoint(receiver);
  await sql(`ALTER TABLE ended_deliveries ADD CHECK (response_body <> 'refused text')`);
  await workspace.publish();
  expect(await workspace.ended(endpoint)).toMatchObject([{ status: 'delivered', attempt_count: 1 }]);
  expect(receiver.requests).toHaveLength(1);
});

test('a delivery that was in flight when its endpoint became ordered wakes the next one', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver, { max_concurrency: 1 });
  const answer = receiver.holdAnswers();
  await workspace.publishMany(2);
  await receiver.received();
  await ok(workspace.patch(endpoint.path, { ordered: true, max_concurrency: 5 }));
  // The second has been given a slot, and has found that it is not its turn.
  await onlyOneJobRuns();
  expect(receiver.requests).toHaveLength(1);
  answer();
  expect(await workspace.ended(endpoint, 2)).toMatchObject(Array(2).fill({ status: 'delivered' }));
});

test('a backlog of several batches is put in order after the answer, and none of it goes before that', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver, { max_concurrency: 1 });
  const answer = receiver.holdAnswers();
  // The middle of the backlog stays behind an event that fails, so few are sent, and each key has some in both batches.
  const isStuck = (n) => n >= 100 && n < 1100;
  await workspace.publishMany(1200, (n) => ({ ordering_key: isStuck(n) ? 'stuck' : `key ${n % 50}` }));
  await receiver.received();
  // The gate starts several jobs before it learns a new endpoint's limit. One that read its row before the change may send.
  await onlyOneJobRuns();
  await ok(workspace.patch(endpoint.path, { ordered: true, max_concurrency: 32 }));
  answer();
  await until(async () => (await workspace.deliveries(endpoint, 'status=delivered')).length > 0);
  expect(receiver.requests).toHaveLength(1);
  receiver.answer = ({ json }) => (isStuck(json.data.n) ? 500 : 200);
  await chores('wake');
  const arrived = (await receiver.received(201)).map(({ json }) => json.data.n);
  expect(arrived.filter(isStuck)).toEqual([100]);
  const byKey = arrived.filter((n) => !isStuck(n)).toSorted((a, b) => (a % 50) - (b % 50));
  expect(new Set(byKey).size).toBe(200);
  expect(byKey).toEqual(byKey.toSorted((a, b) => (a % 50) - (b % 50) || a - b));
});

describe('an event whose delivery has failed', () => {
  /** One failed delivery, and a redelivery of it that waits to retry. */
  async function failAndRedeliver() {
    const workspace = await system.workspace({ policy: { retry_schedule: [] } });
    const receiver = await startReceiver(500);
    const endpoint = await workspace.addEndpoint(receiver);
    await workspace.publish();
    const [failed] = await workspace.ended(endpoint);
    await ok(system.admin.patch(`/workspaces/${workspace.id}`, { policy: { retry_schedule: [3600] } }));
    const redeliver = () => ok(workspace.post(`${endpoint.path}/deliveries/${failed.id}/redeliver`));
    const second = await redeliver();
    await workspace.attempted(endpoint);
    const recover = () => ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }));
    return { workspace, receiver, endpoint, second, redeliver, recover };
  }

  test('gets no second pending delivery, however many ask at once, and arrives once', async () => {
    const { workspace, receiver, endpoint, second, redeliver, recover } = await failAndRedeliver();
    const answer = receiver.holdAnswers();
    const asked = await Promise.all([redeliver(), redeliver(), redeliver()]);
    expect(asked.map(({ id }) => id)).toEqual(Array(3).fill(second.id));
    answer();
    await workspace.ended(endpoint, 2);
    expect(await recover()).toMatchObject({ status: 'done', queued: 0 });
    expect(await workspace.deliveries(endpoint)).toMatchObject([{ status: 'delivered' }, { status: 'failed' }]);
    expect(receiver.requests).toHaveLength(3);
  });
});

test('a record that Postgres refuses does not take the others of its group with it', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver);
  let answer;
  const held = new Promise((resolve) => (answer = resolve));
  receiver.answer = ({ json }) => held.then(() => (json.data.n === 10 ? 299 : 200));
  await sql('ALTER TABLE ended_deliveries ADD CONSTRAINT refused CHECK (response_status <> 299)');
  await workspace.publishMany(20);
  await receiver.received(20);
  answer();
  await until(async () => (await workspace.deliveries(endpoint, 'status=delivered')).length === 19);
  await sql('ALTER TABLE ended_deliveries DROP CONSTRAINT refused');
  await workspace.ended(endpoint, 20);
  expect(receiver.requests.filter(({ json }) => json.data.n !== 10)).toHaveLength(19);
});

test('a statement that Postgres refuses is a 500, and no 503 that asks for another try', async () => {
  await sql(`ALTER TABLE workspaces ADD CONSTRAINT refused CHECK (name <> 'refused')`);
  expect(await system.admin.post('/workspaces', { name: 'refused' })).toMatchObject({ status: 500 });
});

test("a backlog's delivery that fails while a recovery picks it is not made again, if the recovery does not cover it", async () => {
  const [workspace, receiver] = [await system.workspace({ policy: { retry_schedule: [] } }), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver);
  const freeze = await ok(system.admin.post('/freezes', { workspace_id: workspace.id }));
  await workspace.publish('not.asked');
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  await ok(system.admin.delete(`/freezes/${freeze.id}`));
  const fail = await holdLock(
    system,
    `UPDATE owed SET state = 'missing', reason = 'failed', id = NULL, origin = NULL, due_at = NULL, place = NULL
     WHERE endpoint_id = $1`,
    [endpoint.id],
  );
  const recovering = workspace.post(`${endpoint.path}/recover`, {
    since: '2020-01-01',
    events: ['asked'],
    enable: true,
  });
  await waitingForLocks(system, 1);
  await fail();

  expect(await ok(recovering)).toMatchObject({ queued: 0 });
  expect((await ok(workspace.get(`${endpoint.path}/missing`))).count).toBe(1);
});
