// Saves what `test/upgrade/stored-data.test.ts` holds later versions to: a small database, its API answers, and openapi.json.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { postgresBinFolder } from '../apps/cli/src/servers/postgres.ts';
import { ok } from '../test/support/caller.ts';
import { stopAll } from '../test/support/clean-up.ts';
import { startReceiver } from '../test/support/receiver.ts';
import { startPostgres } from '../test/support/servers.ts';
import { startSystem } from '../test/support/system.ts';

const FOR_EVER = 3_000_000_000;
const folder = join('test/fixtures/releases', JSON.parse(readFileSync('package.json', 'utf8')).version);
const publicUrl = 'https://hooks.example.com';
const KEEPING = {
  delivery_retention_seconds: FOR_EVER,
  event_retention_seconds: FOR_EVER,
  disable_after_seconds: null,
};

try {
  const system = await startSystem({ DATABASE_URL: (await startPostgres()).url, HOOKLINE_PUBLIC_URL: publicUrl });
  const openapi = await ok(system.admin.get('~/openapi.json'));
  await ok(
    system.admin.put('/event-types/invoice.paid', { description: 'Paid.', schema: { type: 'object' }, example: {} }),
  );
  const workspace = await system.workspace({
    id: 'acme',
    contact_email: 'hooks@example.com',
    policy: { ...KEEPING, retry_schedule: [], destinations: ['sqs'] },
  });
  const receiver = await startReceiver(({ json }) => (json.data.fails ? 500 : 200));
  const endpoints = [
    await workspace.addEndpoint(receiver.url.replace('//', '//user:password@'), {
      format: 'combined',
      headers: { 'X-Team': 'blue' },
    }),
    await workspace.addEndpoint(receiver, {
      format: 'split',
      ordered: true,
      filter: { 'data.skip': { $exists: false } },
    }),
    await workspace.addEndpoint(receiver, { format: 'standard', rate_limit_per_second: 50 }),
  ];
  const rotation = await ok(workspace.post(`${endpoints[0].path}/rotate-secret`, { overlap_seconds: FOR_EVER }));
  // These two miss every event.
  const destination = { type: 'sqs', region: 'eu-west-1', access_key_id: 'a-key', secret_access_key: 'its-secret' };
  const disabled = [
    await workspace.addEndpoint(`${receiver.url}/hooks?token=of-the-receiver`),
    await workspace.addEndpoint(`${receiver.url}/000000000000/hooks`, { destination }),
  ];
  for (const { path } of disabled) await ok(workspace.patch(path, { status: 'disabled' }));
  // Large enough to be stored deflated, and in two shapes.
  const note = 'Paid in full. '.repeat(40);
  await workspace.publish('invoice.paid', { note });
  await workspace.publish('invoice.paid', { notes: [note] }, { data_before: { '2026-06-01': { note } } });
  await workspace.publish('invoice.paid', {}, { idempotency_key: 'first', resource_id: 'inv_1' });
  await workspace.publish('invoice.paid', { fails: true });
  for (const endpoint of endpoints) await workspace.ended(endpoint, 4);

  // A second workspace has what only an operator can see. Its freeze keeps its delivery waiting.
  await ok(system.admin.put('/formats/github', readFileSync('examples/formats/github.json', 'utf8')));
  const operatorKey = (await ok(system.admin.post('/operator-keys', { name: 'On call', role: 'admin' }))).key;
  await ok(system.admin.post('/operator-keys', { name: 'Help', role: 'support', workspaces: ['a*'], payloads: false }));
  const moved = await system.workspace({
    id: 'moved',
    policy: { ...KEEPING, formats: ['github'] },
    metadata: { plan: 'large' },
  });
  await moved.addEndpoint(receiver, {
    format: 'github',
    secret: 'the-receivers-own-secret',
    oauth2: { token_url: `${receiver.url}/token`, client_id: 'hooks', client_secret: 'of-the-client' },
  });
  await ok(system.admin.post('/freezes', { workspace_id: 'moved', reason: 'Wrong amounts' }));

  await system.processes.start.stop();
  await system.useApi((await system.run('api')).url);
  const pendingData = '{"id":9007199254740993, "p":1.10,"c":"é\\u0000"}';
  await ok(workspace.post('/events', `{"type":"invoice.paid","data":${pendingData}}`));
  await moved.publish('invoice.paid', {});

  const paths = [
    '/me',
    '/events',
    '/events?payload_version=2026-01-01',
    '/event-types',
    '/webhook-endpoints',
    ...endpoints.map(({ path }) => `${path}/deliveries`),
    ...[...endpoints, ...disabled].map(({ path }) => `${path}/missing/events`),
  ];
  const answersOf = async (caller, asked) =>
    Object.fromEntries(await Promise.all(asked.map(async (path) => [path, await ok(caller.get(path))])));
  const answers = await answersOf(workspace, paths);
  const operatorAnswers = await answersOf(system.as(operatorKey), [
    '/me',
    '/workspaces/moved',
    '/formats/github',
    '/freezes',
    '/audit-log?workspace_id=moved',
    `/usage?since=${new Date().toISOString().slice(0, 10)}`,
  ]);
  const secrets = Object.fromEntries(endpoints.map(({ format, secret }) => [format, [secret]]));
  secrets.combined.push(rotation.secret);
  const dump = execFileSync(join(postgresBinFolder(), 'pg_dump'), [
    '--no-owner',
    '--column-inserts',
    system.env.DATABASE_URL,
  ]);

  mkdirSync(folder, { recursive: true });
  const save = (name, value) => writeFileSync(join(folder, name), `${JSON.stringify(value, null, 1)}\n`);
  save('openapi.json', openapi);
  save('facts.json', {
    encryptionKey: system.env.HOOKLINE_ENCRYPTION_KEY,
    publicUrl,
    key: workspace.key,
    secrets,
    pendingData,
    answers,
    operatorKey,
    operatorAnswers,
  });
  // Without comments, psql's own commands, or settings that an older Postgres lacks.
  writeFileSync(
    join(folder, 'database.sql'),
    String(dump)
      .replace(/^(--|\\|SET |SELECT pg_catalog.set_config).*\n/gm, '')
      .replace(/\n+/g, '\n'),
  );
  console.log(`Saved ${folder}.`);
} finally {
  await stopAll();
}
