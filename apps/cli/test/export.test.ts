import { once } from 'node:events';
import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { ok } from '../../../test/support/caller.ts';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { DAY, HOUR, startClockedSystem } from '../../../test/support/clocked-system.ts';
import { runHookline, startHookline, startProcess } from '../../../test/support/process.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { temporaryFolder } from '../../../test/support/servers.ts';
import { ADMIN_KEY } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';

const system = await startClockedSystem();
const { admin, clock } = system;

const envOf = (key, url = system.url) => ({ HOOKLINE_URL: url, HOOKLINE_KEY: key });
const run = (key, ...args) => runHookline(['export', ...args], { env: envOf(key) });
const rowsIn = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const idsOf = (rows) => rows.map(({ id }) => id);
const now = () => clock.now().toISOString();

/** Reads a route to its end, and calls `between` after each page. Gives the rows, or the refusal. */
async function walk(caller, path, between = async () => {}) {
  const rows = [];
  for (let cursor = ''; cursor !== null; await between()) {
    const { status, body } = await caller.get(`${path}&cursor=${cursor}`);
    if (status !== 200) return body.error.code;
    rows.push(...body.data);
    cursor = body.next_cursor;
  }
  return rows;
}

/** Passes requests on to the API, unless `intercept`, which gets their number from 1, gives a status. */
async function startGateway(intercept) {
  let count = 0;
  const server = createServer(async (request, response) => {
    const status = await intercept(++count);
    const answer = status
      ? { status, text: '{"error":{"code":"UNAVAILABLE","message":"Not now."}}' }
      : await system.as(undefined, { authorization: request.headers.authorization }).get(`~${request.url}`);
    response.writeHead(answer.status, { 'content-type': 'application/json' }).end(answer.text);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onCleanUp(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const large = await system.workspace();
const published = await large.publishMany(1100);

test('an event has its keys and exact data, on one line; erased and cancelled ones say so', async () => {
  const workspace = await system.workspace();
  const data = `{"n":12345678901234567890.10,\r\n\t"n" : "é\\n\\u00e9\u2028}]${'x'.repeat(300)}"\n}`;
  const keys = { resource_id: 'r', ordering_key: 'o', idempotency_key: 'i' };
  const exact = await ok(workspace.post('/events', `{"type":"t","data":${data},${JSON.stringify(keys).slice(1)}`));
  const erased = await workspace.publish();
  await ok(admin.delete(`/events/${erased.id}/data`));
  await workspace.publish('wrong');
  await ok(admin.post('/cancellations', { workspace_id: workspace.id, events: ['wrong'], since: now() }));

  const { code, stdout } = await run(workspace.key, 'events');
  expect(code).toBe(0);
  expect(stdout).toContain(`"data":${data.replace(/[\r\n]/g, ' ')},`);
  expect(rowsIn(stdout)).toMatchObject([
    { workspace_id: workspace.id, id: exact.id, sequence: 1, ...keys },
    { id: erased.id, data: null, erased: true },
    { type: 'wrong', cancelled: true },
  ]);
});

test('an operator gets every workspace, or the one that it names; a workspace gets no other', async () => {
  const [all, named, refused] = await Promise.all([
    run(ADMIN_KEY, 'events'),
    run(ADMIN_KEY, 'events', '--workspace', large.id),
    run(large.key, 'events', '--workspace', 'operator'),
  ]);
  const stored = await system.sql('SELECT id FROM events ORDER BY workspace_key, sequence');
  expect(idsOf(rowsIn(all.stdout))).toEqual(idsOf(stored));
  expect(idsOf(rowsIn(named.stdout))).toEqual(idsOf(published));
  expect(refused).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('only its own workspace') });
  const { next_cursor } = await ok(admin.get('/export/events?limit=1'));
  expect((await large.get(`/export/events?cursor=${next_cursor}`)).status).toBe(422);
});

test('deliveries have their attempts, also pending ones and those of a deleted endpoint', async () => {
  const workspace = await system.workspace();
  const deleted = await workspace.addEndpoint(await startReceiver());
  const failing = await workspace.addEndpoint(await startReceiver(500));
  await workspace.publish();
  const [[ended], pending] = [await workspace.ended(deleted), await workspace.attempted(failing)];
  await ok(workspace.delete(deleted.path));

  const output = join(temporaryFolder(), 'log.jsonl.gz');
  expect(await run(workspace.key, 'deliveries', '--output', output)).toMatchObject({ code: 0, stdout: '' });
  expect(pending).toMatchObject({ status: 'pending', attempts: [{ response_status: 500 }] });
  expect(rowsIn(gunzipSync(readFileSync(output)).toString())).toEqual(
    [ended, pending].map((delivery) => ({ workspace_id: workspace.id, ...delivery })),
  );
});

test('a long log comes in order, with pending and ended deliveries mixed', async () => {
  const workspace = await system.workspace();
  const endpoint = await workspace.addEndpoint(await startReceiver());
  await ok(admin.post('/freezes', { workspace_id: workspace.id, events: ['held'] }));
  await workspace.publishMany(120, (n) => ({ type: n % 3 ? 'sent' : 'held' }));
  await until(async () => (await workspace.deliveries(endpoint, 'status=delivered')).length === 80);
  const log = (await workspace.deliveries(endpoint)).reverse();
  for (const limit of [14, 50, 500])
    expect(idsOf(await walk(workspace, `/export/deliveries?limit=${limit}`))).toEqual(idsOf(log));
});

test('pages of any size give each row of the time once, while deliveries end and events are published', async () => {
  const receiver = await startReceiver();
  const workspaces = [];
  for (let n = 0; n < 5; n++) workspaces.push(await system.workspace());
  const busy = [workspaces[0], workspaces[4]];
  for (const each of [...busy, ...workspaces]) await each.addEndpoint(receiver);
  const publishAll = async () => (await Promise.all(busy.map((each) => each.publishMany(3)))).flat();
  await publishAll();
  clock.advance(1);
  const since = now();
  const freeze = await ok(admin.post('/freezes', { workspace_id: busy[0].id }));
  const events = idsOf(await publishAll());
  clock.advance(0.001);
  const range = `since=${since}&until=${now()}`;
  await publishAll();

  for (const limit of [1, 2, 5]) {
    expect(idsOf(await walk(admin, `/export/events?${range}&limit=${limit}`))).toEqual(events);
    const deliveries = await walk(admin, `/export/deliveries?${range}&limit=${limit}`, async () => {
      if (limit === 2) await Promise.all([admin.delete(`/freezes/${freeze.id}`), system.chores('wake')]);
      if (limit === 5) await busy[1].publish();
    });
    expect(deliveries.map(({ event_id }) => event_id).sort()).toEqual([...events, ...events].sort());
    expect(new Set(idsOf(deliveries)).size).toBe(12);
  }
});

test.each(['events', 'deliveries'])(
  'a purge of %s ends an export only if it takes rows that are to come',
  async (kind) => {
    const policy = { event_retention_seconds: HOUR, delivery_retention_seconds: HOUR };
    const workspace = await system.workspace({ policy });
    const endpoint = await workspace.addEndpoint(await startReceiver());
    for (const count of [2, 4, 6, 8]) {
      await workspace.publishMany(2);
      await workspace.ended(endpoint, count);
      clock.advance(600);
    }
    const purgingAfter = (seconds) => async () => {
      clock.advance(seconds);
      seconds = 0;
      await system.chores('purge');
    };
    expect(await walk(workspace, `/export/${kind}?limit=3`, purgingAfter(1200))).toHaveLength(8);
    expect(await walk(workspace, `/export/${kind}?limit=3`)).toHaveLength(6);
    expect(await walk(workspace, `/export/${kind}?limit=3`, purgingAfter(1200))).toBe('CURSOR_EXPIRED');

    // In a workspace that the export has yet to reach.
    const since = now();
    await Promise.all([large.publishMany(3), workspace.publish()]);
    await workspace.ended(endpoint, 3);
    expect(await walk(admin, `/export/${kind}?limit=1&since=${since}`, purgingAfter(DAY))).toBe('CURSOR_EXPIRED');
  },
);

test('it waits out a 503 and a 429, and replaces the file behind a link, with its mode', async () => {
  const url = await startGateway((n) => ({ 1: 503, 3: 429 })[n]);
  const folder = temporaryFolder();
  const [file, link] = [join(folder, 'file'), join(folder, 'link')];
  writeFileSync(file, 'old', { mode: 0o600 });
  symlinkSync(file, link);
  expect((await runHookline(['export', 'events', '-o', link], { env: envOf(large.key, url) })).code).toBe(0);
  expect(idsOf(rowsIn(readFileSync(file, 'utf8'))).slice(0, 1100)).toEqual(idsOf(published));
  expect([lstatSync(link).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
});

describe('one that cannot finish exits with 1, leaves no file and keeps the old one', () => {
  async function expectNothingLeft(start, message) {
    const cwd = temporaryFolder();
    writeFileSync(join(cwd, 'out'), 'old');
    const running = start(['export', 'events', '--output', 'out'], cwd);
    expect(await running.exited).toBe(1);
    expect(running.stderr()).toMatch(message);
    expect([readdirSync(cwd), readFileSync(join(cwd, 'out'), 'utf8')]).toEqual([['out'], 'old']);
  }

  test('after a refusal', async () => {
    const env = envOf(large.key, await startGateway((n) => n === 2 && 410));
    await expectNothingLeft((args, cwd) => startHookline(args, { env, cwd }), /did not finish. Not now/);
  });

  test('after Ctrl-C', async () => {
    let running;
    const url = await startGateway((n) => n === 2 && new Promise(() => running.signal('SIGINT')));
    const env = envOf(large.key, url);
    await expectNothingLeft((args, cwd) => (running = startHookline(args, { env, cwd })), /It was stopped/);
  });

  test('when the file can grow no more', async () => {
    const limited = ['-c', 'ulimit -f 100 && exec "$@"', 'sh', process.execPath, resolve('dist/hookline.js')];
    const start = (args, cwd) => startProcess('/bin/sh', [...limited, ...args], { env: envOf(large.key), cwd });
    await expectNothingLeft(start, /Cannot write to out \(EFBIG/);
  });
});

test.each([
  ['"$@" > /dev/full; echo "exit $?" >&2', /Cannot write to standard output \(ENOSPC.*\nexit 1\n$/],
  ['{ "$@"; echo "exit $?" >&2; } | head -n 1', /did not finish.*\nexit 1\n$/],
])('standard output that takes no more is a failure too: %s', async (script, message) => {
  const command = [process.execPath, resolve('dist/hookline.js'), 'export', 'events'];
  const running = startProcess('/bin/sh', ['-c', script, 'sh', ...command], { env: envOf(large.key) });
  await running.exited;
  expect(running.stderr()).toMatch(message);
});

test('a refusal is told plainly when the output is a pipe', async () => {
  const command = [process.execPath, resolve('dist/hookline.js'), 'export', 'events', '--workspace', 'nobody'];
  const running = startProcess('/bin/sh', ['-c', '"$@" | cat', 'sh', ...command], { env: envOf(ADMIN_KEY) });
  await running.exited;
  expect(running.stderr()).toMatch(/^The export did not finish. .*"nobody".*\n$/);
});
