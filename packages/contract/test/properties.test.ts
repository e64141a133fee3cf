import fc from 'fast-check';
import {
  ApiError,
  compileFilter,
  decodeCursor,
  encodeCursor,
  matchesType,
  memberOf,
  membersOf,
  readFilterValue,
} from '../src/index.ts';

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 500 });

const space = fc.string({ unit: fc.constantFrom(' ', '\t', '\r', '\n'), maxLength: 2 });
const awkward = fc.constantFrom(
  '\\"',
  '\\\\',
  '\\u0000',
  '\\ud83c',
  '{',
  '}',
  '[',
  ']',
  ',',
  ':',
  ' ',
  'é',
  '😊',
  'data',
);
const string = fc.string({ unit: awkward }).map((text) => `"${text}"`);
const spaced = (text) => fc.tuple(space, text, space).map((parts) => parts.join(''));
/** JSON as it may be written, not as `JSON.stringify` would print it. */
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom('null', 'true', 'false', '-0.0', '1.10', '1E3', '9007199254740993'),
    string,
    fc.tuple(fc.array(spaced(tie('json')), { maxLength: 3 }), space).map(([items, end]) => `[${items.join()}${end}]`),
    fc
      .array(fc.tuple(spaced(string), spaced(tie('json'))), { maxLength: 3 })
      .map((members) => `{${members.map((member) => member.join(':')).join()}}`),
  ),
}));

describe('cutting from a request', () => {
  test('data is found to the character, whatever stands around it', () =>
    holds(json, json, json, space, fc.constantFrom('"data"', '"d\\u0061ta"'), (before, data, after, gap, key) => {
      const request = ['', '{', '"a"', ':', before, ',', key, ':', data, ',', '"z"', ':', after, '}', ''].join(gap);
      expect(memberOf(request, 'data').text).toBe(data);
      expect(JSON.parse(data)).toEqual(JSON.parse(request).data);
    }));

  test("a batch's items are found", () =>
    holds(fc.array(json), space, (items, gap) => {
      const members = membersOf(`[${gap}${items.join(`${gap},${gap}`)}${gap}]`);
      expect(members.map(({ text }) => text)).toEqual(items);
    }));
});

describe('cursors', () => {
  const word = fc.stringMatching(/^[\x21-\x7e]{1,40}$/);

  test('open for their own list only', () =>
    holds(word, word, word, (list, other, position) => {
      fc.pre(list !== other);
      expect(decodeCursor(list, encodeCursor(list, position))).toBe(position);
      expect(() => decodeCursor(other, encodeCursor(list, position))).toThrow(ApiError);
    }));

  test('any other text is refused by name', () =>
    holds(fc.oneof(fc.string({ unit: 'binary' }), fc.base64String()), (junk) => {
      expect(() => decodeCursor('feed1', junk)).toThrow(/^cursor: /);
    }));
});

test('a pattern matches as its regular expression would, with a dot as a plain character', () => {
  const type = fc.stringMatching(/^[aA._]{1,4}$/);
  const pattern = fc.oneof(
    type,
    fc.constant('*'),
    type.map((prefix) => `${prefix}*`),
  );
  holds(fc.array(pattern, { minLength: 1, maxLength: 3 }), type, (patterns, name) => {
    const expression = patterns.map((each) => each.replaceAll('.', '\\.').replace('*', '.*')).join('|');
    expect(matchesType(patterns, name)).toBe(new RegExp(`^(${expression})$`).test(name));
  });
});

describe('filters', () => {
  const passes = (condition, value) => compileFilter(`{"data.v":${condition}}`)[0].holds(readFilterValue(value));
  const decimal = (millionths) => {
    const digits = String(millionths < 0n ? -millionths : millionths).padStart(7, '0');
    return `${millionths < 0n ? '-' : ''}${digits.slice(0, -6)}.${digits.slice(-6)}`;
  };
  const asNumber = [decimal, (n) => `${decimal(n)}000`, (n) => `${n}e-6`];
  const asValue = [...asNumber, (n) => `"${decimal(n)}"`];

  test('numbers compare exactly, however they are written', () =>
    holds(
      fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }),
      fc.oneof(fc.bigInt({ min: -1n, max: 1n }), fc.bigInt()),
      fc.constantFrom(...asValue),
      fc.constantFrom(...asNumber),
      (a, difference, writeValue, writeOperand) => {
        const b = a + difference;
        const right = { $eq: a === b, $ne: a !== b, $gt: a > b, $gte: a >= b, $lt: a < b, $lte: a <= b };
        for (const [operator, result] of Object.entries(right))
          expect(passes(`{"${operator}":${writeOperand(b)}}`, writeValue(a))).toBe(result);
        expect(passes(`{"$in":[null,${writeOperand(b)}]}`, writeValue(a))).toBe(a === b);
        expect(passes(`{"$nin":[${writeOperand(b)}]}`, writeValue(a))).toBe(a !== b);
      },
    ));

  test('any JSON in a condition is refused by name, or gives true or false on any data', () =>
    holds(fc.constantFrom('$eq', '$in', '$nin', '$gt', '$exists', '$what'), json, json, (operator, operand, value) => {
      let result;
      try {
        result = passes(`{"${operator}":${operand}}`, value);
      } catch (error) {
        result = error instanceof ApiError ? error.message : error;
      }
      expect(String(result)).toMatch(/^(true$|false$|filter\["data\.v"\])/);
    }));
});
