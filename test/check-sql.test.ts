import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './support/servers.ts';

const LIST = 'SELECT id, id AS position, 1 AS bytes, true AS matches FROM events WHERE type =';

/** A line of source, and its fault if it has one. */
const LINES = [
  [`import { pagedList, statement, type Sql, type Statement } from '@hookline/db'; // ►`],
  [`statement<{ id: string }, { sequence: number; createdAt: Date }>('SELECT * FROM events WHERE id = $id');`],
  [`statement<{ all: { id: string }[] }, { id: string }>('SELECT id FROM owed WHERE id = ANY($all.id::uuid[])');`],
  [`pagedList<{ type: string }>('ASC', '${LIST} $type');`],
  [`statement('SELECT colour FROM events');`, 'column "colour" does not exist'],
  [
    `statement('INSERT INTO janitors DEFAULT VALUES ON CONFLICT (seen_at) DO NOTHING');`,
    'no unique or exclusion constraint',
  ],
  [`statement<object, { type: string }>('SELECT id FROM events');`, "the row's type is no column"],
  [
    `statement<object, { sequence: string }>('SELECT sequence FROM events');`,
    "the row's sequence has a type that does not fit int8",
  ],
  [`statement<object, { total: number }>('SELECT sum(sequence) AS total FROM events');`, 'does not fit numeric'],
  [`statement<object, { ids: string[] }>('SELECT array_agg(id) AS ids FROM owed');`, 'uuid[], which cannot be read'],
  [`statement<{ id: string }>('SELECT FROM events WHERE id = $eventId');`, '$eventId is no field'],
  [`statement<{ id: number }>('SELECT FROM events WHERE id = $id');`, '$id has a type that does not fit text'],
  [`statement<{ all: { id: string }[] }>('SELECT FROM events WHERE id = ANY($all.key)');`, '$all.key is no field'],
  [`statement<{ id: string }>('SELECT FROM owed WHERE id = $id');`, 'packed only if it is cast'],
  [`statement('SELECT FROM events WHERE id = $1');`, 'has a numbered parameter'],
  [`pagedList<{ type: string }>('ASC', '${LIST} $kind');`, '$kind is no field'],
  [
    `const by = (column: string): Statement<{ is: string }, unknown> => statement(\`SELECT FROM events WHERE \${column} = $is\`);`,
    '$is has a type that does not fit int8',
  ],
  [`export const made = [by('id'), by('sequence')];`],
  [`const of = <Row>() => statement<object, Row>('SELECT 1'); of();`, 'cannot be checked, since its types are generic'],
  [
    `export const late = (sql: Sql) => statement('SELECT 1')(sql, {});`,
    'cannot be checked, since it is not declared when',
  ],
  [`export const raw = (sql: Sql) => sql.rows('SELECT 1', []);`, 'cannot be checked, since it calls .rows()'],
  [`export const other = statement;`, 'cannot be checked, since statement is given another name'],
];

test('each faulty statement is found, on its line, and no sound one', () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'sample.ts'), LINES.map(([line]) => line).join('\n'));
  const script = ['scripts/run-typescript.js', 'scripts/check-sql.ts', folder];
  const { status, stdout, stderr } = spawnSync(process.execPath, script, { encoding: 'utf8' });
  const found = stdout.trim().split('\n');
  const byLine = LINES.map((_line, index) => found.filter((fault) => fault.includes(`sample.ts:${index + 1}: `)));
  expect({ status, stderr }).toEqual({ status: 1, stderr: '' });
  expect(byLine).toEqual(LINES.map(([, fault]) => (fault ? [expect.stringContaining(fault)] : [])));
  expect(found).toHaveLength(byLine.flat().length);
});
