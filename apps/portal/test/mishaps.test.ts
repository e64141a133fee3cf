import { ok } from '../../../test/support/caller.ts';
import { startSystem } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';
import {
  button,
  codeBlock,
  endpointOpener,
  expectAccessible,
  field,
  heading,
  link,
  portalLink,
  startBrowser,
  text,
} from './browser.ts';

const [system, browser] = await Promise.all([startSystem(), startBrowser()]);
const openEndpoint = endpointOpener(system, browser);
const readAgain = (page) => page.evaluate('dispatchEvent(new Event("visibilitychange"))');

test('neither a link, the Back button, a reload nor a new portal link drops typed input or a secret unasked', async () => {
  const { receiver, workspace, page } = await openEndpoint(200);
  await link(page, 'Endpoints').first().click();
  await link(page, 'Add endpoint').click();
  await field(page, 'URL').fill(receiver.url);
  await link(page, 'Events').click();
  await text(page, 'has not been saved');
  await expectAccessible(page);
  await button(page, 'Stay').click();

  await button(page, 'Add endpoint').click();
  const secret = await codeBlock(page, 'Signing secret');
  await page.evaluate('history.back()');
  await text(page, 'If that is a secret, copy it first');
  await button(page, 'Stay').click();
  await page.goto((await portalLink(workspace)).replace('#', '/endpoints/new#'));
  await page.waitForURL((url) => url.hash === '');
  expect(await codeBlock(page, 'Signing secret')).toBe(secret);
  await button(page, 'Done').click();

  await link(page, 'Edit').click();
  await field(page, 'Description').fill('Never mind');
  await link(page, 'Events').click();
  await button(page, 'Leave').click();
  await text(page, 'No events yet');

  await link(page, 'Endpoints').first().click();
  await link(page, 'Add endpoint').click();
  await field(page, 'URL').fill(receiver.url);
  const [question] = await Promise.all([page.waitForEvent('dialog'), page.reload()]);
  expect(question.type()).toBe('beforeunload');
});

test('retries that still wait after the receiver is mended are in sight, and can be recovered', async () => {
  const { receiver, workspace, endpoint, page } = await openEndpoint(500, { retry_schedule: [3600] });
  const log = async () => (await ok(workspace.get(`${endpoint.path}/deliveries`))).data;
  await workspace.publish();
  await until(async () => (await log())[0]?.attempt_count === 1);
  await page.reload();
  await text(page, 'Its delivery will be tried again. A recovery sends it now.');
  await workspace.publishMany(2);
  await until(async () => (await log()).filter(({ attempt_count }) => attempt_count === 1).length === 3);
  receiver.answer = 200;
  await workspace.publish();
  await until(async () => !(await ok(workspace.get(endpoint.path))).failing_since);
  await page.reload();
  await text(page, '3 waiting');
  await text(page, '3 events are still to arrive');
  await text(page, 'Their deliveries will be tried again. A recovery sends them now.');
  await button(page, 'Recover missed events').click();
  await text(page, '3 events will be sent');
  await button(page.getByRole('dialog'), 'Recover').click();
  await text(page, 'Recovery finished');
  await page.getByText('still to arrive').waitFor({ state: 'detached' });

  await ok(system.admin.post('/freezes', { workspace_id: workspace.id, events: ['held.*'] }));
  await until(async () => {
    await workspace.publish('held.back');
    return (await log()).some(({ waiting_for }) => waiting_for === 'freeze');
  });
  await readAgain(page);
  await text(page, 'held by the sender');
  await expectAccessible(page);
});

test('a type that was left out of a recovery is not sent when the count fails, and a time needs no day', async () => {
  const { workspace, endpoint, page } = await openEndpoint(500, { retry_schedule: [] });
  await workspace.publishMany(2, (n) => ({ type: `type.${n}` }));
  await workspace.ended(endpoint, 2);
  await page.reload();
  await button(page, 'Recover').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('type.0 (1)').uncheck();
  await page.route('**/recover/preview', (route) => route.abort());
  await field(dialog, 'Before: time').fill('23:59');
  expect(await field(dialog, 'Before: day').inputValue()).not.toBe('');
  await field(dialog, 'Before: day').fill('2999-01-01');
  await text(dialog, 'This could not be loaded');
  await button(dialog, 'Recover').click();
  await text(dialog, 'Nothing was sent');
  expect((await ok(workspace.get(`${endpoint.path}/recoveries`))).data).toEqual([]);
});

test('a rotation promises no overlap in a format with one signature, and owns up to a lost answer', async () => {
  await ok(
    system.admin.put('/formats/single', {
      body: '{{data}}',
      signed: '{{body}}',
      headers: { 'X-Signature': '{{signature}}' },
    }),
  );
  const { page } = await openEndpoint(200, { format: 'single' });
  await button(page, 'Rotate secret').click();
  const dialog = page.getByRole('dialog');
  await text(dialog, 'the old secret ends at once');
  await expectAccessible(page);
  await page.route('**/rotate-secret', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(dialog, 'Rotate secret').click();
  await text(dialog, 'may have been done all the same');
  await button(dialog, 'Rotate secret').click();
  await codeBlock(dialog, 'Signing secret');
  expect(await dialog.innerText()).not.toContain('signs too');
  await expectAccessible(page);
});

test("someone else's change shows on an open page, and a form asks before it replaces that", async () => {
  const { workspace, endpoint, page } = await openEndpoint(200, {}, { filter: { 'data.n': 1 } });
  await text(page, '{"data.n":1}');
  await ok(workspace.patch(endpoint.path, { filter: { 'data.n': 2 } }));
  await text(page, '{"data.n":2}');

  await link(page, 'Edit').click();
  await page.getByText('Advanced').click();
  await field(page, 'Custom headers').fill('X-Mine: 1');
  await ok(workspace.patch(endpoint.path, { headers: { 'X-Theirs': '2' } }));
  await button(page, 'Save').click();
  await text(page, 'a change was saved to the custom headers');
  expect(Object.keys((await ok(workspace.get(endpoint.path))).headers)).toEqual(['X-Theirs']);
  await button(page, 'Replace it').click();
  await heading(page, endpoint.url);
  await text(page, 'X-Mine');
});

test('an address that leads nowhere, or holds no link, says so', async () => {
  const { page } = await openEndpoint(200);
  for (const path of ['/nowhere', '/events/evt_none']) {
    await page.goto(`${system.url}/portal${path}`);
    await page.getByRole('heading', { name: /not found/i }).waitFor();
    await expectAccessible(page);
  }
  await heading(await browser.open(`${system.url}/portal`), 'This page needs a portal link');
  await expectAccessible(page);
});
