import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { verify } from '@hookline/signing';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { ok } from '../support/caller.ts';
import { runHookline, startHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { ADMIN_KEY, startSystem } from '../support/system.ts';

const system = await startSystem({}, ['api']);
const { admin } = system;
const env = { HOOKLINE_URL: system.url, HOOKLINE_KEY: ADMIN_KEY };
const apply = (input, ...options) => runHookline(['apply', '-', ...options], { env, input });
const stored = async () => [
  (await admin.get('/event-types')).text,
  (await admin.get('/formats')).text,
  (await admin.get('/audit-log')).text,
];
const [, FILE] = /^## apply$.*?^```yaml\n(.*?)^```/ms.exec(readFileSync('docs/reference/cli.md', 'utf8'));

describe('apply', () => {
  test("makes the server match the manual's file, and changes nothing the second time", async () => {
    await ok(admin.put('/event-types/other', { description: '' }));
    expect(await apply(FILE)).toMatchObject({ code: 0, stdout: 'added format shop\nadded event type invoice.paid\n' });
    expect(await ok(admin.get('/event-types/invoice.paid'))).toMatchObject({ example: { amount: '49.00' } });
    const before = await stored();
    expect(await apply(FILE)).toMatchObject({
      code: 0,
      stdout: '',
      stderr: expect.stringContaining('2 unchanged.\nKept 1 definition'),
    });
    expect(await stored()).toEqual(before);
  });

  test('a dry run prints the differences and the warning that the real run does', async () => {
    const workspace = await system.workspace();
    const { id } = await workspace.publish('invoice.paid', { amount: '1' });
    await workspace.publish('invoice.paid', { amount: '1', total: '1' });
    const changed = FILE.replace('[amount]', '[total]')
      .replace("amount: '49.00'", 'total: 49.00')
      .replace('X-Shop', 'X-Store');
    const before = await stored();
    const dry = await apply(changed, '--dry-run', '--prune');
    expect(dry.stdout.split('\n')).toEqual([
      'would change format shop',
      '  - headers.X-Shop-Signature: "{{signature}}"',
      '  + headers.X-Store-Signature: "{{signature}}"',
      'would change event type invoice.paid',
      '  - schema.required: ["amount"]',
      '  + schema.required: ["total"]',
      '  - example.amount: "49.00"',
      '  + example.total: 49.00',
      'would remove event type other',
      '',
    ]);
    expect(await stored()).toEqual(before);
    const real = await apply(changed, '--prune');
    for (const { code, stderr } of [dry, real])
      expect([code, stderr]).toEqual([
        0,
        expect.stringContaining(
          `refused 1 of its latest 2 events.\n  ${id} in ${workspace.id}: data: must have required property 'total'`,
        ),
      ]);
    expect((await ok(admin.get('/event-types'))).data).toMatchObject([{ example: { total: 49 } }]);
  });

  test('every fault gets its line, and then nothing is changed', async () => {
    await system.workspace({ policy: { format: 'shop' } });
    const before = await stored();
    const lines = [
      'event_types:',
      '  good: { description: Fine }',
      '  a.typo:',
      '    description: x',
      '    shema: {}',
      '  a.shape:',
      '    description: x',
      '    before:',
      '      2027-03-01:',
      '        schema: { type: string }',
      '        example: 1',
      '  with space: { description: x }',
      'formats:',
      '  own:',
      '    body: x',
      "    headers: { X-Signature: '{{signature}}' }",
      "    signed: '{{bdoy}}'",
    ];
    const { code, stderr } = await apply(lines.join('\n'), '--prune');
    expect([code, ...stderr.replaceAll('standard input, ', '').trim().split('\n')]).toEqual([
      1,
      expect.stringMatching(/^line 5: event type a.typo: shema: unknown field/),
      expect.stringMatching(/^line 11: event type a.shape: before.2027-03-01.example: does not fit/),
      expect.stringMatching(/^line 12: event type with space: name: expected/),
      expect.stringMatching(/^line 13: --prune cannot remove the format shop. This format is named by the policy/),
      expect.stringMatching(/^line 17: format own: signed: /),
      'Nothing was changed.',
    ]);
    expect(await stored()).toEqual(before);
  });
});

describe('listen --pull', () => {
  async function pull(workspace, receiver, ...options) {
    const { key } = await ok(admin.post(`/workspaces/${workspace.id}/api-keys`, { scopes: ['read'] }));
    const running = startHookline(['listen', '--pull', '--forward-to', receiver.url, ...options], {
      env: { ...env, HOOKLINE_KEY: key },
    });
    const [, secret] = await running.printed(/(?:secret|public key) (\S+)\n/);
    return Object.assign(running, { secret });
  }

  test("forwards new events of the chosen types in the workspace's shape, and waits for a receiver that restarts", async () => {
    const workspace = await system.workspace({ payload_version: '2020-01-01', policy: { brand: 'Acme' } });
    const receiver = await startReceiver(500);
    await workspace.publish('paid.earlier');
    await once(receiver.server.close(), 'close');
    const port = await freePort();
    const pulling = await pull(workspace, { url: `http://127.0.0.1:${port}/hook` }, '--events', 'paid.*');
    await ok(workspace.post('/events', '{"type":"paid.in","data":0,"data_before":{"2021-01-01":{"n": 1.10}}}'));
    await pulling.printed(/Nothing listens at/);
    const erased = await workspace.publish('paid.erased');
    await ok(admin.delete(`/events/${erased.id}/data`));
    await workspace.publish('other');
    await workspace.publish('paid.out');
    receiver.server.listen(port, '127.0.0.1');

    await pulling.printed(/paid\.out +dlv_\w+ +forwarded, answered 500/);
    const options = { format: 'combined', brand: 'Acme', secret: pulling.secret };
    expect(receiver.requests.map(({ raw, headers }) => verify(raw, headers, options).eventType)).toEqual([
      'paid.in',
      'paid.out',
    ]);
    expect(receiver.requests[0].body).toContain('"data":{"n": 1.10}}');
    expect((await ok(workspace.get('/webhook-endpoints'))).data).toEqual([]);
    expect(await pulling.stop('SIGINT')).toBe(0);
  });

  test("signs in a format of the operator's own, with a key pair", async () => {
    const format = {
      body: { key: '{{idempotency_key}}' },
      signed: '{{body}}',
      algorithm: 'ed25519',
      headers: { 'X-Signature': '{{signature}}' },
    };
    await ok(admin.put('/formats/pair', format));
    const [workspace, receiver] = [await system.workspace({ policy: { format: 'pair' } }), await startReceiver()];
    const { secret } = await pull(workspace, receiver);
    await workspace.publish('t', {}, { idempotency_key: 'k1' });
    const [{ raw, headers }] = await receiver.received();
    expect(verify(raw, headers, { format, secret }).body).toBe('{"key":"k1"}');
  });
});
