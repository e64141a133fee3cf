import { ROUTES } from '@hookline/contract';
import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { ADMIN_KEY, startSystem } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';

const system = await startSystem(
  { HOOKLINE_SOURCE_IPS: '203.0.113.7, 2001:db8::7', HOOKLINE_POLICY: '{"timeout_seconds":7}' },
  ['api'],
);
const { admin } = system;
const refusal = ({ status, body }) => `${status} ${body?.error?.code}`;
const keyWith = (workspace, scopes) => ok(admin.post(`/workspaces/${workspace.id}/api-keys`, { scopes }));
const tokenOf = (link) => new URLSearchParams(new URL(link.url).hash.slice(1)).get('token');

describe('keys', () => {
  test("another workspace's resources are 404, and naming it is 403", async () => {
    const [mine, theirs] = [await system.workspace(), await system.workspace()];
    const [own, endpoint] = [
      await mine.addEndpoint(await startReceiver()),
      await theirs.addEndpoint(await startReceiver()),
    ];
    const event = await theirs.publish();
    const [delivery] = await theirs.deliveries(endpoint);
    for (const { method, path } of Object.values(ROUTES).filter((route) =>
      route.path.startsWith('/webhook-endpoints/'),
    )) {
      const range = { since: '2020-01-01' };
      const body = { recover: range, 'recover/preview': range, preview: { type: 'a', data: 1 } }[
        path.split('{id}/')[1]
      ];
      expect(refusal(await mine[method](path.replace('{id}', endpoint.id).replace(/\{\w+\}/, delivery.id), body))).toBe(
        '404 NOT_FOUND',
      );
    }
    for (const path of [
      `/events/${event.id}`,
      `/events/${event.id}/deliveries`,
      `${own.path}/deliveries/${delivery.id}`,
    ])
      expect((await mine.get(path)).status).toBe(404);
    expect((await mine.post(`${own.path}/deliveries/${delivery.id}/redeliver`)).status).toBe(404);
    expect((await mine.post('/events', { type: 't', data: 1, workspace_id: theirs.id })).status).toBe(403);
    expect((await mine.get('/events', { 'workspace-id': theirs.id })).status).toBe(403);
    expect((await mine.post('/events', { type: 't', data: 1, workspace_id: mine.id })).status).toBe(202);
  });

  test('the admin key must name a workspace that exists', async () => {
    expect((await admin.get('/events')).body.error).toMatchObject({
      code: 'VALIDATION_FAILED',
      message: expect.stringContaining('Workspace-Id'),
    });
    expect((await admin.get('/events', { 'workspace-id': 'nobody' })).status).toBe(404);
    expect((await admin.post('/events', { type: 't', data: 1 }, { 'workspace-id': 'nobody' })).status).toBe(404);
  });

  test('a key is shown once, stored hashed, and revoked in every process along with its portal links', async () => {
    const second = await system.run('api');
    const workspace = await system.workspace();
    const { id, key } = await keyWith(workspace, ['write']);
    const token = tokenOf(await ok(system.as(key).post('/portal-links')));
    const statusAtSecond = async (bearer) =>
      (await fetch(`${second.url}/api/v1/events`, { headers: { authorization: `Bearer ${bearer}` } })).status;
    expect([await statusAtSecond(key), await statusAtSecond(token)]).toEqual([200, 200]);
    const kept =
      (await admin.get(`/workspaces/${workspace.id}/api-keys`)).text +
      JSON.stringify(await system.sql('SELECT * FROM api_keys'));
    expect(kept).toContain(id);
    expect(kept).not.toContain(key);

    expect((await admin.delete(`/workspaces/${workspace.id}/api-keys/${id}`)).status).toBe(204);
    expect((await system.as(key).get('/events')).status).toBe(401);
    await until(async () => (await statusAtSecond(key)) === 401 && (await statusAtSecond(token)) === 401);
  });

  test('a portal token can neither publish nor make links, and a read-only one cannot write', async () => {
    const workspace = await system.workspace();
    const portal = system.as(tokenOf(await ok(workspace.post('/portal-links'))));
    const readOnly = system.as(tokenOf(await ok(workspace.post('/portal-links', { read_only: true }))));
    const endpoint = { url: 'https://127.0.0.1:9/', events: ['*'] };
    expect((await portal.post('/webhook-endpoints', endpoint)).status).toBe(201);
    expect((await portal.post('/events', { type: 't', data: 1 })).status).toBe(403);
    expect((await portal.post('/portal-links')).status).toBe(403);
    expect((await readOnly.post('/webhook-endpoints', endpoint)).status).toBe(403);
    expect((await readOnly.get('/me')).body).toMatchObject({
      kind: 'portal',
      scopes: ['read'],
      workspace: { id: workspace.id },
    });
    expect((await workspace.post('/portal-links', { expires_in_seconds: 86_401 })).status).toBe(422);
  });

  test("the console's cookie counts only on its own origin", async () => {
    const cookie = (await admin.post('/console-session')).headers.get('set-cookie');
    expect(cookie).toMatch(/HttpOnly; SameSite=Strict/);
    const session = system.as(undefined, { cookie: cookie.split(';')[0] });
    expect((await session.post('/workspaces', { name: 'A' }, { origin: system.url })).status).toBe(201);
    for (const headers of [{}, { origin: 'http://127.0.0.1:1' }, { origin: 'null' }])
      expect((await session.post('/workspaces', { name: 'A' }, headers)).status).toBe(403);
    expect((await session.post('/console-session', {}, { origin: system.url })).status).toBe(403);
    expect(
      (await system.as(undefined, { cookie: cookie.split(';')[0].replace(/.{8}$/, '00000000') }).get('/me')).status,
    ).toBe(401);
  });
});

describe('workspaces', () => {
  test('a policy is the preset, then HOOKLINE_POLICY, then its own fields, and PATCH merges by field', async () => {
    const made = await ok(
      admin.post('/workspaces', { id: 'cus:1.a', name: 'A', preset: 'split', policy: { max_endpoints: 3 } }),
    );
    expect(made.policy).toMatchObject({
      format: 'split',
      retry_schedule: [60, 120, 240, 480],
      disable_after_seconds: null,
      timeout_seconds: 7,
      max_endpoints: 3,
    });
    const changed = await ok(
      admin.patch('/workspaces/cus:1.a', {
        preset: 'standard',
        policy: { timeout_seconds: 2, alert_after_failures: null },
      }),
    );
    expect(changed.policy).toMatchObject({
      format: 'standard',
      disable_on_410: true,
      timeout_seconds: 2,
      max_endpoints: 3,
      alert_after_failures: null,
    });
    expect(
      (await ok(admin.patch('/workspaces/cus:1.a', { reset_policy: ['timeout_seconds'] }))).policy.timeout_seconds,
    ).toBe(7);
    expect(refusal(await admin.post('/workspaces', { id: 'cus:1.a', name: 'B' }))).toBe('409 ALREADY_EXISTS');
    expect((await ok(admin.get('/workspaces?q=CUS:1'))).data.map(({ id }) => id)).toEqual(['cus:1.a']);
    expect((await ok(admin.get('/workspaces?q=%25'))).data).toEqual([]);
  });

  test('deleting one stops its keys and frees its id at once', async () => {
    const workspace = await system.workspace({ id: 'leaving' });
    await workspace.publish();
    expect((await admin.delete('/workspaces/leaving')).status).toBe(204);
    expect((await workspace.post('/events', { type: 't', data: 1 })).status).toBe(401);
    expect((await ok((await system.workspace({ id: 'leaving' })).get('/events'))).data).toEqual([]);
    expect((await admin.delete('/workspaces/operator')).status).toBe(403);
  });

  test('the version header may carry the brand', async () => {
    const workspace = await system.workspace({ policy: { brand: 'Owl' } });
    for (const name of ['Owl-Version', 'Hookline-Version']) {
      expect((await workspace.get('/events', { [name]: '2026-10-06' })).status).toBe(200);
      expect(refusal(await workspace.post('/events', { type: 't', data: 1 }, { [name]: '2020-01-01' }))).toBe(
        '400 UNKNOWN_VERSION',
      );
    }
    expect((await workspace.get('/events', { 'X-App-Version': '7' })).status).toBe(200);
  });
});

describe('without a key', () => {
  const anyone = system.as(undefined);

  test('health, source addresses and the reference are open', async () => {
    expect((await anyone.get('~/healthz')).status).toBe(200);
    expect((await anyone.get('~/readyz')).body).toEqual({ status: 'ready', postgres: 'up', redis: 'up' });
    expect((await anyone.get('/source-ips')).body).toEqual({ data: ['203.0.113.7', '2001:db8::7'] });
    const docs = await anyone.get('~/docs');
    const { paths } = (await anyone.get('~/openapi.json')).body;
    for (const { path } of Object.values(ROUTES)) expect(paths).toHaveProperty([`/api/v1${path}`]);
    expect(docs.headers.get('content-security-policy')).toContain("default-src 'none'");
    expect(docs.text).not.toMatch(/(src|href)="(https?:)?\/\//);
  });

  test('an unknown path or method gets an error in the usual shape', async () => {
    expect((await anyone.get('/nothing')).body.error).toEqual({
      code: 'NOT_FOUND',
      message: expect.any(String),
      request_id: expect.stringMatching(/^req_/),
    });
    expect((await anyone.put('/events', {})).headers.get('allow')).toBe('POST, GET');
  });

  test('Bull Board needs the admin key, is read-only, and shows what a job is for', async () => {
    const workspace = await system.workspace();
    const endpoint = await workspace.addEndpoint(await startReceiver());
    await workspace.publish('invoice.paid', 'a-private-payload');
    const basic = (password) => ({ authorization: `Basic ${btoa(`me:${password}`)}` });
    for (const headers of [{}, basic('wrong'), { authorization: `Bearer ${workspace.key}` }]) {
      const { status, headers: answered } = await anyone.get('~/admin/queues/api/queues', headers);
      expect([status, answered.get('www-authenticate')]).toEqual([401, expect.stringMatching(/^Basic/)]);
    }
    expect((await anyone.get('~/admin/queues', basic(ADMIN_KEY))).text).toContain('<html');
    const { body, text } = await admin.get(
      '~/admin/queues/api/queues?activeQueue=deliveries&status=latest&jobsPerPage=100',
    );
    expect(body.queues[0].jobs.map(({ data }) => data)).toContainEqual(
      expect.objectContaining({ workspace_id: workspace.id, endpoint_id: endpoint.id, event_type: 'invoice.paid' }),
    );
    expect(text).not.toContain('a-private-payload');
    expect((await admin.put('~/admin/queues/api/queues/deliveries/empty', {})).status).toBe(405);
  });
});
