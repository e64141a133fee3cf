// Which workspace may import which, and that each declares exactly what it imports.
import { packageOf } from './source-files.js';

const RULES = [
  ['only the CLI imports apps', (folder, name, apps) => apps.includes(name) && folder !== 'apps/cli'],
  [
    'db and queue never import each other',
    (folder, name) => /^packages\/(db|queue)$/.test(folder) && /^@hookline\/(db|queue)$/.test(name),
  ],
  ['signing has no dependencies', (folder, name) => folder === 'packages/signing' && !name.startsWith('node:')],
  [
    'contract is pure',
    (folder, name, _apps, specifier) =>
      folder === 'packages/contract' && name !== 'zod' && specifier !== '@hookline/signing/json-scan',
  ],
  [
    'the client loads nothing of the server',
    (folder, name) => folder === 'packages/client' && name !== '@hookline/contract',
  ],
  [
    'the portal uses the public API alone',
    (folder, name) => folder === 'apps/portal' && /^@hookline\/(?!client|contract)/.test(name),
  ],
];

export function* layerFaults({ workspaces, files }) {
  const apps = workspaces.filter(({ folder }) => folder.startsWith('apps/')).map(({ name }) => name);
  for (const { folder, dependencies = {}, devDependencies } of workspaces) {
    const declared = Object.keys({ ...dependencies, ...devDependencies });
    const unused = new Set(Object.keys(dependencies));
    for (const { path, imports } of [...files.values()].filter((file) => file.folder === folder)) {
      for (const { specifier, target } of imports) {
        if (specifier.startsWith('.')) {
          if (!target.startsWith(`${folder}/`)) yield `${path}: ${specifier} leaves its workspace`;
          continue;
        }
        const name = packageOf(specifier);
        unused.delete(name);
        if (!name.startsWith('node:') && !declared.includes(name)) yield `${path}: ${name} is not declared`;
        for (const [rule, isBroken] of RULES)
          if (isBroken(folder, name, apps, specifier)) yield `${path}: imports ${name}, but ${rule}`;
      }
    }
    for (const name of unused) yield `${folder}: ${name} is declared, and never imported`;
  }
}
