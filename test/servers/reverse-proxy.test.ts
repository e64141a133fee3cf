import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import {
  button,
  field,
  heading,
  link,
  newTab,
  portalLink,
  signIn,
  startBrowser,
  text,
} from '../../apps/portal/test/browser.ts';
import { runHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { startNginx } from './proxy-programs.ts';

const browser = await startBrowser();

async function openConsole(url) {
  const page = await browser.open(url);
  await signIn(page);
  await heading(page, 'Overview');
  return page;
}

describe.each([
  ['takes the path off', '/tools/hookline', '/'],
  ['leaves the path on', '/hookline', ''],
  ["takes off a path that is also one of Hookline's", '/admin', '/'],
])('behind an nginx that %s', (_name, path, slash) => {
  let system, root;
  beforeAll(async () => {
    const port = await freePort();
    root = `http://127.0.0.1:${port}${path}`;
    system = await startSystem({ HOOKLINE_PUBLIC_URL: `${root}/`, HOOKLINE_KEEP_ALIVE_SECONDS: '620' });
    await startNginx(port, `location ${path}/ { proxy_pass ${system.url}${slash}; }`);
  });

  test('the portal adds an endpoint, and a deep page loads again', async () => {
    const [workspace, receiver] = [await system.workspace(), await startReceiver()];
    const page = await browser.open(await portalLink(workspace));
    await link(page, 'Add endpoint').first().click();
    await heading(page, 'Add endpoint');
    await page.reload();
    await field(page, 'URL').fill(receiver.url);
    await button(page, 'Add endpoint').click();
    await heading(page, 'Endpoint added');
    expect(page.url()).toContain(`${root}/portal/`);
  });

  test('the console signs in, opens Bull Board, and signs out', async () => {
    const page = await openConsole(`${root}/`);
    expect(await page.context().cookies()).toMatchObject([{ path }]);
    const board = await newTab(page, page.getByRole('link', { name: 'Bull Board' }));
    await text(board, 'deliveries');
    expect(board.url()).toContain(`${root}/admin/queues`);
    await board.close();
    await button(page, 'Sign out').click();
    await heading(page, 'Sign in to Hookline');
    expect([page.url(), await page.context().cookies()]).toEqual([`${root}/admin`, []]);
  });

  test('the console also works past the proxy', async () => {
    expect((await openConsole(`${system.url}/admin`)).url()).toBe(`${system.url}${path}/admin`);
  });

  test('the reference leads to an OpenAPI document whose server has the path', async () => {
    const page = await browser.open(`${root}/docs`);
    const address = await link(page, 'Download').evaluate((anchor) => anchor.href);
    expect((await (await fetch(address)).json()).servers).toEqual([{ url: path }]);
  });

  test('an idle connection is kept for HOOKLINE_KEEP_ALIVE_SECONDS', async () => {
    expect((await fetch(`${system.url}/healthz`)).headers.get('keep-alive')).toBe('timeout=620');
  });

  test('doctor tells a right HOOKLINE_PUBLIC_URL from a wrong one', async () => {
    const statusWith = async (url) => {
      const { stdout } = await runHookline(['doctor', '--json'], { env: { ...system.env, HOOKLINE_PUBLIC_URL: url } });
      return JSON.parse(/^.*"public URL".*$/m.exec(stdout)[0]).status;
    };
    expect(await Promise.all([root, `${root}-other`].map(statusWith))).toEqual(['ok', 'warn']);
  });
});
