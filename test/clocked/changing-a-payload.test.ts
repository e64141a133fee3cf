// Follows docs/guides/payload-versions.md, with its own file and commands.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ok } from '../support/caller.ts';
import { startClockedSystem } from '../support/clocked-system.ts';
import { runHookline, startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { temporaryFolder } from '../support/servers.ts';
import { ADMIN_KEY } from '../support/system.ts';

const system = await startClockedSystem();
const cwd = temporaryFolder();
const env = { HOOKLINE_URL: system.url, HOOKLINE_KEY: ADMIN_KEY };
const page = readFileSync('docs/guides/payload-versions.md', 'utf8');
const blocks = (language) =>
  Array.from(page.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms')), ([, text]) => text);

async function run(commands, more = {}) {
  const script = `hookline() { "${process.execPath}" "${resolve('dist/hookline.js')}" "$@"; }\n${commands}`;
  const running = startProcess('sh', ['-ec', script], { cwd, env: { ...env, ...more } });
  expect([await running.exited, running.output()]).toEqual([0, expect.not.stringContaining('Warning')]);
}

test("the manual's change reaches each customer once, in the shape that it knows", async () => {
  const [apply, publishBoth, move] = blocks('sh');
  const [oldShape, newShape] = [{ amount: '49.00' }, { amount: { value: '49.00', currency: 'EUR' } }];
  system.clock.set('2027-02-20T00:00:00Z');
  const [old, oldReceiver] = [await system.workspace({ id: 'cus_17' }), await startReceiver()];
  const endpoint = await old.addEndpoint(oldReceiver);
  await old.publish('payment.succeeded', oldShape);

  writeFileSync(join(cwd, 'webhooks.yaml'), blocks('yaml')[0]);
  await run(apply);
  await old.publish('payment.succeeded', oldShape);
  expect((await old.post('/events', { type: 'payment.succeeded', data: newShape })).body.error.code).toBe(
    'SCHEMA_MISMATCH',
  );
  await run(publishBoth);
  await old.ended(endpoint, 3);

  system.clock.set('2027-03-01T00:00:00Z');
  const [young, youngReceiver] = [await system.workspace(), await startReceiver()];
  await young.addEndpoint(youngReceiver);
  await run(publishBoth.replace('cus_17', young.id));
  expect((await youngReceiver.received()).map(({ json }) => json.data)).toEqual([newShape]);

  await run(move + publishBoth, { ENDPOINT_ID: endpoint.id });
  await old.ended(endpoint, 4);
  expect(oldReceiver.requests.map(({ json }) => json.data)).toEqual([oldShape, oldShape, oldShape, newShape]);
});

test('once a type has an earlier shape, an import needs the version of each new workspace', async () => {
  await ok(system.admin.put('/event-types/moved', { description: '', before: { '2027-01-01': { schema: true } } }));
  const lines = [
    { id: (await system.workspace()).id },
    { id: 'undated' },
    { id: 'dated', payload_version: '2024-05-01' },
    { id: 'early', payload_version: '2999-01-01' },
  ];
  const input = lines.map((line) => JSON.stringify({ name: 'Old', ...line })).join('\n');
  for (const dryRun of [['--dry-run'], []]) {
    const { code, stdout } = await runHookline(['import', '--json', ...dryRun], { env, input });
    const results = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect([code, ...results.map(({ result, error }) => error ?? result)]).toEqual([
      1,
      'exists',
      expect.stringMatching(/^payload_version: required/),
      dryRun.length ? 'new' : 'created',
      expect.stringMatching(/^payload_version: 2999-01-01 is in the future/),
    ]);
  }
  expect((await ok(system.admin.get('/workspaces/dated'))).payload_version).toBe('2024-05-01');
});

test("`hookline publish` keeps each entry's bytes, and tells lines apart by them", async () => {
  const workspace = await system.workspace({ payload_version: '2020-01-01' });
  const input = ['1.10', '1.20'].map((n) => `{"type":"t","data":0,"data_before":{"2021-01-01":${n}}}\n`);
  for (const line of input)
    expect((await runHookline(['publish', '-w', workspace.id], { env, input: line })).code).toBe(0);
  await runHookline(['publish', '-w', workspace.id, 't', '0', '--data-before', '{"2021-01-01":1.30}'], { env });
  expect((await workspace.get('/events')).text).toMatch(/"data":1\.10}.*"data":1\.20}.*"data":1\.30}/);
});
