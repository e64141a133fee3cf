import { createHash, X509Certificate } from 'node:crypto';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import {
  button,
  codeBlock,
  expectAccessible,
  field,
  heading,
  link,
  newTab,
  startBrowser,
  text,
} from '../../apps/portal/test/browser.ts';
import { ok } from '../support/caller.ts';
import { makeCertificate } from '../support/certificate.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { startReceiver } from '../support/receiver.ts';
import { ADMIN_KEY, startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';
import { startNginx } from './proxy-programs.ts';

// With a name of its own, the console is another site than the provider, as it is in production.
const HOST = 'hookline.test';
const { path, keyPath, cert } = makeCertificate();
const publicKey = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
const browser = await startBrowser([
  `--ignore-certificate-errors-spki-list=${createHash('sha256').update(publicKey).digest('base64')}`,
  `--host-resolver-rules=MAP ${HOST} 127.0.0.1`,
  '--no-proxy-server',
]);
const [plainPort, port] = [await freePort(), await freePort()];
const root = `https://${HOST}:${port}/hooks`;
const idp = await startIdentityProvider({ ada: ['ops'], sam: ['desk'], bob: ['builders'], eve: [] });
idp.register(root);
const roles = { ops: 'admin', desk: { role: 'support', payloads: false, workspaces: ['test_*'] }, builders: 'backend' };
const system = await startSystem(
  { ...idp.settings, HOOKLINE_PUBLIC_URL: root, HOOKLINE_OIDC_ROLES: JSON.stringify(roles) },
  ['api'],
);
const second = await system.run('api');
// One process starts each sign-in, and the other finishes it.
await startNginx(
  plainPort,
  `listen 127.0.0.1:${port} ssl; ssl_certificate "${path}"; ssl_certificate_key "${keyPath}";
  location = /favicon.ico { return 204; }
  location = /hooks/admin/oidc/callback { proxy_pass ${second.url}; }
  location /hooks/ { proxy_pass ${system.url}/; }`,
);

const SIGN_ON = 'Sign in with single sign-on';

async function signInAs(login, address) {
  const page = await browser.open(root + address);
  await link(page, SIGN_ON).click();
  await field(page, 'Login').fill(login);
  await button(page, 'Continue').click();
  return page;
}

/** The page asks who is signed in whenever it comes into view. */
async function endSessions(page) {
  await system.sql("UPDATE console_sessions SET expires_at = now() - interval '1 minute'");
  await until(() => page.evaluate(`fetch('${root}/api/v1/me').then(({ status }) => status === 401)`));
  await page.evaluate("dispatchEvent(new Event('visibilitychange'))");
}

test('behind TLS, a path and two processes, a person signs in, renews the session, and reads what changed', async () => {
  const page = await signInAs('ada', '/admin/queues');
  await text(page, 'deliveries');
  expect(page.url()).toContain('/hooks/admin/queues');
  expect(await page.context().cookies(`${root}/admin/oidc/`)).toMatchObject([
    { name: 'hookline_console', secure: true, sameSite: 'Strict', path: '/hooks' },
  ]);

  await page.goto(`${root}/admin/new-workspace`);
  await text(page, 'Signed in as ada@example.com admin');
  await field(page, 'Name').fill('Typed before the end');
  await endSessions(page);
  await heading(page, 'Your session has ended');
  await heading(await newTab(page, link(page, SIGN_ON)), 'You are signed in');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.bringToFront();
  await button(page, 'Create workspace').click();
  await heading(page, 'Typed before the end');

  const workspace = await system.workspace();
  const { url } = await startReceiver();
  const endpoint = await workspace.addEndpoint(`${url}?token=old-token`);
  await ok(workspace.patch(endpoint.path, { url: `${url}/new`, status: 'disabled', ordered: false }));
  await ok(system.admin.post('/cancellations', { workspace_id: workspace.id, events: ['a.*'], erase: false }));
  await link(page, 'Audit log').click();
  await text(page, `URL: from ${url}?token=******** to ${url}/new`);
  const log = await page.getByRole('table').innerText();
  expect(log).toMatch(/Event types: a\.\*[^]*Paused[^]*Name: Typed before the end[^]*ada@example.com/);
  expect(log).not.toMatch(/erase|ordered|old-token/i);
  await expectAccessible(page);

  await link(page, 'Operator keys').click();
  await button(page, 'Create key').click();
  const dialog = page.getByRole('dialog');
  await field(dialog, 'Name').fill('Desk');
  await field(dialog, 'Only these workspaces').fill('acme, test_*');
  await dialog.getByRole('checkbox', { name: /^Hide payloads/ }).check();
  await button(dialog, 'Create key').click();
  const made = await ok(system.as(await codeBlock(dialog, 'Operator key')).get('/me'));
  expect(made).toMatchObject({ role: 'read', workspaces: ['acme', 'test_*'], payloads: false });
  await button(dialog, 'Done').click();
  await text(page, 'only acme, test_*; no payloads');
  await button(page, 'Sign out').click();
  await heading(page, 'Sign in to Hookline');
});

test('each person is offered only what they may do, and a portal opened without payloads shows none', async () => {
  const workspace = await system.workspace({ id: 'test_1', name: 'Ours' });
  await system.workspace({ name: 'Theirs' });
  const event = await workspace.publish('a', 'a-private-payload');
  const page = await signInAs('sam', '/admin/workspaces');
  await text(page, 'Ours');
  await text(page, 'sam@example.com support only test_*; no payloads');
  expect(await page.locator('body').innerText()).not.toMatch(/Theirs|Create workspace|Publish|Bull Board|Audit log/);
  await link(page, 'Overview').click();
  await text(page, 'Throughput');
  await page.goto(`${root}/admin/workspaces/test_1/portal/events/${event.id}`);
  await text(page, 'are hidden from you');
  expect(await page.content()).not.toMatch(/a-private-payload|Audit log/);

  await signInAs('bob', '/admin/workspaces/test_1');
  await button(page, 'Save settings').waitFor();
  expect(await page.getByRole('navigation').innerText()).toMatch(/Usage\s+Publish\s+Bull Board/);
});

test('someone without a role is told why, and the admin key is left for emergencies', async () => {
  const page = await signInAs('eve', '/admin');
  await text(page, 'eve@example.com is in no group');
  expect(browser.complaints.splice(0)).toEqual([expect.stringContaining('403')]);
  await link(page, 'Back to the console').click();
  await page.getByText('In an emergency').click();
  await expectAccessible(page);
  await field(page, 'Admin key').fill(
    (await ok(system.admin.post('/operator-keys', { name: 'A', role: 'admin' }))).key,
  );
  await button(page, 'Sign in').click();
  await text(page, 'the admin key is the only key');
  await field(page, 'Admin key').fill(ADMIN_KEY);
  await button(page, 'Sign in').click();
  await text(page, 'Signed in as the admin key');
});
