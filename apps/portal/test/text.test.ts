import { POLICY_FIELDS } from '../src/console/workspaces/policy-text.ts';
import { schemaFields } from '@hookline/contract';

const read = (name, text) => new Map(POLICY_FIELDS).get(name).notation.read(text);

test.each([
  ['1h 30m', [5400]],
  ['30s, 1h30m , 2 days,', [30, 5400, 172_800]],
  ['30s 1m 90s 1h 30m', [30, 60, 90, 5400]],
  ['None', []],
])('the retry schedule %s is what was meant', (text, waits) => {
  expect(read('retry_schedule', text)).toEqual(waits);
});

test.each([
  ['retry_schedule', ',', 'Type a value, or "none"'],
  ['reconcile_events', ', ,', 'Type a value, or "none"'],
  ['timeout_seconds', '5s 10s', 'Use one duration'],
  ['retry_schedule', '1,5h', 'with its unit'],
  ['retry_schedule', '5ms', 'with its unit'],
])('%s typed as "%s" gets a message', (name, text, message) => {
  expect(() => read(name, text)).toThrow(message);
});

test("a schema's fields are found in allOf, anyOf and oneOf, also where it refers to itself", () => {
  const way = (kind, more) => ({
    properties: { kind: { const: kind }, [more]: { type: 'string' } },
    required: ['kind', more],
  });
  const fields = schemaFields({
    $defs: { base: { properties: { id: { type: 'string' } }, required: ['id'], allOf: [{ $ref: '#' }] } },
    allOf: [
      { $ref: '#/$defs/base' },
      { properties: { method: { anyOf: [{ oneOf: [way('card', 'last4'), way('bank', 'iban')] }, { type: 'null' }] } } },
      { properties: { note: { anyOf: [{ type: 'string', description: 'Free text.' }, { type: 'null' }] } } },
    ],
  });
  expect(fields.map(({ path, type, isRequired, description }) => [path, type, isRequired, description])).toEqual([
    ['data.id', 'string', true, ''],
    ['data.method', 'object or null', false, ''],
    ['data.method.kind', '"card" or "bank"', true, ''],
    ['data.method.last4', 'string', false, ''],
    ['data.method.iban', 'string', false, ''],
    ['data.note', 'string or null', false, 'Free text.'],
  ]);
});
