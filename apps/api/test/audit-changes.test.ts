// What an entry of the audit log says was changed.
import { ok } from '../../../test/support/caller.ts';
import { startClockedSystem } from '../../../test/support/clocked-system.ts';
import { startReceiver } from '../../../test/support/receiver.ts';

const system = await startClockedSystem();
const { admin } = system;
const receiver = await startReceiver();
const logOf = async (query, caller = admin) => (await ok(caller.get(`/audit-log?${query}`))).data;
const latest = async (workspace, caller = admin) =>
  (await logOf(`workspace_id=${workspace.id}&limit=1`, caller))[0].changes;

test("an endpoint's entry has what really changed, with secrets and the query masked", async () => {
  const workspace = await system.workspace();
  const [secret, headers] = ['a-secret-of-the-customer', { 'X-Token': 'one' }];
  const { path } = await workspace.addEndpoint(`${receiver.url}?token=one`, { secret, headers });
  const change = async (body) => (await ok(workspace.patch(path, body))) && latest(workspace, workspace);
  const masked = `${receiver.url}?token=********`;
  expect(await change({ url: masked, secret, headers, ordered: false, status: 'enabled' })).toEqual({});
  expect(await change({ url: `${receiver.url}/new?token=two`, status: 'disabled', events: ['*'] })).toEqual({
    url: { from: masked, to: `${receiver.url}/new?token=********` },
    status: { from: 'enabled', to: 'disabled' },
  });
  expect(await change({ secret: `${secret}-2`, headers: { 'X-Token': 'two' } })).toEqual({
    secret: { from: '********', to: '********' },
    headers: { from: { 'X-Token': '********' }, to: { 'X-Token': '********' } },
  });
  await ok(workspace.patch(path, '{"filter":{"data.n":12345678901234567890}}'));
  expect((await workspace.get('/audit-log?limit=1')).text).toContain('"to":{"data.n":12345678901234567890}');
});

test('changes at the same time each name the value that they replaced', async () => {
  const { id } = await system.workspace({ name: '0' });
  await Promise.all([1, 2, 3, 4].map((n) => ok(admin.patch(`/workspaces/${id}`, { name: String(n) }))));
  const froms = (await logOf(`workspace_id=${id}&action=updateWorkspace`)).map(({ changes }) => changes.name.from);
  expect([...froms, (await ok(admin.get(`/workspaces/${id}`))).name].sort()).toEqual(['0', '1', '2', '3', '4']);
});

test("incidents have their conditions, and a workspace is not told the operator's own notes", async () => {
  const workspace = await system.workspace();
  const made = (to) => ({ from: null, to });
  const conditions = { workspace_id: made(workspace.id), events: made(['a.*']) };
  await ok(admin.post('/freezes', { workspace_id: workspace.id, events: ['a.*'], reason: 'Fraud?' }));
  expect([await latest(workspace), await latest(workspace, workspace)]).toEqual([
    { ...conditions, reason: made('Fraud?') },
    conditions,
  ]);
  await ok(
    admin.post('/cancellations', { workspace_id: workspace.id, events: ['a.*'], since: '2020-01-01', erase: false }),
  );
  expect(await latest(workspace)).toEqual({ ...conditions, since: made('2020-01-01T00:00:00.000Z') });
  await ok(
    admin.patch(`/workspaces/${workspace.id}`, {
      name: 'Test',
      metadata: { risk: 'high' },
      policy: { timeout_seconds: 3 },
    }),
  );
  const policy = { from: { timeout_seconds: 10 }, to: { timeout_seconds: 3 } };
  expect([await latest(workspace), await latest(workspace, workspace)]).toEqual([
    { policy, metadata: { from: {}, to: { risk: 'high' } } },
    {},
  ]);
});
