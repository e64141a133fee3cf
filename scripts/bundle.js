// Makes `dist/`: the command, the libraries with their types, and the portal.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { writeDeclarations } from './declarations.js';

const LIBRARIES = {
  signing: 'packages/signing/src/index.ts',
  client: 'packages/client/src/index.ts',
  testing: 'apps/cli/src/testing/index.ts',
};

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const common = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  external: Object.keys(dependencies),
};

rmSync('dist', { recursive: true, force: true });
// Split, so that each command loads only the service that it runs.
await build({
  ...common,
  entryPoints: { hookline: 'apps/cli/src/main.ts', 'worker-thread': 'apps/cli/src/worker-thread.ts' },
  splitting: true,
});
// `testing` imports the package's own client, since a second copy of `RawJson` or of an error would be another class.
await build({
  ...common,
  entryPoints: LIBRARIES,
  alias: { '@hookline/client': 'hookline/client' },
  external: ['hookline/client'],
});
cpSync('apps/portal/dist', 'dist/portal', { recursive: true });
// Redoc would fetch its logo from its makers' server, and the reference loads nothing from elsewhere.
const redoc = 'node_modules/redoc/bundles/redoc.standalone.js';
writeFileSync('dist/portal/redoc.js', readFileSync(redoc, 'utf8').replace(/https:[\w./]+logo-mini\.svg/, 'data:,'));
cpSync(`${redoc}.LICENSE.txt`, 'dist/portal/redoc.standalone.js.LICENSE.txt');

writeDeclarations(Object.values(LIBRARIES));
