import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ok } from '../support/caller.ts';
import { runHookline, startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { temporaryFolder } from '../support/servers.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';

const system = await startSystem();
const { admin } = system;
const onCall = await ok(admin.post('/operator-keys', { name: 'On call', role: 'admin' }));
const connection = { HOOKLINE_URL: system.url, HOOKLINE_KEY: onCall.key };

const blocksOf = (text) => Array.from(text.matchAll(/```sh\n(.*?)```/gs), ([, block]) => block);
const [introduction, ...sections] = readFileSync('docs/running/runbook.md', 'utf8').split('\n## ');
const unrun = new Map(sections.map((section) => [section.split('\n')[0], blocksOf(section)]));
// Here `npx hookline` is the build under test.
const bin = temporaryFolder();
writeFileSync(
  join(bin, 'npx'),
  `#!/bin/sh\nshift; exec "${process.execPath}" "${resolve('dist/hookline.js')}" "$@"\n`,
  {
    mode: 0o755,
  },
);

/** Gives a function that runs the section's next block of commands, and gives what that printed. */
function follow(title, variables = {}) {
  const env = { ...connection, ...variables, PATH: `${bin}:${process.env.PATH}` };
  return async () => {
    const running = startProcess('sh', ['-euc', blocksOf(introduction)[0] + unrun.get(title).shift()], { env });
    expect([await running.exited, running.output()]).toEqual([0, expect.any(String)]);
    return running.output();
  };
}

async function setUp(answer, settings = {}) {
  const workspace = await system.workspace({ policy: { retry_schedule: [] } });
  const receiver = await startReceiver(answer);
  const endpoint = await workspace.addEndpoint(receiver, settings);
  return { workspace, receiver, endpoint, names: { WORKSPACE: workspace.id, ENDPOINT_ID: endpoint.id } };
}

test('a bad deploy', async () => {
  const { workspace, receiver, endpoint } = await setUp(200);
  const next = follow('A bad deploy has published wrong events');
  expect(await next()).toMatch(/frz_\w+ +\(all\) +invoice\.\* .* wrong amounts/);
  await workspace.publishMany(3, () => ({ type: 'invoice.paid' }));
  expect((await runHookline(['freeze', '--list'], { env: connection })).stdout).toContain('wrong amounts');
  expect(await next()).toBe('3 pending deliveries would be cancelled.\n');
  expect(await next()).toMatch(/can_\w+ +\(all\) +done +3 +0/);
  await workspace.publish('invoice.paid', 'corrected');
  expect(await next()).toContain('Nothing is frozen.');
  await workspace.ended(endpoint, 4);
  expect(receiver.requests.map(({ json }) => json.data)).toEqual(['corrected']);
  const { data: entries } = await ok(admin.get(`/audit-log?actor_id=${onCall.id}`));
  expect(entries.map(({ action }) => action)).toEqual(['liftFreeze', 'createCancellation', 'createFreeze']);
});

test("a customer's outage", async () => {
  const { workspace, receiver, endpoint, names } = await setUp(503);
  await workspace.publishMany(2);
  await workspace.ended(endpoint, 2);
  const next = follow("A customer's server is down", names);
  expect(await next()).toMatch(new RegExp(`${workspace.id} +${endpoint.id} +failing .*503`));
  expect((await next()).match(/failed +1 .*503/g)).toHaveLength(2);
  receiver.answer = 200;
  expect(await next()).toMatch(new RegExp(`${endpoint.id} +2 +\\d{4}-`));
  expect(await next()).toMatch(/done +2 /);
  expect((await workspace.ended(endpoint, 4)).filter(({ status }) => status === 'delivered')).toHaveLength(2);
});

test('a growing backlog', async () => {
  const { workspace, receiver, endpoint, names } = await setUp(200, { rate_limit_per_second: 1 });
  await workspace.publishMany(80);
  await receiver.received();
  const next = follow('The backlog is growing', names);
  expect(JSON.parse(await next())).toMatchObject({ workers: 1, janitors: 1, redis: 'up' });
  expect(await next()).toMatch(new RegExp(`${endpoint.id} +rate_limit `));
  expect(JSON.parse(await next())).toMatchObject({ rate_limit_per_second: 100 });
  await receiver.received(80);
});

test('a leaked key or secret', async () => {
  const { workspace, endpoint, names } = await setUp(200);
  const leaked = await ok(admin.post('/operator-keys', { name: 'Laptop', role: 'admin' }));
  await ok(system.as(leaked.key).patch(`/workspaces/${workspace.id}`, { name: 'Changed' }));
  const { data: keys } = await ok(admin.get(`/workspaces/${workspace.id}/api-keys`));
  const next = follow('A key or a secret has leaked', { ...names, KEY_ID: leaked.id, WORKSPACE_KEY_ID: keys[0].id });
  expect(await next()).toMatch(new RegExp(`${leaked.id} +admin .* Laptop`));
  expect(await next()).toContain('is revoked');
  expect(await next()).toMatch(new RegExp(`Laptop .* updateWorkspace +${workspace.id}`));
  expect((await system.as(JSON.parse(await next()).key).get(endpoint.path)).status).toBe(200);
  for (const key of [leaked.key, workspace.key])
    await until(async () => (await system.as(key).get('/me')).status === 401);
  const rotated = JSON.parse(await next());
  expect(rotated.secret).toMatch(/^whsec_/);
  expect(Date.parse(rotated.previous_secret_expires_at)).toBeLessThanOrEqual(Date.now());
  expect(rotated.secret).not.toBe(endpoint.secret);
});

test("erasing a person's data", async () => {
  const { workspace, names } = await setUp(200);
  const { id } = await workspace.publish('user.made', { name: 'Ada' }, { resource_id: 'user 17' });
  const next = follow('A person asks for their data to be erased', { ...names, RESOURCE_ID: 'user 17' });
  expect(JSON.parse(await next()).data).toMatchObject([{ id, workspace_id: workspace.id }]);
  expect(await next()).toMatch(/era_\w+ +\S+ +done +\d +1/);
  expect((await ok(admin.get('/search?q=user%2017'))).data).toEqual([]);
  expect(await ok(workspace.get(`/events/${id}`))).toMatchObject({ data: null, erased: true });
});

test('no command of the runbook was left out', () => {
  expect([...unrun.values()].flat()).toEqual([]);
});
