// The walks take their routes from the route table, so a new route is covered as soon as it is there.
import { jest } from '@jest/globals';
import { payloadPlacesOf, ROUTES } from '@hookline/contract';
import { ok } from '../../../test/support/caller.ts';
import { startClockedSystem } from '../../../test/support/clocked-system.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { ADMIN_KEY } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';

const system = await startClockedSystem();
const { admin, clock } = system;
const routes = Object.entries(ROUTES).map(([name, route]) => ({ name, ...route }));
const MARKER = 'marker-in-a-payload';

const newKey = (role, more = {}) => ok(admin.post('/operator-keys', { name: role, role, ...more }));
const as = ({ key }, workspace) => system.as(key, workspace && { 'workspace-id': workspace });
const linkBy = async (maker) =>
  system.as((await ok(maker.post('/portal-links', { read_only: true }))).url.split('=')[1]);
const logOf = async (query, caller = admin) => (await ok(caller.get(`/audit-log?${query}`))).data;

async function sessionOf({ key }, workspace) {
  const [cookie] = (await system.as(key).post('/console-session')).headers.get('set-cookie').split(';');
  return system.as(undefined, { cookie, origin: system.url, 'workspace-id': workspace });
}

const receiver = await startReceiver(
  (_request, response) => void response.writeHead(500, { 'x-echo': MARKER }).end(MARKER),
);

/** A workspace with one of everything, and a delivery that has failed once. `ids` has each by its name in a path. */
async function furnish(id) {
  const workspace = await system.workspace({ id, name: id, payload_version: '2020-01-01' });
  const endpoint = await workspace.addEndpoint(receiver, { description: id });
  const more = { resource_id: 'shared', idempotency_key: 'shared', data_before: { '2021-01-01': { old: MARKER } } };
  const event = await workspace.publish('thing.happened', { new: MARKER }, more);
  const delivery = await workspace.attempted(endpoint);
  const made = async (path, body) => (await ok(admin.post(path, body, { 'workspace-id': id }))).id;
  await ok(admin.put(`/event-types/only.${id}`, { description: id, workspaces: [id] }));
  const ids = {
    workspaces: id,
    'api-keys': (await ok(workspace.get('/me'))).key_id,
    'webhook-endpoints': endpoint.id,
    events: event.id,
    deliveries: delivery.id,
    recoveries: await made(`${endpoint.path}/recover`, { since: '2040-01-01' }),
    freezes: await made('/freezes', { events: ['other'], reason: id }),
    cancellations: await made('/cancellations', { events: ['other'] }),
    erasures: await made('/erasures', { resource_id: 'other' }),
    'event-types': `only.${id}`,
  };
  return { ...workspace, endpoint, event, ids };
}

const [own, other] = [await furnish('test_own'), await furnish('live_other')];

/** A request that the route would take, about the things of that workspace. */
function callOn(caller, { name, method, path, body }, { ids }, query = '') {
  const filled = path.replace(/([\w-]+)\/\{\w+\}/g, (_whole, kind) => `${kind}/${ids[kind] ?? 'x'}`);
  const event = { type: 'a', data: 1, workspace_id: ids.workspaces };
  const valid = {
    createWorkspace: { id: ids.workspaces, name: 'A' },
    createApiKey: { scopes: ['read'] },
    publish: event,
    publishBatch: { events: [event] },
    previewBody: { event_id: ids.events },
    recover: { since: '2040-01-01' },
    previewRecovery: { since: '2020-01-01' },
  }[name];
  return caller[method](filled + (name === 'search' ? '?q=shared' : query), body && (valid ?? {}));
}

describe('workspaces', () => {
  test('no route tells a limited key of another workspace, or changes one', async () => {
    const key = await newKey('backend', { workspaces: ['test_*', 'o*'] });
    const secrets = Object.values(other.ids);
    const entries = await logOf(`workspace_id=${other.id}`);
    const wrong = [];
    for (const route of routes) {
      const namesOne = /\{/.test(route.path) || route.access === 'publish' || route.name === 'createWorkspace';
      for (const named of [undefined, own.id, other.id]) {
        const { status, text } = await callOn(as(key, named), route, other);
        const mustRefuse = namesOne || (named === other.id && route.access !== 'public');
        const isRight =
          status < 300 ? !mustRefuse && !secrets.some((id) => text.includes(id)) : [403, 404, 422].includes(status);
        if (!isRight) wrong.push(`${route.name} in ${named}: ${status} ${text}`);
      }
      if (route.query?.shape.workspace_id) {
        const { status } = await callOn(as(key), route, own, `?workspace_id=${other.id}`);
        if (status !== 403 && status !== 404) wrong.push(`${route.name} with workspace_id: ${status}`);
      }
    }
    expect(wrong).toEqual([]);
    expect(await logOf(`workspace_id=${other.id}`)).toEqual(entries);
    for (const path of ['~/guide', '~/guide.md', '~/guide/openapi.json'])
      expect([(await as(key, own.id).get(path)).status, (await as(key, other.id).get(path)).status]).toEqual([
        200, 404,
      ]);
    expect((await as(key, 'operator').get('/events')).status).toBe(404);
    expect((await as(key).get('~/admin/queues/api/queues')).status).toBe(403);
  });

  test('it reads all of its own, and its lists and figures have only that', async () => {
    const key = await newKey('read', { workspaces: ['test_*'] });
    const session = await sessionOf(key, own.id);
    const reads = routes.filter(({ method, role, path }) => method === 'get' && !role && !path.startsWith('/formats/'));
    for (const route of reads)
      expect([route.name, (await callOn(session, route, own)).status]).toEqual([route.name, 200]);
    expect((await session.get(`/workspaces/${other.id}`)).status).toBe(404);

    const get = (path) => ok(as(key).get(path));
    const lists = ['/search?q=shared&', '/usage?', '/freezes?', '/stats/troubled-endpoints?', '/export/deliveries?'];
    for (const path of lists)
      expect([path, await get(`${path}limit=2`)]).toMatchObject([
        path,
        { data: [{ workspace_id: own.id }], has_more: false },
      ]);
    expect(await get('/workspaces?limit=1')).toMatchObject({ data: [{ id: own.id }], has_more: false });
    await until(async () => (await ok(admin.get('/stats/overview'))).throughput.failed === 2);
    expect(await get('/stats/overview')).toMatchObject({
      throughput: { failed: 1 },
      backlog: { retrying: 1 },
      worst_endpoints: [{ workspace_id: own.id }],
      workers: null,
      janitors: null,
      redis: null,
    });
    const everywhere = await ok(admin.post('/freezes', { events: ['other'], reason: `Fraud at ${other.id}` }));
    for (const query of ['', `?workspace_id=${own.id}`])
      expect((await get(`/freezes${query}`)).data).toMatchObject([{ workspace_id: own.id }]);
    await ok(admin.delete(`/freezes/${everywhere.id}`));
    await ok(admin.put('/event-types/both', { description: '', workspaces: [other.id, 't*'] }));
    expect((await get('/event-types')).data.map(({ workspaces }) => workspaces)).toEqual([['test_*'], [own.id]]);
    const { id } = await ok(admin.post('/cancellations', { events: ['other'] }));
    expect((await as(key).get(`/cancellations/${id}`)).status).toBe(403);
  });

  test('rights that do not go together are refused', async () => {
    for (const [rights, field] of [
      [{ role: 'admin', workspaces: ['a'] }, 'workspaces'],
      [{ role: 'read', workspaces: [] }, 'workspaces'],
      [{ role: 'read', workspaces: ['a*b'] }, 'workspaces[0]'],
      [{ role: 'backend', payloads: false }, 'payloads'],
    ])
      expect((await admin.post('/operator-keys', { name: 'A', ...rights })).body.error).toMatchObject({
        code: 'VALIDATION_FAILED',
        field,
      });
  });
});

describe('payloads', () => {
  const SHOWING = ['listEvents', 'getEvent', 'search', 'previewBody', 'getDelivery', 'findDelivery', 'exportEvents'];
  const questions = routes.filter(({ method, changesNothing }) => method === 'get' || changesNothing);

  async function routesThatSay(caller, wanted) {
    const names = [];
    for (const route of questions) if ((await callOn(caller, route, own)).text.includes(wanted)) names.push(route.name);
    return names;
  }

  test('the routes that give a marker are those whose schemas say so', async () => {
    expect(await routesThatSay(system.as(ADMIN_KEY, { 'workspace-id': own.id }), MARKER)).toEqual(SHOWING);
    expect(routes.filter(payloadPlacesOf).map(({ name }) => name)).toEqual(SHOWING);
  });

  test('with payloads: false, none gives it to a key, its session or their links', async () => {
    const key = await newKey('support', { payloads: false });
    const [holder, session] = [as(key, own.id), await sessionOf(key, own.id)];
    for (const caller of [holder, session, await linkBy(holder), await linkBy(session)])
      expect(await routesThatSay(caller, MARKER)).toEqual([]);
    expect(await routesThatSay(holder, '"redacted":true')).toEqual(SHOWING);
    const hidden = { response_body: null, request_headers: null, response_headers: null, redacted: true };
    expect(await ok(holder.get(`~/v2/webhooks/${own.endpoint.id}/deliveries/${own.ids.deliveries}`))).toMatchObject({
      request_body: null,
      redacted: true,
      attempts: [{ response_status: 500, ...hidden }],
    });
    expect((await ok(holder.get('/export/events'))).data).toMatchObject([
      { data: null, data_before: null, redacted: true },
    ]);
    expect(await logOf(`action=readPayload&actor_id=${key.id}`)).toEqual([]);
  });

  test('staff who are given one leave an entry for each workspace and minute; applications and customers leave none', async () => {
    const [reader, support, backend, person] = await Promise.all(
      ['read', 'support', 'backend', 'admin'].map((role) => newKey(role)),
    );
    const readsOf = async ({ id }) =>
      (await logOf(`action=readPayload&actor_id=${id}`)).map(({ workspace_id }) => workspace_id).sort();
    const path = `/events/${own.event.id}`;
    for (const caller of [
      own,
      as(backend, own.id),
      as(person, own.id),
      await linkBy(as(backend, own.id)),
      await linkBy(own),
    ])
      await ok(caller.get(path));
    await ok(as(reader, own.id).get('/events?type=none'));
    expect(await logOf('action=readPayload&actor_id=admin')).toEqual([]);
    expect(await Promise.all([backend, person, reader].map(readsOf))).toEqual([[], [], []]);

    await Promise.all([
      as(reader, own.id).get(path),
      as(reader).get('/search?q=shared'),
      as(reader).get('/export/events'),
    ]);
    expect(await readsOf(reader)).toEqual([other.id, own.id]);
    clock.advance(60);
    await ok(as(reader, own.id).get(`/deliveries/${own.ids.deliveries}`));
    expect(await readsOf(reader)).toEqual([other.id, own.id, own.id]);

    const session = await sessionOf(person, own.id);
    for (const caller of [session, await linkBy(session), await linkBy(as(support, own.id))])
      await ok(caller.get(path));
    expect([await readsOf(person), await readsOf(support)]).toEqual([[own.id, own.id], [own.id]]);
  });

  test('with payloads: false, a preview does not say whether a template fits the payload', async () => {
    const workspace = await system.workspace();
    const { path } = await workspace.addEndpoint(receiver, { events: ['none'] });
    const blind = as(await newKey('read', { payloads: false }), workspace.id);
    const event = await workspace.publish('long', { short: 'a', long: 'a'.repeat(100_000) });
    const preview = (caller, field) =>
      caller.post(`${path}/preview`, { event_id: event.id, template: Array(30).fill(`{{data.${field}}}`) });
    expect((await preview(workspace, 'long')).body.error.message).toMatch(/larger than 2 MiB/);
    for (const field of ['short', 'long'])
      expect(await ok(preview(blind, field))).toEqual({ body: null, redacted: true });
  });

  test('one whose reading cannot be recorded is not given', async () => {
    const reader = as(await newKey('read'), own.id);
    await system.sql('ALTER TABLE audit_entries ADD CONSTRAINT refuse CHECK (false) NOT VALID');
    const { status } = await reader.get('/events');
    await system.sql('ALTER TABLE audit_entries DROP CONSTRAINT refuse');
    expect(status).toBe(500);
  });
});

test("a bucket's credentials stay out of the audit log, and its refusal is hidden as a response is", async () => {
  const refusal = `<Error><Code>Odd</Code><Message>${MARKER}</Message></Error>`;
  const bucket = await startReceiver((_request, response) => void response.writeHead(400).end(refusal));
  const workspace = await system.workspace({ policy: { destinations: ['s3'] } });
  const destination = { type: 's3', region: 'eu-west-1', access_key_id: 'PRIVATE1', secret_access_key: 'PRIVATE2' };
  const endpoint = await workspace.addEndpoint(bucket, { destination });
  await ok(workspace.patch(endpoint.path, { destination: { ...destination, secret_access_key: 'PRIVATE3' } }));
  const entries = await logOf(`target_id=${endpoint.id}`);
  expect(Object.keys(entries[0].changes)).toEqual(['destination']);
  expect(JSON.stringify(entries)).not.toContain('PRIVATE');

  const event = await workspace.publish();
  const { id } = await workspace.attempted(endpoint);
  const board = '~/admin/queues/api/queues?activeQueue=deliveries&status=latest&jobsPerPage=100';
  const paths = [
    endpoint.path,
    `/deliveries/${id}`,
    `/events/${event.id}/deliveries`,
    '/export/deliveries',
    '/stats/troubled-endpoints',
    board,
  ];
  const [reader, blind] = [await newKey('read'), await newKey('read', { payloads: false })];
  for (const path of paths) {
    await until(async () => (await as(reader, workspace.id).get(path)).text.includes(MARKER));
    expect((await as(blind, workspace.id).get(path)).text).not.toContain(MARKER);
  }
});

test('the role backend onboards a customer, and gets no template by any way', async () => {
  const key = await newKey('backend', { workspaces: ['new_*'] });
  const backend = as(key, 'new_1');
  expect((await as(key).post('/workspaces', { name: 'No id' })).status).toBe(403);
  await ok(backend.post('/workspaces', { id: 'new_1', name: 'New' }));
  const fields = { url: receiver.url, events: ['none'] };
  const link = system.as((await ok(backend.post('/portal-links'))).url.split('=')[1]);
  for (const caller of [backend, link]) await ok(caller.post('/webhook-endpoints', fields));
  await ok(backend.post('/events', { type: 'a', data: 1 }));
  expect((await backend.post('/webhook-endpoints', { ...fields, template: { a: 1 } })).status).toBe(403);
  expect((await backend.patch('/workspaces/new_1', { policy: { endpoint_templates: true } })).status).toBe(403);
  await ok(backend.delete('/workspaces/new_1'));
});

test('the role backend cannot bring back templates that an admin has turned off', async () => {
  const { id } = await system.workspace({ preset: 'split', policy: { endpoint_templates: false } });
  const backend = as(await newKey('backend'));
  const allowed = jest.replaceProperty(system.context.policies.split, 'endpoint_templates', true);
  const reset = { reset_policy: ['endpoint_templates'] };
  const { status } = await backend.patch(`/workspaces/${id}`, reset);
  const { policy } = await ok(admin.get(`/workspaces/${id}`));
  const byAdmin = await ok(admin.patch(`/workspaces/${id}`, reset));
  allowed.restore();
  expect([status, policy.endpoint_templates, byAdmin.policy.endpoint_templates]).toEqual([403, false, true]);
});
