import { chmodSync, statSync, chownSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { makeCertificate } from '../support/certificate.ts';
import { cleanUpAfterEachTest } from '../support/clean-up.ts';
import { runHookline } from '../support/process.ts';
import { listenOnLoopback } from '../support/receiver.ts';
import { startPostgres, temporaryFolder } from '../support/servers.ts';
import { startSynchronousStandby } from '../support/standby.ts';
import { connectSql, createDatabase } from '../support/system.ts';
import { until } from '../support/until.ts';
import { askDoctor, expectMainFlow, expectRefusal, startOn } from './main-flow.ts';

cleanUpAfterEachTest();

const nameOf = (url) => new URL(url).pathname.slice(1);

test("the database's settings and ?options= change no result", async () => {
  const url = await createDatabase('template0');
  for (const setting of [
    `DateStyle = 'SQL, DMY'`,
    `TimeZone = 'America/New_York'`,
    `default_transaction_isolation = 'serializable'`,
    `bytea_output = 'escape'`,
    'array_nulls = off',
  ])
    await connectSql(url)(`ALTER DATABASE ${nameOf(url)} SET ${setting}`);
  const system = await startOn(`${url}?options=-c%20TimeZone%3DAsia/Kolkata`);
  await expectMainFlow(system);
  const [{ seconds }] = await system.sql(
    'SELECT extract(epoch FROM now() - max(created_at)) AS seconds FROM endpoints',
  );
  expect(Math.abs(seconds)).toBeLessThan(600);
});

test('five connections are enough for all services in one process, and no more are opened', async () => {
  const url = await createDatabase('template0');
  const [sql, user] = [connectSql(url), nameOf(url)];
  await sql(`CREATE ROLE ${user} LOGIN PASSWORD 'secret' CONNECTION LIMIT 5; ALTER DATABASE ${user} OWNER TO ${user}`);
  const system = await startOn(url.replace(/\/\/.*@/, `//${user}:secret@`), { HOOKLINE_DATABASE_POOL_SIZE: '5' });
  await expectMainFlow(system);
  expect(await system.running.stop()).toBe(0);
  expect(system.running.output()).not.toContain('too many connections');
  const { detail } = await askDoctor({ ...system.env, HOOKLINE_DATABASE_POOL_SIZE: '' });
  expect(detail).toMatch(/only 5 connections.*HOOKLINE_DATABASE_POOL_SIZE/);
});

test('a first install is refused a database that cannot store all text', async () => {
  const url = await createDatabase(`template0 ENCODING 'LATIN1'`);
  await expectRefusal({ DATABASE_URL: url }, /encoding LATIN1.*UTF8/);
});

test.each(['sslcrl=revoked.pem', 'require_auth=scram-sha-256', 'channel_binding=required'])(
  '%s is refused, and not ignored',
  async (parameter) => {
    const env = { DATABASE_URL: `${await createDatabase()}?${parameter}` };
    const stderr = expect.stringContaining(parameter.split('=')[0]);
    expect(await runHookline(['migrate'], { env })).toMatchObject({ code: 1, stderr });
  },
);

test('a message names the variable that the URL came from, and not the password', async () => {
  const url = await createDatabase();
  const settings = { DATABASE_URL: url, HOOKLINE_DATABASE_URL: url.replace(/:\w+@/, ':not-it@') };
  await expectRefusal(settings, /^(?!.*not-it).*HOOKLINE_DATABASE_URL.*correct the user and password/);
});

test.each(['prefer', 'require'])('sslmode=%s to a server without TLS is named', async (mode) => {
  await expectRefusal({ DATABASE_URL: `${await createDatabase()}?sslmode=${mode}` }, /sslmode=disable/);
});

describe('a server with TLS and a Unix socket', () => {
  const { path, cert, key } = makeCertificate();
  const sockets = temporaryFolder();
  let postgres;

  beforeAll(async () => {
    chmodSync(sockets, 0o777);
    postgres = await startPostgres({ unix_socket_directories: `"${sockets}"` });
    const { uid, gid } = statSync(postgres.folder);
    for (const [name, content] of Object.entries({ 'server.crt': cert, 'server.key': key })) {
      writeFileSync(join(postgres.folder, 'data', name), content, { mode: 0o600 });
      chownSync(join(postgres.folder, 'data', name), uid, gid);
    }
    await connectSql(postgres.url)('ALTER SYSTEM SET ssl = on');
    await postgres.stop();
    await postgres.start();
  });

  test('is reached at the socket by a URL without a host', async () => {
    const { password, port } = new URL(postgres.url);
    const url = `postgresql://hookline:${password}@/postgres?host=${encodeURIComponent(sockets)}&port=${port}`;
    const system = await startOn(url);
    const ours = `SELECT DISTINCT client_addr FROM pg_stat_activity WHERE application_name = 'hookline'`;
    expect(await system.sql(ours)).toEqual([{ client_addr: null }]);
    expect(await askDoctor(system.env)).toMatchObject({ status: 'ok', detail: expect.stringContaining(sockets) });
  });

  test('is verified with sslmode=require, and works once its authority is trusted', async () => {
    const url = `${await createDatabase('template0', postgres.url)}?sslmode=require`;
    await expectRefusal({ DATABASE_URL: url }, /certificate.*sslrootcert or NODE_EXTRA_CA_CERTS/);
    await expectRefusal({ DATABASE_URL: `${url}&sslrootcert=missing.pem` }, /correct the path in sslrootcert/);
    const system = await startOn(url, { NODE_EXTRA_CA_CERTS: path });
    await expectMainFlow(system);
    expect(system.running.stderr()).toBe('');
    expect((await askDoctor({ DATABASE_URL: `${url}&sslrootcert=${encodeURIComponent(path)}` })).status).toBe('ok');
  });

  test('is verified by the authorities of the system or of Node, with sslrootcert=system', async () => {
    const DATABASE_URL = `${await createDatabase('template0', postgres.url)}?sslrootcert=system`;
    expect((await askDoctor({ DATABASE_URL })).detail).toMatch(/self.signed certificate/);
    for (const name of ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'])
      expect((await runHookline(['migrate'], { env: { DATABASE_URL, [name]: path } })).code).toBe(0);
  });

  test('takes channel_binding=require only with TLS, and with a login that binds the channel', async () => {
    const ask = (url, more = '') =>
      askDoctor({ DATABASE_URL: `${url}?channel_binding=require${more}`, NODE_EXTRA_CA_CERTS: path });
    const refused = { status: 'fail', detail: expect.stringContaining('did not log in with channel binding') };
    const url = await createDatabase('template0', postgres.url);
    expect((await ask(url)).status).toBe('ok');
    expect(await ask(url, '&sslmode=disable')).toMatchObject(refused);

    const methods = ['trust', 'password', 'md5'];
    const sql = connectSql(postgres.url);
    for (const method of methods)
      await sql(`SET LOCAL password_encryption = md5; CREATE ROLE by_${method} LOGIN PASSWORD 'secret'`);
    const rules = join(postgres.folder, 'data', 'pg_hba.conf');
    const added = methods.map((method) => `host all by_${method} all ${method}\n`).join('');
    writeFileSync(rules, added + readFileSync(rules, 'utf8'));
    await postgres.stop();
    await postgres.start();
    for (const method of methods)
      expect(await ask(url.replace(/\/\/.*@/, `//by_${method}:secret@`))).toMatchObject(refused);
  });

  test('is sent its name, by which a provider may route', async () => {
    const names = new Set();
    // Postgres does not tell the name, so TLS ends in front of it, after the protocol's request for TLS.
    const front = createServer((socket) =>
      socket.once('data', () => {
        socket.write('S');
        const secure = new TLSSocket(socket, { isServer: true, cert, key }).on('error', () => {});
        secure.on('secure', () => names.add(secure.servername));
        const server = connect(Number(new URL(postgres.url).port), '127.0.0.1').on('error', () => {});
        secure.pipe(server).pipe(secure);
      }),
    );
    const url = postgres.url.replace(/@[^/]+/, `@localhost:${await listenOnLoopback(front)}`);
    await startOn(`${url}?sslmode=verify-full`, { NODE_EXTRA_CA_CERTS: path });
    expect([...names]).toEqual(['localhost']);
  });
});

test('a standby is refused at start-up, and /readyz is 503 while commits wait for one', async () => {
  const primary = await startPostgres();
  const system = await startOn(primary.url);
  const standby = await startSynchronousStandby(primary);
  await expectRefusal({ DATABASE_URL: standby.url }, /DATABASE_URL.*read-only.*primary/);
  const readiness = async () => (await system.as().get('~/readyz')).status;
  await standby.stop();
  expect(await readiness()).toBe(503);
  await standby.start();
  await until(async () => (await readiness()) === 200);
});
