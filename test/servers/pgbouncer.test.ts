import { openDatabase } from '@hookline/db';
import { cleanUpAfterEachTest, onCleanUp } from '../support/clean-up.ts';
import { startPgBouncer } from '../support/pgbouncer.ts';
import { runHookline } from '../support/process.ts';
import { startRelay } from '../support/relay.ts';
import { connectSql, createDatabase } from '../support/system.ts';
import { until } from '../support/until.ts';
import { askDoctor, expectMainFlow, expectRefusal, startOn } from './main-flow.ts';

cleanUpAfterEachTest();

const LOCKS = `SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
               WHERE locktype = 'advisory' AND datname = current_database()`;
const SET_FOR_SESSION = `SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'`;

test.each([
  ['transaction', '?pgbouncer=true&schema=hooks', '28'],
  ['transaction', '', '28'],
  ['session', '?pgbouncer=true', '20'],
])('%s pooling, with "%s", runs the migrator, the main flow and the chores', async (mode, query, poolSize) => {
  const direct = await createDatabase('template0');
  const url = (await startPgBouncer(direct, mode)) + query;
  const system = await startOn(url, { HOOKLINE_DATABASE_POOL_SIZE: poolSize });
  await expectMainFlow(system);
  expect(await system.running.stop()).toBe(0);
  expect(await connectSql(direct)(LOCKS)).toEqual([]);
  expect((await askDoctor(system.env)).detail).toContain('behind a pooler');
});

test('migrators at once leave no lock and no setting on the sessions that others get', async () => {
  const direct = await createDatabase('template0');
  const pooled = await startPgBouncer(direct, 'transaction');
  const env = { DATABASE_URL: `${pooled}?pgbouncer=true&schema=hooks` };
  const runs = await Promise.all([1, 2].map(() => runHookline(['migrate'], { env })));
  expect(runs).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(await connectSql(direct)(LOCKS)).toEqual([]);
  expect(await connectSql(pooled)(SET_FOR_SESSION)).toEqual([]);
});

test('no setting stays on its sessions when an address is pointed at it while a process runs', async () => {
  const direct = await createDatabase('template0');
  const [pooled, relay] = [await startPgBouncer(direct, 'transaction'), await startRelay(direct)];
  const db = openDatabase(relay.url, 1);
  onCleanUp(() => db.close());
  expect(await db.installation()).toMatchObject({ pooled: false });
  relay.pointAt(pooled);
  await expect(db.rows('SELECT pg_terminate_backend(pg_backend_pid())', [])).rejects.toThrow('terminating');
  expect(await db.rows(`SELECT current_setting('lock_timeout') AS timeout`, [])).toEqual([{ timeout: '4s' }]);
  expect(await connectSql(pooled)(SET_FOR_SESSION)).toEqual([]);
});

test("a killed janitor's lock does not stay on the pooler's session", async () => {
  const direct = await createDatabase();
  const sql = connectSql(direct);
  const system = await startOn(await startPgBouncer(direct, 'transaction'));
  await until(async () => {
    system.running.signal('SIGSTOP');
    if ((await sql(LOCKS)).length > 0) return true;
    system.running.signal('SIGCONT');
  });
  await system.running.stop('SIGKILL');
  await until(async () => (await sql(LOCKS)).length === 0);
});

test.each([
  [(url) => `${url}?options=-c%20work_mem%3D8MB`, /DATABASE_URL.*options.*remove that parameter/],
  [(url) => url.replace(/:\w+@/, ':wrong@'), /DATABASE_URL.*correct the user and password/],
  [(url) => `${url}_other`, /DATABASE_URL.*create that database/],
])('what PgBouncer refuses stops the process with the cause: %#', async (change, pattern) => {
  const url = await startPgBouncer(await createDatabase(), 'transaction');
  await expectRefusal({ DATABASE_URL: change(url) }, pattern);
});
