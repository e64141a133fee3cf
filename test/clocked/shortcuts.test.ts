// Work that is spared for speed must leave the same result. No chore runs here, so no sweep can hide a lost job.
import { SnapshotCache } from '../../packages/core/src/publishing/snapshots.ts';
import { ok } from '../support/caller.ts';
import { startClockedSystem } from '../support/clocked-system.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';

const system = await startClockedSystem();
const { db, queue } = system.context;

test("a delivery that fails in another's slot gets a job for its retry, and holds back its line", async () => {
  const workspace = await system.workspace({ preset: 'standard', policy: { retry_schedule: [60] } });
  const receiver = await startReceiver(({ json }) => (json.data.n === 20 ? 500 : 200));
  const endpoint = await workspace.addEndpoint(receiver, { ordered: true });
  await workspace.publishMany(30);
  const { id } = await until(async () =>
    (await workspace.deliveries(endpoint, 'status=pending')).find(({ attempt_count }) => attempt_count === 1),
  );
  await until(async () => (await (await queue.shards[0].bull.getJob(id))?.getState()) === 'delayed');
  expect(receiver.requests.map(({ json }) => json.data.n)).toEqual([...Array(21).keys()]);
});

test('a pause stops a line at once, and the rest goes in order after it', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const endpoint = await workspace.addEndpoint(receiver, { ordered: true });
  receiver.answer = async ({ json }) => {
    if (json.data.n === 10) await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
    return 200;
  };
  await workspace.publishMany(20);
  await until(async () => (await workspace.deliveries(endpoint, 'status=delivered')).length >= 11);
  await until(async () => (await queue.shards[0].bull.getJobCountByTypes('waiting', 'active')) === 0);
  expect(receiver.requests).toHaveLength(11);
  await ok(workspace.patch(endpoint.path, { status: 'enabled' }));
  expect((await receiver.received(20)).map(({ json }) => json.data.n)).toEqual([...Array(20).keys()]);
});

test.each([
  ['wakes its line, and has no backlog read', false],
  ['has the backlog read, if its event is erased', true],
])('the job of a delivery that has ended %s', async (_what, erased) => {
  const workspace = await system.workspace({ preset: 'standard', policy: { retry_schedule: [60] } });
  const receiver = await startReceiver(({ json }) => (json.data.n === 1 ? 500 : 200));
  const endpoint = await workspace.addEndpoint(receiver, { ordered: true });
  await workspace.publishMany(2, () => ({ ordering_key: 'key' }));
  const [{ bull }] = queue.shards;
  const next = await until(async () =>
    (await workspace.deliveries(endpoint, 'status=pending')).find(({ attempt_count }) => attempt_count === 1),
  );
  const [ended] = await workspace.deliveries(endpoint, 'status=delivered');
  if (erased) await ok(system.admin.delete(`/events/${ended.event_id}/data`, { 'workspace-id': workspace.id }));
  await until(async () => (await bull.getJobCountByTypes('waiting', 'active')) === 0);

  // As if a worker had died between the two.
  const job = { workspaceId: workspace.id, endpointId: endpoint.id, eventType: 'a.b', dataBytes: 1, held: false };
  await until(async () => (await queue.remove([{ ...job, id: next.id }]), !(await bull.getJob(next.id))));
  const [offerBacklogs, read] = [queue.offerBacklogs, []];
  queue.offerBacklogs = (ids) => (read.push(...ids), offerBacklogs.call(queue, ids));
  const now = system.clock.now();
  await queue.offer([{ ...job, id: ended.id, eventId: ended.event_id, nextAttemptAt: now }], now);
  await until(() => bull.getJob(next.id));
  queue.offerBacklogs = offerBacklogs;
  expect(read.includes(endpoint.id)).toBe(erased);
});

test('after a change only that endpoint is read again, and the snapshot equals a fresh one', async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const add = (fields) => workspace.addEndpoint(receiver, fields);
  const [same, changed, deleted, removed] = [await add(), await add(), await add(), await add()];
  const [{ key }] = await system.sql('SELECT key FROM workspaces WHERE id = $1', [workspace.id]);
  const cache = new SnapshotCache();
  const read = async (from) => (await from.get(db, [{ workspaceKey: key, version: -1 }])).get(key);
  async function readAgain() {
    const [kept, { endpoints, version, bytes, payloadVersion }] = [await read(cache), await read(new SnapshotCache())];
    expect(kept).toMatchObject({ endpoints, version, bytes, payloadVersion });
    return kept.endpoints;
  }
  // Another test's open transaction makes it read more than it needs to.
  await until(async () => (await readAgain()).get(same.id) === (await readAgain()).get(same.id));
  const before = await readAgain();

  await ok(workspace.patch(changed.path, { events: ['a'], filter: { 'data.n': 1 }, ordered: true }));
  await ok(workspace.delete(deleted.path));
  await ok(system.admin.patch(`/workspaces/${workspace.id}`, { payload_version: '2020-01-01' }));
  expect((await readAgain()).get(same.id)).toBe(before.get(same.id));

  await ok(workspace.delete(removed.path));
  await system.sql('DELETE FROM endpoints WHERE id = $1', [removed.id]);
  const added = await add();
  expect([...(await readAgain()).keys()]).toEqual([same.id, changed.id, added.id]);

  // As after a restore, when Postgres counts its transactions from an earlier number again.
  Object.assign(cache.kept(key), { horizon: cache.kept(key).horizon + 1e6, serverStart: 'another' });
  await ok(workspace.patch(same.path, { events: ['b'] }));
  expect((await readAgain()).get(same.id).events).toEqual(['b']);

  // As after a crash, which can do the same within one run of the server.
  cache.kept(key).horizon += 1e6;
  await ok(workspace.patch(same.path, { events: ['c'] }));
  expect((await readAgain()).get(same.id).events).toEqual(['c']);
});
