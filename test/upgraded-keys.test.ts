import { readFileSync } from 'node:fs';
import { ok } from './support/caller.ts';
import { startMailServer } from './support/mail-server.ts';
import { runHookline } from './support/process.ts';
import { ADMIN_KEY, connectSql, createDatabase, startSystem } from './support/system.ts';
import { until } from './support/until.ts';

const read = (name) => readFileSync(`test/fixtures/releases/0.2.0/${name}`, 'utf8');
const env = {
  DATABASE_URL: await createDatabase('template0'),
  HOOKLINE_ENCRYPTION_KEY: JSON.parse(read('facts.json')).encryptionKey,
};

// What 0.2.0 left of a revocation, a rotation and an email that its server never took.
await connectSql(env.DATABASE_URL)(`${read('database.sql')};
  SET search_path = public;
  UPDATE endpoints SET external_id = 'rotated' WHERE id = (
    SELECT min(e.id) FROM endpoints e JOIN workspaces w ON w.key = workspace_key WHERE w.id = 'acme' AND format = 'combined'
  );
  INSERT INTO audit_entries (id, created_at, actor_kind, by_operator, action, workspace_id, target_id, fields)
  SELECT 'aud_1', now(), 'admin', true, 'revokeApiKey', 'acme', 'key_gone', '{}'::text[] UNION ALL
  SELECT 'aud_2', now(), 'key', false, 'rotateSecret', 'acme', id, '{}' FROM endpoints WHERE external_id = 'rotated';
  INSERT INTO emails (id, workspace_key, recipient, subject, text, html, created_at, next_attempt_at)
  SELECT 'mail_1', key, 'late@example.com', 'Late', '', '', now() - interval '30 days', now() FROM workspaces WHERE id = 'acme'`);
await runHookline(['migrate'], { env });
const mailServer = await startMailServer();
const system = await startSystem({ ...env, SMTP_URL: mailServer.url }, ['api', 'janitor']);

test('an import brings back nothing that 0.2.0 may have revoked or rotated away', async () => {
  const key = 'a-key-that-was-revoked-in-0.2.0';
  const lines = [
    { id: 'acme', name: 'Acme', api_keys: [{ key, scopes: ['read'] }] },
    { workspace_id: 'acme', external_id: 'rotated', url: 'http://127.0.0.1/', events: ['none'], secret: 'leaked' },
  ];
  const { code, stdout } = await runHookline(['import', '--update', '--dry-run', '--json'], {
    input: lines.map((line) => JSON.stringify(line)).join('\n'),
    env: { HOOKLINE_URL: system.url, HOOKLINE_KEY: ADMIN_KEY },
  });
  const outcomes = stdout.match(/.+/g).map((line) => JSON.parse(line));
  expect([code, outcomes.map(({ refused }) => refused)]).toEqual([
    1,
    [[expect.stringMatching(/^api_keys.*before release 0.3.0/)], [expect.stringMatching(/^secret: .*before release/)]],
  ]);
  expect(outcomes.flatMap(({ changed }) => changed).join()).not.toMatch(/api_keys|secret/);
  await ok(system.admin.post('/workspaces/acme/api-keys', { key, scopes: ['read'] }));
});

test('an operator key of 0.2.0 gets its maker from the audit log', async () => {
  expect((await ok(system.admin.get('/operator-keys'))).data).toMatchObject([{ created_by: 'admin' }]);
});

test('an email that 0.2.0 left unsent goes, however old it is', async () => {
  expect(await until(() => mailServer.to('late@example.com')[0])).toMatchObject({
    text: expect.stringContaining('Late'),
  });
});
