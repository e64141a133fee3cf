import { randomBytes } from 'node:crypto';
import { connectSql, createDatabase } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';
import { Keyring } from '../src/keyring.ts';
import { migrate } from '../src/migrator/index.ts';
import { openSession, writeMigrations } from './migrations.ts';

const TABLES = `
  CREATE TABLE things (n int); INSERT INTO things SELECT generate_series(1, 1000);
  CREATE TABLE moved_things (n int PRIMARY KEY, note text);`;
const INDEX = '-- Why.\nCREATE INDEX CONCURRENTLY IF NOT EXISTS things_n ON things (n);\n';
const MOVE = {
  'remaining.sql': 'SELECT count(*) AS remaining FROM things',
  'migration.sql': `
    SET LOCAL jit = off;
    WITH batch AS (DELETE FROM things WHERE n IN (SELECT n FROM things ORDER BY n LIMIT 300) RETURNING n),
         copied AS (INSERT INTO moved_things SELECT n FROM batch)
    SELECT count(*) AS moved FROM batch;
    -- The end.`,
};

async function prepare() {
  const url = await createDatabase('template0');
  await migrate(url, writeMigrations({ '1_tables': TABLES }));
  const sql = connectSql(url);
  return {
    url,
    sql,
    run: (migrations, options = undefined) => migrate(url, writeMigrations(migrations), options),
    recorded: async () =>
      (await sql('SELECT migration_name AS name FROM _prisma_migrations ORDER BY 1')).map(({ name }) => name),
    /** Gives the id of a session once it waits for a lock. */
    waiter: () =>
      until(async () => {
        const query = `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
        return (await sql(query))[0]?.pid;
      }),
  };
}

test.each([
  ['DELETE FROM things; SELECT 1 / 0', /2_bad failed: division by zero/],
  [{ ...MOVE, 'migration.sql': 'DELETE FROM things' }, /2_bad failed: .*"moved"/],
])('a wrong migration is named, undone and not recorded: %#', async (migration, message) => {
  const { sql, run, recorded } = await prepare();
  await expect(run({ '2_bad': migration })).rejects.toThrow(message);
  expect(await recorded()).toEqual(['1_tables']);
  expect(await sql('SELECT FROM things')).toHaveLength(1000);
});

test('a concurrent index is built, also in place of an invalid one that a cut-off build left', async () => {
  const { sql, run } = await prepare();
  await expect(sql('CREATE UNIQUE INDEX CONCURRENTLY things_n ON things ((n % 2))')).rejects.toThrow('unique');
  expect(await run({ '2_index': INDEX })).toEqual(['2_index']);
  expect(await sql(`SELECT indisvalid, indisunique FROM pg_index WHERE indrelid = 'things'::regclass`)).toEqual([
    { indisvalid: true, indisunique: false },
  ]);
});

test("a step gets the keyring, and shares its migration's transaction", async () => {
  const { sql, run, recorded } = await prepare();
  const encryptionKeys = [randomBytes(32).toString('base64')];
  const migrations = { '2_notes': 'INSERT INTO moved_things VALUES (1)' };
  const encrypt = (tx, keyring) => tx.rows('UPDATE moved_things SET note = $1', [keyring.encrypt('plain', 'one')]);
  const steps = { '2_notes': encrypt };
  await expect(run(migrations, { steps })).rejects.toThrow('2_notes failed');
  expect([await sql('SELECT FROM moved_things'), await recorded()]).toEqual([[], ['1_tables']]);
  await run(migrations, { steps, encryptionKeys });
  const [{ note }] = await sql('SELECT note FROM moved_things');
  expect(new Keyring(encryptionKeys).decrypt(note, 'one')).toBe('plain');
});

test('batches that were committed before a cut stay, and the next run moves the rest', async () => {
  const { url, sql, run, recorded, waiter } = await prepare();
  const seen = [];
  const onProgress = ({ stage, moved, total }) => seen.push(stage === 'moving' ? `${moved} of ${total}` : stage);
  const blocker = await openSession(url, 'BEGIN; SELECT FROM things WHERE n = 601 FOR UPDATE');
  const failure = run({ '2_move': MOVE }, { onProgress }).catch((error) => error);
  await sql('SELECT pg_terminate_backend($1)', [await waiter()]);
  expect((await failure).message).toContain('2_move failed');
  expect(await sql('SELECT FROM moved_things')).toHaveLength(600);
  expect(await recorded()).toEqual(['1_tables']);

  await blocker.query('COMMIT');
  expect(await run({ '2_move': MOVE }, { onProgress })).toEqual(['2_move']);
  expect(seen).toEqual(['300 of 1000', '600 of 1000', '300 of 400', '400 of 400', 'applied']);
  expect(await sql('SELECT FROM moved_things')).toHaveLength(1000);
});

test('a migration that loses a deadlock is run again', async () => {
  const { url, run, waiter } = await prepare();
  const other = await openSession(url, `BEGIN; SET LOCAL deadlock_timeout = '1min'; LOCK moved_things`);
  const migrating = run({ '2_locks': 'LOCK things; LOCK moved_things' });
  await waiter();
  await other.query('LOCK things; COMMIT');
  expect(await migrating).toEqual(['2_locks']);
});

test('in an upgrade the services are stopped first, and a fence goes ahead of older migrations', async () => {
  const { url, run, recorded } = await prepare();
  const stops = [];
  const beforeUpgrade = async () => void stops.push(await recorded());
  const migrations = { '2_index': INDEX, '3_shut_out_older_releases': 'SELECT 1' };
  expect(await run(migrations, { beforeUpgrade })).toEqual(['3_shut_out_older_releases', '2_index']);
  await run(migrations, { beforeUpgrade });
  await migrate(`${url}?schema=new`, writeMigrations({ '1_tables': TABLES }), { beforeUpgrade });
  expect(stops).toEqual([['1_tables']]);
});

test('migrators at once all succeed, and apply each migration once', async () => {
  const url = await createDatabase('template0');
  const sql = connectSql(url);
  await sql(`ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_isolation = 'serializable'`);
  const migrations = { '1_tables': TABLES, '2_index': INDEX, '3_move': MOVE, '4_drop': 'DROP TABLE things' };
  const folder = writeMigrations(migrations);
  const all = await Promise.all([1, 2, 3].map(() => migrate(url, folder)));
  expect(all.flat().sort((a, b) => a.localeCompare(b))).toEqual(Object.keys(migrations));
  expect(await sql('SELECT FROM moved_things')).toHaveLength(1000);
});
