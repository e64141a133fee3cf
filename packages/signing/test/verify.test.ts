import { execFileSync } from 'node:child_process';
import { generateSecret, SignatureError, signedHeaders, verify } from '@hookline/signing';
import fc from 'fast-check';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';

const FORMATS = ['combined', 'split', 'standard'];
const [secret, oldSecret, otherSecret] = FORMATS.map(() => generateSecret('standard'));
const body = '{"name":"Zoë 👩‍🎨","amount":1.10}';
const timestamp = Math.floor(Date.now() / 1000);
const at = (seconds) => new Date(seconds * 1000);

const ids = { eventId: 'evt_1', deliveryId: 'dlv_1', eventType: 'invoice.paid' };
const sign = (format, more = {}) =>
  signedHeaders({ format, brand: 'Hookline', ...ids, timestamp, body, secrets: [secret], ...more });

function reasonOf(...args) {
  try {
    verify(...args);
    return 'valid';
  } catch (error) {
    if (error instanceof SignatureError) return error.reason;
    throw error;
  }
}

const openssl = (key) =>
  `sha256=${execFileSync('openssl', ['dgst', '-sha256', '-hmac', key, '-binary'], { input: `${timestamp}.${body}` }).toString('hex')}`;

/** The headers as other people's code signs them. */
const THEIRS = {
  combined: {
    'Hookline-Signature': Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp }),
  },
  split: { 'X-Hookline-Signature': openssl(secret), 'X-Hookline-Timestamp': `${timestamp}` },
  standard: {
    'webhook-id': 'evt_1',
    'webhook-timestamp': `${timestamp}`,
    'webhook-signature': new Webhook(secret).sign('evt_1', at(timestamp), body),
  },
};

describe('the id and the type come from signed bytes', () => {
  const real = { eventId: 'evt_1', eventType: 'invoice.paid' };
  const forged = { eventId: 'evt_2', eventType: 'invoice.refunded' };

  test.each([
    ['combined', '{"id":"evt_1","type":"invoice.paid"}', real],
    ['split', '{"event":"invoice.paid"}', { ...real, eventId: undefined }],
  ])('in %s, whatever its headers say', (format, text, expected) =>
    expect(verify(text, sign(format, { ...forged, body: text }), { secret })).toMatchObject(expected),
  );

  test('also from within a string, and from a form', () => {
    const headers = { Signature: '{{signature}}', Id: '{{id}}', Type: '{{type}}' };
    const format = { body: { at: 'urn:{{id}}', t: '{{type}}' }, content_type: 'form', signed: '{{body}}', headers };
    const text = 'at=urn%3Aevt_1&t=invoice.paid';
    expect(verify(text, sign(format, { ...forged, body: text }), { secret, format })).toMatchObject(real);
  });

  test("a signed header wins over a template's body, and an unsigned one serves where the body has none", () => {
    const text = '{"id":"of-the-template"}';
    expect(verify(text, sign('standard', { body: text }), { secret }).eventId).toBe('evt_1');
    expect(verify(body, sign('combined'), { secret })).toMatchObject(real);
  });
});

describe.each(FORMATS)('the %s format', (format) => {
  test('signs as an independent signer does, and accepts its headers in any container', () => {
    expect(sign(format)).toMatchObject(THEIRS[format]);
    for (const headers of [THEIRS[format], new Headers(THEIRS[format])])
      expect(verify(Buffer.from(body), headers, { secret })).toMatchObject({ format, body, timestamp: at(timestamp) });
  });

  test('during a rotation either secret passes, and a receiver may hold both', () => {
    const headers = sign(format, { secrets: [secret, oldSecret] });
    const reasons = [secret, oldSecret, otherSecret].map((each) => reasonOf(body, headers, { secret: each }));
    expect(reasons).toEqual(['valid', 'valid', 'signature_mismatch']);
    expect(reasonOf(body, sign(format), { secret: [oldSecret, secret] })).toBe('valid');
  });

  test.each([
    [300, undefined, 'valid'],
    [301, undefined, 'timestamp_out_of_range'],
    [-300, undefined, 'valid'],
    [-301, undefined, 'timestamp_out_of_range'],
    [0, 0, 'valid'],
    [1, 0, 'timestamp_out_of_range'],
    [0, NaN, 'timestamp_out_of_range'],
  ])('%d s old with the tolerance %s is %s', (age, toleranceSeconds, reason) => {
    expect(reasonOf(body, sign(format), { secret, toleranceSeconds, now: at(timestamp + age) })).toBe(reason);
  });

  test('a changed body or timestamp does not match', () => {
    const moved = JSON.parse(JSON.stringify(sign(format)).replace(`${timestamp}`, `${timestamp + 1}`));
    expect(reasonOf(body, moved, { secret })).toBe('signature_mismatch');
    expect(reasonOf(`${body}\n`, sign(format), { secret })).toBe('signature_mismatch');
  });

  test.each([undefined, '', ' \n', 'whsec_', 'whsec_\n', []])('the secret %j is missing, not an empty key', (none) => {
    expect(reasonOf(body, sign(format, { secrets: [''] }), { secret: none })).toBe('missing_secret');
  });
});

test("independent verifiers accept a rotation's headers with either secret", () => {
  const [combined, split, standard] = FORMATS.map((format) => sign(format, { secrets: [secret, oldSecret] }));
  for (const each of [secret, oldSecret]) {
    expect(Stripe.webhooks.constructEvent(body, combined['Hookline-Signature'], each)).toEqual(JSON.parse(body));
    expect(new Webhook(each).verify(body, standard)).toEqual(JSON.parse(body));
  }
  expect(split).toMatchObject({
    'X-Hookline-Signature': openssl(secret),
    'X-Hookline-Signature-Previous': openssl(oldSecret),
  });
});

test.each([
  ['missing_header', 'Check the brand', sign('combined', { brand: 'Acme' })],
  ['missing_header', 'X-Hookline-Timestamp', { ...sign('split'), 'X-Hookline-Timestamp': undefined }],
  ['missing_header', 'webhook-id', { ...sign('standard'), 'webhook-id': '' }],
  ['malformed_header', 'no timestamp', { 'Hookline-Signature': 'v1=00' }],
  ['malformed_header', 'no timestamp', { 'Hookline-Signature': `t=1,${sign('combined')['Hookline-Signature']}` }],
  ['malformed_header', 'no signature', { 'Hookline-Signature': `t=${timestamp},v0=00` }],
  ['signature_mismatch', 'No signature matches', { ...sign('standard'), 'webhook-id': 'evt_2' }],
  ['timestamp_out_of_range', 'Check your clock', sign('split', { timestamp: 1 })],
])('%s says "%s"', (reason, words, headers) => {
  expect(reasonOf(body, headers, { secret })).toBe(reason);
  expect(() => verify(body, headers, { secret })).toThrow(words);
});

test('a parsed body, or a format other than the one asked for, is refused', () => {
  expect(reasonOf(JSON.parse(body), sign('combined'), { secret })).toBe('body_not_raw');
  expect(reasonOf(body, sign('combined'), { secret, format: 'standard' })).toBe('missing_header');
});

describe('properties', () => {
  const seeded = { seed: 20_261_006, numRuns: 500 };
  const format = fc.constantFrom(...FORMATS);

  test('whatever is signed verifies, with each of its secrets', () => {
    const input = fc.record({
      format,
      brand: fc.stringMatching(/^[A-Za-z][A-Za-z0-9-]{0,12}$/),
      timestamp: fc.nat(),
      body: fc.uint8Array(),
      secrets: fc.array(
        fc.uint8Array({ minLength: 24, maxLength: 64 }).map((key) => `whsec_${Buffer.from(key).toString('base64')}`),
        { minLength: 1, maxLength: 2 },
      ),
    });
    const holds = (given) => {
      const now = at(given.timestamp);
      for (const each of given.secrets) {
        const verified = verify(given.body, sign(given.format, given), { secret: each, brand: given.brand, now });
        expect(verified).toMatchObject({ format: given.format, timestamp: now });
      }
    };
    fc.assert(fc.property(input, holds), seeded);
  });

  test('junk in a signature header gives a SignatureError and nothing else', () => {
    const marks = fc.constantFrom(
      't=',
      'v1=',
      'v1,',
      'sha256=',
      ',',
      ' ',
      '=',
      `${timestamp}`,
      'é'.repeat(32),
      'a'.repeat(64),
    );
    const text = fc.array(fc.oneof(marks, fc.string({ unit: 'binary' }))).map((parts) => parts.join(''));
    const junk = fc.oneof(text, fc.array(text), fc.constant(undefined));
    const holds = (each, signature, time) => {
      const entries = Object.entries(sign(each)).map(([name, value]) => {
        if (/signature$/i.test(name)) return [name, signature];
        return [name, /timestamp$/i.test(name) ? (time ?? value) : value];
      });
      expect(() => verify(body, Object.fromEntries(entries), { secret })).toThrow(SignatureError);
    };
    fc.assert(fc.property(format, junk, fc.option(junk, { freq: 2 }), holds), seeded);
  });
});
