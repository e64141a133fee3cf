import { readFileSync } from 'node:fs';
import { ok } from './support/caller.ts';
import { startProcess } from './support/process.ts';
import { startReceiver } from './support/receiver.ts';
import { ADMIN_KEY, startSystem } from './support/system.ts';

const POLICY = {
  brand: 'Owl',
  guide_introduction: 'Keys are in **your dashboard**. <script>alert(1)</script>\n\n```\nleft open',
};
const system = await startSystem({ HOOKLINE_POLICY: JSON.stringify(POLICY), HOOKLINE_SOURCE_IPS: '203.0.113.7' }, [
  'api',
  'worker',
]);
const { admin } = system;
const anyone = system.as(undefined);
const FORMS = ['/guide', '/guide.md', '/guide/openapi.json'];
const read = async (caller, path = '/guide.md') => (await caller.get(`~${path}`)).text;

await ok(admin.put('/formats/github', readFileSync('examples/formats/github.json')));
const before = '{"2021-01-01": {"schema": {"properties": {"flat": {}}}, "example": {"flat": 1.10}}}';
await ok(
  admin.put(
    '/event-types/payment.succeeded',
    `{"description": "Paid.", "example": {"nested": 9007199254740993}, "before": ${before}}`,
  ),
);
await ok(admin.put('/event-types/payment.old', { description: 'Old.', deprecated: true }));
await ok(admin.put('/event-types/loan.granted', { description: 'Soon.', workspaces: ['beta_*'], example: {} }));

test('with no key, the guide has the default policy, and the introduction first and as text', async () => {
  const guide = await read(anyone);
  expect(guide).toMatch(/^# Owl webhooks\n\nKeys are in \*\*your dashboard\*\*. &lt;script>/);
  for (const part of [
    '`Owl-Signature`',
    '| 8 | 8 hours | 23 hours 36 minutes |',
    'has failed for 3 days',
    'For 24 hours',
    '203.0.113.7',
    'left open\n```\n',
  ])
    expect(guide).toContain(part);
  expect(guide).not.toMatch(/X-Owl|webhook-signature/);
  const page = await read(anyone, '/guide');
  expect([page.includes('<strong>your dashboard</strong>'), page.includes('<script')]).toEqual([true, false]);
  const targets = Array.from(page.matchAll(/href="#(.*?)"/g), ([, id]) => id);
  expect(targets.filter((id) => !page.includes(` id="${id}"`))).toEqual([]);
});

test("a key, a portal token and the workspace's link give its own format and schedule", async () => {
  const policy = { format: 'github', retry_schedule: [90], disable_after_seconds: null, portal: { title: 'Lark <b>' } };
  const workspace = await system.workspace({ policy });
  const guide = await read(workspace);
  for (const part of [
    '# Lark &lt;b> webhooks',
    '`X-Hub-Signature-256`',
    '| 2 | 1 minute 30 seconds |',
    'never disabled',
    'room for one signature',
    'header `X-GitHub-Delivery`',
  ])
    expect(guide).toContain(part);
  expect(guide).not.toMatch(/Owl-Signature|five minutes/);

  const token = (await ok(workspace.post('/portal-links', {}))).url.split('token=')[1];
  const { search } = new URL((await ok(workspace.get('/me'))).workspace.guide_url);
  const operator = system.as(ADMIN_KEY, { 'workspace-id': workspace.id });
  expect([await read(system.as(token)), await read(operator), await read(anyone, `/guide.md${search}`)]).toEqual([
    guide,
    guide,
    guide,
  ]);
  expect((await system.as('wrong').get('~/guide')).status).toBe(401);
  expect((await anyone.get(`~/guide${search.slice(0, -1)}`)).status).toBe(404);

  await ok(admin.patch(`/workspaces/${workspace.id}`, { policy: { retry_schedule: [] } }));
  expect(await read(workspace)).toContain('Each event gets one attempt.');
});

test('each reader sees its own types, in its own shapes, and which are deprecated', async () => {
  const [beta, other] = [
    await system.workspace({ id: 'beta_1', payload_version: '2020-06-01' }),
    await system.workspace(),
  ];
  const { search } = new URL((await ok(beta.get('/me'))).workspace.guide_url);
  for (const path of FORMS) {
    const texts = [
      await read(beta, path),
      await read(anyone, path + search),
      await read(other, path),
      await read(anyone, path),
    ];
    const having = (part) => texts.map((text) => text.includes(part));
    expect(having('Soon.')).toEqual([true, false, false, false]);
    expect(having('loan')).toEqual([true, false, false, false]);
    expect(having('1.10')).toEqual([true, true, false, false]);
    expect(having('9007199254740993')).toEqual([false, false, true, true]);
  }
  expect(await read(beta)).toContain('| `2021-01-01` | `payment.succeeded` | the earlier shape |');
  expect(await read(beta)).toContain('| `data.flat` |');
  expect((await read(anyone)).match(/.*\n\n> \*\*Deprecated/g)).toEqual(['### `payment.old`\n\n> **Deprecated']);
  expect((await ok(anyone.get('~/guide/openapi.json'))).webhooks['payment.old'].post.deprecated).toBe(true);
});

test('a type that the policy names is as hidden there as in the catalogue', async () => {
  const policy = { reconcile_events: ['loan.granted', 'payment.old'], reconcile_max_rounds: 1 };
  const workspace = await system.workspace({ id: 'beta_reconciled', policy });
  const { search } = new URL((await ok(workspace.get('/me'))).workspace.guide_url);
  expect(await read(workspace)).toContain('matches `loan.granted` or `payment.old` fails');
  expect(await read(anyone, `/guide.md${search}`)).toContain('matches `payment.old` fails');
});

test('what needs no key is read and written once for each revision of the catalogue', async () => {
  const token = new URL((await ok((await system.workspace()).get('/me'))).workspace.guide_url).searchParams.get('for');
  const readAll = (spelling) =>
    Promise.all(
      [...FORMS, '/openapi.json', '/docs/page.json', `/guide?for=${spelling}`].map((path) => read(anyone, path)),
    );
  const first = await readAll(token);
  // This changes no row, and would spoil any document for which the types were read again.
  await system.sql('ALTER TABLE event_types RENAME description TO renamed');
  const again = await readAll(token.toUpperCase());
  await system.sql('ALTER TABLE event_types RENAME renamed TO description');
  expect(again.map((text, at) => text === first[at])).toEqual(Array(6).fill(true));

  await ok(admin.put('/event-types/payment.old', { description: 'Older still.', deprecated: true }));
  expect((await readAll(token)).map((text) => text.includes('Older still.'))).toEqual(Array(6).fill(true));
});

test("the guide's OpenAPI has only what a customer can call, and neither document has zod's bounds", async () => {
  const [own, all] = [await ok(anyone.get('~/guide/openapi.json')), await ok(anyone.get('~/openapi.json'))];
  const workspace = await system.workspace();
  const routesOf = ({ paths }) => Object.keys(paths).filter((path) => paths[path].get);
  const allowed = [];
  for (const path of routesOf(all))
    if ((await workspace.get(`~${path.replace(/\{\w+\}/g, 'x')}`)).status !== 403) allowed.push(path);
  expect(routesOf(own).toSorted()).toEqual(allowed.toSorted());
  expect([own.info.title, own.paths['/api/v1/events'].post]).toEqual(['Owl webhook API', undefined]);
  expect(JSON.stringify(own)).not.toMatch(/Workspace-Id|admin key|operator key/);
  expect(JSON.stringify([own, all])).not.toContain('9007199254740991');
  expect(all.info.description).toContain('X-Hookline-Signature-Previous');
});

test("a PATCH gives an endpoint another brand, unless that makes a header's name that is taken", async () => {
  const [receiver, workspace] = [await startReceiver(), await system.workspace({ policy: { brand: 'Hookline' } })];
  const endpoint = await workspace.addEndpoint(receiver, { headers: { 'Lark-Signature': 'mine' } });
  for (const brand of ['Lark', 'Content', 'two words'])
    expect((await workspace.patch(endpoint.path, { brand })).body.error).toMatchObject({
      code: 'VALIDATION_FAILED',
      field: 'brand',
    });
  expect(await ok(workspace.patch(endpoint.path, { brand: 'Owl' }))).toMatchObject({ brand: 'Owl' });
  await workspace.publish();
  const [{ headers }] = await receiver.received();
  expect(headers).toMatchObject({ 'owl-signature': expect.stringMatching(/^t=/), 'user-agent': 'Owl-Webhooks/1.0' });
  expect(JSON.stringify(headers)).not.toMatch(/hookline/i);
});

test('the page on test and live modes works as typed, and only a test workspace sends examples', async () => {
  const blocks = Array.from(
    readFileSync('docs/guides/test-and-live.md', 'utf8').matchAll(/```sh\n(.*?)```/gs),
    ([, text]) => text,
  );
  async function type(more = {}) {
    const running = startProcess('sh', ['-ec', blocks.shift()], {
      env: { API: `${system.url}/api/v1`, ADMIN_KEY, ...more },
    });
    expect([await running.exited, running.stdout()]).toEqual([0, expect.not.stringContaining('"error":{')]);
    return running.stdout();
  }
  await type();
  const staging = system.as(JSON.parse(await type()).key);
  expect((await staging.get('/workspaces/live_acme')).status).toBe(404);

  const receiver = await startReceiver();
  async function enter(id) {
    const { key } = await ok(admin.post(`/workspaces/${id}/api-keys`, { scopes: ['write'] }));
    const caller = system.as(key);
    const endpoint = await ok(caller.post('/webhook-endpoints', { url: receiver.url, events: ['*'] }));
    const path = `/webhook-endpoints/${endpoint.id}`;
    return { key, caller, path, id: endpoint.id, send: (event_type) => caller.post(`${path}/test`, { event_type }) };
  }
  const [live, trial] = [await enter('live_acme'), await enter('test_acme')];
  expect([live.key, trial.key]).toEqual([
    expect.stringMatching(/^owl_live_key_/),
    expect.stringMatching(/^owl_test_key_/),
  ]);
  expect((await live.send('payment.succeeded')).status).toBe(422);
  for (const name of ['loan.granted', 'payment.old', 'no.such']) expect((await trial.send(name)).status).toBe(422);

  await type({ ENDPOINT_ID: trial.id, TEST_KEY: trial.key });
  await receiver.received(1);
  await ok(trial.caller.patch(trial.path, { payload_version: '2020-01-01' }));
  await ok(trial.send('payment.succeeded'));
  expect((await receiver.received(2)).map(({ json, body }) => [json.type, body.split('"data":')[1]])).toEqual([
    ['payment.succeeded', '{"nested": 9007199254740993}}'],
    ['payment.succeeded', '{"flat": 1.10}}'],
  ]);
  expect((await ok(trial.caller.get('/events'))).data).toEqual([]);
  expect((await admin.patch('/workspaces/test_acme', { policy: { key_prefix: 'hl_operator_x' } })).status).toBe(422);
});
