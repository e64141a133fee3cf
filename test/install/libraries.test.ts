import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { createProject, INSTALL_TIMEOUT_MS, pack } from './project.ts';

const { version, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const manual = readFileSync('docs/reference/libraries.md', 'utf8');
const [project, tools] = [createProject(), createProject()];
let tarballs;

beforeAll(async () => {
  // The generator needs an older TypeScript than ours, and so does the resolution `node10`.
  const packages = ['typescript@5.9.3', 'openapi-typescript@7.13.0', `@types/node@${devDependencies['@types/node']}`];
  [tarballs] = await Promise.all([pack(), tools.install(...packages)]);
  await project.install('--offline', tarballs.client, tarballs.signing);
}, INSTALL_TIMEOUT_MS);

const toolAt = (name) => join(tools.folder, 'node_modules/.bin', name);
const STRICT = ['--noEmit', '--strict', '--target', 'es2022', '--types', 'node'];
const check = (tsc, ...args) =>
  project.run(tsc, ...STRICT, '--typeRoots', join(tools.folder, 'node_modules/@types'), ...args);
const OUR_TSC = resolve('node_modules/.bin/tsc');

test('there are three tarballs, and the light ones bring nothing but the code of the full one', () => {
  expect(tarballs.paths.map((path) => basename(path))).toEqual(
    ['hookline', 'hookline-client', 'hookline-signing'].map((name) => `${name}-${version}.tgz`),
  );
  const modules = join(project.folder, 'node_modules');
  expect(readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual(['@hookline']);
  expect(readdirSync(join(modules, '@hookline'))).toEqual(['client', 'signing']);
  for (const name of ['client', 'signing'])
    expect(readFileSync(join(modules, `@hookline/${name}/dist/${name}.js`), 'utf8')).toBe(
      readFileSync(`dist/${name}.js`, 'utf8'),
    );
});

test('their types work under each module resolution, and `Events` refuses a wrong type and wrong data', async () => {
  project.write(
    'consumer.ts',
    `import { Hookline, RawJson, type Endpoint, type NewEvent, type Page } from '@hookline/client';
    import { verify } from '@hookline/signing';

    interface Events {
      'invoice.paid': { amount: string };
      'user.left': { id: number };
    }
    export async function use(event: NewEvent, anyType: string, page: Page<Endpoint>) {
      const typed = new Hookline<Events>({ url: '' });
      await typed.publish({ type: 'invoice.paid', data: { amount: '1' }, idempotency_key: 'k' });
      await typed.publishBatch([
        { type: 'user.left', data: { id: 1 } },
        { type: 'invoice.paid', data: new RawJson('{}') },
      ]);
      // @ts-expect-error
      await typed.publish({ type: 'invoice.payed', data: { amount: '1' } });
      // @ts-expect-error
      await typed.publish({ type: 'invoice.paid', data: { amount: 1 } });
      // @ts-expect-error
      await typed.publish({ type: 'invoice.paid', data: { id: 1 } });
      // @ts-expect-error
      await typed.publish({ type: 'invoice.paid', data: { text: 'not a RawJson' } });
      // @ts-expect-error
      await typed.publishBatch([{ type: 'user.left', data: { amount: '1' } }]);

      const untyped = new Hookline({ url: '' });
      await untyped.publish(event);
      await untyped.publishBatch([event, { type: anyType, data: 1n }]);
      // @ts-expect-error
      await untyped.publish({ type: 't' });
      for await (const endpoint of typed.list('GET /webhook-endpoints')) page.data.push(endpoint);
      // @ts-expect-error
      page.data[0].url satisfies number;
      verify('', {}, { secret: '' }).timestamp satisfies Date;
      // @ts-expect-error
      verify({}, {}, { secret: '' });
    }`,
  );
  const checks = [
    check(OUR_TSC, '--module', 'nodenext', 'consumer.ts'),
    check(OUR_TSC, '--module', 'node16', 'consumer.ts'),
    check(OUR_TSC, '--module', 'esnext', '--moduleResolution', 'bundler', 'consumer.ts'),
    check(toolAt('tsc'), '--skipLibCheck', '--module', 'commonjs', '--moduleResolution', 'node10', 'consumer.ts'),
  ];
  expect(await Promise.all(checks)).toEqual(['', '', '', '']);
});

test('no type of the client has been cut short to `any`', () => {
  expect(readFileSync('dist/types/packages/client/src/api-types.d.ts', 'utf8')).not.toMatch(/[:|] any\b|elided/);
});

describe('with a Hookline', () => {
  let system;
  beforeAll(async () => void (system = await startSystem()));

  test('the client publishes, and `signing` verifies the delivery, also through `require`', async () => {
    const [workspace, receiver] = [await system.workspace(), await startReceiver()];
    const { secret } = await workspace.addEndpoint(receiver);
    const id = await project.evaluate(`
      import { Hookline } from '@hookline/client';
      const hookline = new Hookline(${JSON.stringify({ url: system.url, key: workspace.key })});
      console.log((await hookline.publish({ type: 'thing.happened', data: {} })).id);`);
    const [{ body, headers }] = await receiver.received();
    const verifying = `require('@hookline/signing').verify(...${JSON.stringify([body, headers, { secret }])}).eventId`;
    expect(await project.run(process.execPath, '--input-type=commonjs', '-p', verifying)).toBe(id);
  });

  test("the manual's steps make `Events` from the guide's OpenAPI", async () => {
    const schema = { type: 'object', properties: { amount: { type: 'string' } }, required: ['amount'] };
    await ok(system.admin.put('/event-types/invoice.paid', { description: 'Paid.', schema }));
    await ok(system.admin.put('/event-types/anything.goes', { description: 'It has no schema.' }));
    const loose = { description: 'Its schema has no properties.', schema: { type: 'object', required: ['amount'] } };
    await ok(system.admin.put('/event-types/invoice.sent', loose));
    const [, args] = /^npx openapi-typescript (.*)/m.exec(manual);
    await project.run(toolAt('openapi-typescript'), ...args.replace('$HOOKLINE_URL', system.url).split(' '));
    project.write(
      'generated.ts',
      `${/```ts\n(.*?)```/s.exec(manual)[1]}
      await hookline.publish({ type: 'anything.goes', data: [1] });
      await hookline.publish({ type: 'invoice.sent', data: { amount: '49.00' } });
      // @ts-expect-error
      await hookline.publish({ type: 'invoice.payed', data: { amount: '49.00' } });
      // @ts-expect-error
      await hookline.publish({ type: 'invoice.paid', data: { amount: 49 } });`,
    );
    expect(await check(OUR_TSC, '--module', 'nodenext', 'generated.ts')).toBe('');
  });
});
