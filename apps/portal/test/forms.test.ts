import { ok } from '../../../test/support/caller.ts';
import { startSystem } from '../../../test/support/system.ts';
import {
  button,
  codeBlock,
  consoleOpener,
  endpointOpener,
  expectAccessible,
  faultOf,
  field,
  heading,
  link,
  rows,
  startBrowser,
  text,
} from './browser.ts';

const [system, browser] = await Promise.all([startSystem(), startBrowser()]);
const openEndpoint = endpointOpener(system, browser);
const openConsole = consoleOpener(system, browser);

/** Gives the function that lets them go on. */
async function holdRequests(page, pattern) {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route(pattern, (route) => held.then(() => route.continue()));
  return release;
}

/** A slow double click: its second half comes once the first has had its effect. */
async function doubleClick(page, target, effect) {
  await target.click();
  await effect();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

test("saving an endpoint leaves someone else's changes alone, also without the catalogue", async () => {
  const { workspace, endpoint, page } = await openEndpoint(200, {}, { events: ['b.*', 'a.one'] });
  await page.route('**/event-types*', (route) => route.abort());
  await link(page, 'Edit').click();
  await field(page, 'Description').fill('Mine');
  const theirs = { events: ['c.two'], max_concurrency: 3, ordered: true, filter: { 'data.n': 1 } };
  await ok(workspace.patch(endpoint.path, theirs));
  await button(page, 'Save').click();
  await text(page, '{"data.n":1}');
  expect(await ok(workspace.get(endpoint.path))).toMatchObject({ ...theirs, description: 'Mine' });
});

test('settings and policy send what changed, want units, and ask before history is cut', async () => {
  const path = `/workspaces/${(await system.workspace()).id}`;
  const page = await openConsole(path);
  await field(page, 'Name').fill('Mine');
  await ok(system.admin.patch(path, { contact_email: 'ops@example.com', policy: { delivery_retention_seconds: 9e6 } }));
  await button(page, 'Save settings').click();
  await heading(page, 'Mine');

  await field(page, 'Timeout').fill('45s');
  await button(page, 'Save policy').click();
  expect(await faultOf(page, 'Timeout')).toBe('Use 30s or less.');
  await field(page, 'Timeout').fill('');
  await field(page, 'Keep events').fill('30');
  await button(page, 'Save policy').click();
  expect(await faultOf(page, 'Keep events')).toContain('with its unit');
  await field(page, 'Keep events').fill('30d');
  await page.keyboard.press('Enter');
  await text(page, 'Events will be kept for 30 days instead of 90 days');
  await expectAccessible(page);
  expect((await ok(system.admin.get(path))).policy.event_retention_seconds).toBe(90 * 86_400);
  await button(page, 'Save and delete older history').click();
  await text(page.locator('form', { hasText: 'Save policy' }), 'Saved');
  expect(await ok(system.admin.get(path))).toMatchObject({
    contact_email: 'ops@example.com',
    own_policy: { delivery_retention_seconds: 9e6, event_retention_seconds: 30 * 86_400 },
  });
});

test('a double click, or a retry after a lost answer, publishes once', async () => {
  const workspace = await system.workspace();
  const page = await openConsole(`/publish?workspace=${workspace.id}`);
  await page.route('**/api/v1/events', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, 'Publish').click();
  await text(page, 'could not be reached');
  await doubleClick(page, button(page, 'Publish'), () => text(page, /^Published$/));
  expect(await button(page, 'Publish').getAttribute('aria-disabled')).toBe('false');
  expect((await ok(workspace.get('/events'))).data).toHaveLength(1);

  await button(page, 'Publish').click();
  await text(page, /^Published$/);
  expect((await ok(workspace.get('/events'))).data).toHaveLength(2);
});

test('a page can be left once its form has an answer, though it is still being read again', async () => {
  const page = await openConsole(`/publish?workspace=${(await system.workspace()).id}`);
  await field(page, 'Resource ID').fill('order_1');
  await holdRequests(page, '**/api/v1/event-types*');
  await button(page, 'Publish').click();
  await text(page, 'evt_');
  await link(page, 'Overview').click();
  await heading(page, 'Overview');
});

test('the question before leaving goes away when the awaited answer has come', async () => {
  const path = `/workspaces/${(await system.workspace()).id}`;
  const page = await openConsole(path);
  await field(page, 'Name').fill('Renamed');
  const release = await holdRequests(page, `**/api/v1${path}`);
  await button(page, 'Save settings').click();
  await link(page, 'Overview').click();
  await heading(page, 'Leave this page?');
  release();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await heading(page, 'Renamed');
  expect(page.url()).toContain(path);
});

test('a double click pauses once, and a retry after a lost answer adds one endpoint, with its secret', async () => {
  const { receiver, workspace, endpoint, page } = await openEndpoint(200);
  const isReady = () => button(page, 'Enable').and(page.locator('[aria-disabled=false]')).waitFor();
  await doubleClick(page, button(page, 'Pause'), isReady);
  expect(await button(page, 'Enable').getAttribute('aria-disabled')).toBe('false');
  expect((await ok(workspace.get(endpoint.path))).status).toBe('disabled');

  await page.goto(`${system.url}/portal/endpoints/new`);
  await field(page, 'URL').fill(`${receiver.url}/second`);
  await page.route('**/api/v1/webhook-endpoints', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, 'Add endpoint').click();
  await text(page, 'could not be reached');
  await button(page, 'Add endpoint').click();
  expect(await codeBlock(page, 'Signing secret')).toMatch(/^whsec_/);
  expect((await ok(workspace.get('/webhook-endpoints'))).data).toHaveLength(2);
});

test('neither Escape nor Cancel loses a secret that is on its way or in view', async () => {
  const { page } = await openEndpoint(200);
  const release = await holdRequests(page, '**/rotate-secret');
  await button(page, 'Rotate secret').click();
  const dialog = page.getByRole('dialog');
  await Promise.all([page.waitForRequest('**/rotate-secret'), button(dialog, 'Rotate secret').click()]);
  await button(dialog, 'Cancel').click({ force: true });
  await page.keyboard.press('Escape');
  release();
  const secret = await codeBlock(dialog, 'Signing secret');
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press('Escape');
  expect(await codeBlock(dialog, 'Signing secret')).toBe(secret);
});

test('a fault in a folded field is brought into view', async () => {
  const { page } = await openEndpoint(200);
  await link(page, 'Edit').click();
  for (const [label, wrong, right, fault] of [
    ['Requests at once', '999', '9', '256'],
    ['Custom headers', 'X-A: 1\nx-a: 2', '', 'x-a is there twice'],
  ]) {
    await page.getByText('Advanced').click();
    await field(page, label).fill(wrong);
    await page.getByText('Advanced').click();
    await button(page, 'Save').click();
    expect(await faultOf(page, label)).toContain(fault);
    await field(page, label).fill(right);
    await page.getByText('Advanced').click();
  }
});

test('a slow search shows that it is loading, and the way back keeps it', async () => {
  const { workspace, page } = await openEndpoint(200);
  await workspace.publishMany(2, (n) => ({ type: `type.${n}` }));
  await link(page, 'Events').click();
  await rows(page, 'Events', 2);
  const release = await holdRequests(page, '**/api/v1/events?*');
  await field(page, 'Event type').fill('type.1');
  await page.getByRole('status', { name: 'Loading' }).waitFor();
  release();
  await rows(page, 'Events', 1);
  await link(page, 'type.1').click();
  await page.locator('a.back').click();
  expect(await field(page, 'Event type').inputValue()).toBe('type.1');
});

test('a page that cannot reach the server says so once, and can try again', async () => {
  const { page } = await openEndpoint(200);
  await text(page, 'No deliveries yet');
  await page.route('**/api/v1/**', (route) => route.abort());
  await page.evaluate('dispatchEvent(new Event("visibilitychange"))');
  await page.getByText('Live', { exact: true }).waitFor({ state: 'detached' });
  expect(await page.getByRole('alert').innerText()).toContain('could not be reached');
  await link(page, 'Events').click();
  await text(page, 'This could not be loaded');
  await page.unrouteAll();
  await button(page, 'Try again').click();
  await text(page, 'No events yet');
});
