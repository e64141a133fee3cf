import { readdirSync, readFileSync } from 'node:fs';
import { verify } from '@hookline/signing';
import {
  compileFormat,
  namesOf,
  signAttempt,
  signerOf,
  signsTwice,
  newSecret,
  publicKeyOf,
} from '@hookline/signing/formats';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { ok } from '../support/caller.ts';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { LANGUAGES, prepareVerifiers } from './drivers.ts';
import { randomFormat } from './random-formats.ts';

const system = await startSystem({}, ['api', 'worker']);

// Parsed and printed again, this would have other bytes.
const DATA = String.raw`{ "a": 0, "b": [1.10, {"\u00e9": 9007199254740993 }, "]"], "a": " Zoë \"\u00e9\\ud800 😀 \ud800\/ 100%\n " }`;
const EVENT = `{"type":"invoice.paid","resource_id":"in 1/é","data":${DATA}}`;

const inOneHeader = (value, signed) => ({ body: '{{data}}', signed, headers: { 'X-Signature': value } });
const OWN_FORMATS = {
  ...Object.fromEntries(
    readdirSync('examples/formats').map((file) => [
      file.replace('.json', ''),
      readFileSync(`examples/formats/${file}`),
    ]),
  ),
  iso: inOneHeader('{{timestamp_iso}}:{{signature}}', '{{timestamp_iso}}.{{body}}'),
  'three-values': inOneHeader('{{id}}.{{timestamp}}.{{signature}}', '{{id}}{{timestamp}}{{body}}'),
  'from-the-body': {
    body: { at: '{{created_at}}', of: ['é:{{resource_id}}!'], data: '{{data}}' },
    signed:
      '\'"$x #{x}\\\n😀{{url}}{{brand}}{{created}}{{resource_id}}{{data.a}}{{data.b}}{{data.b.1.é}}{{data.no}}{{timestamp_iso}}{{body}}',
    algorithm: 'hmac-sha512',
    encoding: 'base64',
    secret_encoding: 'hex',
    headers: { "X-It's": '{{sequence}} a/b({{signature}}) {{data.no}}', 'X-Time': '{{timestamp_ms}}' },
    signature_separator: '|',
  },
  form: {
    body: { 'the key': '{{data.a}}', data: '{{data}}' },
    content_type: 'form',
    signed: '{{body}}{{data.a}}{{data.b.0}}{{timestamp}}',
    algorithm: 'ed25519',
    headers: { 'X-Signature': '{{timestamp_iso}} {{signature}}', 'X-Old': '{{previous_signature}}' },
  },
};

/** By language: the code under each language's heading, with the reader's URL filled in. */
function cutVerifiers(markdown, url) {
  const tokens = new MarkdownIt().parse(markdown, {});
  const codeUnder = (language) =>
    tokens.slice(tokens.findIndex(({ content }) => content === language)).find(({ type }) => type === 'fence').content;
  return Object.fromEntries(
    LANGUAGES.map((language) => [language, codeUnder(language).replace('https://example.com/webhooks', url)]),
  );
}

/** A request that is rightly signed, but that long ago. */
function signedAgo(format, url, seconds) {
  const secret = newSecret(format);
  const event = {
    id: 'evt_1',
    type: 'a.b',
    createdAt: new Date(),
    sequence: 1,
    data: Buffer.from(DATA),
    workspaceId: 'w',
  };
  const startedAt = new Date(Date.now() - seconds * 1000);
  const attempt = { deliveryId: 'dlv_1', endpointId: 'ep_1', number: 1, startedAt, brand: 'Owl', url };
  const raw = format.body.render(event, format.definition.content_type);
  const signed = signAttempt(format, { event, attempt, body: raw }, [signerOf(format, secret)]).headers;
  const headers = Object.fromEntries(Object.entries(signed).map(([name, value]) => [name.toLowerCase(), value.trim()]));
  return { raw, headers, secret: publicKeyOf(format, secret) ?? secret };
}

const receiver = await startReceiver();

/** The guide's verifiers for a format, and requests with what each should be judged. Nothing if `verify` cannot check the format. */
async function casesOf(name) {
  const definition = await ok(system.admin.get(`/formats/${name}`));
  const format = compileFormat(definition);
  const workspace = await system.workspace({ policy: { format: name, brand: 'Owl' } });
  const endpoint = await workspace.addEndpoint(receiver);
  async function deliver() {
    const count = receiver.requests.length;
    await ok(workspace.post('/events', EVENT));
    const { raw, headers } = (await receiver.received(count + 1))[count];
    return { raw, headers };
  }
  const keyOf = ({ secret, public_key }) => secret ?? public_key;
  const usual = { ...(await deliver()), secret: keyOf(endpoint) };
  const renewed = keyOf(await ok(workspace.post(`${endpoint.path}/rotate-secret`, {})));
  const rotating = await deliver();
  const changed = (change) => ({
    ...usual,
    headers: Object.fromEntries(Object.entries(usual.headers).map(([key, value]) => [key, change(value)])),
  });
  const cases = {
    'a delivery': [usual, true],
    'the new secret in a rotation': [{ ...rotating, secret: renewed }, true],
    'the old secret in a rotation': [{ ...rotating, secret: usual.secret }, signsTwice(format)],
    'another secret': [{ ...usual, secret: renewed }, false],
    'a changed body': [{ ...usual, raw: Buffer.concat([usual.raw, Buffer.from(' ')]) }, false],
    'no JSON and no UTF-8': [
      { ...usual, raw: Buffer.from('{"data":{"a":"\\u\xff%","\\x":[}&data=%&the+key=%f', 'latin1') },
      false,
    ],
    'no body': [{ ...usual, raw: Buffer.alloc(0) }, false],
    'no headers': [{ ...usual, headers: {} }, false],
    'garbled headers': [changed((value) => value.replace(/[0-9]/g, '9').replace(/[a-f]/g, 'é')), false],
    'other digits': [changed((value) => value.replace(/[0-9a-f]/g, '9')), false],
  };
  const isChecked = ([{ raw, headers, secret }]) => {
    try {
      return Boolean(verify(raw, headers, { secret, format: definition, brand: 'Owl', url: receiver.url }));
    } catch {
      return false;
    }
  };
  if (!Object.values(cases).every((each) => !each[1] || isChecked(each))) return undefined;
  if (namesOf(format.signed).some((each) => each.startsWith('timestamp'))) {
    cases['six minutes old'] = [signedAgo(format, receiver.url, 360), false];
    cases['an hour ahead'] = [signedAgo(format, receiver.url, -3600), false];
    // It stays within five minutes for as long as a test may take, and longer.
    const ahead = [signedAgo(format, receiver.url, -240), true];
    if (isChecked(ahead)) cases['four minutes ahead'] = ahead;
  }
  const codes = cutVerifiers((await workspace.get('~/guide.md')).text, receiver.url);
  const inPortal = (await ok(workspace.get(`${endpoint.path}/verifiers`))).data;
  expect(Object.fromEntries(inPortal.map(({ language, code }) => [language, `${code}\n`]))).toEqual(codes);
  return { name, codes, cases };
}

async function expectVerdicts(language, formats) {
  const judge = await prepareVerifiers(
    language,
    formats.map(({ codes }) => codes[language]),
  );
  for (const [index, { name, cases }] of formats.entries()) {
    const verdicts = await judge(
      index,
      Object.values(cases).map(([request]) => request),
    );
    const labelled = (all) => all.map((verdict, at) => `${name}, ${Object.keys(cases)[at]}: ${verdict}`);
    expect(labelled(verdicts)).toEqual(labelled(Object.values(cases).map(([, verdict]) => verdict)));
  }
}

// They are made afresh for each language, so that no delivery is five minutes old by its turn.
test.each(LANGUAGES)(
  "the guide's %s code judges deliveries in each built-in, example and awkward format",
  async (language) => {
    for (const [name, definition] of Object.entries(OWN_FORMATS))
      await ok(system.admin.put(`/formats/${name}`, definition));
    const formats = [];
    for (const name of ['combined', 'split', 'standard', 'standard-ed25519', ...Object.keys(OWN_FORMATS)])
      formats.push(await casesOf(name));
    expect(formats.indexOf(undefined)).toBe(-1);
    await expectVerdicts(language, formats);
  },
);

test("the guide's Node.js code fits any format that verify can check", async () => {
  let made = 0;
  const fits = fc.asyncProperty(randomFormat, async (definition) => {
    const name = `random-${made++}`;
    fc.pre((await system.admin.put(`/formats/${name}`, definition)).status === 200);
    const format = await casesOf(name);
    fc.pre(format !== undefined);
    await expectVerdicts('Node.js', [format]);
  });
  await fc.assert(fits, { numRuns: 40, seed: 25 });
});
