import { createHmac, createPublicKey, verify as verifyBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Keyring } from '@hookline/db';
import { generateSecret, verify } from '@hookline/signing';
import { ok } from '../support/caller.ts';
import { runHookline, startHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { temporaryFolder } from '../support/servers.ts';
import { ADMIN_KEY, startSystem } from '../support/system.ts';

const system = await startSystem({}, ['api', 'worker']);
const refusal = ({ status, body }) => `${status} ${body?.error?.message}`;

async function setUp(settings = {}, policy = {}) {
  const formats = settings.format && [settings.format, 'combined'];
  const [receiver, workspace] = [await startReceiver(), await system.workspace({ policy: { formats, ...policy } })];
  const endpoint = await workspace.addEndpoint(receiver, settings);
  async function deliver(data = {}) {
    const count = receiver.requests.length;
    await workspace.publish('invoice.paid', data);
    return (await receiver.received(count + 1))[count];
  }
  return { receiver, workspace, endpoint, deliver, operator: system.as(ADMIN_KEY, { 'workspace-id': workspace.id }) };
}

function accepts({ raw, headers }, secret) {
  try {
    return Boolean(verify(raw, headers, { secret }));
  } catch {
    return false;
  }
}

describe('secrets', () => {
  test('rotate-secret takes an own one with the overlap, and PATCH replaces at once', async () => {
    const { workspace, endpoint, deliver } = await setUp();
    const secrets = [endpoint.secret, 'the-second-of-the-secrets', 'the-third-of-the-secrets'];
    const rotation = await ok(workspace.post(`${endpoint.path}/rotate-secret`, { secret: secrets[1] }));
    expect(rotation).toMatchObject({ secret: secrets[1], public_key: null });
    const during = await deliver();
    expect(secrets.map((secret) => accepts(during, secret))).toEqual([true, true, false]);

    const patched = await workspace.patch(endpoint.path, { secret: secrets[2] });
    expect([patched.body.previous_secret_expires_at, patched.text.includes(secrets[2])]).toEqual([null, false]);
    const after = await deliver();
    expect(secrets.map((secret) => accepts(after, secret))).toEqual([false, false, true]);
  });

  test('only the admin key may set a short one', async () => {
    const { workspace, endpoint, operator, deliver } = await setUp();
    const secret = 'twelve-chars';
    for (const call of [
      (caller) => caller.post('/webhook-endpoints', { url: endpoint.url, events: ['none'], secret }),
      (caller) => caller.post(`${endpoint.path}/rotate-secret`, { secret }),
      (caller) => caller.patch(endpoint.path, { secret }),
    ]) {
      expect(refusal(await call(workspace))).toMatch(/^422 secret: .*only the admin key/);
      await ok(call(operator));
    }
    expect(refusal(await operator.patch(endpoint.path, { secret: '' }))).toMatch(/^422 secret: /);
    await ok(workspace.patch(endpoint.path, { format: 'split' }));
    expect(accepts(await deliver(), secret)).toBe(true);
  });

  test('a new format needs a secret that fits it, and drops an old one that does not', async () => {
    const { workspace, endpoint, deliver } = await setUp({ secret: 'not base64, not at all!' });
    for (const format of ['standard', 'standard-ed25519'])
      expect(refusal(await workspace.patch(endpoint.path, { format }))).toMatch(
        /^422 format: .* send a secret with it/,
      );
    const { secret } = await ok(workspace.post(`${endpoint.path}/rotate-secret`));
    const changed = await ok(workspace.patch(endpoint.path, { format: 'standard' }));
    expect(changed).toMatchObject({ format: 'standard', previous_secret_expires_at: null });
    const { raw, headers } = await deliver();
    expect(verify(raw, headers, { secret }).format).toBe('standard');
  });
});

describe('standard-ed25519', () => {
  /** As the Standard Webhooks specification describes it, with nothing of ours. */
  function signers({ body, headers }, publicKeys) {
    const signed = Buffer.from(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`);
    return headers['webhook-signature'].split(' ').map((item) =>
      publicKeys.find((publicKey) => {
        const x = Buffer.from(publicKey.replace('whpk_', ''), 'base64').toString('base64url');
        const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
        return item.startsWith('v1a,') && verifyBytes(null, signed, key, Buffer.from(item.slice(4), 'base64'));
      }),
    );
  }

  test('shows public keys alone, and signs with both in an overlap', async () => {
    const { workspace, endpoint, deliver } = await setUp({ format: 'standard-ed25519' });
    const first = endpoint.public_key;
    expect(endpoint).toMatchObject({ secret: null, previous_public_key: null });
    expect(signers(await deliver(), [first])).toEqual([first]);

    const rotation = await ok(workspace.post(`${endpoint.path}/rotate-secret`));
    const keys = { public_key: rotation.public_key, previous_public_key: first };
    expect(rotation).toMatchObject({ secret: null, ...keys });
    expect(await ok(workspace.get(endpoint.path))).toMatchObject(keys);
    const request = await deliver();
    expect(signers(request, [first, rotation.public_key])).toEqual([rotation.public_key, first]);
    expect(accepts(request, first)).toBe(true);
  });

  test('takes an own key, which never becomes a shared secret', async () => {
    const { workspace, endpoint, deliver } = await setUp();
    const secret = generateSecret('standard-ed25519');
    const { public_key } = await ok(workspace.patch(endpoint.path, { format: 'standard-ed25519', secret }));
    expect(signers(await deliver(), [public_key])).toEqual([public_key]);
    const pair = (half) => `whsk_${Buffer.concat([Buffer.from(secret.slice(5), 'base64'), half]).toString('base64')}`;
    const again = await workspace.patch(endpoint.path, { secret: pair(Buffer.from(public_key.slice(5), 'base64')) });
    expect(again.body.public_key).toBe(public_key);
    for (const wrong of [pair(Buffer.alloc(32)), public_key, endpoint.secret])
      expect(refusal(await workspace.patch(endpoint.path, { secret: wrong }))).toMatch(/^422 secret: /);
    expect(refusal(await workspace.patch(endpoint.path, { format: 'combined' }))).toMatch(/^422 format: /);
    const back = await ok(workspace.patch(endpoint.path, { format: 'combined', secret: endpoint.secret }));
    expect(back.public_key).toBeNull();
  });
});

describe('templates', () => {
  const template = { text: 'Invoice {{data.number}} was paid' };

  test('one replaces the body and is signed; only the admin key sets it, unless the policy says so', async () => {
    const { workspace, endpoint, operator, deliver } = await setUp();
    const create = { url: endpoint.url, events: ['*'], template };
    expect(refusal(await workspace.post('/webhook-endpoints', create))).toMatch(/^403 template: /);
    expect(refusal(await workspace.patch(endpoint.path, { template }))).toMatch(/^403 template: /);
    expect((await ok(operator.patch(endpoint.path, { template }))).template).toEqual(template);
    await ok(workspace.patch(endpoint.path, { template, description: 'The template is unchanged' }));
    const request = await deliver({ number: '"7"' });
    expect([request.json, accepts(request, endpoint.secret)]).toEqual([{ text: 'Invoice "7" was paid' }, true]);

    await ok(system.admin.patch(`/workspaces/${workspace.id}`, { policy: { endpoint_templates: true } }));
    expect(refusal(await workspace.patch(endpoint.path, { template: '{{x}}' }))).toMatch(/^422 template: /);
    const exact = await workspace.patch(endpoint.path, '{"template": [12345678901234567890.10, "{{sequence}}"]}');
    expect(exact.text).toContain('"template":[12345678901234567890.10,"{{sequence}}"]');
    expect((await deliver()).body).toBe('[12345678901234567890.10,2]');
    await ok(workspace.patch(endpoint.path, { template: null }));
    expect((await deliver()).json.sequence).toBe(3);
  });

  test("bodies that outgrow their payloads wait for their workspace's room, and use no attempt", async () => {
    const large = [{ template: Array(1000).fill('{{data}}') }, { endpoint_templates: true }];
    const [{ receiver, workspace, endpoint }, neighbour] = [await setUp(...large), await setUp(...large)];
    const release = receiver.holdAnswers();
    const data = 'x'.repeat(2000);
    await workspace.publishMany(10, () => ({ data }));
    await receiver.received(4);
    expect((await neighbour.deliver(data)).json).toHaveLength(1000);
    expect(receiver.mostOpen).toBe(4);
    release();
    const log = await workspace.ended(endpoint, 10);
    expect(log.map(({ status, attempt_count }) => `${status} ${attempt_count}`)).toEqual(Array(10).fill('delivered 1'));
  });

  test('a preview gives the body of a stored or a given event, and sends nothing', async () => {
    const { workspace, endpoint, deliver } = await setUp({ template }, { endpoint_templates: true });
    const preview = (body) => workspace.post(`${endpoint.path}/preview`, body);
    const sent = await deliver({ number: 7 });
    const event_id = sent.headers['hookline-event-id'];
    expect(await ok(preview({ event_id }))).toEqual({ body: sent.body });
    expect(JSON.parse((await ok(preview({ event_id, template: null }))).body).id).toBe(event_id);
    const given = '{"type":"a.b","data":{"n": 1.10},"template":["{{type}}","{{data}}"]}';
    expect(await ok(preview(given))).toEqual({ body: '["a.b",{"n": 1.10}]' });

    for (const wrong of [{}, { type: 'a.b' }, { event_id, data: 1 }])
      expect(refusal(await preview(wrong))).toMatch(/^422 event_id: give either/);
    expect(refusal(await preview({ event_id, template: '{{x}}' }))).toMatch(/^422 template: .*unknown/);
    const large = { type: 'a.b', data: 'x'.repeat(900_000), template: '{{data}}{{data}}{{data}}' };
    expect(refusal(await preview(large))).toMatch(/^422 template: .*2 MiB/);
    expect((await preview({ event_id: (await (await system.workspace()).publish()).id })).status).toBe(404);
    await ok(system.admin.delete(`/events/${event_id}/data`));
    expect((await preview({ event_id })).status).toBe(409);
    expect(await workspace.deliveries(endpoint)).toHaveLength(1);
  });
});

describe('the command line', () => {
  const headers = { 'X-{{brand}}-Mac': '{{signature}}', 'X-Type': '{{type}}' };
  const definition = { body: '{{data}}', content_type: 'form', signed: '{{url}}{{body}}', headers };
  beforeAll(() => ok(system.admin.put('/formats/old', definition)));

  test.each(['old', 'standard-ed25519'])('listen verifies the %s format', async (format) => {
    const workspace = await system.workspace({ policy: { formats: [format] } });
    const env = { HOOKLINE_URL: system.url, HOOKLINE_KEY: workspace.key };
    const listening = startHookline(['listen', '--format', format], { env });
    await listening.printed(/(secret whsec|public key whpk)_/);
    await workspace.publish('invoice.paid', { type: 'another' });
    await listening.printed(/invoice\.paid +\S+ +verified, answered 200/);
    expect(await listening.stop('SIGINT')).toBe(0);
  });

  test('verify takes a definition from a file, and finds the brand', async () => {
    const { endpoint, deliver } = await setUp({ format: 'old' }, { brand: 'Acme' });
    const request = await deliver({ n: 1 });
    const file = join(temporaryFolder(), 'old.json');
    writeFileSync(file, `\uFEFF${(await system.admin.get('/formats/old')).text}\r\n`);
    const header = `X-Acme-Mac: ${request.headers['x-acme-mac']}`;
    const run = (...more) =>
      runHookline(['verify', '--secret', endpoint.secret, '-H', header, '--format', ...more], { input: request.raw });

    const valid = { code: 0, stdout: 'Valid, in the old format, which signs no time.\n' };
    expect(await run(file, '--endpoint-url', endpoint.url)).toMatchObject(valid);
    expect(await run(file)).toMatchObject({ code: 1, stdout: expect.stringContaining("Pass the endpoint's URL") });
    expect(await run('old')).toMatchObject({ code: 1, stderr: expect.stringContaining('--format: old is no file') });
  });
});

test('an own format sends the names of headers as they are written, and a built-in one in lower case', async () => {
  const headers = { 'X-Shop-HMAC': '{{signature}}', 'x-shop-type': '{{type}}', 'User-Agent': 'Shop/1' };
  await ok(system.admin.put('/formats/spelled', { body: '{{data}}', signed: '{{body}}', headers }));
  async function sentWith(format) {
    const { receiver, deliver } = await setUp({ format, headers: { 'X-API-Key': 'key' } });
    let names;
    receiver.answer = (_received, { req }) => ((names = req.rawHeaders.filter((_, at) => at % 2 === 0)), 200);
    const received = await deliver();
    return [received.headers['user-agent'], names.filter((name) => /^(x-|user-|content-type)/i.test(name)).sort()];
  }
  expect(await sentWith('spelled')).toEqual([
    'Shop/1',
    ['Content-Type', 'User-Agent', 'X-API-Key', 'X-Shop-HMAC', 'x-shop-type'],
  ]);
  expect(await sentWith('standard')).toEqual(['Hookline-Webhooks/1.0', ['content-type', 'user-agent', 'x-api-key']]);
});

test("a format's Authorization header never meets a token or a password", async () => {
  const put = (name, header) =>
    system.admin.put(`/formats/${name}`, {
      body: '{{data}}',
      signed: '{{body}}',
      headers: { [header]: '{{signature}}' },
    });
  await ok(put('growing', 'X-Signature'));
  const { workspace, endpoint, receiver } = await setUp({ format: 'growing' });
  const url = receiver.url.replace('//', '//user:password@');
  const oauth2 = { token_url: receiver.url, client_id: 'id', client_secret: 'secret' };
  for (const [add, remove] of [
    [{ oauth2 }, { oauth2: null }],
    [{ url }, { has_basic_auth: false }],
  ]) {
    await ok(workspace.patch(endpoint.path, add));
    expect(refusal(await put('growing', 'authorization'))).toMatch(
      `409 headers.Authorization: the endpoint ${endpoint.id}`,
    );
    await ok(workspace.patch(endpoint.path, remove));
  }
  await ok(put('growing', 'authorization'));
  expect(refusal(await workspace.patch(endpoint.path, { url }))).toMatch(/^422 url: .*Authorization/);
});

describe('a secret that is decoded', () => {
  const CUT_TO_ONE_BYTE = `${'Qx7'.repeat(13)}k_AQ`;
  const headers = { 'X-Signature': '{{signature}}' };
  const format = { body: '{{data}}', signed: '{{body}}', secret_encoding: 'base64', headers };
  beforeAll(() => ok(system.admin.put('/formats/decoded', format)));

  test('is refused if a part of its key would be taken for a prefix', async () => {
    const { operator, endpoint } = await setUp({ format: 'decoded' });
    const rest = 'Qx7'.repeat(20);
    for (const secret of [
      CUT_TO_ONE_BYTE,
      `whsec_${CUT_TO_ONE_BYTE}`,
      `abcd_${rest.slice(0, 38)}`,
      `Zk3Qp9XvB2_${rest.slice(0, 32)}`,
      'a_long_prefix_and_then_AQ',
    ])
      expect(refusal(await operator.patch(endpoint.path, { secret }))).toMatch(/^422 secret: for the decoded format/);
    for (const prefix of ['', 'whsec_', 'sk_live_', 'MyApp_'])
      await ok(operator.patch(endpoint.path, { secret: `${prefix}${rest.slice(0, 43)}=` }));
  });

  test('signs as before if it was stored so, and doctor names its endpoint', async () => {
    const [cut, whole] = [await setUp({ format: 'decoded' }), await setUp({ format: 'decoded' })];
    const stored = new Keyring([system.env.HOOKLINE_ENCRYPTION_KEY]).encrypt(CUT_TO_ONE_BYTE, cut.endpoint.id);
    await system.sql('UPDATE endpoints SET secret = $2 WHERE id = $1', [cut.endpoint.id, stored]);
    await ok(cut.workspace.patch(cut.endpoint.path, { description: 'Still editable' }));
    const { raw, headers: sent } = await cut.deliver();
    expect(sent['x-signature']).toBe(createHmac('sha256', Buffer.of(1)).update(raw).digest('hex'));
    const { stdout } = await runHookline(['doctor'], { env: system.env });
    expect(stdout).toContain(`${cut.endpoint.id} (1 byte)`);
    expect(stdout).not.toContain(whole.endpoint.id);
  });
});
