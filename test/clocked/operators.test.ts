import { randomBytes } from 'node:crypto';
import { ok } from '../support/caller.ts';
import { DAY, HOUR } from '../support/clocked-system.ts';
import { runHookline } from '../support/process.ts';
import { admin, chores, clock, MOMENT, setUp, system } from '../support/stage.ts';
import { ADMIN_KEY } from '../support/system.ts';
import { until } from '../support/until.ts';

const operatorKey = (role, more = {}) => ok(admin.post('/operator-keys', { name: 'On call', role, ...more }));
const linkBy = async (maker, body = { read_only: true }) =>
  system.as((await ok(maker.post('/portal-links', body))).url.split('=')[1]);
const statuses = (...callers) => Promise.all(callers.map(async (caller) => (await caller.get('/me')).status));
const logOf = async (caller, query = '') => (await ok(caller.get(`/audit-log?${query}`))).data;
const actions = async (caller, query) => (await logOf(caller, query)).map(({ action }) => action);

async function signIn(key, workspace, headers = {}) {
  const [cookie] = (await system.as(key, headers).post('/console-session')).headers.get('set-cookie').split(';');
  return Object.assign(system.as(undefined, { cookie, origin: system.url, 'workspace-id': workspace.id }), { cookie });
}

describe('operator keys', () => {
  test('one ends no later than the key that made it, which is named, also when that one is revoked', async () => {
    const inHours = (hours) => new Date(clock.now().getTime() + hours * HOUR * 1000).toISOString();
    const maker = await operatorKey('admin', { expires_at: inHours(2) });
    const [direct, session] = [system.as(maker.key), await signIn(maker.key, { id: 'operator' })];
    const make = (by, expires_at) => ok(by.post('/operator-keys', { name: 'Made', role: 'admin', expires_at }));
    const made = [await make(direct), await make(session, inHours(9)), await make(direct, inHours(1))];
    expect([maker, ...made].map(({ created_by, expires_at }) => [created_by, expires_at])).toEqual([
      ['admin', inHours(2)],
      ...[2, 2, 1].map((hours) => [maker.id, inHours(hours)]),
    ]);

    const env = { HOOKLINE_URL: system.url, HOOKLINE_KEY: maker.key };
    const { code, stdout } = await runHookline(['operator-keys', 'revoke', maker.id], { env });
    expect([code, stdout.match(/^key_\w+/gm).sort()]).toEqual([0, made.map(({ id }) => id).sort()]);
    expect(await statuses(system.as(made[0].key))).toEqual([200]);
    clock.advance(2 * HOUR);
    expect(await statuses(...made.map(({ key }) => system.as(key)))).toEqual([401, 401, 401]);
  });

  test('one is shown once, notes its use, and is revoked with its sessions and links', async () => {
    const workspace = await system.workspace();
    const { id, key } = await operatorKey('support');
    const listed = async () => (await ok(admin.get('/operator-keys'))).data.find((each) => each.id === id);
    expect(await listed()).toMatchObject({ name: 'On call', role: 'support', last_used_at: null });
    const holder = system.as(key, { 'workspace-id': workspace.id });
    const session = await signIn(key, workspace);
    for (const caller of [holder, session])
      expect(await ok(caller.get('/me'))).toMatchObject({ kind: 'admin', role: 'support' });
    expect((await listed()).last_used_at).toBe(clock.now().toISOString());
    expect(JSON.stringify([await listed(), await system.sql('SELECT * FROM operator_keys')])).not.toContain(key);
    expect((await holder.post('/portal-links')).body.error).toMatchObject({ code: 'FORBIDDEN' });

    const all = [holder, session, await linkBy(holder), await linkBy(session)];
    expect(await statuses(...all)).toEqual([200, 200, 200, 200]);
    await ok(admin.delete(`/operator-keys/${id}`));
    expect(await statuses(...all)).toEqual([401, 401, 401, 401]);
    expect((await admin.delete(`/operator-keys/${id}`)).status).toBe(404);
  });

  test('nothing that it made outlives its expiry', async () => {
    const workspace = await system.workspace();
    const expires_at = new Date(clock.now().getTime() + 60_000).toISOString();
    const { key } = await operatorKey('admin', { expires_at });
    const holder = system.as(key, { 'workspace-id': workspace.id });
    const all = [holder, await signIn(key, workspace), await linkBy(holder)];
    clock.set(expires_at, -MOMENT);
    expect(await statuses(...all)).toEqual([200, 200, 200]);
    clock.set(expires_at);
    expect(await statuses(...all)).toEqual([401, 401, 401]);
    expect((await admin.post('/operator-keys', { name: 'Late', role: 'read', expires_at })).status).toBe(422);
  });

  test('Bull Board opens to every role but publish', async () => {
    for (const [role, status] of Object.entries({ support: 200, read: 200, publish: 403 }))
      expect((await system.as((await operatorKey(role)).key).get('~/admin/queues/api/queues')).status).toBe(status);
  });

  test("signing out ends that session and its links, and no other of the key's", async () => {
    const workspace = await system.workspace();
    const [leaving, staying] = [await signIn(ADMIN_KEY, workspace), await signIn(ADMIN_KEY, workspace)];
    const all = [leaving, await linkBy(leaving), staying, await linkBy(staying)];
    await ok(leaving.delete('/console-session'));
    expect(await statuses(...all)).toEqual([401, 401, 200, 200]);
  });

  test('no link outlives a session that can no longer be signed out: one that is replaced, or has expired', async () => {
    const workspace = await system.workspace();
    const first = await signIn(ADMIN_KEY, workspace);
    const firstLink = await linkBy(first);
    const second = await signIn(ADMIN_KEY, workspace, { cookie: first.cookie, origin: system.url });
    const { expires_at } = await ok(second.get('/me'));
    clock.set(expires_at, -MOMENT);
    const lateLink = await linkBy(second);
    expect(await statuses(first, firstLink, second, lateLink)).toEqual([401, 401, 200, 200]);
    clock.set(expires_at);
    expect(await statuses(second, lateLink)).toEqual([401, 401]);
  });

  test('the previous admin key and its links work until it is dropped; a revocation reaches other processes', async () => {
    const workspace = await system.workspace();
    const next = 'the-next-admin-key-of-the-tests';
    const [during, after] = await Promise.all([
      system.run('api', { HOOKLINE_ADMIN_KEY: next, HOOKLINE_PREVIOUS_ADMIN_KEY: ADMIN_KEY }),
      system.run('api', { HOOKLINE_ADMIN_KEY: next }),
    ]);
    const link = await ok(admin.post('/portal-links', {}, { 'workspace-id': workspace.id }));
    const { id, key } = await operatorKey('read');
    const statusAt = async ({ url }, bearer) =>
      (await fetch(`${url}/api/v1/me`, { headers: { authorization: `Bearer ${bearer}` } })).status;
    const statusesAt = (api) =>
      Promise.all([next, ADMIN_KEY, link.url.split('=')[1], key].map((each) => statusAt(api, each)));
    expect(await statusesAt(during)).toEqual([200, 200, 200, 200]);
    expect(await statusesAt(after)).toEqual([200, 401, 401, 200]);
    // A workspace that was given one of these as its own key would be let in as an operator.
    for (const [taken, status] of [
      [ADMIN_KEY, 409],
      [key, 422],
    ]) {
      const body = JSON.stringify({ scopes: ['read'], key: taken });
      const request = { method: 'POST', headers: { authorization: `Bearer ${next}` }, body };
      expect((await fetch(`${during.url}/api/v1/workspaces/${workspace.id}/api-keys`, request)).status).toBe(status);
    }
    await ok(admin.delete(`/operator-keys/${id}`));
    await until(async () => (await statusAt(after, key)) === 401);
  });
});

describe('the audit log', () => {
  test("a workspace reads its own entries, with operators unnamed and a link's actor beside its key", async () => {
    await system.workspace({ id: 'reused' });
    await ok(admin.delete('/workspaces/reused'));
    const { workspace, endpoint } = await setUp({}, 200, { id: 'reused' });
    const { key_id } = await ok(workspace.get('/me'));
    const operator = await operatorKey('admin');
    const holder = system.as(operator.key, { 'workspace-id': 'reused' });
    for (const caller of [holder, await linkBy(workspace, { actor: 'user_7' })])
      await ok(caller.patch(endpoint.path, { description: 'Changed' }));

    expect((await logOf(workspace)).map(({ action, actor }) => [action, actor])).toEqual([
      ['updateEndpoint', { kind: 'portal', id: key_id, name: 'user_7' }],
      ['updateEndpoint', { kind: 'admin', id: null, name: null }],
      ['createPortalLink', { kind: 'key', id: key_id, name: null }],
      ['createEndpoint', { kind: 'key', id: key_id, name: null }],
      ['createApiKey', { kind: 'admin', id: null, name: null }],
      ['createWorkspace', { kind: 'admin', id: null, name: null }],
    ]);
    expect(await logOf(workspace, `actor_id=${operator.id}`)).toEqual([]);
    expect((await workspace.get('/audit-log?workspace_id=operator')).status).toBe(403);
    expect(await logOf(admin, 'workspace_id=reused')).toHaveLength(9);
  });

  test('it is filtered and paged, and an entry outlives its workspace until its retention ends', async () => {
    const { workspace, endpoint } = await setUp({}, 200);
    clock.advance(HOUR);
    const later = clock.now().toISOString();
    await ok(workspace.post(`${endpoint.path}/rotate-secret`));
    await ok(admin.delete(`/workspaces/${workspace.id}`));
    await chores('erase');
    const own = `workspace_id=${workspace.id}`;
    expect(await actions(admin, `${own}&since=${later}`)).toEqual(['deleteWorkspace', 'rotateSecret']);
    expect(await actions(admin, `target_id=${endpoint.id}&until=${later}`)).toEqual(['createEndpoint']);
    expect(await actions(admin, `${own}&action=createApiKey&actor_id=admin`)).toEqual(['createApiKey']);
    const { next_cursor } = await ok(admin.get(`/audit-log?${own}&limit=3`));
    expect(await actions(admin, `${own}&cursor=${next_cursor}`)).toEqual(['createApiKey', 'createWorkspace']);

    clock.set(later, 365 * DAY);
    await chores('expire');
    expect(await actions(admin, own)).toEqual(['deleteWorkspace', 'rotateSecret']);
    clock.advance(MOMENT);
    await chores('expire');
    expect(await actions(admin, own)).toEqual([]);
  });

  test('an automatic disabling is logged', async () => {
    const { workspace, endpoint, send, read } = await setUp({ disable_on_410: true }, 410);
    await send();
    await until(async () => (await read()).status === 'disabled');
    expect(await logOf(workspace, 'action=disableEndpoint')).toMatchObject([
      { actor: { kind: 'system' }, workspace_id: workspace.id, target_id: endpoint.id, request_id: null },
    ]);
  });

  test('a change whose entry cannot be written is not made', async () => {
    const { workspace, endpoint, read } = await setUp({}, 200);
    await system.sql('ALTER TABLE audit_entries ADD CONSTRAINT refuse CHECK (false) NOT VALID');
    const { status } = await workspace.delete(endpoint.path);
    await system.sql('ALTER TABLE audit_entries DROP CONSTRAINT refuse');
    expect(status).toBe(500);
    expect(await read()).toMatchObject({ status: 'enabled' });
  });
});

describe('Idempotency-Key on a change', () => {
  const once = { 'idempotency-key': 'once' };

  test('repeats, also at the same time, get the first answer and change nothing, for 24 hours', async () => {
    const { workspace, endpoint } = await setUp({}, 200);
    const rotate = () => ok(workspace.post(`${endpoint.path}/rotate-secret`, {}, once));
    const answers = await Promise.all(Array.from({ length: 8 }, rotate));
    clock.advance(DAY - MOMENT);
    expect([...answers, await rotate()]).toEqual(Array(9).fill(answers[0]));
    expect(await actions(workspace, 'action=rotateSecret')).toHaveLength(1);
    expect(JSON.stringify(await system.sql('SELECT * FROM kept_answers'))).not.toContain(answers[0].secret);
    clock.advance(MOMENT);
    expect((await rotate()).secret).not.toBe(answers[0].secret);
  });

  test('a refusal is not kept, the order of fields does not count, and another body is 409', async () => {
    const create = (body) => admin.post('/workspaces', body, once);
    expect((await create({ id: 'operator', name: 'A' })).body.error.code).toBe('ALREADY_EXISTS');
    const first = await Promise.all([create({ id: 'kept', name: 'A' }), create('{"name": "A", "id": "kept"}')]);
    expect(first.map(({ status, text }) => [status, text])).toEqual(Array(2).fill([201, first[0].text]));
    expect((await create({ id: 'kept', name: 'B' })).body.error.code).toBe('IDEMPOTENCY_CONFLICT');
  });

  test('it is scoped by credential, workspace and path, and a repeat is authorised anew', async () => {
    const [{ workspace, endpoint }, other] = [await setUp({}, 200), await system.workspace()];
    const { id, key } = await operatorKey('admin');
    const link = (caller, { id: workspaceId }) =>
      caller.post('/portal-links', {}, { ...once, 'workspace-id': workspaceId });
    const links = [
      await link(system.as(key), workspace),
      await link(system.as(key), other),
      await link(workspace, workspace),
    ];
    expect(new Set(links.map(({ body }) => body.url)).size).toBe(3);
    expect(await ok(workspace.post(`${endpoint.path}/test`, {}, once))).toMatchObject({ endpoint_id: endpoint.id });
    await ok(admin.delete(`/operator-keys/${id}`));
    expect((await link(system.as(key), workspace)).status).toBe(401);
  });

  test('a kept answer survives a change of the encryption key', async () => {
    const body = { name: 'Kept', role: 'read' };
    const first = await ok(admin.post('/operator-keys', body, once));
    const key = randomBytes(32).toString('base64');
    await runHookline(['reencrypt'], {
      env: { ...system.env, HOOKLINE_ENCRYPTION_KEY: `${key},${system.env.HOOKLINE_ENCRYPTION_KEY}` },
    });
    await system.useApi((await system.run('api', { HOOKLINE_ENCRYPTION_KEY: key })).url);
    expect(await ok(admin.post('/operator-keys', body, once))).toEqual(first);
  });
});
