import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { importFaults } from '../scripts/imports/faults.js';
import { temporaryFolder } from './support/servers.ts';

const API = 'apps/api/src/index.ts';
const READS = 'packages/db/src/reads.ts';
const QUERIES = 'packages/db/src/queries.ts';
const app = (name) => JSON.stringify({ name, devDependencies: { '@hookline/db': '*' } });

const SOUND_TREE = {
  'apps/api/package.json': app('@hookline/api'),
  [API]: `import { find } from '@hookline/db/reads';
    // Neither this db.transaction() nor the next line is a call.
    export const count = (page) => page.rows.length;`,
  'apps/cli/package.json': app('@hookline/cli'),
  'apps/cli/src/main.ts': `import { migrate } from '@hookline/db/migrator';`,
  'packages/db/package.json': JSON.stringify({ name: '@hookline/db', exports: { './reads': './src/reads.ts' } }),
  [READS]: `export { find, type Row } from './queries.ts';`,
  [QUERIES]: `export interface Row { id: string }
    /** Unlike an UPDATE, this locks nothing. */
    export const find = (sql: Sql) => sql.rows('SELECT updated_at FROM t', [hash.update(options.remove)]);
    export const remove = (sql: Transaction) => sql.rows('DELETE FROM t');`,
  'packages/db/src/parts.ts': 'export const LOCK = `FOR NO KEY UPDATE`;',
};

function makeTree(changes) {
  const cwd = temporaryFolder();
  for (const [path, text] of Object.entries({ ...SOUND_TREE, ...changes })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  return cwd;
}

const check = (changes) => importFaults(makeTree(changes));
const failure = (fault) => [expect.stringContaining(fault)];

test('the command passes a sound tree, and fails another with its faults', () => {
  const run = (changes) =>
    spawnSync(process.execPath, [resolve('scripts/check-imports.js')], { cwd: makeTree(changes), encoding: 'utf8' });
  expect(run({})).toMatchObject({ status: 0, stdout: 'The import rules hold.\n', stderr: '' });
  expect(run({ [API]: `import 'express';` })).toMatchObject({ status: 1, stdout: `${API}: express is not declared\n` });
});

test.each([
  `import { a } from './index.ts';`,
  `import type {\n  A,\n} from './index.ts';`,
  `export * from './index.ts';`,
  `type A = import('./index.ts').A;`,
  `await import('./index.ts');`,
])('a circle that is closed by %j is found', (text) => {
  expect(check({ [API]: `import './b.ts';`, 'apps/api/src/b.ts': text })).toEqual(
    failure(`circle: apps/api/src/b.ts -> ${API} -> apps/api/src/b.ts`),
  );
});

test.each([
  [`import type { Row } from '@hookline/db';`, 'imports @hookline/db, but'],
  [`import { migrate } from '@hookline/db/migrator';`, 'imports @hookline/db/migrator, but'],
  [`import '../../../packages/db/src/queries.ts';`, 'leaves its workspace'],
  [`import 'express';`, 'express is not declared'],
  [`context.db.transaction(work);`, 'uses .transaction'],
  [`db?.rows<Row>('SELECT 1');`, 'calls .rows()'],
  [`db.models.endpoint.findMany();`, 'uses .models'],
  [`const { models } = db;`, 'uses .models'],
  [`const { transaction } = db;`, 'uses .transaction'],
  [`db['transaction'](work);`, 'uses .transaction'],
  [`db['rows']('SELECT 1');`, 'calls .rows()'],
])('an app may not have %j', (text, fault) => {
  expect(check({ [API]: text })).toEqual(failure(fault));
});

test.each([
  ['export function find(sql) { return sql.rows(`INSERT INTO t VALUES (${1})`); }', 'INSERT'],
  [`export const find = statement<object, Row>('UPDATE t SET a = 1');`, 'UPDATE'],
  [`const clear = statement('DELETE FROM t'); export const find = (sql) => clear.first(sql, {});`, 'DELETE'],
  ['export function find(transaction: Transaction) {}', 'Transaction'],
  ['export const find = (sql) => sql.models((m) => m.endpoint.updateMany({}));', '.updateMany()'],
  ['export const find = (sql) => sql.models(({ endpoint }) => endpoint.create({}));', '.create()'],
  ['export const find = (sql) => sql.models((m) => m.$executeRawUnsafe(text));', '.$executeRawUnsafe()'],
  [`export const find = (sql) => sql.rows('delete from t');`, 'delete'],
  [`const clear = (sql) => sql.rows('DELETE FROM t'); export const find = (sql) => clear(sql);`, 'DELETE'],
  ["import { LOCK as L } from './parts.ts'; export const find = (sql) => sql.rows(`SELECT 1 ${L}`);", 'UPDATE'],
])('a read may not be %j', (text, sign) => {
  expect(check({ [QUERIES]: text })).toEqual(failure(`find must only read, but has ${sign}`));
});

test.each([
  [`export * from './queries.ts';`, 'may only re-export by name'],
  [`export { statement as declare } from './parts.ts';`, 'exports statement, but apps run no statements'],
  [`export { LOCK as SUFFIX } from './parts.ts';`, 'SUFFIX must only read'],
])('the read-only entry may not have %j', (text, fault) => {
  expect(check({ [READS]: text })).toEqual(failure(fault));
});
