import http from 'node:http';
import { makeAuthority } from '../../../test/support/authority.ts';
import { ok } from '../../../test/support/caller.ts';
import { listenOnLoopback, startReceiver } from '../../../test/support/receiver.ts';
import { startSystem } from '../../../test/support/system.ts';
import { CLIENT_SECRET, startTokenServer } from '../../../test/support/token-server.ts';
import {
  button,
  codeBlock,
  endpointOpener,
  expectAccessible,
  faultOf,
  field,
  link,
  MARKUP,
  portalLink,
  rows,
  startBrowser,
  text,
} from './browser.ts';

const [system, browser] = await Promise.all([startSystem(), startBrowser()]);
const openEndpoint = endpointOpener(system, browser);

test('OAuth2, certificates and an alert address are set, changed one by one, and removed', async () => {
  const [receiver, tokens, workspace] = await Promise.all([startReceiver(), startTokenServer(), system.workspace()]);
  const authority = makeAuthority('Authority');
  const client = authority.issue('Client', { days: 9 });
  const page = await browser.open((await portalLink(workspace)).replace('#', '/endpoints/new#'));
  const unfold = () => page.getByText('OAuth2 and certificates').click();
  await unfold();
  expect(await page.getByText('Body template').count()).toBe(0);
  await page.getByLabel('Send a bearer token').check();
  for (const [label, value] of Object.entries({
    URL: receiver.url,
    'Alert address': 'oncall@example.com',
    'Token URL': tokens.url,
    'Client ID': 'shop',
    'Client secret': CLIENT_SECRET,
    'Client certificate': client.cert,
    'Private key': authority.key,
    'Your own authority': authority.cert,
  }))
    await field(page, label).fill(value);
  await button(page, 'Add endpoint').click();
  expect(await faultOf(page, 'Private key')).toMatch(/^Does not fit the client certificate/);
  await expectAccessible(page);
  await field(page, 'Private key').fill(client.key);
  await button(page, 'Add endpoint').click();
  await button(page, 'Done').click();
  for (const fact of [`shop at ${tokens.url}`, 'CN=Client', 'Expires soon', 'CN=Authority', 'oncall@example.com'])
    await text(page, fact);
  await expectAccessible(page);

  const path = `/webhook-endpoints/${page.url().split('/').at(-1)}`;
  await link(page, 'Edit').click();
  await unfold();
  await field(page, 'Scope').fill('hooks');
  await field(page, 'Resource').fill('api://orders');
  await page.getByLabel('Send the ID and secret').selectOption('basic_raw');
  await ok(workspace.patch(path, { oauth2: { audience: 'theirs' } }));
  await page.getByLabel('Remove your own authority').check();
  await button(page, 'Save').click();
  await link(page, 'Edit').click();
  await workspace.publish();
  expect((await receiver.received())[0].headers.authorization).toBe('Bearer token-1');
  expect(tokens.requests[0].form).toMatchObject({ scope: 'hooks', audience: 'theirs', resource: 'api://orders' });
  expect((await ok(workspace.get(path))).oauth2.client_auth).toBe('basic_raw');
  expect((await ok(workspace.get(path))).tls).toMatchObject({ subject: 'O=Test, CN=Client', authorities: [] });

  await unfold();
  await page.getByLabel('Send a bearer token').uncheck();
  await page.getByLabel('Remove the client certificate').check();
  await field(page, 'Alert address').fill('');
  await button(page, 'Save').click();
  await link(page, 'Edit').waitFor();
  expect(await ok(workspace.get(path))).toMatchObject({ oauth2: null, tls: null, alert_email: null });
});

test("a template's preview is what is then sent, and the public key is at hand", async () => {
  const { receiver, workspace, endpoint, page } = await openEndpoint(
    200,
    { endpoint_templates: true },
    { format: 'standard-ed25519' },
  );
  await button(page, 'How to verify').click();
  expect(await codeBlock(page, 'Public key')).toBe(endpoint.public_key);
  await button(page, 'Close').click();
  await workspace.publish('invoice.paid', { number: MARKUP });
  await receiver.received();

  await link(page, 'Edit').click();
  await page.getByText('Body template').click();
  await page.getByRole('option', { name: 'invoice.paid' }).waitFor({ state: 'attached' });
  await field(page, 'Template').fill('{"text": "{{nonsense}}"}');
  await button(page, 'Preview').click();
  expect(await page.getByRole('alert').innerText()).toContain('nonsense');
  await field(page, 'Template').fill('{"text": "Paid: {{data.number}}", "n": 1.10}');
  await button(page, 'Preview').click();
  const preview = await codeBlock(page, 'Body that would be sent');
  expect(preview).toBe(`{"text":"Paid: ${MARKUP}","n":1.10}`);
  await expectAccessible(page);
  await button(page, 'Save').click();
  await link(page, 'Edit').waitFor();
  await workspace.publish('invoice.paid', { number: MARKUP });
  expect((await receiver.received(2))[1].body).toBe(preview);
});

test("the portal wears the operator's title, logo and colour, and shows who changed what", async () => {
  const svg =
    '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"><circle cx="12" cy="12" r="12" fill="#fd0"/></svg>';
  const port = await listenOnLoopback(
    http.createServer((_request, response) => response.writeHead(200, { 'content-type': 'image/svg+xml' }).end(svg)),
  );
  const portal = {
    title: `Acme ${MARKUP}`,
    logo_url: `http://127.0.0.1:${port}/logo.svg`,
    accent_color: '#ffdd00',
    support_url: 'https://example.com/help',
  };
  const workspace = await system.workspace({ policy: { portal } });
  const endpoint = await workspace.addEndpoint(await startReceiver());
  const page = await browser.open(await portalLink(workspace, { actor: MARKUP }));
  await text(page.getByRole('banner'), portal.title);
  expect(await page.locator('img').evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(24);
  expect(await link(page, 'Support').getAttribute('href')).toBe(portal.support_url);
  // Yellow's hue, dark enough for white text.
  expect(await link(page, 'Add endpoint').evaluate((add) => getComputedStyle(add).backgroundColor)).toMatch(
    /^oklch\(0\.48 \S+ 9\d/,
  );
  await expectAccessible(page);

  await link(page, endpoint.url).click();
  await button(page, 'Pause').click();
  await text(page, 'This endpoint is paused');
  await link(page, 'Audit log').click();
  await text(page, 'An operator');
  await expectAccessible(page);
  await field(page, 'ID of what was changed').fill(endpoint.id);
  const [pause, creation] = await rows(page, 'Audit log', 2);
  expect(pause).toMatch(/^Update endpoint[^]*Paused/);
  expect(pause).toContain(`${MARKUP}, in the portal`);
  expect(creation).toMatch(/^Create endpoint[^]*API key/);
  await link(page, endpoint.id).first().click();
  await button(page, 'Enable').waitFor();
});

const OAUTH2 = { client_id: 'shop', client_secret: 'first', scope: 'old' };

async function openForm(settings, policy = {}) {
  const opened = await openEndpoint(200, policy, settings);
  const { page, workspace, endpoint } = opened;
  await link(page, 'Edit').click();
  for (const fold of ['OAuth2 and certificates', 'Advanced']) await page.getByText(fold).click();
  const saved = async (name = 'Save') => {
    await button(page, name).click();
    await link(page, 'Edit').waitFor();
    return ok(workspace.get(endpoint.path));
  };
  return { ...opened, saved };
}

test("a new client secret leaves another tab's scope alone", async () => {
  const tokens = await startTokenServer();
  const { page, workspace, endpoint, receiver, saved } = await openForm({
    oauth2: { ...OAUTH2, token_url: tokens.url },
  });
  await ok(workspace.patch(endpoint.path, { oauth2: { scope: 'theirs' } }));
  await field(page, 'Client secret').fill(CLIENT_SECRET);
  expect((await saved()).oauth2.scope).toBe('theirs');
  await workspace.publish();
  expect((await receiver.received())[0].headers.authorization).toBe('Bearer token-1');
});

test("a new secret or path asks before it meets another tab's token server or host", async () => {
  const [tokens, other] = await Promise.all([startTokenServer(), startReceiver()]);
  const oauth2 = { ...OAUTH2, token_url: tokens.url };
  const { page, workspace, endpoint, receiver, saved } = await openForm({ oauth2 });
  const theirs = { url: other.url, headers: { 'X-Key': 'k' }, oauth2: { ...oauth2, token_url: `${tokens.url}2` } };
  await ok(workspace.patch(endpoint.path, theirs));
  await field(page, 'Client secret').fill('second');
  await button(page, 'Save').click();
  await text(page, /saved to the OAuth2 settings\..* The URL has been changed to/);

  await field(page, 'Client secret').fill('');
  await field(page, 'URL').fill(`${receiver.url}/new`);
  await button(page, 'Save').click();
  await text(page, /saved to the URL\..* removes the header X-Key and the OAuth2 settings\./);
  expect(await ok(workspace.get(endpoint.path))).toMatchObject({ url: other.url, oauth2: { client_id: 'shop' } });
  expect(await saved('Save and remove them')).toMatchObject({ url: `${receiver.url}/new`, oauth2: null });
});

test('another port names the credentials that would go, and keeps those that are typed again', async () => {
  const [tokens, other] = await Promise.all([startTokenServer(), startReceiver()]);
  const { cert, key } = makeAuthority('Authority').issue('Client');
  const settings = {
    oauth2: { ...OAUTH2, token_url: tokens.url },
    tls: { client_cert: cert, client_key: key },
    headers: { 'X-A': '1', 'X-B': '2' },
  };
  const { page, workspace, endpoint, saved } = await openForm(settings);
  await field(page, 'URL').fill(other.url);
  await button(page, 'Save').click();
  await text(page, 'removes the header X-A, the header X-B, the OAuth2 settings and the client certificate.');
  expect((await ok(workspace.get(endpoint.path))).url).toBe(endpoint.url);

  await field(page, 'Client secret').fill('second');
  await field(page, 'Custom headers').fill('X-A: 3\nX-B: ********');
  await button(page, 'Save').click();
  await text(page, 'removes the header X-B and the client certificate.');
  const after = await saved('Save and remove them');
  expect(after).toMatchObject({ url: other.url, oauth2: { scope: 'old' }, tls: null });
  expect(Object.keys(after.headers)).toEqual(['X-A']);
});

test('what was saved without an answer is taken back when its field is cleared', async () => {
  const { page, workspace, endpoint, saved } = await openForm({});
  const typed = {
    Filter: '{ "data.n": 1 }',
    'Custom headers': 'X-A: 1',
    'Your own authority': makeAuthority('A').cert,
  };
  for (const [label, value] of Object.entries(typed)) await field(page, label).fill(value);
  await page.route(`**/api/v1${endpoint.path}`, (route) =>
    route.request().method() === 'PATCH' ? route.fetch().then(() => route.abort()) : route.continue(),
  );
  await button(page, 'Save').click();
  await text(page, 'may have been done all the same');
  expect((await ok(workspace.get(endpoint.path))).filter).toEqual({ 'data.n': 1 });
  await page.unrouteAll({ behavior: 'wait' });
  for (const label of Object.keys(typed)) await field(page, label).fill('');
  const { filter, headers, tls } = await saved();
  expect({ filter, headers, tls }).toEqual({ filter: null, headers: {}, tls: null });
});

test("faults are told in the form's own words, and the limit before the form is filled in", async () => {
  const tokens = await startTokenServer();
  const { page } = await openForm({ oauth2: { ...OAUTH2, token_url: tokens.url } }, { max_endpoints: 1 });
  await field(page, 'Client ID').fill('a:b');
  await field(page, 'Send the ID and secret').selectOption('basic_raw');
  await button(page, 'Save').click();
  expect(await faultOf(page, 'Send the ID and secret')).toBe(
    'Without encoding, a colon would end the client ID; choose another way to send the ID and secret.',
  );
  await button(page, 'Cancel').click();
  await link(page, 'Endpoints').first().click();
  await text(page, 'You may have 1 endpoint. Delete one');
  expect(await link(page, 'Add endpoint').count()).toBe(0);
  await page.goto(`${system.url}/portal/endpoints/new`);
  await text(page, 'No more endpoints can be added');
  await field(page, 'URL').fill(tokens.url);
  await button(page, 'Add endpoint').click();
  expect(await page.getByRole('alert').innerText()).toMatch(/ask for a higher limit\.$/);
});

// Last in its file, since the browser's clock stays replaced.
test.each(['Delete', 'Rotate secret'])(
  'Enter on %s, twice or held, leaves its dialog waiting on Cancel',
  async (name) => {
    const { page, workspace, endpoint } = await openEndpoint(200);
    const now = Date.now();
    await page.clock.setFixedTime(now);
    const cancel = button(page.getByRole('dialog').locator('form'), 'Cancel').and(page.locator(':focus'));
    await button(page, name).press('Enter');
    await cancel.waitFor();
    await page.keyboard.down('Enter');
    await page.clock.setFixedTime(now + 1000);
    await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    expect(await cancel.isVisible()).toBe(true);
    await page.keyboard.press('Enter');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect((await ok(workspace.get(endpoint.path))).previous_secret_expires_at).toBeNull();
  },
);
