import { Hookline, RawJson } from '@hookline/client';
import { ok } from '../support/caller.ts';
import { startClockedSystem } from '../support/clocked-system.ts';
import { startReceiver } from '../support/receiver.ts';
import { until } from '../support/until.ts';

// Its clock stands at 2030-01-01.
const system = await startClockedSystem();
const { admin } = system;
const OLD = '2026-01-01';
const oldWorkspace = () => system.workspace({ payload_version: OLD });
const shapes = (data, before) => ['t', data, { data_before: { '2027-03-01': before } }];
const refusal = async (answering) => {
  const { status, body } = await answering;
  return [status, body.error?.code, body.error?.field];
};

test('each reader gets the exact bytes of one entry: the earliest that is later than its version', async () => {
  const [workspace, receiver] = [await oldWorkspace(), await startReceiver()];
  const [first, second, present] = ['{"n":  1.10, "é": 12345678901234567890}', 'null', '[3e0]'];
  const expected = { '2027-02-28': first, '2027-03-01': second, '2028-01-01': present, '2030-01-01': present };
  const plain = await workspace.addEndpoint(`${receiver.url}/own`);
  for (const payload_version of Object.keys(expected))
    await workspace.addEndpoint(`${receiver.url}/${payload_version}`, { payload_version });
  const client = new Hookline({ url: system.url, key: workspace.key });
  const data_before = { '2028-01-01': new RawJson(second), '2027-03-01': new RawJson(first) };
  const { id, created_at } = await client.publish({ type: 't', data: new RawJson(present), data_before });
  const envelope = (data) => `{"id":"${id}","type":"t","created_at":"${created_at}","sequence":1,"data":${data}}`;

  const bodies = new Map((await receiver.received(5)).map(({ url, body }) => [url.split('/').at(-1), body]));
  for (const [version, data] of Object.entries(expected)) {
    expect(bodies.get(version)).toBe(envelope(data));
    expect((await workspace.get(`/events/${id}?payload_version=${version}`)).text).toBe(envelope(data));
    expect((await client.feed({ payload_version: version }).next()).value.rawData).toBe(data);
  }
  expect(bodies.get('own')).toBe(envelope(first));
  expect((await workspace.get('/events')).text).toContain(`[${envelope(first)}]`);
  expect((await admin.get(`/search?q=${id}`)).text).toContain(`"data":${first},`);
  const [delivery] = await workspace.ended(plain);
  expect((await ok(workspace.get(`/deliveries/${delivery.id}`))).request_body).toBe(envelope(first));
  const archive = (await admin.get('/export/events', { 'workspace-id': workspace.id })).text;
  expect(archive).toMatch(/"data":\[3e0\],/);
  expect(archive).toContain(`"data_before":{"2027-03-01":${first},"2028-01-01":null}`);
  const own = (await workspace.get('/export/events')).text;
  expect(own).toContain(`"data":${first},`);
  expect(own).not.toMatch(/data_before|\[3e0\]/);

  await ok(admin.delete(`/events/${id}/data`));
  expect(await ok(workspace.get(`/events/${id}`))).toMatchObject({ data: null, erased: true });
  expect(await system.sql('SELECT data, data_before FROM events WHERE id = $1', [id])).toEqual([
    { data: null, data_before: null },
  ]);
});

test("a version is a day that has come, and by default the workspace's first", async () => {
  const workspace = await system.workspace();
  const endpoint = await workspace.addEndpoint(await startReceiver());
  expect([(await ok(workspace.get('/me'))).workspace.payload_version, endpoint.payload_version]).toEqual([
    '2030-01-01',
    null,
  ]);
  for (const payload_version of ['2030-01-02', '2029-02-30', '1/3/2027']) {
    const answers = [
      admin.post('/workspaces', { name: 'Early', payload_version }),
      admin.patch(`/workspaces/${workspace.id}`, { payload_version }),
      workspace.post('/webhook-endpoints', { url: endpoint.url, events: ['*'], payload_version }),
      workspace.patch(endpoint.path, { payload_version }),
      workspace.get(`/events?payload_version=${payload_version}`),
    ];
    for (const answer of answers) expect(await refusal(answer)).toEqual([422, 'VALIDATION_FAILED', 'payload_version']);
  }
});

test('the limits cover all entries, and an event of the largest size arrives', async () => {
  const [workspace, receiver] = [await oldWorkspace(), await startReceiver()];
  await workspace.addEndpoint(receiver);
  const post = (entries, data = '1') =>
    workspace.post('/events', `{"type":"t","data":${data},"data_before":${entries}}`);
  const dates = (count) =>
    JSON.stringify(Object.fromEntries(Array.from({ length: count }, (_, n) => [`201${n}-01-01`, n])));
  const half = `"${'x'.repeat(512 * 1024 - 2)}"`;
  for (const [entries, field] of [
    [dates(9), 'data_before'],
    ['[1]', 'data_before'],
    ['{"2027-3-1":1}', 'data_before.2027-3-1'],
    ['{"2027-03-01":1,"2027-03-01":2}', 'data_before.2027-03-01'],
    [`{"2027-03-01":${'['.repeat(129)}${']'.repeat(129)}}`, 'data_before.2027-03-01'],
  ])
    expect(await refusal(post(entries))).toEqual([422, 'VALIDATION_FAILED', field]);
  expect(await refusal(post(`{"2027-03-01":${half},"2028-01-01":1}`, half))).toEqual([
    413,
    'PAYLOAD_TOO_LARGE',
    'data_before',
  ]);
  await ok(post(`{"2027-03-01":${half}}`, half.replaceAll('x', 'y')));
  expect((await receiver.received())[0].json.data).toBe(JSON.parse(half));
  for (const entries of [dates(8), '{}', 'null']) await ok(post(entries));
  expect(
    await system.sql('SELECT data_before IS NULL AS none FROM events WHERE data = $1 ORDER BY sequence', ['1']),
  ).toEqual([{ none: false }, { none: true }, { none: true }]);
});

test('a repeat has the same entries, in any order', async () => {
  const workspace = await oldWorkspace();
  const statuses = [];
  for (const data_before of [
    { '2027-03-01': 'a', '2028-01-01': 'b' },
    { '2028-01-01': 'b', '2027-03-01': 'a' },
    { '2027-03-01': 'a', '2028-01-01': 'c' },
    { '2027-03-02': 'a', '2028-01-01': 'b' },
    undefined,
  ])
    statuses.push((await workspace.post('/events', { type: 't', data: 0, data_before, idempotency_key: 'k' })).status);
  expect(statuses).toEqual([202, 200, 409, 409, 409]);
});

test("filters, templates and previews read the endpoint's shape", async () => {
  const [workspace, receiver] = [await system.workspace(), await startReceiver()];
  const asAdmin = system.as(system.env.HOOKLINE_ADMIN_KEY, { 'workspace-id': workspace.id });
  const filter = { 'data.amount': '49.00' };
  const [old, present] = [
    await workspace.addEndpoint(receiver, { filter, payload_version: OLD }),
    await workspace.addEndpoint(receiver, { filter }),
  ];
  await ok(asAdmin.patch(old.path, { template: { sum: '{{data.amount}}' } }));
  const [type, data, more] = shapes({ amount: { value: '49.00' } }, { amount: '49.00' });
  const { id, delivery_count } = await workspace.publish(type, data, more);
  await workspace.ended(old);
  expect([delivery_count, ...receiver.requests.map(({ body }) => body)]).toEqual([1, '{"sum":"49.00"}']);
  const outcomes = (await ok(workspace.get(`/events/${id}/endpoints`))).data;
  expect(Object.fromEntries(outcomes.map((each) => [each.endpoint_id, each.outcome]))).toEqual({
    [old.id]: 'delivered',
    [present.id]: 'filtered',
  });
  for (const event of [{ event_id: id }, { type, data, ...more }])
    expect(await ok(workspace.post(`${old.path}/preview`, event))).toEqual({ body: '{"sum":"49.00"}' });
});

test.each(['endpoint', 'workspace'])(
  "after the %s's version changes, a recovery sends what matches in the new shape, and nothing twice",
  async (changed) => {
    const [workspace, receiver] = [await oldWorkspace(), await startReceiver()];
    const endpoint = await workspace.addEndpoint(receiver, { filter: { 'data.wanted': true } });
    await workspace.publish(...shapes({ n: 'both, new', wanted: true }, { n: 'both, old', wanted: true }));
    await workspace.publish(...shapes({ n: 'only new', wanted: true }, { n: 'filtered', wanted: false }));
    await workspace.ended(endpoint);
    const change = { payload_version: '2027-03-01' };
    await ok(
      changed === 'endpoint'
        ? workspace.patch(endpoint.path, change)
        : admin.patch(`/workspaces/${workspace.id}`, change),
    );
    const { id } = await ok(workspace.post(`${endpoint.path}/recover`, { since: '2020-01-01' }));
    await until(async () => {
      await system.chores('recover');
      return (await ok(workspace.get(`${endpoint.path}/recoveries/${id}`))).status === 'done';
    });
    await workspace.ended(endpoint);
    expect(receiver.requests.map(({ json }) => json.data.n)).toEqual(['both, old', 'only new']);
  },
);

describe('the catalogue', () => {
  const only = (value) => ({ schema: { const: value } });
  const definition = {
    description: '',
    ...only('new'),
    before: { '2028-01-01': only('middle'), '2027-01-01': only('old') },
  };

  test("whatever a reader from before a date would get must fit that date's schema", async () => {
    const workspace = await system.workspace();
    await ok(admin.put('/event-types/shaped', definition));
    await ok(admin.put('/event-types/waiting', { ...definition, before: { '2027-01-01': only('old') } }));
    const whole = { '2027-01-01': 'old', '2028-01-01': 'middle' };
    for (const [type, data, data_before, field] of [
      ['shaped', 'new', whole],
      ['shaped', 'middle', { '2027-01-01': 'old' }],
      ['shaped', 'new', { ...whole, '2026-01-01': 'old', '2027-06-01': 'middle' }],
      ['waiting', 'old', undefined],
      ['waiting', 'new', undefined, 'data'],
      ['shaped', 'middle', whole, 'data'],
      ['shaped', 'new', { '2027-01-01': 'old' }, 'data'],
      ['shaped', 'new', { '2028-01-01': 'middle' }, 'data_before.2028-01-01'],
      ['shaped', 'new', { ...whole, '2027-06-01': 'new' }, 'data_before.2027-06-01'],
      ['shaped', 'new', { '2026-12-31': 'old', '2028-01-01': 'middle' }, 'data_before.2028-01-01'],
    ]) {
      const expected = field ? [422, 'SCHEMA_MISMATCH', field] : [202, undefined, undefined];
      expect([data, data_before, await refusal(workspace.post('/events', { type, data, data_before }))]).toEqual([
        data,
        data_before,
        expected,
      ]);
    }
  });

  test('an earlier shape is checked as the present one is', async () => {
    const nine = Object.fromEntries(Array.from({ length: 9 }, (_, n) => [`201${n}-01-01`, only(n)]));
    for (const [before, field] of [
      [{ '2027-01-01': { ...only(1), example: 2 } }, 'before.2027-01-01.example'],
      [{ '2027-01-01': { schema: { type: 'money' } } }, 'before.2027-01-01.schema'],
      [{ '2027-01-01': {} }, 'before.2027-01-01.schema'],
      [{ march: only(1) }, 'before.march'],
      [nine, 'before'],
    ])
      expect(await refusal(admin.put('/event-types/wrong', { description: '', before }))).toEqual([
        422,
        'VALIDATION_FAILED',
        field,
      ]);
  });

  test('a check names the latest events that a definition would have refused, and changes nothing', async () => {
    const [one, other] = [await system.workspace(), await system.workspace()];
    await one.publishMany(100, () => ({ type: 'checked', data: 'old' }));
    system.clock.advance(1);
    const { id } = await other.publish('checked', 'odd');
    const { checked, refused, examples } = await ok(
      admin.post('/event-types/checked/check', { description: '', ...only('old') }),
    );
    expect([checked, refused, examples]).toEqual([
      100,
      1,
      [{ event_id: id, workspace_id: other.id, message: expect.stringMatching(/^data: must be equal/) }],
    ]);
    expect((await admin.get('/event-types/checked')).status).toBe(404);
  });

  test('a type with `workspaces` is seen by those alone, and they do not see the list', async () => {
    const [beta, other] = [await system.workspace({ id: 'beta_1' }), await system.workspace({ id: 'betamax' })];
    await ok(admin.put('/event-types/a.trial', { description: '', workspaces: ['beta_*', 'acme'] }));
    await ok(admin.put('/event-types/b.retired', { description: '', deprecated: true }));
    const first = async (caller) => (await ok(caller.get('/event-types?limit=1'))).data[0];
    expect(await first(admin)).toMatchObject({ name: 'a.trial', workspaces: ['beta_*', 'acme'], deprecated: false });
    expect(await first(beta)).toEqual({ ...(await first(admin)), workspaces: undefined });
    expect(await first(other)).toMatchObject({ name: 'b.retired', deprecated: true });
    expect([(await beta.get('/event-types/a.trial')).status, (await other.get('/event-types/a.trial')).status]).toEqual(
      [200, 404],
    );
    for (const path of ['~/openapi.json', '~/docs/page.json']) {
      const { text, body } = await system.as(undefined).get(path);
      expect([text.includes('a.trial'), body.webhooks['b.retired'].post.deprecated]).toEqual([false, true]);
    }
  });
});

test('the guide and an example test show a customer the shape that it gets, and only the types that it sees', async () => {
  const before = { '2027-03-01': { schema: true, example: 'the-old-shape' } };
  await ok(admin.put('/event-types/guided', { description: '', example: 'the-new-shape', before }));
  await ok(admin.put('/event-types/for-a-few', { description: '', workspaces: ['guided_*'] }));
  const old = await system.workspace({ id: 'guided_1', payload_version: OLD, policy: { example_tests: true } });
  const readers = [
    [old, ['the-old-shape', 'for-a-few']],
    [await system.workspace(), ['the-new-shape']],
    [system.as(undefined), ['the-new-shape']],
  ];
  for (const [reader, expected] of readers) {
    for (const path of ['~/guide', '~/guide.md', '~/guide/openapi.json']) {
      const { text } = await reader.get(path);
      expect(['the-old-shape', 'the-new-shape', 'for-a-few'].filter((word) => text.includes(word))).toEqual(expected);
    }
  }
  const receiver = await startReceiver();
  await ok(old.post(`${(await old.addEndpoint(receiver)).path}/test`, { event_type: 'guided' }));
  expect((await receiver.received())[0].json.data).toBe('the-old-shape');
});
