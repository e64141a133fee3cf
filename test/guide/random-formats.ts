import fc from 'fast-check';

const pick = (...values) => fc.constantFrom(...values);
const braced = (name) => `{{${name}}}`;

const OF_EVENT = ['id', 'type', 'created_at', 'created', 'sequence', 'workspace_id', 'resource_id', 'idempotency_key'];
const OF_DATA = ['data', 'data.a', 'data.b', 'data.b.1', 'data.b.1.é', 'data.missing'];
const OF_ATTEMPT = ['delivery_id', 'endpoint_id', 'attempt', 'timestamp', 'timestamp_ms', 'timestamp_iso', 'brand'];
const sendable = pick(...OF_EVENT, ...OF_DATA, ...OF_ATTEMPT);

const mark = pick(...Array.from(' ,;:./|-\\"\'`$#^[]()*+?&'), ', ', ',v1=', ';t=', '', '#{x}', '\\u0041');
const anyText = fc.oneof(mark, pick('\n', '\r\n', '\t', 'é', '😀', '\ufeff', '${x}', '```', '?>', 'time.'));

const woven = (names, text) =>
  fc
    .array(text, { minLength: names.length + 1, maxLength: names.length + 1 })
    .map((texts) => texts.map((each, at) => each + (at < names.length ? braced(names[at]) : '')).join(''));
const shuffled = (names) => fc.shuffledSubarray(names, { minLength: names.length });
const header = (...always) =>
  fc
    .uniqueArray(sendable, { maxLength: 2 })
    .chain((names) => shuffled([...always, ...names]).chain((all) => woven(all, mark)));

const slot = fc.oneof(
  pick(...OF_EVENT, ...OF_DATA).map(braced),
  pick(...OF_EVENT, ...OF_DATA).chain((name) => woven([name], anyText)),
);
const body = fc.oneof(
  pick('{{data}}'),
  fc.dictionary(pick('x', 'a b', 'é.$', '0', '"'), fc.oneof(slot, fc.array(slot, { maxLength: 2 })), {
    minKeys: 1,
    noNullPrototype: true,
  }),
);

/** Mostly formats that send what they sign. `verify` says which of them can be checked. */
export const randomFormat = fc
  .record({
    body,
    content_type: pick('json', 'json', 'form'),
    algorithm: pick('hmac-sha256', 'hmac-sha1', 'hmac-sha512', 'ed25519'),
    encoding: pick('hex', 'base64'),
    secret_encoding: pick('text', 'base64', 'hex'),
    signature_separator: pick(null, ',v1=', ' ', '|', ';'),
    headers: fc.record(
      {
        '{{brand}}-Signature': fc.oneof(
          header('signature'),
          pick('{{signature}}', 't={{timestamp_ms}},v1={{signature}}'),
        ),
        'X-Old': header('previous_signature'),
        "x_it's": header(),
        'X-One': sendable.map(braced),
      },
      { requiredKeys: ['{{brand}}-Signature'], noNullPrototype: true },
    ),
  })
  .chain((format) => {
    const sent = Array.from(
      JSON.stringify([format.body, format.headers]).matchAll(/\{\{([^{}]+)\}\}/g),
      ([, name]) => name,
    );
    const others = {
      timestamp_ms: ['timestamp', 'timestamp_iso'],
      timestamp_iso: ['timestamp', 'timestamp_ms'],
      created_at: ['created'],
      data: OF_DATA,
    };
    const known = sent.flatMap((name) => (name.endsWith('signature') ? [] : [name, ...(others[name] ?? [])]));
    return fc
      .array(pick('url', 'brand', ...known, ...known), { maxLength: 4 })
      .chain((names) => shuffled([...names, 'body']))
      .chain((names) => woven(names, anyText))
      .map((signed) => ({ ...format, signed }));
  });
