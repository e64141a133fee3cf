import { onCleanUp } from '../../../test/support/clean-up.ts';
import { createDatabase } from '../../../test/support/system.ts';
import { openDatabase } from '../src/index.ts';
import { walkIndex } from '../src/paging.ts';

const db = openDatabase(await createDatabase(), 2);
onCleanUp(() => db.close());

// One owner has nearly all the rows, and another index starts with the same column.
beforeAll(async () => {
  await db.rows('CREATE TABLE things (owner int, due int, id int, filler text)', []);
  await db.rows(
    `INSERT INTO things SELECT CASE WHEN n > 200 THEN 5 ELSE n % 10 END, n, n, repeat('x', 200) FROM generate_series(1, 50000) n`,
    [],
  );
  await db.rows('CREATE INDEX ON things (owner, id)', []);
  await db.rows('CREATE INDEX ON things (owner, due, id)', []);
  await db.rows('ANALYZE things', []);
});

test.each([
  ['ASC', false, [25_001, 25_002, 25_003]],
  ['ASC', true, [25_000, 25_001, 25_002]],
  ['DESC', false, [24_999, 24_998, 24_997]],
  ['DESC', true, [25_000, 24_999, 24_998]],
])('a walk (%s, inclusive: %s) reads only the pages that hold its rows', async (direction, inclusive, ids) => {
  const from = { owner: '5', due: '25000', id: '25000' };
  const query = `SELECT * FROM things WHERE ${walkIndex({ from, inclusive, direction, rows: 3 })}`;
  expect((await db.rows(query, [])).map(({ id }) => id)).toEqual(ids);
  const [explained] = await db.rows(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${query}`, []);
  const [{ Plan: plan }] = Object.values(explained)[0];
  expect(plan['Shared Hit Blocks'] + plan['Shared Read Blocks']).toBeLessThan(10);
});
