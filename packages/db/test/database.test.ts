import { connect, createServer } from 'node:net';
import { onCleanUp } from '../../../test/support/clean-up.ts';
import { listenOnLoopback } from '../../../test/support/receiver.ts';
import { createDatabase } from '../../../test/support/system.ts';
import { until } from '../../../test/support/until.ts';
import { DatabaseUnavailableError, openDatabase, StatementError } from '../src/index.ts';

const db = openDatabase(await createDatabase(), 28);
onCleanUp(() => db.close());
const notice = (id) => ({ id, type: 't', data: '{}' });
const byModel = (sql, id) => sql.models((m) => m.notice.create({ data: notice(id) }));
const bySql = (sql, id) => sql.rows(`INSERT INTO notices VALUES ($1, 't', '{}')`, [id]);

test('models and SQL share a transaction, and many at once stay apart', async () => {
  const run = (n) =>
    db.transaction(async (tx) => {
      await byModel(tx, `${n} model`);
      await bySql(tx, `${n} sql`);
      expect(await tx.models((m) => m.notice.count({ where: { id: { startsWith: `${n} ` } } }))).toBe(2);
      if (n % 2) throw new Error('undo');
    });
  const results = await Promise.allSettled([0, 1, 2, 3, 4, 5].map(run));
  expect(results.map(({ reason }) => reason?.message)).toEqual([0, 1, 2].flatMap(() => [undefined, 'undo']));
  expect((await db.rows('SELECT id FROM notices ORDER BY id', [])).map(({ id }) => id)).toEqual(
    [0, 2, 4].flatMap((n) => [`${n} model`, `${n} sql`]),
  );
});

describe.each([
  ['a model', byModel],
  ['SQL', bySql],
])('an error of %s', (name, insert) => {
  test('is a wrong statement when Postgres refuses it', async () => {
    await insert(db, name);
    await expect(insert(db, name)).rejects.toBeInstanceOf(StatementError);
    await expect(insert(db, 'a\0b')).rejects.toBeInstanceOf(StatementError);
  });

  test('is an outage when the connection is lost, or the server is read-only', async () => {
    for (const trouble of ['SELECT pg_terminate_backend(pg_backend_pid())', 'SET TRANSACTION READ ONLY']) {
      const failing = db.transaction(async (tx) => {
        await tx.rows(trouble, []).catch(() => {});
        await insert(tx, 'never');
      });
      await expect(failing).rejects.toBeInstanceOf(DatabaseUnavailableError);
    }
  });
});

test('a statement with too few values is wrong, though its code is of the class of lost connections', async () => {
  await expect(db.rows('SELECT $1::int, $2::int', [1])).rejects.toBeInstanceOf(StatementError);
});

test('a transaction that went on after a failed statement is not reported as committed', async () => {
  const work = db.transaction(async (tx) => {
    await bySql(tx, 'twice');
    await bySql(tx, 'twice').catch(() => {});
  });
  await expect(work).rejects.toBeInstanceOf(StatementError);
});

test.each([
  ['a pending delivery with no next attempt', `'pending', NULL, gen_random_uuid(), 'publish', NULL`],
  ['a missing event that is due', `'missing', 'failed', NULL, NULL, now()`],
  ['a missing event with no reason', `'missing', NULL, NULL, NULL, NULL`],
])('Postgres refuses %s', async (_name, values) => {
  const inserting = db.rows(
    `INSERT INTO owed (event_id, endpoint_id, workspace_key, event_type, data_bytes, standing, state, reason, id, origin, due_at)
     VALUES ('v', 'e', 1, 't', 2, 'owed', ${values})`,
    [],
  );
  await expect(inserting).rejects.toMatchObject({ sqlState: '23514' });
});

test("one owner's stuck statements take neither another owner's connections nor the common ones", async () => {
  await db.transaction(async (tx) => {
    await tx.rows('SELECT pg_advisory_xact_lock(7)', []);
    const stuck = Array.from({ length: 60 }, () => db.onBehalfOf('a').rows('SELECT pg_advisory_xact_lock(7)', []));
    let ended = 0;
    for (const each of stuck) void each.catch(() => {}).then(() => ended++);
    for (const sql of [db, db.onBehalfOf('b')]) expect(await sql.rows('SELECT 1 AS one', [])).toEqual([{ one: 1 }]);
    expect(ended).toBe(0);
  });
});

test('a plan that was made while a table was tiny gives way once it has grown, though nothing analyses it', async () => {
  const one = openDatabase(await createDatabase(), 1);
  onCleanUp(() => one.close());
  await one.rows('CREATE TABLE things (id text PRIMARY KEY, owner text) WITH (autovacuum_enabled = off)', []);
  await one.rows('CREATE INDEX things_of_owner ON things (owner, id)', []);
  await one.rows('ANALYZE things', []);
  async function usedIndex() {
    await one.rows(`SELECT * FROM things WHERE id = '1'`, [], 'find_thing');
    return /using (\w+)/.exec(JSON.stringify(await one.rows('EXPLAIN EXECUTE find_thing', [])))[1];
  }
  expect(await usedIndex()).toBe('things_of_owner');
  await one.rows('INSERT INTO things SELECT n, n FROM generate_series(1, 10000) n', []);
  await until(async () => (await usedIndex()) === 'things_pkey');
});

test('only a named statement by itself keeps its plan, whatever ran on the connection before', async () => {
  const one = openDatabase(await createDatabase(), 1);
  onCleanUp(() => one.close());
  const mode = async (sql, name) =>
    (await sql.rows(`SELECT current_setting('plan_cache_mode') AS mode`, [], name))[0].mode;
  const modes = [await mode(one, 'named'), await mode(one), await mode(one, 'named')];
  const undone = one.transaction(async (tx) => {
    modes.push(await mode(tx));
    throw new Error('undo');
  });
  await expect(undone).rejects.toThrow('undo');
  modes.push(await mode(one), await mode(one, 'named'));
  expect(modes.map((each) => each !== 'auto')).toEqual([true, false, true, false, false, true]);
});

test('a connection outlives a wrong statement, and is replaced once it has become read-only', async () => {
  const one = openDatabase(await createDatabase(), 1);
  onCleanUp(() => one.close());
  const session = async () => (await one.rows('SELECT pg_backend_pid() AS pid', []))[0].pid;
  const first = await session();
  await expect(one.rows('SELECT 1 / 0', [])).rejects.toBeInstanceOf(StatementError);
  expect(await session()).toBe(first);

  await one.rows('SET default_transaction_read_only = on', []);
  await expect(bySql(one, 'refused')).rejects.toBeInstanceOf(DatabaseUnavailableError);
  await bySql(one, 'written');

  await one.rows('SET default_transaction_read_only = on', []);
  await expect(one.transaction((tx) => bySql(tx, 'refused'))).rejects.toBeInstanceOf(DatabaseUnavailableError);
  await one.transaction((tx) => bySql(tx, 'written in a transaction'));

  const second = await session();
  await one.rows('SET default_transaction_read_only = on', []);
  await until(async () => (await session()) !== second);
});

test('every table has a replica identity, without which a publication forbids updates and deletes', async () => {
  const tables = await db.rows(
    `SELECT relname AS name, relreplident = 'f' OR pg_get_replica_identity_index(oid) IS NOT NULL AS identified
     FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'`,
    [],
  );
  expect(tables).toContainEqual({ name: 'usage_entries', identified: true });
  expect(tables.filter(({ identified }) => !identified)).toEqual([]);
});

test('a statement takes a connection that comes free while a new one is being opened for it', async () => {
  const url = new URL(await createDatabase());
  const [port, sockets] = [Number(url.port), []];
  const opensOnlyOne = createServer((socket) => {
    if (sockets.push(socket.on('error', () => {})) === 1)
      socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  url.port = await listenOnLoopback(opensOnlyOne);
  const slow = openDatabase(url.href, 5);
  const { beside } = await slow.transaction(async () => {
    const waiting = slow.rows(`SELECT '{a,"b,\\"c",NULL,"NULL"}'::text[] AS list`, []);
    await until(() => sockets.length === 2);
    return { beside: waiting };
  });
  expect(await beside).toEqual([{ list: ['a', 'b,"c', null, 'NULL'] }]);
  sockets[1].destroy();
  await slow.close();
});
