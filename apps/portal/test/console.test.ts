import { ok } from '../../../test/support/caller.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { ADMIN_KEY } from '../../../test/support/system.ts';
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

const { system, browser, openConsole } = await startConsole();

// First, while nothing has been delivered.
test('an empty system leads to a first delivery', async () => {
  const receiver = await startReceiver();
  const page = await openConsole();
  await heading(page, 'Send your first webhook');
  expect(await codeBlock(page, 'Command')).toBe('npx hookline listen');
  await expectAccessible(page);

  const portal = await newTab(page, link(page, 'Add a URL in its portal'));
  await field(portal, 'URL').fill(receiver.url);
  await button(portal, 'Add endpoint').click();
  await heading(portal, 'Endpoint added');
  await portal.close();

  await link(page, 'Publish a trial event').click();
  await field(page, 'Data').fill('{"amount": 1,}');
  await button(page, 'Publish').click();
  expect(await page.getByRole('alert').textContent()).toContain('This is not JSON');
  await field(page, 'Data').fill('{"amount": 9007199254740993}');
  await button(page, 'Publish').click();
  await text(page, 'HTTP 200');
  expect(receiver.requests[0].body).toContain('"data":{"amount": 9007199254740993}');
  await expectAccessible(page);

  await link(page, 'Overview').click();
  await text(page, '100%');
  expect(await page.getByText('Send your first webhook').count()).toBe(0);
});

test('the admin key is traded for a cookie that scripts cannot read, and that opens Bull Board', async () => {
  const page = await browser.open(system.url);
  await signIn(page, 'a wrong key');
  expect(await page.getByRole('alert').textContent()).toBe('This is neither the admin key nor a live operator key.');
  await expectAccessible(page);
  await signIn(page, ` ${ADMIN_KEY} `);
  await heading(page, 'Overview');

  const cookies = await page.context().cookies();
  expect(cookies).toMatchObject([{ httpOnly: true, sameSite: 'Strict' }]);
  expect(cookies[0].value).not.toContain(ADMIN_KEY);
  expect(await page.evaluate('[document.cookie, localStorage.length, sessionStorage.length]')).toEqual(['', 0, 0]);

  const board = await newTab(page, page.getByRole('link', { name: 'Bull Board' }));
  await text(board, 'deliveries');
  await board.close();

  await button(page, 'Sign out').click();
  await heading(page, 'Sign in to Hookline');
  expect(await page.context().cookies()).toEqual([]);
});

test('the overview names a failing endpoint, and the search says what became of a deposit', async () => {
  const [good, bad] = await Promise.all([startReceiver(200), startReceiver(503)]);
  const workspace = await system.workspace({ policy: { retry_schedule: [3600] } });
  const endpoints = [await workspace.addEndpoint(good), await workspace.addEndpoint(bad)];
  const event = await workspace.publish('DEPOSIT_SWEPT', {}, { resource_id: 'dep_42', idempotency_key: 'sweep-42' });
  await Promise.all(endpoints.map((endpoint) => workspace.attempted(endpoint)));

  const page = await openConsole();
  expect((await rows(page, 'Troubled endpoints', 1))[0]).toMatch(
    new RegExp(`${bad.url}.*${workspace.id}.*503.*Failing`, 's'),
  );
  expect(await page.getByRole('main').innerText()).toMatch(/Retrying\s+1\s/);
  await expectAccessible(page);

  await search(page, 'sweep-4');
  await page.getByText('or idempotency key. The event was never').waitFor();
  await search(page, 'sweep-42');
  await link(page, event.id).waitFor();
  await search(page, 'dep_42 ');
  await page.getByText('What became of dep_42').waitFor();
  await link(page, event.id).waitFor();
  await page.reload();
  await Promise.all([link(page, good.url).waitFor(), link(page, bad.url).waitFor()]);
  await button(page, 'Try now').waitFor();
  const outcomes = (await rows(page, 'Deliveries', 2)).map((row) =>
    row.replace(/\s+/g, ' ').replace(/(HTTP \d+).*/, '$1'),
  );
  expect(outcomes.toSorted()).toEqual([`Delivered ${good.url} HTTP 200`, `Retrying ${bad.url} Job Try now HTTP 503`]);
  await expectAccessible(page);

  const portal = await newTab(page, link(page, bad.url));
  expect(await codeBlock(portal, 'Request body')).toContain(event.id);
});

test('a workspace is made, given a policy and a key, found and deleted', async () => {
  const page = await openConsole('/workspaces');
  await link(page, 'Create workspace').click();
  await field(page, 'Name').fill(`Acme ${MARKUP}`);
  await field(page, 'Preset').selectOption('split');
  await field(page, 'ID').fill('cus:acme.1');
  await expectAccessible(page);
  await button(page, 'Create workspace').click();
  await heading(page, `Acme ${MARKUP}`);
  expect(await field(page, 'Retry schedule').getAttribute('placeholder')).toBe('1m, 2m, 4m, 8m');

  async function savePolicy(fields) {
    for (const [label, value] of Object.entries(fields)) await field(page, label).fill(value);
    await button(page, 'Save policy').click();
  }
  const ownPolicy = async () => (await ok(system.admin.get('/workspaces/cus:acme.1'))).own_policy;
  await savePolicy({ 'Retry schedule': '30s, soon' });
  expect(await page.getByRole('alert').textContent()).toMatch(/unit.*soon/);
  await savePolicy({ 'Retry schedule': '30s, 5 min 1.5h', 'Alert after': 'Never', Brand: 'Acme' });
  await text(page, 'Saved');
  expect(await ownPolicy()).toEqual({ retry_schedule: [30, 300, 5400], alert_after_failures: null, brand: 'Acme' });
  await page.reload();
  await savePolicy({ Brand: '' });
  await text(page, 'Saved');
  expect(await ownPolicy()).toEqual({ retry_schedule: [30, 300, 5400], alert_after_failures: null });
  await ok(system.admin.patch('/workspaces/cus:acme.1', { policy: { portal: { title: 'Theirs' } } }));
  await savePolicy({ 'Accent colour': 'blue' });
  expect(await faultOf(page, 'Accent colour')).toContain('#1a56c4');
  await savePolicy({ 'Accent colour': '#05a' });
  await text(page, 'Saved');
  expect((await ownPolicy()).portal).toEqual({ title: 'Theirs', accent_color: '#05a' });

  await button(page, 'Create key').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('checkbox', { name: /^publish/ }).check();
  await button(dialog, 'Create key').click();
  const holder = system.as(await codeBlock(dialog, 'API key'));
  expect((await ok(holder.get('/me'))).scopes).toEqual(['read', 'publish']);
  await expectAccessible(page);
  await button(dialog, 'Done').click();
  await expectAccessible(page);
  await button(page, 'Revoke').click();
  await button(dialog, 'Revoke key').click();
  await text(page, 'No keys');
  expect((await holder.get('/me')).status).toBe(401);

  await link(page.getByRole('navigation'), 'Workspaces').click();
  await field(page, 'Name or ID').fill('acme');
  await page.waitForURL(/q=acme/);
  expect((await rows(page, 'Workspaces', 1))[0]).toContain('cus:acme.1');
  await expectAccessible(page);
  await link(page, `Acme ${MARKUP}`).click();
  await button(page, 'Delete').click();
  await field(dialog, 'Type cus:acme.1 to confirm').fill('cus:acme.1');
  await button(dialog, 'Delete workspace').click();
  await heading(page, 'Workspaces');
  expect((await system.admin.get('/workspaces/cus:acme.1')).status).toBe(404);
});
