import { envelope } from '@hookline/signing';
import { compileFormat, RenderError, signAttempt, signerOf, Template } from '@hookline/signing/formats';
import fc from 'fast-check';

const seeded = { seed: 20_261_226, numRuns: 500 };
const createdAt = new Date('2026-05-27T10:10:00.000Z');
const eventWith = (data) => ({ id: 'evt_1', type: 'a.b', createdAt, sequence: 7, data: Buffer.from(data) });
const render = (template, data, as = 'json') =>
  new Template(template, 'template').render(eventWith(data), as).toString();

const MARKS = ['"', '\\', '","x":"', '&x=', '\r\nX: 1', '%', '{{id}}', '$&', '\0', '\ud83d', '👩‍🎨', ' ', '\u2028'];
const text = fc.array(fc.oneof(fc.constantFrom(...MARKS), fc.string({ unit: 'binary' }))).map((all) => all.join(''));
const literal = text.map((each) => each.replaceAll('{', ''));
const key = fc.constantFrom('a', 'b', '0', 'é "');
const nested = (leaf, keys) =>
  fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(keys, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;
const payload = nested(fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null)), key);

test('any template and any payload give the JSON that a plain reading of the rules gives', () => {
  const path = fc.array(key, { maxLength: 3 }).map((keys) => ['data', ...keys].join('.'));
  const placeholder = fc.oneof(path, fc.constantFrom('id', 'sequence', 'resource_id')).map((name) => `{{${name}}}`);
  const string = fc.array(fc.oneof(literal, placeholder), { maxLength: 3 }).map((parts) => parts.join(''));

  function expected(template, data) {
    const step = (value, name) => (typeof value === 'object' ? value?.[name] : undefined);
    const valueOf = (name) => name.split('.').reduce(step, { id: 'evt_1', sequence: 7, data }) ?? null;
    const textOf = (value) => (typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value));
    return JSON.parse(JSON.stringify(template), function (name, value) {
      if (typeof value !== 'string') return value;
      const [, whole] = /^\{\{([^{}]+)\}\}$/.exec(value) ?? [];
      return whole ? valueOf(whole) : value.replace(/\{\{([^{}]+)\}\}/g, (_, each) => textOf(valueOf(each)));
    });
  }

  const holds = (template, data) =>
    void expect(JSON.parse(render(JSON.stringify(template, null, 2), JSON.stringify(data)))).toEqual(
      expected(template, data),
    );
  fc.assert(fc.property(nested(fc.oneof(string, placeholder, fc.integer()), literal), payload, holds), seeded);
});

test('a spliced value keeps its bytes', () => {
  const written = fc.oneof(
    fc.constantFrom('1.10', '1E+400', '-0', '12345678901234567890', '"\\u00e9\\/"', '{"2" :1, "1":2,"1":[ ]}'),
    payload.map((value) => JSON.stringify(value, null, '\t')),
  );
  const holds = (value) => {
    const data = `{ "list" : [ 0 ,\n${value} ] }`;
    expect(render('[ "{{data.list.1}}", "{{ data }}" ]', data)).toBe(`[${value},${data}]`);
  };
  fc.assert(fc.property(written, holds), seeded);
});

test("a payload's text adds no key, no field of a form and no header", () => {
  const headers = { A: '{{signature}}', B: '{{data.a}}' };
  const format = compileFormat({ body: { a: '<{{data.a}}>', b: '{{data.a}}' }, signed: '{{body}}', headers });
  const attempt = { startedAt: createdAt, brand: 'Acme' };
  const holds = (a) => {
    const event = eventWith(JSON.stringify({ a }));
    const [body, form] = ['json', 'form'].map((as) => format.body.render(event, as));
    expect(JSON.parse(body)).toEqual({ a: `<${a}>`, b: a });
    expect([...new URLSearchParams(form.toString())]).toEqual([
      ['a', `<${a}>`.toWellFormed()],
      ['b', a.toWellFormed()],
    ]);
    const sent = signAttempt(format, { event, attempt, body }, [signerOf(format, 'secret')]).headers;
    expect(Object.keys(sent)).toEqual(['A', 'B']);
    expect(sent.B).toMatch(/^(?! )[\x20-\x7e]*(?<! )$/);
    expect(decodeURIComponent(sent.B)).toBe(a.toWellFormed());
  };
  fc.assert(fc.property(text, holds), seeded);
});

test('the built-in bodies are those of 0.1.0', () => {
  const holds = (data, sequence) => {
    const event = { ...eventWith(data), sequence };
    const head = { id: 'evt_1', type: 'a.b' };
    const heads = {
      combined: { ...head, created_at: createdAt, sequence },
      split: { event: 'a.b', created_at: createdAt },
      standard: { ...head, timestamp: createdAt },
    };
    for (const [format, fields] of Object.entries(heads))
      expect(envelope(format, event).toString()).toBe(`${JSON.stringify(fields).slice(0, -1)},"data":${data}}`);
  };
  const data = payload.map((value) => JSON.stringify(value, null, 1));
  fc.assert(fc.property(data, fc.option(fc.nat()), holds), seeded);
});

test('a body may have 2 MiB to the byte, and a template any depth', () => {
  const data = JSON.stringify('é'.repeat(2 ** 19 - 1));
  expect(Buffer.byteLength(render('"{{data}}{{data}}.."', data))).toBe(2 ** 21);
  expect(() => render('"{{data}}{{data}}..."', data)).toThrow(RenderError);
  // Unchecked, each of these would be more than a string or a buffer can hold.
  for (const item of ['"{{data.0}}"', '" {{data}}"', '"{{data}}"'])
    expect(() => render(`[${Array(1200).fill(item).join()}]`, `["${'x'.repeat(1e6)}"]`)).toThrow(RenderError);
  expect(render(`${'['.repeat(8000)}"{{id}}"${']'.repeat(8000)}`, '1')).toHaveLength(16_007);
});

test.each([
  ['json', '{"last":"{{data.k19999}}"}', '{"last":"a b"}'],
  ['form', '"{{data}}"', Array.from({ length: 20_000 }, (_, n) => `k${n}=a+b`).join('&')],
])('rendering a payload of many members as %s can be interrupted', (as, template, body) => {
  const data = `{${Array.from({ length: 20_000 }, (_, n) => `"k${n}":"a b"`).join()}}`;
  expect([...new Template(template, 'template').renderSliced(eventWith(data), as)].length).toBeGreaterThan(3);
  expect(render(template, data, as)).toBe(body);
});
