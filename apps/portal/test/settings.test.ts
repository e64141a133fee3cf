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
  expect(pause).toMatch(/^Update endpoint[^]*Set: status/);
  expect(pause).toContain(`${MARKUP}, in the portal`);
  expect(creation).toMatch(/^Create endpoint[^]*API key/);
  await link(page, endpoint.id).first().click();
  await button(page, 'Enable').waitFor();
});
