import { createEndpointSchema, createWorkspaceSchema, putFormatSchema, ROUTES, validate } from '../src/index.ts';

const endpoint = { url: 'https://example.com', events: ['*'] };

test.each([
  [putFormatSchema, { body: {}, headers: {} }, 'signed: required, and is missing; add it, as text'],
  [createWorkspaceSchema, {}, 'name: required, and is missing; add it, as text'],
  [createEndpointSchema, { url: endpoint.url }, 'events: required, and is missing; add it, as a list'],
  [createEndpointSchema, { ...endpoint, oauth2: {} }, 'oauth2.token_url: required, and is missing'],
  [createEndpointSchema, { ...endpoint, url: 1 }, 'url: Invalid input: expected string, received number'],
])('a message tells a missing field from a wrong one (%#)', (schema, input, message) =>
  expect(() => validate(schema, input, 'body')).toThrow(message),
);

test('every route says which of its fields are missing', () => {
  const demanding = Object.values(ROUTES)
    .flatMap(({ body, query }) => [body, query])
    .filter((schema) => schema && !schema.safeParse({}).success);
  expect(demanding.length).toBeGreaterThan(10);
  for (const schema of demanding) expect(() => validate(schema, {}, 'body')).toThrow(/^\w+: (required|give )/);
});
