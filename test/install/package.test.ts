import { cpSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { onCleanUp } from '../support/clean-up.ts';
import { startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';
import { createProject, INSTALL_TIMEOUT_MS, pack } from './project.ts';
import { describeTestingLibrary } from './testing-library.ts';

const project = createProject();
const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

beforeAll(
  async () => project.install((await pack()).hookline, `@types/node@${devDependencies['@types/node']}`),
  INSTALL_TIMEOUT_MS,
);

test('`npx hookline start` migrates, delivers, and serves the portal and the reference', async () => {
  const npx = startProcess('npx', ['--no', 'hookline', 'start'], { cwd: project.folder, env: { PORT: '0' } });
  // npx runs it in a shell, which passes on no signal.
  const { pid } = await until(() => npx.lines()[0] ?? !npx.isRunning());
  onCleanUp(() => pid && process.kill(pid) && npx.exited);
  const [, url, key] = await npx.printed(/running at (\S+)\s+Admin key +(\S+)/);

  const receiver = await startReceiver();
  const script = `
    import { Hookline } from 'hookline/client';
    const hookline = new Hookline(${JSON.stringify({ url, key, workspaceId: 'demo' })});
    await hookline.request('POST /webhook-endpoints', { body: { url: '${receiver.url}', events: ['*'] } });
    console.log((await hookline.publish({ type: 'invoice.paid', data: {} })).id);`;
  const id = await project.evaluate(script);
  expect(await receiver.received()).toMatchObject([{ json: { id: id.trim() } }]);

  for (const path of ['/portal', '/docs']) {
    const page = await fetch(url + path);
    expect([page.status, page.headers.get('content-type')]).toEqual([200, expect.stringContaining('text/html')]);
  }
  const [, asset] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(`${url}/portal`)).text());
  expect((await fetch(new URL(asset, `${url}/portal`))).headers.get('content-type')).toContain('javascript');
});

test.each([
  ['signing', 'verifyWebhook'],
  ['client', 'Hookline'],
])('hookline/%s loads with no other file of the package, and no dependency', async (library, name) => {
  const bare = createProject();
  for (const file of ['package.json', `dist/${library}.js`])
    cpSync(join(project.folder, 'node_modules/hookline', file), join(bare.folder, 'node_modules/hookline', file));
  const script = `import { ${name} } from 'hookline/${library}'; console.log(typeof ${name});`;
  expect(await bare.evaluate(script)).toBe('function\n');
});

test("the libraries' types check in a strict project, and catch mistakes", async () => {
  project.write(
    'consumer.ts',
    `import { Hookline, type Receipt } from 'hookline/client';
    import { verify } from 'hookline/signing';
    import { startHookline } from 'hookline/testing';

    const hookline = new Hookline({ url: '' });
    const receipt: Receipt = await hookline.publish({ type: 'invoice.paid', data: {} });
    for await (const endpoint of hookline.list('GET /webhook-endpoints')) {
      endpoint.url.toUpperCase();
      // @ts-expect-error
      endpoint.secret;
    }
    // @ts-expect-error
    receipt.id satisfies number;
    // @ts-expect-error
    await hookline.publish({ data: {} });
    // @ts-expect-error
    await hookline.request('GET /nothing');
    // @ts-expect-error
    await hookline.request('GET /webhook-endpoints/{id}');
    verify('', new Headers(), { secret: '' }).timestamp satisfies Date;
    // @ts-expect-error
    verify({}, {}, { secret: '' });

    const { client, receive } = await startHookline<{ paid: { amount: string }; left: null }>();
    // @ts-expect-error
    await client.publish({ type: 'paid', data: null });
    const event = await (await receive({ workspaceId: 'demo' })).next();
    if (event.type === 'paid') event.data.amount satisfies string;`,
  );
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', '--types', 'node'];
  expect(await project.run(resolve('node_modules/.bin/tsc'), ...options, 'consumer.ts')).toBe('');
});

describe('hookline/testing', () => describeTestingLibrary(project));
