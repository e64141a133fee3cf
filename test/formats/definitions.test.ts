import { createHmac } from 'node:crypto';
import { verify } from '@hookline/signing';
import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';

const system = await startSystem({ HOOKLINE_POLICY: '{"format":"usual"}' }, ['api', 'worker']);
const { admin } = system;

const BARE = { body: '{{data}}', signed: '{{body}}', headers: { 'X-Signature': '{{signature}}' } };
const refusal = ({ status, body }) => `${status} ${body?.error?.code} ${body?.error?.message}`;
await ok(admin.put('/formats/usual', BARE));

async function setUp(name, definition, settings = {}, answer = 200) {
  const format = await ok(admin.put(`/formats/${name}`, definition));
  const receiver = await startReceiver(answer);
  const workspace = await system.workspace({ policy: { retry_schedule: [1], formats: [name, 'combined'] } });
  return {
    format,
    receiver,
    workspace,
    endpoint: await workspace.addEndpoint(receiver, { format: name, ...settings }),
  };
}

test('an operator lists the formats by name, a page at a time, and a copy of a built-in one sends the same', async () => {
  const workspace = await system.workspace();
  const combined = await ok(workspace.get('/formats/combined'));
  expect(combined).toMatchObject({ built_in: true, signature_separator: ',v1=', algorithm: 'hmac-sha256' });
  const { receiver, workspace: owner, endpoint } = await setUp('copy', combined);
  await owner.addEndpoint(receiver, { format: 'combined' });
  await owner.publish();
  const [first, second] = await receiver.received(2);
  expect([first.body, Object.keys(first.headers)]).toEqual([second.body, Object.keys(second.headers)]);
  expect(endpoint.format).toBe('copy');

  const page = await ok(admin.get('/formats?limit=3'));
  const rest = await ok(admin.get(`/formats?limit=3&cursor=${page.next_cursor}`));
  const names = [...page.data, ...rest.data].map(({ name }) => name);
  expect(names).toEqual(['combined', 'copy', 'split', 'standard', 'standard-ed25519', 'usual']);
  expect([page.has_more, rest.has_more]).toEqual([true, false]);
});

test.each([
  [{ body: { a: '{{nope}}' } }, /body: \{\{nope\}\} is an unknown placeholder; use data, /],
  [{ body: { a: '{{timestamp}}' } }, /body: \{\{timestamp\}\} is for a format's "signed" and "headers" alone/],
  [{ body: { a: '{{data.id}' } }, /body: \{\{data.id is not closed/],
  [{ body: { a: '{{  data.id }' } }, /body: \{\{  data.id is not closed/],
  [{ body: '{\n  "data": {{data}}\n}' }, /body: this is JSON inside a string.*write it as JSON/],
  [{ signed: '${timestamp}.{{body}}' }, /signed: \{timestamp\} is no placeholder; write \{\{timestamp\}\}/],
  [{ headers: { A: '{{signature}}', B: '{id}' } }, /headers.B: \{id\} is no placeholder/],
  [{ body: { a: '{{data.items[0]}}' } }, /body: .* write one as \{\{data.items.0.sku\}\}/],
  [{ body: { '{{type}}': 1 } }, /body: the key .* holds a placeholder/],
  [{ body: 'é'.repeat(8192) }, /body: a template may have 16 KiB/],
  [{ body: undefined }, /body: required/],
  [{ body: ['{{data}}'], content_type: 'form' }, /body: a form is made from an object/],
  [{ signed: '{{timestamp}}' }, /signed: without \{\{body\}\}/],
  [{ signed: '{{body}}{{signature}}' }, /signed: \{\{signature\}\} is for a format's "headers" alone/],
  [{ headers: { A: '{{id}}' } }, /headers: add one that holds \{\{signature\}\}/],
  [{ headers: { A: '{{signature}} {{previous_signature}}' } }, /headers: add one/],
  [{ headers: { A: '{{signature}}{{body}}' } }, /headers.A: \{\{body\}\} is for a format's "signed" alone/],
  [{ headers: { A: '{{signature}}', a: '1' } }, /headers.a: given twice/],
  [{ headers: { A: '{{signature}}\r\nB: 1' } }, /headers.A: expected printable ASCII/],
  [{ headers: { 'X-{{type}}': '{{signature}}' } }, /headers.X-\{\{type\}\}: .* no placeholder but \{\{brand\}\}/],
  [{ headers: { 'Content-Length': '{{signature}}' } }, /headers.Content-Length: Hookline sets this header itself/],
  [{ signature_separator: '\n' }, /signature_separator: expected printable/],
  [{ algorithm: 'md5' }, /algorithm: .*hmac-sha256/],
])('wrong definition %# names its field and the fix', async (change, message) => {
  const answer = await admin.put('/formats/wrong', { ...BARE, ...change });
  expect([answer.status, answer.body.error.message]).toEqual([422, expect.stringMatching(message)]);
});

test('a name is plain, not built in, and exists when it is used', async () => {
  expect(refusal(await admin.put('/formats/My_Format', BARE))).toMatch(/^422 VALIDATION_FAILED name: /);
  expect(refusal(await admin.put('/formats/split', BARE))).toMatch(/^409 FORMAT_BUILT_IN/);
  expect(refusal(await admin.delete('/formats/split'))).toMatch(/^409 FORMAT_BUILT_IN/);
  const policy = { format: 'none' };
  const workspace = await system.workspace();
  const { url } = await startReceiver();
  for (const answer of [
    await admin.post('/workspaces', { name: 'Test', policy }),
    await admin.patch(`/workspaces/${workspace.id}`, { policy }),
    await workspace.post('/webhook-endpoints', { url, events: ['*'], ...policy }),
  ])
    expect(refusal(answer)).toMatch(/^422 VALIDATION_FAILED (policy\.)?format: there is no format "none"/);
});

test('a format that is in use keeps its kind of key, and cannot be deleted', async () => {
  const { workspace, endpoint } = await setUp('held', BARE);
  for (const change of [{ algorithm: 'hmac-sha1' }, { secret_encoding: 'hex' }])
    expect(refusal(await admin.put('/formats/held', { ...BARE, ...change }))).toMatch(/^409 FORMAT_IN_USE/);
  expect(refusal(await admin.delete('/formats/held'))).toContain(`the policy of the workspace ${workspace.id}`);
  await ok(admin.patch(`/workspaces/${workspace.id}`, { reset_policy: ['formats'] }));
  expect(refusal(await admin.delete('/formats/held'))).toContain(`named by the endpoint ${endpoint.id}`);
  await ok(workspace.delete(endpoint.path));
  await ok(admin.patch(`/workspaces/${workspace.id}`, { policy: { format: 'held' } }));
  await ok(admin.put('/formats/held', { ...BARE, algorithm: 'hmac-sha1' }));
  expect(refusal(await admin.delete('/formats/held'))).toContain(`the policy of the workspace ${workspace.id}`);
  await ok(admin.delete(`/workspaces/${workspace.id}`));
  await ok(admin.delete('/formats/held'));
  expect((await admin.get('/formats/held')).status).toBe(404);
  expect(refusal(await admin.delete('/formats/usual'))).toMatch(/^409 FORMAT_IN_USE .*HOOKLINE_POLICY/);
});

test("a workspace knows only the policy's formats and those of its endpoints", async () => {
  for (const name of ['for-a-bank', 'offered']) await ok(admin.put(`/formats/${name}`, BARE));
  const [workspace, { url }] = [await system.workspace(), await startReceiver()];
  const names = async () => (await ok(workspace.get('/formats'))).data.map(({ name }) => name);
  const add = (caller, format) =>
    caller.post('/webhook-endpoints', { url, events: ['*'], format }, { 'workspace-id': workspace.id });
  expect(await names()).toEqual(['combined', 'split', 'standard', 'standard-ed25519', 'usual']);

  await ok(admin.patch(`/workspaces/${workspace.id}`, { policy: { formats: ['offered'] } }));
  expect(await names()).toEqual(['offered', 'usual']);
  const { id } = await ok(add(workspace, 'offered'));
  for (const format of ['for-a-bank', 'split', 'none']) {
    const refused = `422 VALIDATION_FAILED format: there is no format "${format}"; choose usual or offered`;
    expect(refusal(await add(workspace, format))).toBe(refused);
    expect(refusal(await workspace.patch(`/webhook-endpoints/${id}`, { format }))).toBe(refused);
    expect((await workspace.get(`/formats/${format}`)).status).toBe(404);
  }

  await ok(add(admin, 'for-a-bank'));
  expect(await names()).toEqual(['for-a-bank', 'offered', 'usual']);
  await ok(workspace.get('/formats/for-a-bank'));
  await ok(add(workspace, 'for-a-bank'));
  const typo = await admin.patch(`/workspaces/${workspace.id}`, { policy: { formats: ['split', 'none'] } });
  expect(refusal(typo)).toMatch(/^422 VALIDATION_FAILED policy.formats\[1\]: there is no format "none"/);
});

test('of a deletion and a new endpoint at once, exactly one succeeds', async () => {
  const [workspace, { url }] = [await system.workspace(), await startReceiver()];
  for (let round = 0; round < 15; round++) {
    const format = `raced-${round}`;
    await ok(admin.put(`/formats/${format}`, BARE));
    const answers = await Promise.all([
      admin.post('/webhook-endpoints', { url, events: ['*'], format }, { 'workspace-id': workspace.id }),
      admin.delete(`/formats/${format}`),
    ]);
    expect(answers.map(({ status }) => status).join()).toMatch(/^(201,409|422,204)$/);
  }
});

test('a retry and request_body follow a change of the format', async () => {
  const { receiver, workspace, endpoint } = await setUp('changing', BARE);
  const release = receiver.holdAnswers();
  await workspace.publish('thing.happened', { n: 1 });
  await receiver.received();
  const headers = '{"X-New":"{{attempt}} {{signature}}"}';
  const body = '{"2": "{{data.n}}", "1": 1.10}';
  await ok(admin.put('/formats/changing', `{"body":${body},"signed":"{{body}}","headers":${headers}}`));
  receiver.answer = 200;
  release(500);
  const [first, second] = await receiver.received(2);
  expect([first.body, second.body]).toEqual(['{"n":1}', '{"2":1,"1":1.10}']);
  expect(second.headers['x-new']).toBe(`2 ${createHmac('sha256', endpoint.secret).update(second.raw).digest('hex')}`);
  const [{ id }] = await workspace.ended(endpoint);
  expect((await ok(workspace.get(`${endpoint.path}/deliveries/${id}`))).request_body).toBe(second.body);
});

test("a form is signed as it is sent, with values in their headers' form, and the format's headers win", async () => {
  const definition = {
    body: { key: '{{idempotency_key}}', owner: '{{workspace_id}}', note: '{{data.note}}', all: '{{data}}' },
    content_type: 'form',
    signed: '{{url}}|{{resource_id}}|{{timestamp_ms}}|{{body}}',
    algorithm: 'hmac-sha512',
    encoding: 'base64',
    secret_encoding: 'hex',
    headers: {
      'X-{{brand}}-Mac': '{{signature}}',
      'X-Resource': '{{resource_id}}',
      'X-Time': '{{timestamp_ms}}',
      'user-agent': 'Old/{{endpoint_id}}',
    },
  };
  const own = { headers: { 'x-resource': 'mine', 'X-Team': 'blue' } };
  const { receiver, workspace, endpoint } = await setUp('form', { ...definition, headers: BARE.headers }, own);
  const format = await ok(admin.put('/formats/form', definition));
  for (const refused of [
    await workspace.patch(endpoint.path, own),
    await workspace.post('/webhook-endpoints', { url: receiver.url, events: ['*'], format: 'form', ...own }),
  ])
    expect(refused).toMatchObject({ status: 422, body: { error: { field: 'headers.x-resource' } } });
  await workspace.publish('thing.happened', { note: 'a&b=c é' }, { resource_id: '5% é', idempotency_key: 'old_7' });
  const [{ raw, body, headers }] = await receiver.received();

  const fields = { key: 'old_7', owner: workspace.id, note: 'a&b=c é', all: '{"note":"a&b=c é"}' };
  expect([...new URLSearchParams(body)]).toEqual(Object.entries(fields));
  const key = Buffer.from(/^whsec_([0-9a-f]{64})$/.exec(endpoint.secret)[1], 'hex');
  const signed = `${receiver.url}|5%25 %C3%A9|${headers['x-time']}|${body}`;
  expect(headers).toMatchObject({
    'content-type': 'application/x-www-form-urlencoded',
    'user-agent': `Old/${endpoint.id}`,
    'x-resource': '5%25 %C3%A9',
    'x-team': 'blue',
    'x-hookline-mac': createHmac('sha512', key).update(signed).digest('base64'),
  });
  expect(verify(raw, headers, { secret: endpoint.secret, format, url: receiver.url }).body).toBe(body);
  const [{ id }] = await workspace.ended(endpoint);
  expect((await ok(workspace.get(`${endpoint.path}/deliveries/${id}`))).request_body).toBe(body);
});

test.each([
  ['header', { headers: { A: '{{signature}}', B: '{{data}}' } }, 'é'.repeat(1400), /header B .* 8 KiB/],
  ['body', { body: Array(1000).fill('{{data}}') }, 'x'.repeat(1_000_000), /2 MiB/],
  ['fields', { content_type: 'form' }, [1], /no JSON object/],
])('an event that does not fit the %s fails at once, and nothing is sent', async (name, change, data, message) => {
  const { receiver, workspace, endpoint } = await setUp(name, { ...BARE, ...change });
  await workspace.publish('thing.happened', data);
  const [delivery] = await workspace.ended(endpoint);
  const error = { code: 'template', message: expect.stringMatching(message) };
  expect(delivery).toMatchObject({ status: 'failed', attempt_count: 1, last_error: error });
  const detail = await ok(workspace.get(`${endpoint.path}/deliveries/${delivery.id}`));
  expect([receiver.requests, detail.request_body === null]).toEqual([[], name !== 'header']);
});
