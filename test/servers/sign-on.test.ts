import { Provider } from '@hookline/api';
import { parseSettings } from '@hookline/runtime';
import { ok } from '../support/caller.ts';
import { HOUR, startClockedSystem } from '../support/clocked-system.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { runHookline } from '../support/process.ts';
import { until } from '../support/until.ts';

const ROOT = 'https://hooks.example.com/hookline';
const idp = await startIdentityProvider({ ada: ['staff', 'ops'], sam: ['7', 'staff'], eve: ['sales'], one: 'ops' });
idp.register(ROOT);
const system = await startClockedSystem({
  ...idp.settings,
  HOOKLINE_PUBLIC_URL: ROOT,
  HOOKLINE_OIDC_ROLES:
    '{"ops":"admin","staff":{"role":"support","payloads":false,"workspaces":["test_*"]},"7":"admin"}',
});
const { admin, clock } = system;
const anyone = system.as(undefined);
afterEach(() => Object.assign(idp, { tamper: undefined, intercept: undefined }));

const cookieIn = ({ headers }, name) =>
  headers
    .getSetCookie()
    .find((line) => line.startsWith(name))
    ?.split(';')[0];

/** Up to the moment at which the provider sends the browser back. */
async function begin(login, query = '', headers = {}) {
  const started = await anyone.get(`~/admin/oidc/start${query}`, headers);
  const back = await idp.approve(started.headers.get('location'), login);
  const finish = (cookie = cookieIn(started, 'hookline_sign_in_')) =>
    anyone.get(`~${back.pathname}${back.search}`, { cookie });
  return { back, finish };
}

async function signIn(login, headers = {}) {
  const cookie = cookieIn(await (await begin(login, '', headers)).finish(), 'hookline_console');
  return Object.assign(system.as(undefined, { cookie, origin: system.url }), { cookie });
}

function expectRefusal(answer, status, reason) {
  expect([answer.status, /role="alert">(.*)</.exec(answer.text)?.[1]]).toEqual([status, expect.stringMatching(reason)]);
  expect(cookieIn(answer, 'hookline_console')).toBeUndefined();
}

test('a person gets the rights of the first entry that fits, and is named in the audit log', async () => {
  const answer = await (await begin('ada', '?return_to=/hookline/admin/search%3Fq%3D1')).finish();
  expect(answer.headers.get('location')).toBe(`${ROOT}/admin/search?q=1`);
  const [ada, sam] = [await signIn('ada'), await signIn('sam')];
  const actor = { kind: 'user', id: 'ada', name: 'ada@example.com' };
  expect(await ok(ada.get('/me'))).toMatchObject({ role: 'admin', actor, payloads: true, workspaces: null });
  expect(await ok(sam.get('/me'))).toMatchObject({ role: 'support', payloads: false, workspaces: ['test_*'] });
  expect(await ok((await signIn('one')).get('/me'))).toMatchObject({ role: 'admin' });
  expect([(await ada.get('~/admin/queues')).status, (await sam.get('~/admin/queues')).status]).toEqual([200, 403]);
  expect(await ok(ada.post('/operator-keys', { name: 'Shop', role: 'backend' }))).toMatchObject({ created_by: 'ada' });

  const workspace = await system.workspace({ id: 'test_1' });
  await workspace.publish('a', 'private');
  const feedBy = async (session) => {
    const { url } = await ok(session.post('/portal-links', { read_only: true }, { 'workspace-id': workspace.id }));
    return (await ok(system.as(url.split('=')[1]).get('/events'))).data;
  };
  expect([await feedBy(ada), await feedBy(sam)]).toMatchObject([
    [{ data: 'private' }],
    [{ data: null, redacted: true }],
  ]);
  const { data } = await ok(admin.get('/audit-log?actor_id=ada'));
  const actions = ['readPayload', 'createPortalLink', 'createOperatorKey', 'openConsoleSession', 'openConsoleSession'];
  expect(data).toMatchObject(actions.map((action) => ({ action, actor })));
  expect((await workspace.get('/audit-log')).text).not.toMatch(/"ada|"sam/);
});

test('the groups in the ID token win over the user info', async () => {
  idp.tamper = { groups: ['ops'], email: 'other@example.com' };
  expect(await ok((await signIn('eve')).get('/me'))).toMatchObject({
    role: 'admin',
    actor: { name: 'other@example.com' },
  });
});

test.each([
  [{ iss: 'https://other.example.com' }, /another issuer/],
  [{ aud: 'another-client' }, /another audience/],
  [{ nonce: 'another' }, /wrong nonce/],
  [{ exp: 1_000_000_000 }, /has expired/],
  [{ otherKey: true }, /signature/],
])('an ID token with %j signs nobody in', async (tamper, reason) => {
  idp.tamper = tamper;
  expectRefusal(await (await begin('ada')).finish(), 400, reason);
});

test("nor does a wrong state, another browser's, a late one, a wrong issuer in the address or a replayed code", async () => {
  const [wrong, foreign, mixedUp, replayed] = await Promise.all([1, 2, 3, 4].map(() => begin('ada')));
  wrong.back.searchParams.set('state', 'another');
  expectRefusal(await wrong.finish(), 400, /The state/);
  expectRefusal(await foreign.finish(''), 400, /The state/);
  mixedUp.back.searchParams.set('iss', 'https://other.example.com');
  expectRefusal(await mixedUp.finish(), 400, /issuer/);
  expect((await replayed.finish()).status).toBe(302);
  expectRefusal(await replayed.finish(), 400, /code, which has been used already/);
  clock.advance(15 * 60);
  expectRefusal(await foreign.finish(), 400, /expired/);
  expectRefusal(await (await begin('')).finish(), 403, /access_denied/);
});

test('a return address must be a page of the console', async () => {
  const paths = ['//evil.example/hookline/admin', '/\\evil.example', '/hookline/admin/../../x', '/hookline/administer'];
  for (const address of ['https://evil.example/hookline/admin', 'javascript:alert(1)', ...paths])
    expectRefusal(
      await anyone.get(`~/admin/oidc/start?${new URLSearchParams({ return_to: address })}`),
      400,
      /return address/,
    );
});

test('someone who is taken out of their group is out when their session ends, or when they sign in anew', async () => {
  expectRefusal(await (await begin('eve')).finish(), 403, /eve@example.com is in no group/);
  expectRefusal(await (await begin('<b>')).finish(), 403, /^&lt;b&gt;@example.com has no groups/);
  idp.groups.leaver = ['ops'];
  const [waiting, renewing] = [await signIn('leaver'), await signIn('leaver')];
  idp.groups.leaver = [];
  expectRefusal(await (await begin('leaver', '', { cookie: renewing.cookie })).finish(), 403, /no group/);
  expect((await renewing.get('/me')).status).toBe(401);
  expect((await waiting.post('/console-session')).status).toBe(403);
  clock.advance(HOUR - 1);
  expect((await waiting.get('/me')).status).toBe(200);
  clock.advance(1);
  expect((await waiting.get('/me')).status).toBe(401);
});

test('an operator key no longer opens the console, nor does its earlier session count; the admin key does', async () => {
  const holder = system.as((await ok(admin.post('/operator-keys', { name: 'A', role: 'admin' }))).key);
  const { settings } = system.context;
  const person = await signIn('ada');
  settings.HOOKLINE_OIDC_ISSUER = undefined;
  const earlier = system.as(undefined, { cookie: cookieIn(await holder.post('/console-session'), 'hookline_console') });
  const statuses = async () => [(await earlier.get('/me')).status, (await person.get('/me')).status];
  expect(await statuses()).toEqual([200, 401]);
  settings.HOOKLINE_OIDC_ISSUER = idp.issuer;
  expect(await statuses()).toEqual([401, 200]);
  expect([(await holder.post('/console-session')).status, (await holder.get('/workspaces')).status]).toEqual([
    403, 200,
  ]);
  expect((await admin.post('/console-session')).status).toBe(201);
});

test('a provider that fails or hangs affects only signing in', async () => {
  const [session, workspace, broken, hanging] = [
    await signIn('ada'),
    await system.workspace(),
    await begin('ada'),
    await begin('ada'),
  ];
  idp.intercept = (request) => request.socket.destroy();
  expectRefusal(await broken.finish(), 502, /cannot be reached/);
  let isAsked = false;
  idp.intercept = () => (isAsked = true);
  const waiting = hanging.finish();
  await until(() => isAsked);
  await Promise.all([
    workspace.publish(),
    ok(session.get('/workspaces')),
    ok(anyone.get('~/readyz')),
    ok(admin.post('/console-session')),
  ]);
  expectRefusal(await waiting, 502, /does not answer in time/);
});

test('a flood of callbacks makes few requests to the provider at once', async () => {
  const [{ finish }, open] = [await begin('ada'), []];
  idp.intercept = (request) => open.push(request);
  const answers = Array.from({ length: 20 }, () => finish());
  expectRefusal(await Promise.race(answers), 503, /Too many sign-ins/);
  expect(open).toHaveLength(8);
  idp.intercept = (request) => request.socket.destroy();
  open.forEach(idp.intercept);
  await Promise.all(answers);
});

test('doctor checks the provider and the client', async () => {
  const { stdout } = await runHookline(['doctor', '--json'], { env: system.env });
  expect(stdout).toMatch(new RegExp(`"single sign-on","status":"ok".*${ROOT}/admin/oidc/callback`));
  const rehearse = (more) => new Provider(parseSettings({ ...system.env, ...more })).rehearse();
  await expect(rehearse({ HOOKLINE_OIDC_CLIENT_SECRET: 'wrong' })).rejects.toThrow(
    /refuses HOOKLINE_OIDC_CLIENT_ID or/,
  );
  await expect(rehearse({ HOOKLINE_OIDC_ISSUER: `${idp.issuer}/realm` })).rejects.toThrow(/status 404/);
  idp.intercept = (_request, response) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end('{"issuer":"https://other.example.com"}');
  await expect(rehearse({})).rejects.toThrow(/calls itself https:\/\/other.example.com/);
});

test('settings that cannot work are refused, with the cause', () => {
  for (const [env, fault] of [
    [{ HOOKLINE_OIDC_ISSUER: 'http://id.example.com' }, /only on loopback/],
    [{ HOOKLINE_OIDC_ISSUER: 'example.okta.com' }, /starts with https/],
    [{ HOOKLINE_OIDC_ROLES: '{ops:admin}' }, /JSON object/],
    [{ HOOKLINE_OIDC_ROLES: '{"ops":"publish"}' }, /"ops", expected one of the roles/],
    [{ HOOKLINE_OIDC_ROLES: '{"ops":{"role":"read","payload":false}}' }, /"ops".*payload/],
    [{ HOOKLINE_OIDC_ROLES: '{"ops":{"role":"admin","workspaces":["a"]}}' }, /"ops", workspaces: cannot go with/],
    [{ HOOKLINE_OIDC_CLIENT_ID: 'a' }, /HOOKLINE_OIDC_ISSUER is not set/],
  ])
    expect(() => new Provider(parseSettings(env))).toThrow(fault);
  const pasted = parseSettings({ HOOKLINE_OIDC_ISSUER: 'https://id.example.com/a/.well-known/openid-configuration' });
  expect(pasted.HOOKLINE_OIDC_ISSUER).toBe('https://id.example.com/a');
});
