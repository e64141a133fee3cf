import fc from 'fast-check';
import { JsonSyntaxError, membersOf, outlineJson } from '../src/index.ts';

function outline(text, levels = 2, maxOutlines = Infinity) {
  const scan = outlineJson(Buffer.from(text), levels, maxOutlines);
  for (let steps = 1; ; steps++) {
    const { done, value } = scan.next();
    if (done) return value && { ...value, steps };
  }
}

function accepts(parse, text, Fault) {
  try {
    parse(text);
    return true;
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return false;
  }
}

const agree = (text) => accepts(outline, text, JsonSyntaxError) === accepts(JSON.parse, text, SyntaxError);
const piece = fc.constantFrom(
  ...'{}[]",:\\/-+.019eEuabAFgG \t\n\r\f\0\x1f\x7fé\u00a0'.split(''),
  ...'true false null nul \\u00e9 \\u12 "a" "a": [] {} 1.5'.split(' '),
);
const json = fc.tuple(fc.jsonValue(), fc.nat(2)).map(([value, indent]) => JSON.stringify(value, null, indent));

test('accepts exactly what JSON.parse accepts, of any few pieces', () =>
  fc.assert(fc.property(fc.string({ unit: piece, maxLength: 6 }), agree), { seed: 1, numRuns: 10_000 }));

test('accepts exactly what JSON.parse accepts, of JSON with one change', () =>
  fc.assert(
    fc.property(json, fc.nat(), fc.nat(1), fc.option(piece), (text, place, cut, put) => {
      const at = place % text.length;
      return agree((text.slice(0, at) + (put ?? '') + text.slice(at + cut)).toWellFormed());
    }),
    { seed: 1, numRuns: 3000 },
  ));

test("finds each member's key, text, depth and number of values", () => {
  const depthOf = (value) =>
    value && typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const count = (value) =>
    Object.values(typeof value === 'object' ? (value ?? {}) : {}).reduce((sum, each) => sum + count(each), 1);
  fc.assert(
    fc.property(json, (text) => {
      const cut = (start, end) => Buffer.from(text).toString('utf8', start, end);
      const root = outline(text, 1);
      const found = root.members.map(({ keyStart, keyEnd, start, end }, index) => ({
        key: keyEnd > keyStart ? JSON.parse(cut(keyStart, keyEnd)) : String(index),
        text: cut(start, end),
      }));
      expect(found).toEqual(membersOf(text));
      const value = JSON.parse(text);
      expect([root.values, root.depth]).toEqual([count(value), depthOf(value)]);
      for (const [index, { depth }] of root.members.entries())
        expect(depth).toBe(depthOf(JSON.parse(found[index].text)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('pauses in a long text, and gives up at once on too many members', () => {
  const deep = outline('['.repeat(500_000) + ']'.repeat(500_000));
  expect([deep.depth, deep.steps > 10]).toEqual([500_000, true]);
  expect(outline(`[${'{},'.repeat(500_000)}broken`, 1, 1000)).toBeUndefined();
});
