import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { postgresBinFolder } from '../../apps/cli/src/servers/postgres.ts';
import { ChoreLocks, DatabaseUnavailableError, openDatabase } from '../../packages/db/src/index.ts';
import { migrate } from '../../packages/db/src/migrator/index.ts';
import { openSession, writeMigrations } from '../../packages/db/test/migrations.ts';
import { ok } from '../support/caller.ts';
import { cleanUpAfterEachTest, onCleanUp } from '../support/clean-up.ts';
import { createOutbox, publishedData } from '../support/outbox.ts';
import { runHookline } from '../support/process.ts';
import { startPostgres } from '../support/servers.ts';
import { startSynchronousStandby } from '../support/standby.ts';
import { connectSql, createDatabase, startSystem } from '../support/system.ts';
import { until } from '../support/until.ts';
import { askDoctor, startOn } from './main-flow.ts';

cleanUpAfterEachTest();

function open(url, size) {
  const db = openDatabase(url, size);
  onCleanUp(() => db.close());
  return db;
}

const sessionsOf = async (sql, name) =>
  (await sql('SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1', [name]))
    .length;

describe('synchronous_commit', () => {
  test('off loses no accepted event in a crash', async () => {
    const postgres = await startPostgres({ synchronous_commit: 'off', wal_writer_delay: '10s' });
    const system = await startOn(postgres.url);
    const workspace = await system.workspace();
    for (let n = 0; n < 30; n++) await workspace.publish();
    await postgres.stop('SIGQUIT');
    await postgres.start();
    expect(await connectSql(postgres.url)('SELECT FROM events')).toHaveLength(30);
    expect((await askDoctor(system.env)).status).toBe('ok');
  });

  test.each(['', '?pgbouncer=true'])('keeps any other value, and follows a reload, with "%s"', async (query) => {
    const postgres = await startPostgres();
    const [sql, db] = [connectSql(postgres.url), open(postgres.url + query, 1)];
    const seen = new Set();
    for (const [set, expected] of [
      ['local', 'local'],
      ['off', 'on'],
      ['remote_apply', 'remote_apply'],
    ]) {
      await sql(`ALTER SYSTEM SET synchronous_commit = ${set}`);
      await sql('SELECT pg_reload_conf()');
      await until(async () => {
        const [{ synchronousCommit }] = await db.rows('SHOW synchronous_commit', []);
        seen.add(synchronousCommit);
        return synchronousCommit === expected;
      });
    }
    expect(seen).not.toContain('off');
  });
});

describe('after a restore', () => {
  const run = (program, args, input = undefined) => execFileSync(join(postgresBinFolder(), program), args, { input });
  const expired = { status: 410, body: { error: { code: 'CURSOR_EXPIRED' } } };

  test('a cursor from after the dump is 410 for good, and one from before it goes on', async () => {
    const first = await startSystem({}, ['api']);
    const workspace = await first.workspace();
    await workspace.publish();
    const dump = run('pg_dump', ['--format=custom', first.env.DATABASE_URL]);
    for (let n = 0; n < 3; n++) await workspace.publish();
    const [good, lost] = [await ok(workspace.get('/events?limit=1')), await ok(workspace.get('/events'))];

    const DATABASE_URL = await createDatabase('template0');
    run('pg_restore', [`--dbname=${DATABASE_URL}`], dump);
    const reader = (await startSystem({ DATABASE_URL }, ['api'])).as(workspace.key);
    const ids = [];
    for (let n = 0; n < 5; n++) {
      ids.push((await ok(reader.post('/events', { type: 't', data: n }))).id);
      for (const order of ['asc', 'desc'])
        expect(await reader.get(`/events?order=${order}&cursor=${lost.next_cursor}`)).toMatchObject(expired);
    }
    const page = await ok(reader.get(`/events?cursor=${good.next_cursor}`));
    expect(page.data.map(({ id }) => id)).toEqual(ids);
    expect((await ok(reader.get(`/events?cursor=${page.next_cursor}`))).data).toEqual([]);
  });

  test("of a dump of 0.2.0, that release's cursors hold only as far as the dump went", async () => {
    const read = (name) => readFileSync(`test/fixtures/releases/0.2.0/${name}`, 'utf8');
    const { encryptionKey, key } = JSON.parse(read('facts.json'));
    const env = { DATABASE_URL: await createDatabase('template0'), HOOKLINE_ENCRYPTION_KEY: encryptionKey };
    await connectSql(env.DATABASE_URL)(read('database.sql'));
    expect((await runHookline(['migrate'], { env })).code).toBe(0);
    const reader = (await startSystem(env, ['api'])).as(key);
    const [list, head] = atob((await ok(reader.get('/events'))).next_cursor).split(' ');
    const { id } = await ok(reader.post('/events', { type: 't', data: 1 }));
    const after = (sequence) =>
      reader.get(`/events?cursor=${Buffer.from(`${list} ${sequence}`).toString('base64url')}`);
    expect((await ok(after(Number(head)))).data).toMatchObject([{ id }]);
    expect(await after(Number(head) + 1)).toMatchObject(expired);
  });
});

test.each(['', '?pgbouncer=true'])(
  'while a synchronous standby is away, a pool with "%s" keeps to its size and goes on reading',
  async (query) => {
    const primary = await startPostgres();
    const [sql, db] = [connectSql(primary.url), open(primary.url + query, 5)];
    await sql('CREATE TABLE things (n int)');
    const standby = await startSynchronousStandby(primary);
    await standby.stop();
    const write = () => db.rows('INSERT INTO things VALUES (1)', []).catch((error) => error);
    let failures;
    for (let round = 0; round < 3; round++) {
      failures = await Promise.all(Array.from({ length: 8 }, write));
      expect(failures).toEqual(Array(8).fill(expect.any(DatabaseUnavailableError)));
      expect(await sessionsOf(sql, 'hookline')).toBeLessThanOrEqual(5);
    }
    expect(failures[0].message).toContain('synchronous standby');
    // Nothing shows before the standby has it.
    expect(await db.rows('SELECT FROM things', [])).toEqual([]);

    await standby.start();
    await until(async () => Array.isArray(await write()));
    await Promise.all([1, 2, 3, 4].map(() => db.rows('SELECT pg_sleep(0.1)', [])));
    expect(await sessionsOf(sql, 'hookline')).toBe(4);
  },
);

describe('the relay', () => {
  async function startRelay(outbox) {
    const system = await startSystem({}, ['api']);
    const settings = { HOOKLINE_URL: system.url, HOOKLINE_OUTBOX_URL: outbox.url, HOOKLINE_METRICS_PORT: '0' };
    return { system, workspace: await system.workspace(), relay: await system.run('relay', settings) };
  }

  test('keeps to four connections while its table is locked', async () => {
    const outbox = await createOutbox();
    const { system, workspace, relay } = await startRelay(outbox);
    const lock = await openSession(outbox.url, 'BEGIN; LOCK hookline_outbox');
    for (let round = 0; round < 2; round++) {
      await Promise.all([1, 2, 3, 4].map(async () => (await fetch(`${relay.metricsUrl}/metrics`)).text()));
      expect(await sessionsOf(outbox.sql, 'hookline relay')).toBeLessThanOrEqual(4);
    }
    await lock.query('COMMIT');
    await outbox.insertMany(workspace.id, 1);
    await outbox.drained();
    expect(await publishedData(system, workspace.id)).toHaveLength(1);
  });

  test("does not wait for the standby of the application's database", async () => {
    const primary = await startPostgres();
    const outbox = await createOutbox(primary.url);
    await (await startSynchronousStandby(primary)).stop();
    const { system, workspace } = await startRelay(outbox);
    await outbox.sql(`SET LOCAL synchronous_commit = local;
      INSERT INTO hookline_outbox (workspace_id, type, data) VALUES ('${workspace.id}', 't', '1')`);
    await outbox.drained();
    expect(await publishedData(system, workspace.id)).toEqual(['1']);
  });
});

test('/readyz is 503 and doctor fails while publishes find the disk full, and it recovers with no publish', async () => {
  const system = await startSystem({}, ['api']);
  const workspace = await system.workspace();
  // As on a real full disk, whatever needs no new page goes on working.
  await system.sql(`
    CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
    CREATE SEQUENCE refusals;
    CREATE TRIGGER no_room BEFORE INSERT ON events FOR EACH ROW WHEN (nextval('refusals') > 0) EXECUTE FUNCTION no_room()`);
  const readiness = async () => (await system.as().get('~/readyz')).status;
  const refusals = async () => Number((await system.sql('SELECT last_value FROM refusals'))[0].last_value);
  expect((await workspace.post('/events', { type: 't', data: 1 })).status).toBe(503);
  const ofPublishing = await refusals();
  await until(async () => (expect(await readiness()).toBe(503), (await refusals()) > ofPublishing));
  expect(await askDoctor(system.env, 'writing')).toMatchObject({
    status: 'fail',
    detail: expect.stringContaining('make room'),
  });

  await system.sql('DROP TRIGGER no_room ON events');
  await until(async () => (await readiness()) === 200);
  expect((await askDoctor(system.env, 'writing')).status).toBe('ok');
  expect(await system.sql('SELECT FROM events')).toEqual([]);
});

test('doctor names a table on which the user has not been granted its rights', async () => {
  const url = await createDatabase();
  const user = new URL(url).pathname.slice(1);
  await connectSql(url)(`CREATE ROLE ${user} LOGIN PASSWORD 'secret';
    GRANT ALL ON ALL TABLES IN SCHEMA public TO ${user}; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO ${user};
    REVOKE DELETE ON notices FROM ${user}`);
  const finding = await askDoctor({ DATABASE_URL: url.replace(/\/\/.*@/, `//${user}:secret@`) }, 'writing');
  expect(finding).toMatchObject({ status: 'fail', detail: expect.stringContaining('lacks rights on notices.') });
});

test("Postgres 17's transaction_timeout is an outage, and cuts short neither a migration nor a chore", async () => {
  const { PATH } = process.env;
  process.env.PATH = postgresBinFolder('17') + delimiter + PATH;
  const postgres = await startPostgres({ fsync: 'off' }).finally(() => (process.env.PATH = PATH));
  const url = `${postgres.url}?options=-c%20transaction_timeout%3D500`;
  const db = open(url, 3);
  await expect(db.rows('SELECT pg_sleep(1)', [])).rejects.toEqual(
    expect.objectContaining({ constructor: DatabaseUnavailableError, sqlState: '25P04' }),
  );
  const slowIndex = `CREATE FUNCTION slow(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n FROM pg_sleep(1)';
    CREATE TABLE things AS SELECT 1 AS n;\nCREATE INDEX CONCURRENTLY IF NOT EXISTS slowly ON things (slow(n));`;
  expect(await migrate(url, writeMigrations({ '1_index': slowIndex }))).toEqual(['1_index']);
  const chore = () => connectSql(postgres.url)('SELECT pg_sleep(1)');
  expect(await new ChoreLocks(db).runAlone('long', chore)).toBe(true);
});
