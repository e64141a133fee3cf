import { randomBytes } from 'node:crypto';
import { makeAuthority } from '../support/authority.ts';
import { ok } from '../support/caller.ts';
import { runHookline } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { prepareSystem } from '../support/system.ts';
import { CLIENT_SECRET, startTokenServer } from '../support/token-server.ts';

test('the secrets are nowhere in clear, follow a new encryption key, and go with their endpoint', async () => {
  const [own, operators] = [makeAuthority('own'), makeAuthority('operator')];
  const client = own.issue('client');
  const system = await prepareSystem({ NODE_EXTRA_CA_CERTS: operators.path });
  const first = await system.run('start');
  // The endpoint's `ca` does not know the token server, which is trusted as any other server is.
  const repeat = (response) => void response.writeHead(400).end(JSON.stringify({ error: CLIENT_SECRET }));
  const tokens = await startTokenServer(repeat, { cert: operators.cert, key: operators.key });
  const receiver = await startReceiver(200, { tls: { cert: own.cert, key: own.key, ca: own.cert, requestCert: true } });
  const policy = { retry_schedule: [], alert_after_failures: 1 };
  const workspace = await system.workspace({ contact_email: 'owner@example.com', policy });
  const endpoint = await workspace.addEndpoint(`${receiver.url}?code=in-the-query`, {
    oauth2: { ...tokens.oauth2, token_url: `${tokens.url}?key=in-the-token-url` },
    tls: { ...client.fields, ca: own.cert },
  });
  await workspace.publish();
  await first.printed(/Last error: No token came from .* It answered 400/);
  tokens.answer = () => ({ access_token: 'the-access-token' });
  await workspace.publish();
  const log = await workspace.ended(endpoint, 2);
  expect(log.map(({ status }) => status)).toEqual(['delivered', 'failed']);

  const tables = await system.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const rows = await Promise.all(tables.map(({ tablename }) => system.sql(`SELECT t::text FROM ${tablename} t`)));
  const everything = JSON.stringify([rows, endpoint, log, first.output()]);
  expect(JSON.stringify([rows, log, first.output()])).not.toMatch(/in-the-query|in-the-token-url/);
  for (const secret of [CLIENT_SECRET, btoa(`id:${CLIENT_SECRET}`), client.key.split('\n')[2], 'the-access-token'])
    expect(everything).not.toContain(secret);

  const [oldKey, newKey] = [system.env.HOOKLINE_ENCRYPTION_KEY, randomBytes(32).toString('base64')];
  const run = (command, keys) => runHookline([command], { env: { ...system.env, HOOKLINE_ENCRYPTION_KEY: keys } });
  await first.stop();
  const [before] = await system.sql('SELECT client_secret, client_key, url, oauth2 FROM endpoints');
  expect((await run('reencrypt', `${newKey},${oldKey}`)).code).toBe(0);
  for (const [column, old] of Object.entries(before)) {
    const [{ current }] = await system.sql(`SELECT ${column} AS current FROM endpoints`);
    await system.sql(`UPDATE endpoints SET ${column} = $1`, [old]);
    const { stdout, stderr } = await run('doctor', newKey);
    expect(stdout + stderr).toContain('that is not in HOOKLINE_ENCRYPTION_KEY');
    await system.sql(`UPDATE endpoints SET ${column} = $1`, [current]);
  }
  await system.useApi((await system.run('start', { HOOKLINE_ENCRYPTION_KEY: newKey })).url);
  await workspace.publish();
  expect((await workspace.ended(endpoint, 3))[0].status).toBe('delivered');
  expect(receiver.requests.at(-1).url).toBe('/hook?code=in-the-query');

  await ok(workspace.delete(endpoint.path));
  const left = await system.sql('SELECT num_nonnulls(oauth2, client_secret, tls, client_key) AS count FROM endpoints');
  expect(left).toEqual([{ count: 0 }]);
});
