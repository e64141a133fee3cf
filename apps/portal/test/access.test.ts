import { readFileSync } from 'node:fs';
import http from 'node:http';
import { HOUR, startClockedSystem } from '../../../test/support/clocked-system.ts';
import { listenOnLoopback, startReceiver } from '../../../test/support/receiver.ts';
import { until } from '../../../test/support/until.ts';
import {
  button,
  codeBlock,
  expectAccessible,
  field,
  heading,
  link,
  portalLink,
  signIn,
  startBrowser,
  text,
} from './browser.ts';

const [, SANDBOX] = /include `(allow-[^`]+)`/.exec(
  readFileSync(new URL('../../../docs/guides/portal.md', import.meta.url), 'utf8'),
);

/** A product's settings page, on another site than Hookline's. It frames the address in its query. */
async function startHost() {
  const server = http.createServer((request, response) => {
    const src = new URL(request.url, 'http://localhost').searchParams.get('src');
    response
      .setHeader('content-type', 'text/html')
      .end(`<iframe src="${src}" sandbox="${SANDBOX}" width="1000" height="800"></iframe>`);
  });
  const origin = `http://localhost:${await listenOnLoopback(server)}`;
  return { origin, framing: (url) => `${origin}/?src=${encodeURIComponent(url)}` };
}

const [product, stranger, browser] = await Promise.all([startHost(), startHost(), startBrowser()]);
const system = await startClockedSystem({ HOOKLINE_PORTAL_ORIGINS: product.origin });

test('the token leaves the address, outlives a reload, and gives way to a new link', async () => {
  const [first, second] = await Promise.all([
    system.workspace({ name: 'First' }),
    system.workspace({ name: 'Second' }),
  ]);
  const endpoint = await first.addEndpoint(await startReceiver());
  const page = await browser.open(await portalLink(first));
  await text(page, endpoint.url);
  expect(page.url()).toBe(`${system.url}/portal`);
  await page.reload();
  await text(page, endpoint.url);

  await page.goto(await portalLink(second));
  await text(page, 'Second');
  expect(await page.content()).not.toContain(endpoint.url);
  expect(page.url()).toBe(`${system.url}/portal`);

  await page.goto(`${system.url}/portal/endpoints/${endpoint.id}`);
  await heading(page, 'Not found');
});

test('a link that expires, also while it is open, gets a page that says so', async () => {
  const url = await portalLink(await system.workspace());
  const page = await browser.open(url);
  await text(page, 'No endpoints yet');
  await link(page, 'Events').focus();
  system.clock.advance(HOUR);
  await page.keyboard.press('Enter');
  await heading(page, 'This link has expired');
  await expectAccessible(page);

  await heading(await browser.open(url), 'This link has expired');
  await heading(await browser.open(`${system.url}/portal`), 'This page needs a portal link');
});

test('a read-only link offers nothing that writes', async () => {
  const workspace = await system.workspace({ policy: { retry_schedule: [] } });
  const endpoint = await workspace.addEndpoint(await startReceiver(500));
  await workspace.publish();
  await workspace.ended(endpoint);
  const page = await browser.open(await portalLink(workspace, { read_only: true }));
  const controls = () => page.locator('main :is(button, .button)').allTextContents();

  await text(page, endpoint.url);
  expect(await controls()).toEqual([]);
  await link(page, endpoint.url).click();
  await text(page, 'This endpoint is failing');
  expect(await controls()).toEqual(['1h', '24h', '7d', '30d', 'How to verify']);
  await link(page, 'thing.happened').click();
  await text(page, 'Attempt 1');
  expect(new Set(await controls())).toEqual(new Set(['Indented', 'Exact', 'Copy']));
});

test("the portal works in a frame of an allowed origin, and warns in the manual's sandbox before a secret is lost", async () => {
  const workspace = await system.workspace();
  const receiver = await startReceiver();
  const page = await browser.open(product.framing(await portalLink(workspace)));
  const frame = page.frameLocator('iframe');
  await link(frame, 'Add endpoint').click();
  await field(frame, 'URL').fill(receiver.url);
  await button(frame, 'Add endpoint').click();
  // This frame was not granted the clipboard.
  await button(frame, 'Copy Signing secret').click();
  await text(frame, 'Selected');
  expect(await frame.locator('body').evaluate(() => String(getSelection()))).toMatch(/^whsec_\S{44}$/);
  const [question] = await Promise.all([page.waitForEvent('dialog'), page.reload()]);
  expect(question.type()).toBe('beforeunload');
  expect(browser.complaints.splice(0).filter((each) => !/permissions policy/i.test(each))).toEqual([]);
});

test('no other origin can frame the portal, and none the console', async () => {
  const url = await portalLink(await system.workspace());
  for (const host of [stranger.framing(url), product.framing(`${system.url}/admin`)]) {
    const page = await browser.open(host);
    await until(() => browser.complaints.length > 0);
    expect(browser.complaints.splice(0)).toEqual([expect.stringContaining('frame-ancestors')]);
    expect(await page.frameLocator('iframe').locator('#root').count()).toBe(0);
  }
});

test('the console asks for the key again when its cookie has run out, and then goes on where it was', async () => {
  const page = await browser.open(`${system.url}/admin/workspaces`);
  await signIn(page);
  await field(page, 'Name or ID').focus();
  system.clock.advance(HOUR);
  await page.keyboard.type('o');
  await signIn(page);
  await link(page, 'Create workspace').click({ trial: true });
  await text(page, 'operator');
  expect(new URL(page.url()).pathname).toBe('/admin/workspaces');
});

test('a session that ends in mid-form says so, and keeps the input', async () => {
  const workspace = await system.workspace();
  const page = await browser.open(`${system.url}/admin/workspaces/${workspace.id}`);
  await signIn(page);
  await field(page, 'Name').fill('Half typed');
  await page.context().clearCookies();
  await button(page, 'Save settings').click();
  await heading(page, 'Your session has ended');
  await expectAccessible(page);
  await signIn(page);
  await button(page, 'Save settings').click();
  await heading(page, 'Half typed');
});

test('a link that expires leaves a new secret in view', async () => {
  const page = await browser.open((await portalLink(await system.workspace())).replace('#', '/endpoints/new#'));
  await field(page, 'URL').fill((await startReceiver()).url);
  await button(page, 'Add endpoint').click();
  const secret = await codeBlock(page, 'Signing secret');
  system.clock.advance(HOUR);
  await page.evaluate('dispatchEvent(new Event("visibilitychange"))');
  await text(page, 'This link has expired');
  expect(await codeBlock(page, 'Signing secret')).toBe(secret);
  await button(page, 'Done').click();
  await heading(page, 'This link has expired');
});
