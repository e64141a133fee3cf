import { randomBytes } from 'node:crypto';
import { ok } from '../../../test/support/caller.ts';
import { startMailServer } from '../../../test/support/mail-server.ts';
import { runHookline, startHookline } from '../../../test/support/process.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { startRedis } from '../../../test/support/servers.ts';
import { ADMIN_KEY, createDatabase, startSystem } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';

const system = await startSystem();

const run = (key, ...args) => runHookline([...args, '--url', `${system.url}/api/v1/`, '--key', key]);
const objectsIn = (stdout) => (stdout.match(/.+/g) ?? []).map((line) => JSON.parse(line));

async function setUp(answer) {
  const workspace = await system.workspace({ policy: { retry_schedule: [] } });
  const receiver = await startReceiver(answer);
  return { workspace, receiver, endpoint: await workspace.addEndpoint(receiver) };
}

test('an empty --workspace stops and erases nothing, in any workspace', async () => {
  const commands = [['freeze'], ['cancel', '--events', 't', '--erase'], ['erase', 'ada']];
  for (const { stderr } of await Promise.all(commands.map((args) => run(ADMIN_KEY, ...args, '--workspace', ''))))
    expect(stderr).toContain('--workspace is empty');
});

describe('deliveries', () => {
  test("lists all of a workspace's endpoints, newest first, as a table or filtered as JSON", async () => {
    const { workspace, endpoint } = await setUp(200);
    const broken = await workspace.addEndpoint(await startReceiver(500), { events: ['second'] });
    for (const type of ['first', 'second']) await workspace.publish(type);
    const [[, oldest], [failed]] = [await workspace.ended(endpoint, 2), await workspace.ended(broken)];

    const rows = (await run(workspace.key, 'deliveries')).stdout.trim().split('\n');
    expect(rows).toHaveLength(4);
    expect(rows[3].split(/ +/).slice(1)).toEqual([oldest.id, endpoint.id, 'first', 'delivered', '1', '200']);
    const filtered = await run(workspace.key, 'deliveries', '--status', 'failed', '--since', '1h', '--json');
    expect(objectsIn(filtered.stdout)).toEqual([failed]);
  });

  test('--follow shows a delivery when it is made and when it ends, on a new endpoint too', async () => {
    const workspace = await system.workspace();
    const following = startHookline(['deliveries', '--follow', '--json', '--url', system.url, '--key', workspace.key]);
    await following.printed(/Following/);
    const receiver = await startReceiver();
    const release = receiver.holdAnswers();
    await workspace.addEndpoint(receiver);
    const { id } = await workspace.publish();
    await following.printed(/"pending"/);
    release();
    await until(() => following.lines().length > 1);
    expect(following.lines()).toMatchObject(['pending', 'delivered'].map((status) => ({ event_id: id, status })));
  });
});

test('operator-keys limits a key to some workspaces and hides payloads, which an export then says', async () => {
  const creating = ['operator-keys', 'create', 'Limited', '--role', 'read', '--no-payloads'];
  await (await system.workspace({ id: 'limited_1' })).publish();
  const made = JSON.parse((await run(ADMIN_KEY, ...creating, '--workspaces', 'acme, limited_*', '--json')).stdout);
  expect((await run(ADMIN_KEY, 'operator-keys', 'list')).stdout).toMatch(/read +acme,limited_\* +no /);
  const { stdout, stderr } = await run(made.key, 'export', 'events');
  expect(objectsIn(stdout)).toMatchObject([{ workspace_id: 'limited_1', data: null, redacted: true }]);
  expect(stderr).toContain('without their data');
  const env = { HOOKLINE_URL: system.url, HOOKLINE_KEY: made.key };
  expect(await runHookline(['listen', '--pull', '--workspace', 'limited_1'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('payloads: false'),
  });
  await ok(system.admin.delete(`/operator-keys/${made.id}`));
});

test('operator-keys makes, lists and revokes a key, and audit shows what it did, in a deleted workspace too', async () => {
  const workspace = await system.workspace();
  const creating = ['operator-keys', 'create', 'Help desk', '--role', 'support', '--expires-in', '8h'];
  const key = (await run(ADMIN_KEY, ...creating)).stdout.trim();
  await run(key, 'portal', '--workspace', workspace.id, '--read-only', '--actor', 'user_7');
  const [listed] = objectsIn((await run(ADMIN_KEY, 'operator-keys', 'list', '--json')).stdout);
  expect(listed).toMatchObject({ role: 'support', last_used_at: expect.any(String), expires_at: expect.any(String) });
  await run(ADMIN_KEY, 'operator-keys', 'revoke', listed.id);
  expect((await system.as(key).get('/me')).status).toBe(401);

  await ok(system.admin.delete(`/workspaces/${workspace.id}`));
  const { stdout } = await run(ADMIN_KEY, 'audit', '--workspace', workspace.id, '--actor', listed.id, '--since', '1h');
  const rows = stdout.trim().split('\n').slice(1);
  expect(rows.map((row) => row.split(/ {2,}/).slice(1))).toEqual([
    [
      `Help desk (${listed.id})`,
      'createPortalLink',
      workspace.id,
      '-',
      expect.stringMatching(/^read_only: true, actor: "user_7", expires_at: /),
    ],
  ]);
});

describe('recover', () => {
  test('--all sends what failed, once, and leaves a paused endpoint alone until it is named', async () => {
    const { workspace, receiver, endpoint } = await setUp(500);
    const pausedReceiver = await startReceiver();
    const paused = await workspace.addEndpoint(pausedReceiver);
    await ok(workspace.patch(paused.path, { status: 'disabled' }));
    await workspace.publishMany(3);
    await workspace.ended(endpoint, 3);
    receiver.answer = 200;

    const all = await run(workspace.key, 'recover', '--all', '--since', '1h', '--enable', '--json');
    expect(all).toMatchObject({ code: 1, stderr: expect.stringContaining(`${paused.id} in ${workspace.id} was not`) });
    expect(objectsIn(all.stdout)).toMatchObject([{ endpoint_id: endpoint.id, status: 'done', queued: 3 }]);

    expect((await run(workspace.key, 'recover', paused.id, '--since', '1h', '--enable')).code).toBe(0);
    await Promise.all([workspace.ended(endpoint, 6), workspace.ended(paused, 3)]);
    const again = await run(workspace.key, 'recover', '--all', '--since', '1h', '--json');
    expect([again.code, ...objectsIn(again.stdout).map(({ queued }) => queued)]).toEqual([0, 0, 0]);
    expect([receiver.requests.length, pausedReceiver.requests.length]).toEqual([6, 3]);
  });

  test('what is missing can be counted, previewed, sent at a pace and stopped', async () => {
    const { workspace, receiver, endpoint } = await setUp(500);
    await workspace.publishMany(4, (n) => ({ type: n < 3 ? 'a.b' : 'c' }));
    await ok(workspace.patch(endpoint.path, { max_concurrency: 1 }));
    await workspace.ended(endpoint, 4);
    const json = async (...args) => objectsIn((await run(ADMIN_KEY, ...args, '-w', workspace.id, '--json')).stdout);
    const recover = ['recover', endpoint.id, '--missing', '--events', 'a.*'];
    const [missing, log, preview, troubled, usage] = await Promise.all([
      run(workspace.key, 'missing'),
      json('deliveries', '--missing', '--type', 'c'),
      json(...recover, '--dry-run'),
      json('troubled'),
      json('usage', '--since', '1d'),
    ]);
    expect(missing.stdout).toMatch(new RegExp(`\n${workspace.id} +${endpoint.id} +4 `));
    expect(log).toMatchObject([{ event_type: 'c', arrived: false }]);
    expect(preview).toMatchObject([{ count: 3, types: [{ type: 'a.b', count: 3 }] }]);
    expect(troubled).toMatchObject([{ endpoint_id: endpoint.id, reason: 'failing' }]);
    expect(usage.reduce((sum, day) => sum + day.attempts, 0)).toBe(4);

    receiver.holdAnswers();
    const args = [...recover, '--rate', '5', '--json', '--url', system.url, '--key', workspace.key];
    const following = startHookline(args);
    await following.printed(/Ctrl-C leaves it running/);
    expect(await following.stop('SIGINT')).toBe(130);
    expect(following.stderr()).toContain(`is still running. To stop it: hookline recover ${endpoint.id} --workspace`);
    expect(following.lines()).toMatchObject([{ status: 'running', queued: 1, rate_per_second: 5 }]);
    expect(await json('recover', endpoint.id, '--stop')).toMatchObject([{ status: 'cancelled' }]);
  });

  test('what a pause missed is listed, enabled and recovered in one call, or sent singly', async () => {
    const { workspace, receiver, endpoint } = await setUp(200);
    await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
    const [first, second, third] = await workspace.publishMany(3, (n) => ({ type: `t.${n}` }));
    const [listed, refused] = await Promise.all([
      run(workspace.key, 'missing', '--limit', '2', '--json'),
      run(workspace.key, 'send', endpoint.id, first.id),
    ]);
    expect(objectsIn(listed.stdout)).toMatchObject(
      [first, second].map(({ id }) => ({ event_id: id, reason: 'disabled' })),
    );
    expect([listed.stderr, refused.code]).toEqual([expect.stringContaining('Raise --limit'), 1]);

    const recover = ['recover', endpoint.id, '--missing', '--events', 't.0,t.1', '--enable', '--rate', '20', '--json'];
    expect(objectsIn((await run(workspace.key, ...recover)).stdout)).toMatchObject([{ status: 'done', queued: 2 }]);
    const [entry, before] = (await ok(workspace.get('/audit-log'))).data;
    expect([entry.action, entry.fields, before.action]).toEqual([
      'recover',
      expect.arrayContaining(['enable']),
      'updateEndpoint',
    ]);
    expect((await run(workspace.key, 'send', endpoint.id, third.id)).stdout).toMatch(/dlv_\w+ .* t\.2 +pending/);
    expect((await receiver.received(3))[2].json.id).toBe(third.id);
  });
});

test('cancel counts missing events and needs --since for them, and a mistyped type is pointed out', async () => {
  const { workspace, endpoint } = await setUp(200);
  await ok(workspace.patch(endpoint.path, { status: 'disabled' }));
  const [oldest] = await workspace.publishMany(2, () => ({ type: 'bill.paid' }));
  const cancel = (...args) => run(ADMIN_KEY, 'cancel', '--events', 'bill.*', ...args);
  const [counted, refused, mistyped] = await Promise.all([
    cancel('--dry-run'),
    cancel(),
    run(ADMIN_KEY, 'freeze', '-w', workspace.id, '--events', 'bill.paid,bill.payd,bil.*'),
  ]);
  expect(counted.stdout).toContain(`2 missing events would be written off, the oldest from ${oldest.created_at}`);
  expect(counted.stderr).toMatch(/^It would be refused/);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/^--since: .* 2 missing events/) });
  expect(mistyped).toMatchObject({ code: 0, stderr: expect.stringContaining('the type bill.payd or bil.* was found') });

  const done = await cancel('--since', '1h', '--events', 'bill.*,bil.*');
  expect(done.stdout).toMatch(/MISSING\n.* done +0 +0 +2\n/);
  expect(done.stderr).toContain('No recent event of the type bil.* was found');
});

test('portal prints a link whose token opens that workspace, read-only if asked', async () => {
  const { workspace, endpoint } = await setUp(200);
  const { stdout } = await run(ADMIN_KEY, 'portal', '-w', workspace.id, '--read-only', '--expires-in', '15m');
  const visitor = system.as(new URLSearchParams(new URL(stdout).hash.slice(1)).get('token'));
  expect((await visitor.get(endpoint.path)).status).toBe(200);
  expect((await visitor.delete(endpoint.path)).status).toBe(403);
});

test.each([
  [['deliveries', '-w', 'nobody'], '--workspace: there is no workspace "nobody"'],
  [['deliveries', '--since', '01/02/2026'], 'Expected how long ago'],
  [['recover', '--since', '1h'], "Give one of: an endpoint's id"],
  [['recover', '--all'], 'Give one of: --since, --missing, --stop'],
  [['portal', '--expires-in', '3d'], '--expires-in: expected from 1s to 24h'],
])('%j exits 1 with "%s"', async (args, message) => {
  expect(await run(ADMIN_KEY, ...args)).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
});

test("a URL that is another program's is told as that, with no stack", async () => {
  const other = await startReceiver();
  other.server.removeAllListeners('request').on('request', (_, response) => response.end('<html>'));
  const { code, stderr } = await runHookline(['portal', '--url', other.url, '--key', 'any']);
  expect([code, stderr]).toEqual([1, 'The server answered 200, and not as Hookline does. Check the URL.\n']);
});

describe('doctor', () => {
  async function doctor(settings) {
    const { code, stdout } = await runHookline(['doctor', '--json'], { env: { ...system.env, ...settings } });
    for (const url of [system.env.DATABASE_URL, system.env.REDIS_URL])
      expect(stdout).not.toContain(new URL(url).password);
    return { code, ...Object.fromEntries(objectsIn(stdout).map(({ check, status }) => [check, status])) };
  }

  test('passes a sound system', async () => {
    const mail = await startMailServer();
    expect(await doctor({ SMTP_URL: mail.url, MAIL_FROM: 'hooks@example.com' })).toEqual({
      code: 0,
      // The tests' Postgres runs with fsync off.
      Postgres: 'warn',
      migrations: 'ok',
      writing: 'ok',
      'encryption key': 'ok',
      'signing secrets': 'ok',
      'admin key': 'ok',
      Redis: 'ok',
      eviction: 'ok',
      workers: 'ok',
      SMTP: 'ok',
    });
  });

  test('finds missing migrations, an evicting Redis and the lack of a worker', async () => {
    const redis = await startRedis({ 'maxmemory-policy': 'allkeys-lru' });
    const found = await doctor({ DATABASE_URL: await createDatabase('template0'), REDIS_URL: redis.url });
    expect(found).toMatchObject({ code: 1, migrations: 'fail', eviction: 'fail', workers: 'fail', SMTP: 'warn' });
  });

  test('finds a wrong encryption key, and a Redis that is down', async () => {
    await setUp(200);
    const redis = await startRedis();
    await redis.stop();
    const found = await doctor({ HOOKLINE_ENCRYPTION_KEY: randomBytes(32).toString('base64'), REDIS_URL: redis.url });
    expect(found).toMatchObject({ code: 1, 'encryption key': 'fail', Redis: 'fail', workers: 'skip' });
  });
});
