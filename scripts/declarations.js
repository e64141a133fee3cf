// The libraries' type declarations, in `dist/types`.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const IMPORT = /(?<=(?:from |import\()["'])[^"']+/g;
const declarationOf = (source) => join('dist/types', source.replace(/\.ts$/, '.d.ts'));

/** The declarations that these lead to, with themselves. It throws if one needs a package. */
export function declarationsUnder(entries) {
  const files = new Set(entries.map((entry) => join(entry)));
  for (const file of files)
    for (const specifier of readFileSync(file, 'utf8').match(IMPORT) ?? []) {
      if (specifier.startsWith('.')) files.add(join(dirname(file), specifier.replace(/\.js$/, '.d.ts')));
      else if (!specifier.startsWith('node:')) throw new Error(`${file} needs ${specifier}, which users may lack.`);
    }
  return files;
}

/** An installed package has no workspaces, and its declarations stand for JavaScript files. */
function installed(specifier, file) {
  if (!specifier.startsWith('@hookline/')) return specifier.replace(/\.ts$/, '.js');
  const source = relative('.', fileURLToPath(import.meta.resolve(specifier)));
  return `./${relative(dirname(file), declarationOf(source))}`.replace(/\.d\.ts$/, '.js');
}

export function writeDeclarations(sources) {
  execFileSync('tsc', ['-p', 'tsconfig.libraries.json'], { stdio: 'inherit' });
  const files = readdirSync('dist/types', { recursive: true })
    .filter((name) => name.endsWith('.d.ts'))
    .map((name) => join('dist/types', name));
  for (const file of files)
    writeFileSync(
      file,
      readFileSync(file, 'utf8').replace(IMPORT, (specifier) => installed(specifier, file)),
    );
  const needed = declarationsUnder(sources.map(declarationOf));
  for (const file of files) if (!needed.has(file)) rmSync(file);
}
