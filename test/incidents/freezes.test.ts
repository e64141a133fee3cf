import { liftFreeze } from '@hookline/core/incidents';
import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { chores, system } from '../support/stage.ts';
import { until } from '../support/until.ts';

const { admin } = system;
const freeze = (body, headers) => ok(admin.post('/freezes', body, headers));
const lift = ({ id }) => ok(admin.delete(`/freezes/${id}`));
const typesAt = (receiver) => receiver.requests.map(({ json }) => json.type);
/** Workers have looked at every delivery, and have dropped the jobs of the frozen ones. */
const noJobsLeft = () =>
  until(async () => Object.values(await system.context.queue.shards[0].bull.getJobCounts()).every((n) => n === 0));

async function setUp(settings) {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  return { workspace, receiver, endpoint: await workspace.addEndpoint(receiver, settings) };
}

test('a freeze of everything survives a loss of Redis, uses no attempt, and is shown as the reason', async () => {
  const [first, second] = [await setUp(), await setUp()];
  const made = await freeze({ reason: 'a bad deploy' });
  expect(made).toMatchObject({ workspace_id: null, events: null, reason: 'a bad deploy' });
  await first.workspace.publishMany(3);
  await second.workspace.publish();
  await noJobsLeft();
  await system.wakeDue();
  await noJobsLeft();

  expect([...first.receiver.requests, ...second.receiver.requests]).toEqual([]);
  expect((await ok(admin.get('/freezes'))).data).toEqual([made]);
  expect((await ok(admin.get('/stats/overview'))).backlog).toMatchObject({ due: 0, held: 4, oldest_due_seconds: null });
  expect((await ok(admin.get('/stats/troubled-endpoints'))).data).toMatchObject([
    { endpoint_id: first.endpoint.id, pending: 3, reason: 'frozen' },
    { endpoint_id: second.endpoint.id, pending: 1, reason: 'frozen' },
  ]);

  await lift(made);
  const ended = [
    ...(await first.workspace.ended(first.endpoint, 3)),
    ...(await second.workspace.ended(second.endpoint)),
  ];
  expect(ended).toMatchObject(Array(4).fill({ status: 'delivered', attempt_count: 1 }));
  expect((await admin.delete(`/freezes/${made.id}`)).status).toBe(404);
  expect((await ok(admin.get('/freezes'))).data).toEqual([]);
  await chores('wake');
  expect(await system.sql('SELECT FROM wakes')).toEqual([]);
});

test('other types and workspaces go on, but an ordered key waits behind a frozen delivery', async () => {
  const [{ workspace, receiver, endpoint }, other] = [await setUp({ ordered: true }), await setUp()];
  const made = await freeze({ events: ['invoice.*'] }, { 'workspace-id': workspace.id });
  await workspace.publish('invoice.paid', {}, { ordering_key: 'a' });
  await workspace.publish('behind', {}, { ordering_key: 'a' });
  await workspace.publish('free', {}, { ordering_key: 'b' });
  await other.workspace.publish('invoice.paid');
  await Promise.all([receiver.received(), other.receiver.received(), noJobsLeft()]);
  expect(typesAt(receiver)).toEqual(['free']);
  expect((await ok(admin.get(`/freezes?workspace_id=${other.workspace.id}`))).data).toEqual([]);

  await lift(made);
  await workspace.ended(endpoint, 3);
  expect(typesAt(receiver)).toEqual(['free', 'invoice.paid', 'behind']);
});

test('a delivery goes only when its last freeze is lifted, also if Redis missed that', async () => {
  const { workspace, receiver } = await setUp();
  const [narrow, wide] = [await freeze({ events: ['t'] }), await freeze({ workspace_id: workspace.id })];
  await workspace.publish('t');
  await lift(wide);
  await workspace.publish('u');
  await Promise.all([receiver.received(), noJobsLeft()]);
  expect(typesAt(receiver)).toEqual(['u']);

  await liftFreeze({ ...system.context, tryQueue: async () => {} }, narrow.id);
  await chores('wake');
  await receiver.received(2);
});

test('after a loss of Redis, what is not frozen is found behind a long frozen backlog', async () => {
  const { workspace, receiver, endpoint } = await setUp();
  const all = await freeze({ workspace_id: workspace.id });
  await workspace.publish('frozen');
  await system.sql(
    `INSERT INTO owed (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, state, standing, id, origin, due_at)
     SELECT event_id || n, endpoint_id, workspace_key, 1 + n, event_type, data_bytes, state, standing,
            lpad(n::text, 32, '0')::uuid, origin, due_at
     FROM owed, generate_series(1, 26000) n WHERE endpoint_id = $1`,
    [endpoint.id],
  );
  await system.sql(
    'UPDATE workspace_counters SET sequence = 26001 WHERE workspace_key = (SELECT key FROM workspaces WHERE id = $1)',
    [workspace.id],
  );
  await workspace.publish('free');
  await noJobsLeft();
  const count = (body) => ok(admin.post('/freezes', { ...body, dry_run: true }));
  expect(await count({})).toEqual({ count: 26_002, capped: false });
  expect(await count({ workspace_id: workspace.id, events: ['free'] })).toEqual({ count: 1, capped: false });

  await freeze({ workspace_id: workspace.id, events: ['frozen'] });
  await system.sql('DELETE FROM freezes WHERE id = $1', [all.id]);
  await system.wakeDue();
  await Promise.all([receiver.received(), noJobsLeft()]);
  expect(typesAt(receiver)).toEqual(['free']);
});

test('a recovery waits with what is frozen, and sends the rest', async () => {
  const { workspace, receiver, endpoint } = await setUp({ max_concurrency: 1 });
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  for (const type of ['t', 't', 'u']) await workspace.publish(type);
  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  const made = await freeze({ workspace_id: workspace.id, events: ['t'] });
  await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }));
  await Promise.all([receiver.received(), noJobsLeft()]);
  expect(typesAt(receiver)).toEqual(['u']);

  await lift(made);
  await chores('recover');
  await receiver.received(3);
});

test('a recovery finds what is not frozen behind thousands that are, and those are not lost', async () => {
  const { workspace, receiver, endpoint } = await setUp({ max_concurrency: 1 });
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  await workspace.publishMany(5002, (n) => ({ type: n < 5001 ? 't' : 'u' }));
  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  const made = await freeze({ workspace_id: workspace.id, events: ['t'] });
  const { id } = await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }));
  await chores('recover');
  await Promise.all([receiver.received(), noJobsLeft()]);
  expect(typesAt(receiver)).toEqual(['u']);

  receiver.holdAnswers();
  await lift(made);
  await chores('recover');
  expect((await receiver.received(2))[1].json.data).toEqual({ n: 0 });
  await ok(workspace.delete(`${endpoint.path}/recoveries/${id}`));
  await chores('wake');
  expect(await workspace.deliveries(endpoint, 'status=pending')).toHaveLength(1);
  expect(await ok(workspace.get(`${endpoint.path}/missing`))).toMatchObject({ count: 5000 });
});

test('a freeze that could be wider than was meant is refused', async () => {
  const workspace = await system.workspace();
  const statusOf = async (body, headers) => (await admin.post('/freezes', body, headers)).status;
  expect(await statusOf({ events: [] })).toBe(422);
  expect(await statusOf({ workspace_id: null })).toBe(422);
  expect(await statusOf({}, { 'workspace-id': '' })).toBe(422);
  expect(await statusOf({ workspace_id: workspace.id }, { 'workspace-id': 'another' })).toBe(422);
  expect(await statusOf({ workspace_id: 'mistyped' })).toBe(404);
  expect((await workspace.post('/freezes', {})).status).toBe(403);
});
