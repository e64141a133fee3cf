import { createHash, X509Certificate } from 'node:crypto';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { button, field, heading, newTab, signIn, startBrowser, text } from '../../apps/portal/test/browser.ts';
import { makeCertificate } from '../support/certificate.ts';
import { startSystem } from '../support/system.ts';
import { startNginx } from './proxy-programs.ts';

// Chromium sends a Secure cookie to `localhost` even without TLS, so the console gets another name for loopback.
const HOST = 'hookline.test';
const { path, keyPath, cert } = makeCertificate();
const publicKey = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
const browser = await startBrowser([
  `--ignore-certificate-errors-spki-list=${createHash('sha256').update(publicKey).digest('base64')}`,
  `--host-resolver-rules=MAP ${HOST} 127.0.0.1`,
  '--no-proxy-server',
]);

test('behind HTTPS the console works on a Secure cookie, which plain HTTP never gets', async () => {
  const [plainPort, port] = [await freePort(), await freePort()];
  const root = `https://${HOST}:${port}`;
  const system = await startSystem({ HOOKLINE_PUBLIC_URL: root }, ['api']);
  await startNginx(
    plainPort,
    `listen 127.0.0.1:${port} ssl; ssl_certificate "${path}"; ssl_certificate_key "${keyPath}";
    location = /cookies { default_type text/plain; return 200 "[$http_cookie]"; }
    location = /favicon.ico { return 204; }
    location ~ ^/ { proxy_pass ${system.url}; }`,
  );

  const page = await browser.open(`${root}/admin/new-workspace`);
  await signIn(page);
  await field(page, 'Name').fill('Over TLS');
  await button(page, 'Create workspace').click();
  await heading(page, 'Over TLS');
  const cookies = await page.context().cookies();
  expect(cookies).toMatchObject([{ secure: true, httpOnly: true, sameSite: 'Strict' }]);
  await text(await newTab(page, page.getByRole('link', { name: 'Open portal' })), 'No endpoints yet');
  const tab = await newTab(page, page.getByRole('link', { name: 'Bull Board' }));
  await text(tab, 'deliveries');

  const cookiesAt = async (origin) => (await tab.goto(`${origin}/cookies`)).text();
  expect(await cookiesAt(root)).toContain(cookies[0].value);
  expect(await cookiesAt(`http://${HOST}:${plainPort}`)).toBe('[]');

  await button(page, 'Sign out').click();
  await heading(page, 'Sign in to Hookline');
  expect(await page.context().cookies()).toEqual([]);
});
