// Makes the tarballs from a finished build. Usage: node scripts/pack.js [FOLDER]
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { declarationsUnder } from './declarations.js';

const LIGHT = {
  client: 'Publishes events to Hookline with retries, and calls its API with types',
  signing: 'Verifies the signatures of webhooks from Hookline',
};
const destination = resolve(process.argv[2] ?? 'dist/packages');
const root = JSON.parse(readFileSync('package.json', 'utf8'));

/** Lays out a package from the very files of `hookline/NAME`. */
function layOut(folder, name, description) {
  const { version, license, type, engines } = root;
  const entry = root.exports[`./${name}`];
  for (const file of ['LICENSE', entry.default, ...declarationsUnder([entry.types])]) cpSync(file, join(folder, file));
  const manifest = {
    name: `@hookline/${name}`,
    version,
    description,
    license,
    type,
    engines,
    main: entry.default,
    types: entry.types,
    exports: { '.': entry, './package.json': './package.json' },
  };
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  writeFileSync(
    join(folder, 'README.md'),
    `# ${manifest.name}\n\n${description}. It has no dependencies, and is the same code as \`hookline/${name}\`.\n` +
      'Its manual is `docs/reference/libraries.md` in the package `hookline`.\n',
  );
  return folder;
}

const scratch = mkdtempSync(join(tmpdir(), 'hookline-pack-'));
try {
  mkdirSync(destination, { recursive: true });
  const folders = Object.entries(LIGHT).map(([name, description]) => layOut(join(scratch, name), name, description));
  const args = ['pack', '--ignore-scripts', '--silent', '--pack-destination', destination, '.', ...folders];
  const printed = execFileSync('npm', args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  for (const name of printed.match(/^\S+\.tgz$/gm)) console.log(join(destination, name));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
