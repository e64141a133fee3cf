import { ok } from '../support/caller.ts';
import { startSystem } from '../support/system.ts';
import { createProject } from './project.ts';

// In a project of their own, since the generator needs an older TypeScript than ours.
const TOOLS = ['@redocly/cli@2.83.0', 'openapi-typescript@7.13.0', 'openapi-fetch@0.17.0', 'typescript@5.9.3'];
const { run, write, install } = createProject({ REDOCLY_TELEMETRY: 'off', REDOCLY_SUPPRESS_UPDATE_NOTICE: 'true' });

const CATALOGUE = {
  'invoice.paid': { schema: { type: 'object', properties: { amount: { type: 'string' } } }, example: { amount: '1' } },
  'folder/moved': {
    schema: { $ref: '#/$defs/folder', $defs: { folder: { properties: { parent: { $ref: '#/$defs/folder' } } } } },
  },
  'pair.made': { schema: { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] } },
  'payment.made': {
    schema: {
      oneOf: [{ $ref: '#/$defs/card' }],
      discriminator: { propertyName: 'kind', mapping: { card: '#/$defs/card' } },
      $defs: { card: { type: 'object', properties: { kind: { const: 'card' } } } },
    },
  },
  'anything.goes': {
    schema: {
      type: 'object',
      properties: { a: true, b: false, c: { type: 'array', items: false }, d: { allOf: [true], oneOf: [true, false] } },
    },
  },
  'nothing.known': {},
};

test("Redocly's linter accepts openapi.json with a catalogue, and a client generated from it publishes", async () => {
  const system = await startSystem({}, ['api']);
  for (const [name, fields] of Object.entries(CATALOGUE))
    await ok(system.admin.put(`/event-types/${name}`, { description: 'It has happened.', ...fields }));
  const workspace = await system.workspace();
  write('openapi.json', (await system.admin.get('~/openapi.json')).text);
  write(
    'publish.ts',
    `import createClient from 'openapi-fetch';
     import type { paths } from './api.js';
     const client = createClient<paths>({ baseUrl: '${system.url}', headers: { authorization: 'Bearer ${workspace.key}' } });
     const { data } = await client.POST('/api/v1/events', { body: { type: 'invoice.paid', data: { amount: '49.00' } } });
     const id: string | undefined = data?.id;
     console.log(id);`,
  );
  await install(...TOOLS);
  await run('npx', 'redocly', 'lint', 'openapi.json', '--format=stylish');
  await run('npx', 'openapi-typescript', 'openapi.json', '--output', 'api.d.ts');
  await run('npx', 'tsc', '--strict', '--module', 'nodenext', '--target', 'es2022', 'publish.ts');
  const id = (await run(process.execPath, 'publish.js')).trim();
  expect(await ok(workspace.get(`/events/${id}`))).toMatchObject({ data: { amount: '49.00' } });
}, 300_000);
