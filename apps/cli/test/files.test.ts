import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import http from 'node:http';
import { join } from 'node:path';
import { verify } from '@hookline/signing';
import { ok } from '../../../test/support/caller.ts';
import { runHookline, startHookline } from '../../../test/support/process.ts';
import { listenOnLoopback, startReceiver } from '../../../test/support/receiver.ts';
import { temporaryFolder } from '../../../test/support/servers.ts';
import { ADMIN_KEY, startSystem } from '../../../test/support/system.ts';

const system = await startSystem();

const run = (key, args, input = undefined) =>
  runHookline(args, { input, env: { HOOKLINE_URL: system.url, HOOKLINE_KEY: key } });
const objectsIn = (stdout) => (stdout.match(/.+/g) ?? []).map((line) => JSON.parse(line));
const jsonLines = (objects) => objects.map((object) => `${JSON.stringify(object)}\n`).join('');

function saved(content) {
  const path = join(temporaryFolder(), 'my file.jsonl');
  writeFileSync(path, content);
  return path;
}

describe('publish', () => {
  const line = (data) => `{"type":"thing.happened","data":${data}}`;
  const feedOf = async (workspace) => (await ok(workspace.get('/events'))).data.map(({ data }) => data);

  test('keeps data byte for byte, and a rerun with CRLF, a BOM and blank lines publishes nothing twice', async () => {
    const [workspace, receiver] = [await system.workspace(), await startReceiver()];
    await workspace.addEndpoint(receiver, { ordered: true });
    const data = ['{"id":12345678901234567890, "b":1.10,"a":1e400}', '"Zoë \\u00e9 👩‍🎨"', 'null', 'null'];

    const first = await run(workspace.key, ['publish', '--json', saved(data.map(line).join('\n'))]);
    const input = `\ufeff${data.map(line).join('\r\n \r\n')}\r\n\r\n`;
    const second = await run(workspace.key, ['publish', '--json', '--resume'], input);

    expect([first.code, second.code]).toEqual([0, 0]);
    const expected = objectsIn(first.stdout).map((receipt, index) => ({
      ...receipt,
      line: 2 * index + 1,
      repeat: true,
    }));
    expect(objectsIn(second.stdout)).toEqual(expected);
    expect(second.stderr).toBe('Published 0 new events, and skipped 4 repeats.\n');
    expect(await feedOf(workspace)).toHaveLength(4);
    expect((await receiver.received(4)).map(({ body }) => /"data":(.*)\}$/.exec(body)[1])).toEqual(data);
  });

  test('stops at a bad line in a later batch, names it, and goes on once it is mended', async () => {
    const workspace = await system.workspace();
    const lines = Array.from({ length: 2500 }, (_, n) => line(n));
    const stored = async () => (await ok(workspace.get('/events?order=desc&limit=1'))).data[0];

    const stopped = await run(workspace.key, ['publish', saved(lines.with(1499, '{"type":').join('\n'))]);
    expect(stopped).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/after 1,499 events.*\nLine 1500: not valid JSON/),
    });
    expect(await stored()).toMatchObject({ sequence: 1499, data: 1498 });

    const mended = await run(workspace.key, ['publish', '--resume', saved(lines.join('\n'))]);
    expect(mended).toMatchObject({ code: 0, stdout: 'Published 1,001 new events, and skipped 1,499 repeats.\n' });
    expect(await stored()).toMatchObject({ sequence: 2500, data: 2499 });
  });

  test('lines with no key that equal those of another file are named, and a new --label sends them', async () => {
    const workspace = await system.workspace();
    const keyed = line('4,"idempotency_key":"own"');
    await run(workspace.key, ['publish'], [line(1), line(2), line(3), keyed].join('\n'));
    const second = await run(workspace.key, ['publish'], [line(1), keyed, line(5), line(2), '', line(3)].join('\n'));
    expect(second).toEqual({
      code: 1,
      stdout: 'Published 1 new event, and skipped 4 repeats.\n',
      stderr: expect.stringMatching(/^Lines 1, 4-6: not sent.*--resume.*--label/s),
    });
    expect((await run(workspace.key, ['publish', '-', '--label', 'again'], `${line(1)}\n${keyed}`)).code).toBe(0);
    expect(await feedOf(workspace)).toEqual([1, 2, 3, 4, 5, 1]);
  });

  test('such a line is named before a run is cut off, and by --resume if the last run had not reached it', async () => {
    const workspace = await system.workspace();
    await run(workspace.key, ['publish'], [line(1), line(2)].join('\n'));
    const pipe = join(temporaryFolder(), 'pipe');
    execFileSync('mkfifo', [pipe]);
    const env = { HOOKLINE_URL: system.url, HOOKLINE_KEY: workspace.key };
    const [cutOff, writer] = [startHookline(['publish', pipe], { env }), await open(pipe, 'w')];
    await writer.write(`${line(3)}\n${line(1)}\n`);
    await cutOff.printed(/^Line 2: not sent/);
    await cutOff.stop('SIGKILL');
    await writer.close();

    expect(await run(workspace.key, ['publish', '--resume'], [3, 1, 4, 2].map(line).join('\n'))).toEqual({
      code: 0,
      stdout: 'Published 1 new event, and skipped 3 repeats.\n',
      stderr: expect.stringMatching(/^Line 4: not sent.*another file.*--label/s),
    });
  });

  test.each([-60_000, 60_000])(
    "after a lost answer, the run's own lines are new, with its clock off by %d ms",
    async (ms) => {
      const workspace = await system.workspace();
      await run(workspace.key, ['publish'], line(1));
      let batches = 0;
      const proxy = http.createServer((request, response) => {
        const { method, headers, url } = request;
        const pass = (answer) =>
          method === 'POST' && ++batches === 1
            ? answer.resume() && response.destroy()
            : answer.pipe(response.writeHead(answer.statusCode, answer.headers));
        request.pipe(http.request(system.url + url, { method, headers }, pass));
      });
      const url = `http://127.0.0.1:${await listenOnLoopback(proxy)}`;
      const NODE_OPTIONS = `--import=data:text/javascript,Date.now=(now=>()=>now()+${ms})(Date.now)`;
      const env = { HOOKLINE_URL: url, HOOKLINE_KEY: workspace.key, NODE_OPTIONS };
      const { stdout, stderr } = await runHookline(['publish'], { env, input: `${line(1)}\n${line(2)}\n` });
      expect([batches, stdout]).toEqual([2, 'Published 1 new event, and skipped 1 repeat.\n']);
      expect(stderr).toMatch(/^Line 1: not sent/);
    },
  );

  test('a line that only the server refuses is named too, with those before it published', async () => {
    const workspace = await system.workspace();
    await workspace.publish('thing.happened', 0, { idempotency_key: 'taken' });
    const input = [line(1), '', line('2,"idempotency_key":"taken"'), line(3)].join('\n');
    const { code, stderr } = await run(workspace.key, ['publish'], input);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^Line 3: idempotency_key/m)]);
    expect(await feedOf(workspace)).toEqual([0, 1]);
  });

  test.each([
    ['Line 2: type:', '\n{"data":1}'],
    ['Line 1: data: given twice', line('1,"data":2')],
    ['Line 1: a JSON array', `[\n${line(1)}\n]`],
    ['Line 1: lines end in CR alone', `${line(1)}\r${line(2)}\r`],
    ['Line 1: not UTF-8', Buffer.from(`\ufeff${line(1)}`, 'utf16le')],
    ['Line 1: not UTF-8', Buffer.from(line(1), 'utf16le')],
    ['Line 1: this looks like CSV', 'type,data\nthing.happened,1'],
    ['Line 1: longer than 2 MiB', line(`"${'x'.repeat(3_000_000)}"`)],
  ])('says "%s"', async (message, input) => {
    const { code, stderr } = await run(ADMIN_KEY, ['publish', '-w', 'demo'], input);
    expect([code, stderr.slice(0, message.length)]).toEqual([1, message]);
  });

  test.each([
    [['invoice.paid'], 'There is no file invoice.paid'],
    [['invoice.paid', '{amount:1}'], 'The data is not valid JSON'],
    [['invoice.paid', '{}'], 'Name a workspace with --workspace'],
  ])('%j says "%s"', async (args, message) => {
    expect(await run(ADMIN_KEY, ['publish', ...args])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});

describe('import', () => {
  const secret = 'the secret of the old sender';
  const workspaceIds = async () => (await ok(system.admin.get('/workspaces?limit=500'))).data.map(({ id }) => id);

  test('keeps a secret that receivers have, shows one that it makes, and adds nothing on a rerun', async () => {
    const receiver = await startReceiver();
    const text = jsonLines([
      { id: 'acme', name: 'Acme', preset: 'split' },
      { workspace_id: 'acme', url: receiver.url, events: ['*'], secret },
      { workspace_id: 'acme', url: `${receiver.url}/other`, events: ['other'] },
    ]);
    const first = await run(ADMIN_KEY, ['import', saved(text)]);
    expect(first).toMatchObject({ code: 0, stderr: '3 created, 0 there already, 0 refused.\n' });
    expect(first.stdout).toMatch(/^3 +created +endpoint ep_\w+ in acme with the new secret whsec_/m);
    expect(first.stdout).not.toContain(secret);

    const second = await run(ADMIN_KEY, ['import'], `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`);
    expect(second).toMatchObject({ code: 0, stderr: '0 created, 3 there already, 0 refused.\n' });

    const acme = system.as(ADMIN_KEY, { 'workspace-id': 'acme' });
    expect((await ok(acme.get('/webhook-endpoints'))).data).toHaveLength(2);
    await ok(acme.post('/events', { type: 'invoice.paid', data: {} }));
    const [{ raw, headers }] = await receiver.received();
    expect(verify(raw, headers, { secret }).format).toBe('split');
  });

  test('--dry-run changes nothing, and foretells every line of the real run', async () => {
    const { url } = await startReceiver();
    const endpoint = (path, more = {}) => ({ workspace_id: 'tried', url: url + path, events: ['*'], ...more });
    const lines = [
      [{ id: 'tried', name: 'Tried', preset: 'standard', policy: { max_endpoints: 2 } }, 'created'],
      [{ id: 'demo', name: 'Demo' }, 'exists'],
      [{ name: 'No id' }, 'refused'],
      [endpoint('/1'), 'created'],
      [endpoint('/1'), 'refused'],
      [endpoint('/not-a-standard-secret', { secret }), 'refused'],
      [endpoint('', { url: 'ftp://127.0.0.1/' }), 'refused'],
      [endpoint('/2', { workspace_id: 'unknown' }), 'refused'],
      [endpoint('/3'), 'created'],
      [endpoint('/one-too-many'), 'refused'],
    ];
    const path = saved(jsonLines(lines.map(([record]) => record)));
    const before = await workspaceIds();

    const dry = await run(ADMIN_KEY, ['import', '--dry-run', '--json', path]);
    expect(await workspaceIds()).toEqual(before);
    const real = await run(ADMIN_KEY, ['import', '--json', path]);

    expect([dry.code, real.code]).toEqual([1, 1]);
    const results = lines.map(([, result]) => result);
    expect(objectsIn(real.stdout).map(({ result }) => result)).toEqual(results);
    expect(objectsIn(dry.stdout).map(({ result }) => result.replace('new', 'created'))).toEqual(results);
    expect(objectsIn(dry.stdout)[5]).toMatchObject({ line: 6, error: expect.stringMatching(/^secret:/) });
  });

  test('needs the admin key', async () => {
    const { key } = await system.workspace();
    expect(await run(key, ['import'], '')).toMatchObject({
      code: 1,
      stderr: 'An import needs the admin key, or an operator key with the role admin.\n',
    });
  });
});
