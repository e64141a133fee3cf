// Both walks take their routes from the route table, so a new route is covered, or fails here until it is described.
import { ROUTES } from '@hookline/contract';
import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { ADMIN_KEY, startSystem } from '../../../test/support/system.ts';

const system = await startSystem({}, ['api']);
const { admin } = system;
const routes = Object.entries(ROUTES).map(([name, route]) => ({ name, ...route }));
const operatorKey = (role) => ok(admin.post('/operator-keys', { name: `The ${role} key`, role }));

const FOR_ADMIN_ALONE = ['listOperatorKeys', 'listAuditLog'];
const FOR_READ_TOO = ['openConsoleSession', 'previewBody', 'previewRecovery'];
const FOR_SUPPORT_TOO = ['redeliver', 'sendEvent', 'recover', 'stopRecovery', 'sendTest', 'createPortalLink'];
// prettier-ignore
const FOR_BACKEND_TOO = ['createWorkspace', 'updateWorkspace', 'deleteWorkspace', 'createApiKey', 'updateApiKey', 'revokeApiKey',
  'createEndpoint', 'updateEndpoint', 'deleteEndpoint', 'rotateSecret', 'publish', 'publishBatch'];

const open = ({ access }) => access === 'public';
const anyKey = (route) => open(route) || route.access === 'any';
const scope =
  (...scopes) =>
  (route) =>
    anyKey(route) || scopes.includes(route.access);
const without = (may, name) => (route) => may(route) && route.name !== name;
const readRole = (route) =>
  anyKey(route) ||
  FOR_READ_TOO.includes(route.name) ||
  (route.method === 'get' && !FOR_ADMIN_ALONE.includes(route.name));
const ROLES = {
  admin: () => true,
  backend: (route) => ROLES.support(route) || FOR_BACKEND_TOO.includes(route.name),
  support: (route) => readRole(route) || FOR_SUPPORT_TOO.includes(route.name),
  read: readRole,
  publish: (route) => anyKey(route) || route.name === 'publish' || route.name === 'publishBatch',
};

/** Each has a name, a caller, what it may use, and the status with which the rest is refused. */
async function everyKindOfKey() {
  const workspace = await system.workspace();
  const named = { 'workspace-id': workspace.id };
  const linkBy = async (maker, read_only) =>
    system.as((await ok(maker.post('/portal-links', { read_only }))).url.split('=')[1]);
  const kinds = [
    ['no key', system.as(undefined), open, 401],
    ['a wrong key', system.as('hl_key_wrong'), open, 401],
    ['a wrong operator key', system.as('hl_operator_wrong'), open, 401],
    ['the admin key', system.as(ADMIN_KEY, named), ROLES.admin],
    ['a link', await linkBy(workspace, false), without(scope('read', 'write'), 'createPortalLink')],
    ['a read-only link', await linkBy(workspace, true), scope('read')],
  ];
  for (const scopes of [['read'], ['write', 'read'], ['publish']]) {
    const { key } = await ok(admin.post(`/workspaces/${workspace.id}/api-keys`, { scopes: [scopes[0]] }));
    kinds.push([`the scope ${scopes[0]}`, system.as(key), scope(...scopes)]);
  }
  for (const [role, may] of Object.entries(ROLES)) {
    const caller = system.as((await operatorKey(role)).key, named);
    kinds.push([`the role ${role}`, caller, may]);
    if (role === 'support')
      kinds.push(["support's link", await linkBy(caller, true), without(scope('read'), 'listAuditLog')]);
    if (role === 'backend')
      kinds.push(["backend's link", await linkBy(caller, false), without(scope('read', 'write'), 'createPortalLink')]);
    if (role !== 'admin') {
      const { key } = await ok(admin.post('/operator-keys', { name: 'Limited', role, workspaces: [workspace.id] }));
      kinds.push([`the role ${role} in one workspace`, system.as(key, named), may]);
    }
    if (role === 'publish') continue;
    const [cookie] = (await caller.post('/console-session')).headers.get('set-cookie').split(';');
    const session = system.as(undefined, { ...named, cookie, origin: system.url });
    kinds.push([`a session of ${role}`, session, without(may, 'openConsoleSession')]);
  }
  return kinds;
}

test('every route admits exactly the keys that may use it', async () => {
  const wrong = [];
  const signingOutLast = routes.toSorted(
    (a, b) => (a.name === 'closeConsoleSession') - (b.name === 'closeConsoleSession'),
  );
  for (const [kind, caller, may, refusal = 403] of await everyKindOfKey()) {
    for (const route of signingOutLast) {
      // An unknown field keeps an admitted request from changing anything. The other two are refused after validation.
      const valid = { createPortalLink: { read_only: true }, openConsoleSession: {} }[route.name];
      const body = route.body && (valid ?? { unknown: true });
      const { status } = await caller[route.method](route.path.replace(/\{\w+\}/g, 'x'), body);
      const outcome = status === 401 || status === 403 || status >= 500 ? status : 'admitted';
      if (outcome !== (may(route) ? 'admitted' : refusal)) wrong.push(`${route.name} with ${kind}: ${status}`);
    }
  }
  expect(wrong).toEqual([]);
});

test('every change leaves one audit entry, which holds no secret; nothing else leaves any', async () => {
  const operator = await operatorKey('admin');
  const workspace = 'audited';
  const caller = system.as(operator.key, { 'workspace-id': workspace });
  const { url } = await startReceiver();
  const [secret, text] = ['a-value-that-is-private', 'a-value-that-is-shown'];
  const made = {};
  const endpoint = () => made.createEndpoint.id;
  const format = { body: text, signed: '{{body}}', headers: { 'X-Signature': '{{signature}}' } };
  const event = { type: 'a', data: secret };

  // In an order in which each succeeds. `logs` is the entry's workspace and target, where `NEW` is the answer's id.
  const NEW = Symbol('new');
  // prettier-ignore
  const steps = {
    createWorkspace: () => ({ body: { id: workspace, name: text }, logs: [workspace, NEW] }),
    updateWorkspace: () => ({ ids: [workspace], body: { name: text }, logs: [workspace, workspace] }),
    createApiKey: () => ({ ids: [workspace], body: { scopes: ['read'], name: text, key: secret.repeat(3) }, logs: [workspace, NEW] }),
    updateApiKey: () => ({ ids: [workspace, made.createApiKey.id], body: { name: text }, logs: [workspace, made.createApiKey.id] }),
    lookUpApiKey: () => ({ body: { workspace_id: workspace, key: secret.repeat(2) } }),
    revokeApiKey: () => ({ ids: [workspace, made.createApiKey.id], logs: [workspace, made.createApiKey.id] }),
    createOperatorKey: () => ({ body: { name: text, role: 'read' }, logs: [null, NEW] }),
    revokeOperatorKey: () => ({ ids: [made.createOperatorKey.id], logs: [null, made.createOperatorKey.id] }),
    putEventType: () => ({ ids: ['b'], body: { description: text }, logs: [null, 'b'] }),
    checkEventType: () => ({ ids: ['b'], body: { description: text } }),
    deleteEventType: () => ({ ids: ['b'], logs: [null, 'b'] }),
    putFormat: () => ({ ids: ['own'], body: format, logs: [null, 'own'] }),
    checkFormat: () => ({ ids: ['own'], body: { definition: null } }),
    deleteFormat: () => ({ ids: ['own'], logs: [null, 'own'] }),
    createEndpoint: () => ({ body: { url: `${url.replace('//', `//me:${secret}@`)}?token=${secret}`, events: ['*'], secret }, logs: [workspace, NEW] }),
    updateEndpoint: () => ({ ids: [endpoint()], body: { url: `${url}?token=${secret}2`, headers: { 'X-Token': secret }, has_basic_auth: false, oauth2: { token_url: `${url}?${secret}`, client_id: text, client_secret: secret } }, logs: [workspace, endpoint()] }),
    compareEndpoint: () => ({ ids: [workspace, endpoint()], body: { secret } }),
    previewBody: () => ({ ids: [endpoint()], body: event }),
    rotateSecret: () => ({ ids: [endpoint()], logs: [workspace, endpoint()] }),
    publish: () => ({ body: event }),
    publishBatch: () => ({ body: { events: [event] } }),
    sendTest: () => ({ ids: [endpoint()], logs: [workspace, endpoint()] }),
    redeliver: () => ({ ids: [endpoint(), made.sendTest.id], logs: [workspace, made.sendTest.id] }),
    sendEvent: () => ({ ids: [endpoint(), made.publish.id], logs: [workspace, made.publish.id] }),
    recover: () => ({ ids: [endpoint()], body: { since: '2020-01-01' }, logs: [workspace, endpoint()] }),
    previewRecovery: () => ({ ids: [endpoint()], body: { since: '2020-01-01' } }),
    stopRecovery: () => ({ ids: [endpoint(), made.recover.id], logs: [workspace, made.recover.id] }),
    eraseEvent: () => ({ ids: [made.publish.id], logs: [workspace, made.publish.id] }),
    createFreeze: () => ({ body: { reason: text }, logs: [workspace, NEW] }),
    liftFreeze: () => ({ ids: [made.createFreeze.id], logs: [workspace, made.createFreeze.id] }),
    createCancellation: () => ({ body: { endpoint_id: endpoint() }, logs: [workspace, NEW] }),
    createErasure: () => ({ body: { resource_id: secret }, logs: [workspace, NEW] }),
    createPortalLink: () => ({ body: { actor: 'someone' }, logs: [workspace, null] }),
    openConsoleSession: () => ({ logs: [null, null] }),
    closeConsoleSession: () => ({ logs: [null, null] }),
    deleteEndpoint: () => ({ ids: [endpoint()], logs: [workspace, endpoint()] }),
    deleteWorkspace: () => ({ ids: [workspace], logs: [workspace, workspace] }),
  };
  const others = routes.filter(({ method }) => method !== 'get').map(({ name }) => name);
  expect(Object.keys(steps).sort()).toEqual(others.sort());

  const expected = [];
  let cookie;
  for (const [action, step] of Object.entries(steps)) {
    const { ids = [], body, logs } = step();
    const { method, path } = ROUTES[action];
    const filled = path.replace(/\{\w+\}/g, () => ids.shift());
    const answer = await (method === 'delete'
      ? caller.delete(filled, cookie && { cookie })
      : caller[method](filled, body));
    made[action] = await ok(answer);
    cookie = answer.headers.get('set-cookie')?.split(';')[0];
    if (!logs) continue;
    expected.unshift({
      id: expect.any(String),
      created_at: expect.any(String),
      actor: { kind: 'admin', id: operator.id, name: operator.name },
      action,
      workspace_id: logs[0],
      target_id: logs[1] === NEW ? made[action].id : logs[1],
      fields: Object.keys(body ?? {}),
      changes: expect.any(Object),
      request_id: answer.headers.get('request-id'),
    });
  }
  expect((await caller.post('/workspaces', { id: 'operator', name: 'Taken' })).status).toBe(409);
  await ok(caller.get('/workspaces'));
  expect((await ok(admin.get(`/audit-log?actor_id=${operator.id}`))).data).toEqual(expected);
  expect(JSON.stringify(await system.sql('SELECT * FROM audit_entries'))).not.toContain(secret);
});
