import { generateSecret, signedHeaders, verify } from '@hookline/signing';
import { compileFormat, publicKeyOf, signAttempt, signerOf } from '@hookline/signing/formats';

const now = new Date('2026-05-27T10:10:00.250Z');
const data = Buffer.from('{"order":{"id":"é 5%;x"},"total":1.10}');
const event = { id: 'evt_1', type: 'a.b', createdAt: new Date(1500), sequence: 7, data, resourceId: ' a;b: ' };
const attempt = { deliveryId: 'dlv_1', endpointId: 'ep_1', number: 1, startedAt: now, brand: 'Hookline', url: 'u%20' };

/** A delivery during an overlap, and what a receiver holds of each secret. */
function deliver(fields) {
  const format = { body: '{{data}}', signed: '{{body}}', headers: { S: '{{signature}}' }, ...fields };
  const compiled = compileFormat(format);
  const secrets = [generateSecret(format), generateSecret(format)];
  const body = compiled.body.render(event, compiled.definition.content_type);
  const signers = secrets.map((secret) => signerOf(compiled, secret));
  const headers = new Headers(signAttempt(compiled, { event, attempt, body }, signers).headers);
  return { format, body, headers, keys: secrets.map((secret) => publicKeyOf(compiled, secret) ?? secret) };
}

const reasonOf = (...args) => {
  try {
    return verify(...args) && 'valid';
  } catch (error) {
    return error.reason ?? error;
  }
};

test.each([
  ['a bare body', { algorithm: 'hmac-sha1' }],
  ['a decoded secret', { secret_encoding: 'hex', encoding: 'base64', signature_separator: ', ' }],
  ['a key pair', { algorithm: 'ed25519', headers: { S: '{{signature}}', P: 'old={{previous_signature}}' } }],
  ['the URL and brand', { signed: '{{url}}{{brand}}{{body}}.' }],
  ['text beside the signature', { signed: '{{resource_id}}{{body}}', headers: { S: '{{resource_id}}:{{signature}}' } }],
  [
    'several values in a header',
    { signed: '{{id}}{{type}}{{body}}', headers: { S: '({{type}}:{{id}}){{signature}}' } },
  ],
  ['a missing value', { signed: '{{data.no}}{{body}}', headers: { S: '{{signature}}', N: '{{data.no}}' } }],
  ['a missing value at the end', { signed: '{{data.no}}{{body}}', headers: { S: '{{signature}} {{data.no}}' } }],
  ['a missing value at the start', { signed: '{{data.no}}{{body}}', headers: { S: '{{data.no}} {{signature}}' } }],
  ['a time in another form', { signed: '{{timestamp}}{{body}}', headers: { S: '{{timestamp_iso}} {{signature}}' } }],
  ['a part of the payload', { signed: '{{data.order.id}}{{data.total}}{{body}}' }],
  ['values in the envelope', { signed: '{{id}}{{created}}{{body}}', body: { e: ['{{id}}', '{{created_at}}'] } }],
  ['fields of a form', { signed: '{{data.order.id}}{{data.total}}{{body}}', content_type: 'form' }],
])('a format that signs %s is verified from its definition', (_, fields) => {
  const { format, body, headers, keys } = deliver(fields);
  const reason = (secret, bytes = body) => reasonOf(bytes, headers, { secret, format, now, url: attempt.url });
  const sendsOld = Boolean(format.signature_separator ?? format.headers.P);
  expect(keys.map((key) => reason(key))).toEqual(['valid', sendsOld ? 'valid' : 'signature_mismatch']);
  for (const other of [`${body} `, '{"\\x', '']) expect(reason(keys[0], other)).not.toBe('valid');
  expect(reason(keys[0], '{"order":{"\\x"')).toMatch(/^(signature_mismatch|missing_value)$/);
});

test('only a signed time is checked and reported', () => {
  const headers = { S: '{{signature}}', T: '{{timestamp_ms}}' };
  const [signed, unsigned] = ['{{timestamp_ms}}{{body}}', '{{body}}'].map((text) => {
    const sent = deliver({ signed: text, headers });
    return (more) => verify(sent.body, sent.headers, { secret: sent.keys[0], format: sent.format, ...more });
  });
  expect(signed({ now }).timestamp).toEqual(now);
  expect(() => signed({ now: new Date(now.getTime() + 301_000) })).toThrow('301 s old');
  expect(unsigned({}).timestamp).toBeUndefined();
});

test.each(['{{attempt}}', '{{url}}'])('a signed %s that the request lacks is named', (name) => {
  const { format, body, headers, keys } = deliver({ signed: `${name}{{body}}` });
  expect(() => verify(body, headers, { secret: keys[0], format })).toThrow(`${name} is signed, and is not in`);
});

describe('Ed25519', () => {
  // The `v1a` signature that the Standard Webhooks specification shows, with the input that it was made from.
  const secret = 'whsk_6Xb/dCcHpPea21PS1N9VY/NZW723CEc77N4rJCubMbfVKIDij2HKpMKkioLlX0dRqSKJp4AJ6p9lMicMFs6Kvg==';
  const publicKey = 'whpk_1SiA4o9hyqTCpIqC5V9HUakiiaeACeqfZTInDBbOir4=';
  const signature = 'v1a,hnO3f9T8Ytu9HwrXslvumlUpqtNVqkhqw/enGzPCXe5BdqzCInXqYXFymVJaA7AZdpXwVLPo3mNl8EM+m7TBAg==';
  const [body, timestamp] = ['{"test": 2432232314}', 1_614_265_330];
  const input = { brand: 'Hookline', eventId: 'msg_p5jXN8AQM9LWM0D4loKWxJek', timestamp, body };
  const options = { secret: publicKey, now: new Date(timestamp * 1000) };

  test("gives the specification's signature, and finds it beside an HMAC", () => {
    const headers = signedHeaders({ ...input, format: 'standard-ed25519', secrets: [secret] });
    expect(headers['webhook-signature']).toBe(signature);
    const both = { ...headers, 'webhook-signature': `v1,${'A'.repeat(43)}= ${signature}` };
    expect(verify(body, both, options).format).toBe('standard-ed25519');
  });

  test.each(['combined', 'split', 'standard'])('a public key is never the key of a %s HMAC', (format) => {
    const headers = signedHeaders({ ...input, format, secrets: [publicKey] });
    expect(reasonOf(body, headers, { ...options, format })).toBe('signature_mismatch');
    expect(reasonOf(body, headers, options)).toMatch(/^(signature_mismatch|malformed_header)$/);
  });
});
