import { Ajv2020 } from 'ajv/dist/2020.js';
import { compileSchema } from '../../../packages/core/src/catalogue/json-schema.ts';
import { embedSchema } from '../src/reference/event-schemas.ts';

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';
const [integer, string] = [{ type: 'integer' }, { type: 'string' }];

test.each([
  ['$defs', { properties: { a: { $ref: '#/$defs/n' } }, $defs: { n: integer } }, { a: 1 }, { a: 'x' }],
  ['itself', { type: 'array', items: { $ref: '#' } }, [[[]]], [[1]]],
  ['an escaped name', { $ref: '#/$defs/a~1b%20c', $defs: { 'a/b c': integer } }, 1, 'x'],
  ['a lone % in a $ref', { ...string, contentSchema: { $ref: '#/$defs/50%' }, $defs: { '50%': integer } }, 'x', 1],
  ['true and false in a list', { prefixItems: [true, { anyOf: [false, integer] }] }, ['x', 1], ['x', 'x']],
  ['an anchor', { $id: 'urn:shop:order', $ref: '#n', $defs: { x: { $anchor: 'n', ...integer } } }, 1, 'x'],
  [
    'an inner $id',
    {
      $id: 'https://shop.test/a',
      $ref: 'b',
      $defs: { n: string, b: { $id: 'b', items: { $ref: '#/$defs/n' }, $defs: { n: integer } } },
    },
    [1],
    ['x'],
  ],
  [
    'fields named as keywords',
    { properties: { $ref: integer, definitions: { const: { $ref: '#/x' } } } },
    { definitions: { $ref: '#/x' } },
    { $ref: 'x' },
  ],
  [
    'a tuple',
    {
      $schema: DRAFT_07,
      items: [{ $ref: '#/definitions/n' }, string],
      additionalItems: false,
      definitions: { n: integer },
    },
    [1, 'x'],
    [1, 'x', 2],
  ],
  [
    'dependencies',
    { $schema: DRAFT_07, dependencies: { a: ['b'], b: { required: ['c'] } } },
    { a: 1, b: 1, c: 1 },
    { a: 1, b: 1 },
  ],
])('a schema with %s means the same in openapi.json', (_name, original, good, bad) => {
  const [text, schemas] = [JSON.stringify(original), {}];
  const document = JSON.stringify({ allOf: [embedSchema('pay/out', text, schemas)], components: { schemas } });
  expect(document).not.toMatch(/"\$(id|defs|schema)"/);
  const [fits, faultOf] = [new Ajv2020({ strict: false }).compile(JSON.parse(document)), compileSchema(text)];
  expect([fits(good), fits(bad)]).toEqual([true, false]);
  expect([faultOf(good, 'data'), faultOf(bad, 'data')]).toEqual([undefined, expect.any(String)]);
});

test.each([
  'https://json-schema.org/draft-07/schema',
  'https://json-schema.org/draft-07/schema#',
  'http://json-schema.org/draft/2019-09/schema',
])('$schema may be written %s', ($schema) => {
  expect(compileSchema(JSON.stringify({ $schema, items: [integer] }))(['x'], 'data')).toBe('data.0: must be integer');
});
