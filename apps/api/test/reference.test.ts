import { ROUTES } from '@hookline/contract';
import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { ADMIN_KEY, startSystem } from '../../../test/support/system.ts';
import { EXAMPLE_BODIES } from '../src/reference/examples.ts';
import { GUIDE } from '../src/reference/guide.ts';

test('every route that takes fields has an example, which its schema accepts', () => {
  const takingFields = Object.entries(ROUTES).filter(
    ([, { body }]) => body && Object.keys(body.shape ?? [0]).length > 0,
  );
  const refused = takingFields.filter(([name, { body }]) => !body.safeParse(EXAMPLE_BODIES[name]).success);
  expect(refused.map(([name]) => name)).toEqual([]);
});

test("the examples work one after another, and so does the guide's request", async () => {
  const [system, receiver] = await Promise.all([startSystem({}, ['api']), startReceiver()]);
  const { id } = await ok(system.admin.post('/workspaces', EXAMPLE_BODIES.createWorkspace));
  const caller = system.as(ADMIN_KEY, { 'workspace-id': id });
  const endpoint = await ok(caller.post('/webhook-endpoints', { ...EXAMPLE_BODIES.createEndpoint, url: receiver.url }));
  const parts = { workspaces: id, 'event-types': 'invoice.paid', formats: 'github', 'webhook-endpoints': endpoint.id };
  parts['api-keys'] = (await ok(caller.post(`/workspaces/${id}/api-keys`, { scopes: ['write'] }))).id;
  for (const [name, body] of Object.entries(EXAMPLE_BODIES)) {
    if (name === 'createWorkspace' || name === 'createEndpoint') continue;
    const { method, path } = ROUTES[name];
    const filled = path.replace(/([\w-]+)\/\{\w+\}/g, (_, list) => `${list}/${parts[list]}`);
    await ok(caller[method](filled, 'url' in body ? { ...body, url: receiver.url } : body));
  }
  const [, key, event] = /Idempotency-Key: (.*?)'.*?-d '(.*?)'/s.exec(GUIDE);
  await ok(caller.post('/events', { ...JSON.parse(event), idempotency_key: key }));
  expect((await ok(caller.get('/events'))).data).toHaveLength(3);
});
