// Finds each place that declares a statement, and learns which statements it makes.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Statement } from '@hookline/db';
import { parseSync } from '@swc/core';
import { build } from 'esbuild';
import { nodesOf } from '../imports/source-files.js';

export interface Declaration {
  /** Of the function that the copy calls here. */
  name: string;
  declarer: 'statement' | 'pagedList';
  place: string;
}

export interface SourceFile {
  path: string;
  copyPath: string;
  /** With the calls renamed, each on the line that it had. */
  text: string;
  declarations: Declaration[];
}

const DECLARERS = ['statement', 'pagedList'];
const SENDS_TEXT = /^(rows|\$(query|execute)Raw\w*)$/;
/** These carry statements, take advisory locks without parameters, or run on an older schema. */
const MAY_SEND_TEXT = /^packages\/db\/src\/((statement|one-transaction|models|chore-locks)\.ts$|migrator\/)/;
const GENERATED = 'packages/db/src/generated/';

function readFile(path: string, copyPath: string, faults: string[]): SourceFile {
  const bytes = readFileSync(path);
  const file: SourceFile = { path, copyPath, text: bytes.toString(), declarations: [] };
  if (path.startsWith(GENERATED)) return file;
  // SWC counts bytes, from 1.
  const placeOf = ({ span }): string => `${path}:${bytes.toString('utf8', 0, span.start - 1).split('\n').length}`;
  const { body } = parseSync(file.text, { syntax: 'typescript' });
  const imported = body.flatMap((node) => (node.type === 'ImportDeclaration' ? node.specifiers : []));
  const declarers = imported.map(({ local }) => local.value).filter((name) => DECLARERS.includes(name));
  // The statement of a list is checked where the list is declared.
  const nodes = [...nodesOf(body.filter((node) => node.declaration?.identifier?.value !== 'pagedList'))];
  const callees = nodes.flatMap((node) => (node.type === 'CallExpression' ? node.callee : (node.tag ?? [])));

  for (const callee of callees) {
    const method = (callee.base ?? callee).property?.value ?? '';
    if (DECLARERS.includes(method) || (SENDS_TEXT.test(method) && !MAY_SEND_TEXT.test(path)))
      faults.push(`${placeOf(callee)}: cannot be checked, since it calls .${method}(); declare it with statement()`);
  }
  // SWC gives a `ctxt` to the names of variables, and none to those of properties.
  const uses = nodes.filter((node) => node.type === 'Identifier' && 'ctxt' in node && declarers.includes(node.value));
  const renamed = imported.filter((each) => DECLARERS.includes(each.imported?.value));
  for (const node of [...renamed, ...uses])
    if (!callees.includes(node) && !imported.some(({ local }) => local === node))
      faults.push(`${placeOf(node)}: cannot be checked, since ${(node.imported ?? node).value} is given another name`);

  let rest = bytes.length;
  file.text = '';
  for (const call of uses.filter((node) => callees.includes(node)).sort((a, b) => b.span.start - a.span.start)) {
    const name = `declare_${copyPath.replace(/\W/g, '_')}_${call.span.start}`;
    file.declarations.unshift({ name, declarer: call.value, place: placeOf(call) });
    file.text = name + bytes.toString('utf8', call.span.end - 1, rest) + file.text;
    rest = call.span.start - 1;
  }
  file.text = bytes.toString('utf8', 0, rest) + file.text;
  return file;
}

/** The faults are the SQL that goes past the declarations. */
export function readDeclarations(folders: string[]): { files: SourceFile[]; faults: string[] } {
  const faults: string[] = [];
  const files = folders.flatMap((folder, index) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts'))
      .sort()
      .map((name) => readFile(join(folder, name), join(String(index), name), faults)),
  );
  return { files, faults };
}

/** `define` gives the function that a declaration calls. */
export function writeCopy(copy: string, files: SourceFile[], define: (declaration: Declaration) => string): void {
  for (const { copyPath, text, declarations } of files) {
    mkdirSync(dirname(join(copy, copyPath)), { recursive: true });
    writeFileSync(join(copy, copyPath), [text, ...declarations.map(define)].join('\n'));
  }
}

export type Declared = Declaration & { statement: Statement<never, unknown> };

/** Loads every module that declares something. */
export async function loadStatements(copy: string, files: SourceFile[]): Promise<Declared[]> {
  const declared: Declared[] = [];
  Object.assign(globalThis, { declared });
  writeCopy(
    copy,
    files,
    (declaration) => `function ${declaration.name}(...given) {
      const made = ${declaration.declarer}(...given);
      globalThis.declared.push({ ...${JSON.stringify(declaration)}, statement: made.scan ?? made });
      return made;
    }`,
  );
  const imports = files.flatMap(({ copyPath, declarations }) => (declarations[0] ? `import './${copyPath}';` : []));
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const outfile = join(copy, 'loaded.mjs');
  const stdin = { contents: imports.join('\n'), resolveDir: copy };
  await build({ stdin, outfile, bundle: true, format: 'esm', platform: 'node', external: Object.keys(dependencies) });
  await import(pathToFileURL(outfile).href);
  return declared;
}
