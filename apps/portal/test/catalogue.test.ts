import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import {
  button,
  codeBlock,
  expectAccessible,
  faultOf,
  field,
  heading,
  link,
  portalLink,
  rows,
  text,
} from './browser.ts';
import { startConsole } from './console.ts';

const { system, browser, keyOf, openConsole } = await startConsole(['api']);
const { admin } = system;

test('an admin adds a type, is warned of a schema that its events would break, and hides and deprecates it', async () => {
  const workspace = await system.workspace();
  await workspace.publish('orders/paid.json', { amount: '49.00' });
  const path = '/event-types/orders%2Fpaid.json';
  const page = await openConsole('/event-types');
  await link(page, 'Add type').click();
  await field(page, 'Name').fill('orders/paid.json');
  await field(page, 'JSON Schema').fill('{"required": ["total"]}');
  await field(page, 'Example').fill('{"amount": 1.10}');
  await button(page, 'Add type').click();
  expect(await faultOf(page, 'Example')).toMatch(/^Does not fit the schema/);
  await field(page, 'Example').fill('{"total": 1.10}');
  await button(page, 'Add type').click();
  await text(page, /would have refused 1 of .* required property 'total'/);
  expect((await admin.get(path)).status).toBe(404);
  await expectAccessible(page);
  await button(page, 'Save anyway').click();
  await heading(page, 'orders/paid.json');

  await page.getByLabel('No customer').check();
  await page.getByLabel('Deprecated').check();
  await button(page, 'Save type').click();
  await text(page, /^Saved$/);
  expect((await admin.get(path)).text).toMatch(/"total": 1\.10.*"deprecated":true/s);
  expect((await workspace.get(path)).status).toBe(404);

  await ok(admin.put(path, { description: 'By another', workspaces: ['beta_*'], deprecated: true }));
  await field(page, 'Description').fill('By me');
  await until(async () => (await button(page, 'Save type').getAttribute('aria-disabled')) === 'false');
  await button(page, 'Save type').click();
  await text(page, /has been changed since you opened it/);
  expect((await ok(admin.get(path))).description).toBe('By another');

  const reader = await openConsole('/event-types', await keyOf('read'));
  expect(await rows(reader, 'Event types', 1)).toEqual([expect.stringMatching(/Deprecated\s+Some workspaces/)]);
  await expectAccessible(reader);
  await link(reader, 'orders/paid.json').click();
  await text(reader, 'beta_*');
  expect(await button(reader, 'Save type').count()).toBe(0);
});

test('the portal shows a customer its own shape, and moves an endpoint to a newer version', async () => {
  const shape = (name) => ({ schema: { properties: { [name]: { type: 'string' } } }, example: { [name]: 'x' } });
  const before = { '2021-01-01': shape('oldest'), '2999-01-01': shape('today') };
  await ok(admin.put('/event-types/shaped', { description: '', ...shape('future'), before, deprecated: true }));
  const workspace = await system.workspace({ payload_version: '2020-01-01' });
  const endpoint = await workspace.addEndpoint(await startReceiver(), { filter: { 'data.oldest': 'x' } });
  const page = await browser.open((await portalLink(workspace)).replace('#', '/event-types#'));
  await text(page, 'Deprecated');
  await page.getByText('shaped').click();
  expect(JSON.parse(await codeBlock(page, 'Example'))).toEqual({ oldest: 'x' });

  await link(page, 'Endpoints').click();
  await page.getByRole('link', { name: endpoint.url }).click();
  await button(page, 'Change version').click();
  expect(await field(page, 'Payload version').locator('option').allInnerTexts()).toEqual(['2021-01-01']);
  await text(page, /filter will read that shape too/);
  await expectAccessible(page);
  await button(page, 'Move endpoint').click();
  await link(page, '2021-01-01').click();
  await page.getByText('shaped').click();
  expect(JSON.parse(await codeBlock(page, 'Example'))).toEqual({ today: 'x' });
  expect((await ok(workspace.get(endpoint.path))).payload_version).toBe('2021-01-01');
});

test("a trial event starts with the example of each of its type's shapes", async () => {
  const before = { '2021-01-01': { schema: { const: 'old' }, example: 'old' } };
  await ok(admin.put('/event-types/tried', { description: '', example: 'new', before }));
  const workspace = await system.workspace();
  const page = await openConsole(`/publish?workspace=${workspace.id}`);
  await field(page, 'Event type').fill('tried');
  await field(page, 'Data before').waitFor();
  await button(page, 'Publish').click();
  await text(page, /^Published$/);
  expect((await ok(admin.get('/export/events', { 'workspace-id': workspace.id }))).data).toMatchObject([
    { data: 'new', data_before: { '2021-01-01': 'old' } },
  ]);
});
