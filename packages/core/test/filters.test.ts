import { compileFilter, readFilterValue } from '@hookline/contract';
import fc from 'fast-check';
import { Filters } from '../src/workspaces/filters.ts';

// Few keys and values, so that paths are often found, keys often repeat, and conditions often hold.
const key = fc.constantFrom('"a"', '"\\u0061"', '"b"', '"0"', '"1"', '"01"', '"x\\""');
const scalar = fc.constantFrom('1', '1.0', '"1"', '"01"', '2e0', '"2e0"', '"a"', '"]}\\\\"', 'null', 'true', '-0', '0');
const gap = fc.constantFrom('', '', ' ', '\n\t');
const spaced = (text) => fc.tuple(gap, text, gap).map((parts) => parts.join(''));
const { container } = fc.letrec((tie) => ({
  value: spaced(fc.oneof({ maxDepth: 3 }, scalar, tie('container'))),
  container: fc.oneof(
    fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    fc
      .array(fc.tuple(spaced(key), tie('value')), { maxLength: 5 })
      .map((members) => `{${members.map((member) => member.join(':')).join()}}`),
  ),
}));
const path = fc
  .array(fc.constantFrom('a', 'b', '0', '1', '01', 'x"'), { maxLength: 3 })
  .map((keys) => JSON.stringify(['data', ...keys].join('.')));
const condition = fc.oneof(
  scalar,
  fc.boolean().map((exists) => `{"$exists":${exists}}`),
  fc.tuple(fc.constantFrom('$eq', '$ne'), scalar).map(([name, operand]) => `{"${name}":${operand}}`),
  fc.tuple(fc.constantFrom('$in', '$nin'), fc.array(scalar)).map(([name, all]) => `{"${name}":[${all.join()}]}`),
  fc
    .tuple(fc.constantFrom('$gt', '$gte', '$lt', '$lte'), fc.constantFrom('1', '"1"', '"a"'))
    .map(([name, operand]) => `{"${name}":${operand}}`),
);
const filter = fc
  .array(fc.tuple(path, condition), { maxLength: 2 })
  .map((conditions) => `{${conditions.map((each) => each.join(':')).join()}}`);

function run(work) {
  for (let steps = 1; ; steps++) {
    const { done, value } = work.next();
    if (done) return { steps, result: value };
  }
}

function check(filters, data) {
  const all = new Filters();
  for (const each of filters) all.add(each);
  const passesFilter = all.read({ data: Buffer.from(data), dataBefore: null });
  return filters.map((each) => run(passesFilter(each)).result);
}

/** Finds each path by `JSON.parse`, which keeps the value of every number that is used here. */
function passes(text, data) {
  const step = (value, name) => (typeof value === 'object' && value !== null ? value[name] : undefined);
  return compileFilter(text).every(({ path: names, holds }) => {
    const value = names.reduce(step, JSON.parse(data));
    return holds(value === undefined ? undefined : readFilterValue(JSON.stringify(value)));
  });
}

test('filters that share one pass find the values that JSON.parse finds', () =>
  fc.assert(
    fc.property(fc.array(filter, { minLength: 10, maxLength: 30 }), fc.oneof(container, scalar), (filters, data) => {
      expect(check(filters, data)).toEqual(filters.map((each) => passes(each, data)));
    }),
    { seed: 1, numRuns: 1000 },
  ));

test('nothing is found under a key that a later one replaces', () => {
  const filters = ['{"data.a.b.c":1}', '{"data.a.d":2}'];
  expect(check(filters, '{"a":{"b":{"c":1}},"a":{"d":2}}')).toEqual([false, true]);
});

test.each([
  ['a long array', `{"a":[${'1,'.repeat(500_000)}2]}`, '{"data.a.500000":2}'],
  ['a key that is repeated', `{${`"a":{${'"b":1,'.repeat(400)}"b":2},`.repeat(400)}"c":1}`, '{"data.a.b":2}'],
])('the scan of %s can be interrupted', (_name, data, text) => {
  const all = new Filters();
  all.add(text);
  const { steps, result } = run(all.read({ data: Buffer.from(data), dataBefore: null })(text));
  expect(result).toBe(true);
  expect(steps).toBeGreaterThan(50);
});
