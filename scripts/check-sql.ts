// `npm run check:sql [FOLDER...]`: holds every declared statement to the migrated schema, and to its own types.
//
// Most statements are not exported, and some are made by factories. So a copy of the sources gives each place that
// declares one a function of its own. The copy is first loaded, and those functions note the texts. Postgres describes
// these. Then `tsc` reads the copy, in which each function now takes only types that fit what Postgres has said.
import { spawnSync } from 'node:child_process';
import { copyFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { migrate } from '@hookline/db/migrator';
import pg from 'pg';
import { stopAll } from '../test/support/clean-up.ts';
import { startPostgres, temporaryFolder } from '../test/support/servers.ts';
import { loadStatements, readDeclarations, writeCopy, type Declaration } from './sql/declarations.ts';
import { describe } from './sql/describe.ts';

const folders = process.argv.length > 2 ? process.argv.slice(2) : ['packages/core/src', 'packages/db/src'];
const { files, faults } = readDeclarations(folders);

/** Its `this` must be `void`, as in any plain call, so the compiler prints the faults that stand there instead. */
function strictDeclarer({ name, declarer }: Declaration, descriptions: string[] = []): string {
  const made = `ReturnType<typeof ${declarer === 'statement' ? 'statement<P, R>' : 'pagedList<P>'}>`;
  const checked = declarer === 'statement' ? made : `${made}['scan']`;
  return `declare function ${name}<P extends object, R = unknown>(
    this: SqlVerdict<${checked}, ${descriptions.join(' | ') || 'never'}>, ...given: Parameters<typeof ${declarer}>): ${made};`;
}

function* typeFaults(copy: string): Generator<string> {
  copyFileSync('scripts/sql/verdict.d.ts', join(copy, 'verdict.d.ts'));
  const compilerOptions = { noErrorTruncation: true, noUnusedLocals: false, noUnusedParameters: false };
  const config = { extends: resolve('tsconfig.json'), compilerOptions, include: ['**/*.ts'] };
  writeFileSync(join(copy, 'tsconfig.json'), JSON.stringify(config));
  const tsc = spawnSync(resolve('node_modules/.bin/tsc'), ['--pretty', 'false'], { cwd: copy, encoding: 'utf8' });
  const errors = [...tsc.stdout.matchAll(/^(\S+)\((\d+),\d+\): error (.*)$/gm)];
  if (tsc.status !== 0 && errors.length === 0) yield `tsc failed: ${tsc.stdout}${tsc.stderr}`;
  for (const [, path, line, message = ''] of errors) {
    const place = `${files.find((file) => file.copyPath === path)?.path ?? path}:${line}`;
    const verdict = /method's 'this' of type '(.*)'\.$/.exec(message)?.[1];
    if (!verdict) yield `${place}: ${message}`;
    else if (!verdict.startsWith('"')) yield `${place}: cannot be checked, since its types are generic`;
    else for (const [, fault] of verdict.matchAll(/"(.*?)"/g)) yield `${place}: ${fault}`;
  }
}

try {
  const copy = temporaryFolder();
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  writeFileSync(join(copy, 'package.json'), '{ "type": "module" }');
  const statements = await loadStatements(copy, files);
  for (const { name, place } of files.flatMap((file) => file.declarations))
    if (!statements.some((each) => each.name === name))
      faults.push(`${place}: cannot be checked, since it is not declared when its module loads`);

  const { url } = await startPostgres({ fsync: 'off' });
  await migrate(url, 'prisma/migrations');
  const client = new pg.Client(url);
  await client.connect();
  const descriptions = new Map<string, string[]>();
  for (const { name, place, statement } of statements) {
    await describe(client, statement).then(
      (description) => descriptions.set(name, [...(descriptions.get(name) ?? []), description]),
      (error: Error) => faults.push(`${place}: ${error.message}`),
    );
  }
  await client.end();

  writeCopy(copy, files, (declaration) => strictDeclarer(declaration, descriptions.get(declaration.name)));
  faults.push(...typeFaults(copy));
  console.log([...new Set(faults)].join('\n') || `All ${statements.length} statements fit the schema and their types.`);
  process.exitCode = faults.length > 0 ? 1 : 0;
} finally {
  await stopAll();
}
