import { createHmac } from 'node:crypto';
import { verify } from '@hookline/signing';
import { ok } from '../../../test/support/caller.ts';
import { runHookline } from '../../../test/support/process.ts';
import { startReceiver } from '../../../test/support/receiver.ts';
import { ADMIN_KEY, startSystem } from '../../../test/support/system.ts';

const [system, receiver] = [await startSystem(), await startReceiver()];
const KEY = 'sk_live_the-key-that-they-have';

/** Gives each line's result, with what changed or why it was refused. */
async function run(lines, ...flags) {
  const input = lines.map((line) => JSON.stringify(line)).join('\n');
  const env = { HOOKLINE_URL: system.url, HOOKLINE_KEY: ADMIN_KEY };
  const { stdout } = await runHookline(['import', '--json', ...flags], { input, env });
  return stdout.match(/.+/g).map((text) => {
    const { result, changed, error, kept, refused = [] } = JSON.parse(text);
    return [result, changed ?? error ?? [], kept ? `kept ${kept}` : [], refused].flat().join(' ');
  });
}

test('--update changes what differs, secrets too, names it, and then finds nothing to change', async () => {
  const oauth2 = { token_url: `${receiver.url}/token`, client_id: 'us', client_secret: 'one' };
  const of = (external_id, more) => ({ workspace_id: 'acme', external_id, url: receiver.url, events: ['t'], ...more });
  const kept = {
    events: ['other'],
    filter: { 'data.n': 1 },
    template: { n: '{{data.n}}' },
    metadata: { a: 'b' },
    oauth2,
  };
  const before = [
    { id: 'acme', name: 'Acme', policy: { max_endpoints: 9 }, api_keys: [{ key: KEY, scopes: ['read'] }] },
    of('1', { secret: 'short', headers: { 'X-Key': 'one' }, url: receiver.url.replace('//', '//user:password@') }),
    of('2', { ...kept, description: 'Old' }),
    of('3', { ...kept, secret: 'the same as before' }),
  ];
  const after = [
    { id: 'acme', name: 'Acme Ltd', policy: { timeout_seconds: 5 }, api_keys: [{ key: KEY, scopes: ['publish'] }] },
    of('1', { secret: 'also-short', headers: { 'X-Key': 'two' } }),
    of('2', { ...kept, description: null, oauth2: { ...oauth2, client_secret: 'two' }, alert_email: 'a@example.com' }),
    before[3],
  ];
  const changes = (word) => [
    `${word} name policy.max_endpoints policy.timeout_seconds api_keys[0]`,
    `${word} url headers secret`,
    `${word} description oauth2 alert_email`,
    'exists',
  ];
  expect(await run(before)).toEqual(Array(4).fill('created'));
  expect(await run(after)).toEqual(Array(4).fill('exists'));
  expect(await run(after, '--update', '--dry-run')).toEqual(changes('changed'));
  expect(await run(after, '--update')).toEqual(changes('updated'));
  expect(await run(after, '--update')).toEqual(Array(4).fill('exists'));

  expect((await ok(system.admin.get('/workspaces/acme'))).own_policy).toEqual({ timeout_seconds: 5 });
  await ok(system.as(KEY).post('/events', { type: 't', data: {} }));
  const [{ body, headers }] = await receiver.received();
  expect([headers['x-key'], headers.authorization]).toEqual(['two', undefined]);
  const [, time, signature] = /t=(\d+),v1=(\w+)/.exec(Object.values(headers).join('\n'));
  expect(signature).toBe(createHmac('sha256', 'also-short').update(`${time}.${body}`).digest('hex'));
});

test('a line is compared by what it means, and its oauth2 is whole', async () => {
  const oauth2 = { token_url: `${receiver.url}/token`, client_id: 'us', client_secret: 'one' };
  const { id } = await system.workspace();
  const of = (more) => ({ workspace_id: id, url: receiver.url, events: ['t'], secret: 'short', ...more });
  await run([of({ headers: { A: '1', B: '2' }, metadata: { a: '1', b: '2' }, oauth2: { ...oauth2, scope: 'old' } })]);
  // A new endpoint could no longer have this secret.
  await ok(system.admin.patch(`/workspaces/${id}`, { policy: { format: 'standard' } }));
  const line = of({ headers: { B: '2', A: '1' }, metadata: { b: '2', a: '1' }, oauth2 });
  expect([await run([line]), await run([line], '--update')]).toEqual([['exists'], ['updated oauth2']]);
});

test('a dry run refuses what the real one does, by the policies in the file', async () => {
  const { id } = await system.workspace({ policy: { max_endpoints: 0 } });
  const of = (more) => ({ workspace_id: id, url: receiver.url, events: ['t'], ...more });
  const lines = [
    { id: 'typo', name: 'Typo', policy: { format: 'missing' } },
    { id, name: 'Changed', policy: { format: 'standard' } },
    of({ external_id: '1', secret: 'short' }),
    of({ external_id: '2' }),
  ];
  const rehearsed = await run(lines, '--update', '--dry-run');
  const real = await run(lines, '--update');
  expect(real.map((each) => each.split(' ')[0])).toEqual(['refused', 'updated', 'refused', 'created']);
  expect(rehearsed).toEqual([real[0], real[1].replace('updated', 'changed'), real[2], 'new']);
});

test('a key that is short or belongs to another is refused, with its workspace', async () => {
  const { id, key } = await system.workspace();
  const line = (name, given) => ({ id: name, name, api_keys: [{ key: given, scopes: ['read'] }] });
  const twice = 'a-key-that-two-lines-claim';
  const lines = [line('a', key), line('b', ADMIN_KEY), line('c', 'short'), line('d', twice), line('e', twice)];
  const refused = expect.stringMatching(/^refused api_keys\[0\]\.key: /);
  expect(await run(lines)).toEqual([refused, refused, refused, 'created', refused]);
  expect((await system.admin.get('/workspaces/a')).status).toBe(404);
  for (const taken of [twice, ADMIN_KEY])
    expect((await system.admin.post(`/workspaces/${id}/api-keys`, { key: taken, scopes: ['read'] })).status).toBe(409);
});

test("lines are reported in the file's order, and each workspace's are imported in order", async () => {
  const lines = Array.from({ length: 40 }, (_, n) => [
    { id: `many_${n}`, name: 'Many', policy: { max_endpoints: 2 } },
    ...[1, 2, 3].map((path) => ({ workspace_id: `many_${n}`, url: `${receiver.url}/${path}`, events: ['*'] })),
  ]);
  const results = ['created', 'created', 'created', expect.stringMatching(/^refused This workspace may have 2/)];
  expect(await run(lines.flat())).toEqual(lines.flatMap(() => results));
});

test('a revoked key stays revoked, also in a new workspace, and the rest of its line is imported', async () => {
  const [leaked, other] = ['a-key-that-has-leaked-somewhere', 'a-key-that-is-still-private'];
  const line = (...keys) => ({ id: 'leaky', name: 'Leaky', api_keys: keys.map((key) => ({ key, scopes: ['read'] })) });
  await run([line(leaked)]);
  await ok(system.admin.delete(`/workspaces/leaky/api-keys/${(await ok(system.as(leaked).get('/me'))).key_id}`));
  const reported = (result) => [expect.stringMatching(`^${result} api_keys.0..key: it has been revoked`)];
  expect(await run([line(leaked, other)], '--dry-run')).toEqual(reported('changed api_keys.1.'));
  expect(await run([line(leaked, other)])).toEqual(reported('updated api_keys.1.'));
  expect((await system.as(other).get('/me')).status).toBe(200);
  expect((await system.admin.post('/workspaces/demo/api-keys', { key: leaked, scopes: ['read'] })).status).toBe(409);

  await ok(system.admin.delete('/workspaces/leaky'));
  const env = { HOOKLINE_URL: system.url, HOOKLINE_KEY: ADMIN_KEY };
  expect(await runHookline(['import', '--update'], { env, input: JSON.stringify(line(leaked)) })).toEqual({
    code: 1,
    stdout: expect.stringContaining('workspace leaky; refused api_keys[0].key: it has been revoked'),
    stderr: '1 created, 0 updated, 0 there already, 1 refused.\n',
  });
  expect((await system.as(leaked).get('/me')).status).toBe(401);
});

test('--update changes a key in place, and its portal links last for as long as it may make them', async () => {
  const key = 'a-key-whose-scopes-will-change';
  const line = (name, ...scopes) => ({ id: 'scoped', name: 'Scoped', api_keys: [{ key, name, scopes }] });
  await run([line('Old', 'write')]);
  const { key_id: id } = await ok(system.as(key).get('/me'));
  const link = system.as((await ok(system.as(key).post('/portal-links', {}))).url.split('=')[1]);
  await run([line('New', 'write', 'publish')], '--update');
  const { data } = await ok(system.admin.get('/workspaces/scoped/api-keys'));
  expect(data).toMatchObject([{ id, name: 'New', scopes: ['write', 'publish'] }]);
  expect((await link.get('/me')).status).toBe(200);
  await run([line(undefined, 'read')], '--update');
  expect([(await link.get('/me')).status, (await system.as(key).post('/portal-links', {})).status]).toEqual([401, 403]);
});

test.each([
  ['rotated', (workspace, path, secret) => workspace.post(`${path}/rotate-secret`, { secret, overlap_seconds: 0 })],
  ['replaced', (workspace, path, secret) => workspace.patch(path, { secret })],
])('--update puts back no secret that was %s, and changes the rest', async (_, replace) => {
  const [workspace, own] = [await system.workspace(), await startReceiver()];
  const of = (more) => ({ workspace_id: workspace.id, url: own.url, events: ['t'], secret: 'leaked', ...more });
  await run([of()]);
  const path = `/webhook-endpoints/${(await ok(workspace.get('/webhook-endpoints'))).data[0].id}`;
  for (const secret of ['the secret in between', 'the present secret']) await ok(replace(workspace, path, secret));
  const line = of({ description: 'New' });
  expect(await run([line], '--update', '--dry-run')).toEqual(['changed description kept secret']);
  expect(await run([line], '--update')).toEqual(['updated description kept secret']);
  await workspace.publish('t');
  const [{ raw, headers }] = await own.received();
  expect(verify(raw, headers, { secret: 'the present secret' }).eventType).toBe('t');
  expect(await run([of({ secret: 'one that it never had' })], '--update')).toEqual(['updated secret']);
});

test("a URL's query is compared by its real values, and a line that lacks a name says so", async () => {
  const [workspace, own] = [await system.workspace(), await startReceiver()];
  const of = (code) => ({
    workspace_id: workspace.id,
    external_id: 'q',
    url: `${own.url}?code=${code}`,
    events: ['t'],
  });
  expect(await run([of('one'), { id: 'nameless' }])).toEqual([
    'created',
    expect.stringMatching(/^refused name: .*(missing|required)/),
  ]);
  expect(await run([of('one')], '--update', '--dry-run')).toEqual(['exists']);
  expect(await run([of('two')], '--update', '--dry-run')).toEqual(['changed url']);
  expect(await run([of('two')], '--update')).toEqual(['updated url']);
  await workspace.publish('t');
  expect((await own.received())[0].url).toMatch(/\?code=two$/);
});
