import { ROUTES } from '@hookline/contract';
import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { startRelay } from '../../../test/support/relay.ts';
import { ADMIN_KEY, createDatabase, startSystem } from '../../../test/support/system.ts';
import { MARKUP, startBrowser, text } from '../../portal/test/browser.ts';
import { EXAMPLE_BODIES } from '../src/reference/examples.ts';
import { GUIDE } from '../src/reference/guide.ts';

const browser = await startBrowser();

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

test('the reference has examples, errors and any catalogue, from our own origin, also while Postgres is away', async () => {
  const relay = await startRelay(await createDatabase());
  const system = await startSystem({ DATABASE_URL: relay.url }, ['api']);
  await ok(system.admin.put('/event-types/invoice.paid', { description: `Paid in full. ${MARKUP}` }));
  const deep = JSON.parse(`${'{"items":'.repeat(110)}{}${'}'.repeat(110)}`);
  await ok(system.admin.put('/event-types/deep', { description: 'Has `a<b` in code.', schema: deep, example: deep }));
  const long = { type: 'string', minLength: 1e9, description: '<form>A field</form>' };
  await ok(
    system.admin.put('/event-types/long', { description: 'Long.', schema: { type: 'object', properties: { long } } }),
  );
  const level = (next) => ({ properties: Object.fromEntries(Array.from('abcdefghij', (name) => [name, next])) });
  const $defs = Object.fromEntries(
    Array.from({ length: 9 }, (_, index) => [index, level(index < 8 ? { $ref: `#/$defs/${index + 1}` } : {})]),
  );
  const description =
    'A lone ` here.\n\n<form>And one ` here.\n\n~~~\nfenced<code\n~~~\n\n<https://example.com/shared>';
  await ok(system.admin.put('/event-types/shared', { description, schema: { $ref: '#/$defs/0', $defs } }));
  await ok(system.admin.get('~/openapi.json'));
  relay.cut();
  const page = await browser.open(`${system.url}/docs`);
  for (const wanted of [
    'Patterns and filters',
    'inv_42:paid',
    'SCHEMA_MISMATCH',
    'Has a<b in code.',
    'fenced<code',
    'too large to show here',
    `Paid in full. ${MARKUP}`,
  ])
    await text(page, wanted);
  expect(await page.locator('a[href="https://example.com/shared"]').count()).toBe(1);
  expect(await page.locator('[onerror], form').count()).toBe(0);
});
