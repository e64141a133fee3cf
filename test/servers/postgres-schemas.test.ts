import { readFileSync } from 'node:fs';
import { ChoreLocks, openDatabase, withHistoryLock } from '@hookline/db';
import { ok } from '../support/caller.ts';
import { cleanUpAfterEachTest, onCleanUp } from '../support/clean-up.ts';
import { runHookline } from '../support/process.ts';
import { connectSql, createDatabase, prepareSystem } from '../support/system.ts';
import { askDoctor, expectMainFlow, expectRefusal, startOn } from './main-flow.ts';

cleanUpAfterEachTest();

const migrate = (DATABASE_URL) => runHookline(['migrate'], { env: { DATABASE_URL } });
const tablesIn = async (url, schema) =>
  (await connectSql(url)('SELECT tablename FROM pg_tables WHERE schemaname = $1', [schema])).map(
    (row) => row.tablename,
  );

function open(url) {
  const db = openDatabase(url, 5);
  onCleanUp(() => db.close());
  return db;
}

async function databaseWith(statements) {
  const url = await createDatabase('template0');
  await connectSql(url)(statements);
  return url;
}

test("two Hooklines in two schemas, beside an application's tables, do not notice each other", async () => {
  const url = await databaseWith('CREATE TABLE events (n int)');
  const urls = [`${url}?schema=first`, `${url}?schema=Second%20one`];
  const [first, second] = await Promise.all(urls.map((each) => startOn(each)));
  await Promise.all([first, second].map(expectMainFlow));
  const { id } = await first.workspace();
  expect((await second.admin.get(`/workspaces/${id}`)).status).toBe(404);
  expect(await tablesIn(url, 'public')).toEqual(['events']);
  expect(await tablesIn(url, 'Second one')).toContain('_prisma_migrations');

  const [one, same, other] = [urls[0], urls[0], urls[1]].map(open);
  const chore = (db, work = async () => {}) => new ChoreLocks(db).runAlone('a chore', work);
  expect(await chore(one, async () => expect([await chore(same), await chore(other)]).toEqual([false, true]))).toBe(
    true,
  );
  expect(await withHistoryLock(one, 1, () => withHistoryLock(other, 1, async () => 'both'))).toBe('both');
});

test('a named schema gets tables of its own beside a newer Hookline in public', async () => {
  const url = await createDatabase();
  expect((await migrate(`${url}?schema=second`)).code).toBe(0);
  expect(await tablesIn(url, 'second')).toContain('events');
});

test('without the parameter, search_path decides', async () => {
  const url = await databaseWith('CREATE SCHEMA mine');
  await expectMainFlow(await startOn(`${url}?options=-c%20search_path%3Dmine`));
  expect(await tablesIn(url, 'public')).toEqual([]);
  await expectRefusal({ DATABASE_URL: `${url}?options=-c%20search_path%3Dnone` }, /search_path.*\?schema=/);
});

test('the tables that release 0.1.0 made in spite of ?schema= stay in use, with a warning', async () => {
  const read = (name) => readFileSync(`test/fixtures/releases/0.1.0/${name}`, 'utf8');
  const { encryptionKey, key, answers } = JSON.parse(read('facts.json'));
  const url = await databaseWith(read('database.sql'));
  // Only the API runs, so nothing is sent to the recorded endpoints.
  const env = { DATABASE_URL: `${url}?schema=hooks`, HOOKLINE_ENCRYPTION_KEY: encryptionKey };
  expect((await runHookline(['migrate'], { env })).stderr).toMatch(/names the schema hooks.*0\.1\.0 made in public/);
  const system = await prepareSystem(env);
  await (await system.run('api')).printed(/0\.1\.0 made in public/);
  for (const [path, answer] of Object.entries(answers))
    expect(await ok(system.as(key).get(path))).toMatchObject(answer);
  expect(await askDoctor(system.env)).toMatchObject({ status: 'warn', detail: expect.stringContaining('0.1.0') });
  expect(await tablesIn(url, 'hooks')).toEqual([]);

  expect((await migrate(`${url}?schema=hooks&options=-c%20search_path%3Dhooks`)).code).toBe(0);
  expect(await tablesIn(url, 'hooks')).toContain('events');
  expect((await open(`${url}?schema=hooks`).installation()).schema).toBe('hooks');
});

test("start writes nothing among someone else's tables, and migrate goes ahead with a warning", async () => {
  const url = await databaseWith('CREATE TABLE users (n int)');
  await expectRefusal({ DATABASE_URL: url }, /users.*\?schema=.*hookline migrate/);
  expect(await tablesIn(url, 'public')).toEqual(['users']);
  expect(await migrate(url)).toMatchObject({ code: 0, stderr: expect.stringMatching(/Warning.*users.*\?schema=/) });
  await expectMainFlow(await startOn(url));
});

test("an extension's tables are nobody else's", async () => {
  const url = await databaseWith('CREATE TABLE shapes (n int); ALTER EXTENSION plpgsql ADD TABLE shapes');
  await startOn(url);
  expect(await tablesIn(url, 'public')).toContain('events');
});

test('a user that may not create a schema is told so, and works in one that it owns', async () => {
  const url = await createDatabase('template0');
  const [sql, user] = [connectSql(url), new URL(url).pathname.slice(1)];
  await sql(`CREATE ROLE ${user} LOGIN PASSWORD 'secret'`);
  const restricted = `${url.replace(/\/\/.*@/, `//${user}:secret@`)}?schema=hooks`;
  expect(await migrate(restricted)).toMatchObject({ code: 1, stderr: expect.stringMatching(/denied.*grant.*\.\n$/) });
  await sql(`CREATE SCHEMA hooks AUTHORIZATION ${user}`);
  await expectMainFlow(await startOn(restricted));
});

test('a user that may only read and write rows can start, once the owner has migrated', async () => {
  const url = await createDatabase('template0');
  const user = new URL(url).pathname.slice(1);
  await migrate(`${url}?schema=hooks`);
  await connectSql(url)(
    `CREATE ROLE ${user} LOGIN PASSWORD 'secret'; GRANT USAGE ON SCHEMA hooks TO ${user};
     GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA hooks TO ${user}`,
  );
  const restricted = `${url.replace(/\/\/.*@/, `//${user}:secret@`)}?schema=hooks`;
  const { env } = await prepareSystem({ DATABASE_URL: restricted });
  expect((await runHookline(['start'], { env })).stderr).toMatch(/^.*denied for sequence.*grant.*\.\n$/);
  await connectSql(url)(`GRANT USAGE, SELECT ON ALL SEQUENCES IN SCHEMA hooks TO ${user}`);
  await expectMainFlow(await startOn(restricted));
});

test.each(['a'.repeat(64), 'hooks?pgbouncer=true'])('the schema name %s is refused', async (name) => {
  await expectRefusal({ DATABASE_URL: `${await createDatabase()}?schema=${name}` }, /\?schema= is not/);
});
