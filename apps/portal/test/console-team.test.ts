import { readFileSync } from 'node:fs';
import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { toCsv } from '../src/console/usage/csv.ts';
import {
  button,
  codeBlock,
  expectAccessible,
  faultOf,
  field,
  heading,
  link,
  MARKUP,
  newTab,
  rows,
  signIn,
  text,
} from './browser.ts';
import { search, startConsole } from './console.ts';

const { system, browser, keyOf, openConsole } = await startConsole(['api', 'worker']);
const controls = (page) => page.locator('main :is(button, .button)').allTextContents();

test('an operator key is made, named in the audit log, and revoked', async () => {
  const page = await openConsole('/usage');
  await link(page, 'Operator keys').click();
  const dialog = page.getByRole('dialog');
  await button(page, 'Create key').click();
  await field(dialog, 'Name').fill(MARKUP);
  await dialog.getByRole('radio', { name: /^admin/ }).check();
  await expectAccessible(page);
  await button(dialog, 'Create key').click();
  const holder = system.as(await codeBlock(dialog, 'Operator key'));
  await page.evaluate('history.back()');
  await button(page, 'Stay').click();
  await button(dialog, 'Done').click();
  await ok(holder.post('/workspaces', { id: 'theirs', name: 'Theirs' }));
  await expectAccessible(page);

  await link(page, 'What it has changed').click();
  const [entry] = await rows(page, 'Audit log', 1);
  expect(entry).toMatch(/^Create workspace theirs/);
  expect(entry).toContain(MARKUP);
  await expectAccessible(page);
  await page.goBack();
  await button(page, 'Revoke').click();
  await button(dialog, 'Revoke key').click();
  await text(page, 'No operator keys');
  expect((await holder.get('/me')).status).toBe(401);
});

test('a key names its maker, and revoking one lists the keys that it made', async () => {
  const maker = await ok(system.admin.post('/operator-keys', { name: 'Contractor', role: 'admin' }));
  await ok(system.as(maker.key).post('/operator-keys', { name: MARKUP, role: 'read' }));
  const page = await openConsole('/usage');
  await link(page, 'Operator keys').click();
  await text(page, 'Made by Contractor');
  await button(page.getByRole('row').filter({ hasText: maker.id }), 'Revoke').click();
  expect(await page.getByRole('list', { name: 'Keys that it made' }).innerText()).toContain(`${MARKUP} (read)`);
  await expectAccessible(page);
});

test('someone who is limited to some workspaces is not told that a hidden freeze is none', async () => {
  const { id } = await system.workspace();
  const { key } = await ok(system.admin.post('/operator-keys', { name: 'Limited', role: 'read', workspaces: [id] }));
  const page = await browser.open(`${system.url}/admin`);
  await signIn(page, key);
  await text(page, 'Your workspaces.');
  await link(page, 'Incidents').click();
  await text(page, 'A freeze over all workspaces is not shown to you.');
});

test('each role is offered only what it may do', async () => {
  const [workspace, receiver] = [await system.workspace({ policy: { retry_schedule: [] } }), await startReceiver(500)];
  const endpoint = await workspace.addEndpoint(receiver);
  const event = await workspace.publish();
  await workspace.ended(endpoint);

  const page = await browser.open(`${system.url}/admin/search?q=${event.id}`);
  await signIn(page, await keyOf('publish'));
  await text(page, 'This key cannot open the console');
  await signIn(page, await keyOf('read'));
  await text(page, endpoint.url);
  expect(await controls(page)).toEqual([]);
  expect(await page.getByRole('navigation').innerText()).not.toMatch(/Publish|Operator keys|Audit log/);
  await link(page, workspace.id).click();
  await rows(page, 'API keys', 1);
  expect(await controls(page)).toEqual([]);
  await expectAccessible(page);
  await link(page, 'Incidents').click();
  await text(page, 'Nothing is frozen');
  expect(await controls(page)).toEqual([]);
  await page.goto(`${system.url}/admin/audit`);
  await heading(page, 'Your role cannot open this page');

  receiver.answer = 200;
  await openConsole(`/search?q=${event.id}`, await keyOf('support'));
  await button(page, 'Redeliver').click();
  await button(page, 'Send again').dblclick({ delay: 100 });
  await text(page, 'Failed, but arrived');
  expect([await controls(page), receiver.requests.length]).toEqual([[], 2]);
  const portal = await newTab(page, link(page, endpoint.url).first());
  await text(portal, 'Attempt 1');
  expect(await controls(portal)).not.toContain('Redeliver');
});

test('a format is copied, mended, not saved over a change by someone else, and deleted', async () => {
  const page = await openConsole('/formats');
  await expectAccessible(page);
  await link(page, 'split').click();
  await heading(page, 'split');
  await expectAccessible(page);
  await link(page, 'Make a copy').click();
  const definition = { body: '{{data}}', signed: '{{body}}', headers: { 'X-Sign': '{{signature}}' } };
  const save = async (fields, name) => {
    await field(page, 'Definition').fill(JSON.stringify({ ...definition, ...fields }));
    await button(page, name).click();
  };
  await field(page, 'Name').fill('ours');
  await save({ signed: '{{nonsense}}' }, 'Add format');
  expect(await faultOf(page, 'Definition')).toMatch(/^In signed.*nonsense/);
  await expectAccessible(page);
  await save({}, 'Add format');
  await heading(page, 'ours');

  await save({ signed: 'v2{{body}}' }, 'Save format');
  await button(page, 'Change it for all').click();
  await text(page, /^Saved$/);
  expect((await ok(system.admin.get('/formats/ours'))).signed).toBe('v2{{body}}');
  await ok(system.admin.put('/formats/ours', definition));
  await save({ signed: 'v3{{body}}' }, 'Save format');
  expect(await faultOf(page, 'Definition')).toContain('Someone has changed');
  await expectAccessible(page);
  await button(page, 'Delete').click();
  await button(page, 'Delete format').click();
  await heading(page, 'Formats');
  expect((await system.admin.get('/formats/ours')).status).toBe(404);
});

test("usage is downloaded as CSV, in which users' text cannot become a formula", async () => {
  const workspace = await system.workspace({ name: '=SUM(1,"2")' });
  await workspace.publishMany(2);
  const page = await openConsole('/usage?period=all');
  await field(page, 'Workspace ID').fill(workspace.id);
  await page.waitForURL(/workspace_id=/);
  const [day] = /\d{4}-\d\d-\d\d/.exec((await rows(page, 'Usage', 1))[0]);
  await link(page, '=SUM(1,"2")').waitFor();
  await text(page, /^Events2Deliveries0Attempts0$/);
  await expectAccessible(page);
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
  expect(readFileSync(await download.path(), 'utf8')).toBe(
    `\uFEFFday,workspace_id,workspace_name,events,deliveries,attempts\r\n"${day}","${workspace.id}","'=SUM(1,""2"")",2,0,0\r\n`,
  );
  expect(toCsv([], [['+1', '-1', '@a', ' =1', 'a;=1', 'a\n=1', 'a-b']])).toContain(
    `"'+1","'-1","'@a","' =1","a;'=1","a\n'=1","a-b"`,
  );
});

test('signing out also ends portal tabs and Bull Board, which never asks a browser for a password', async () => {
  const workspace = await system.workspace();
  const page = await browser.open(`${system.url}/admin/queues`);
  await signIn(page);
  await text(page, 'deliveries');
  expect(page.url()).toContain('/admin/queues');
  await page.goto(`${system.url}/admin/workspaces/${workspace.id}`);
  expect(await page.getByRole('link', { name: 'API reference' }).getAttribute('href')).toBe('/docs');
  const portal = await newTab(page, page.getByRole('link', { name: 'Open portal' }));
  await text(portal, 'No endpoints yet');
  const [{ name, value }] = await page.context().cookies();

  await button(page, 'Sign out').click();
  await heading(page, 'Sign in to Hookline');
  await portal.reload();
  await heading(portal, 'This link has expired');
  await page.goto(`${system.url}/admin/queues`);
  await heading(page, 'Sign in to Hookline');
  const copy = system.as(undefined, { cookie: `${name}=${value}`, 'user-agent': 'Mozilla/5.0' });
  const { status, headers } = await copy.get('~/admin/queues/api/queues');
  expect(status).toBe(401);
  expect(headers.get('www-authenticate') ?? '').not.toContain('Basic');
});

test('the search finds a workspace and an endpoint by their ids, and leads to them', async () => {
  const workspace = await system.workspace({ name: 'Sought' });
  const endpoint = await workspace.addEndpoint(await startReceiver());
  const page = await openConsole();
  await search(page, ` ${endpoint.id} `);
  await heading(page, 'An endpoint has this ID');
  expect(await link(page, endpoint.url).getAttribute('href')).toContain(
    `${workspace.id}/portal/endpoints/${endpoint.id}`,
  );
  await link(page, 'Sought').waitFor();
  await expectAccessible(page);
  await search(page, 'ep_none');
  await text(page, 'No event found');
  await search(page, workspace.id);
  await heading(page, 'A workspace has this ID');
  await link(page, 'Sought').click();
  await heading(page, 'Sought');
});
