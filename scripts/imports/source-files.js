// Parses the source of every workspace, for the checks beside this file.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseSync } from '@swc/core';

/** Every node of a syntax tree. */
export function* nodesOf(node) {
  if (node?.type) yield node;
  for (const child of Object.values(node ?? {})) if (typeof child === 'object') yield* nodesOf(child);
}

/** What a node imports or re-exports from, also if it takes only types. */
function specifierOf(node) {
  if (node.type === 'TsImportType') return node.argument.value;
  if (node.callee?.type === 'Import') return node.arguments[0].expression.value;
  return node.source?.value;
}

export const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];

/** Gives the workspaces, and their files by path. An import has a `target` path if it stays in the repository. */
export function readSources(root) {
  const workspaces = ['apps', 'packages']
    .flatMap((parent) => readdirSync(join(root, parent)).map((name) => join(parent, name)))
    .map((folder) => ({ ...JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8')), folder }));

  function targetOf(path, specifier) {
    if (specifier.startsWith('.')) return join(dirname(path), specifier);
    const { name, folder, exports } = workspaces.find((each) => each.name === packageOf(specifier)) ?? {};
    if (!exports) return undefined;
    const entry = (typeof exports === 'string' ? { '.': exports } : exports)[specifier.replace(name, '.')];
    return entry && join(folder, entry);
  }

  const files = new Map();
  for (const { folder } of workspaces) {
    for (const name of readdirSync(join(root, folder, 'src'), { recursive: true }).sort()) {
      if (!/\.tsx?$/.test(name)) continue;
      const path = join(folder, 'src', name);
      const tree = parseSync(readFileSync(join(root, path), 'utf8'), { syntax: 'typescript', tsx: name.endsWith('x') });
      const specifiers = new Set([...nodesOf(tree)].map(specifierOf).filter(Boolean));
      const imports = [...specifiers].map((specifier) => ({ specifier, target: targetOf(path, specifier) }));
      files.set(path, { path, folder, tree, imports, generated: name.startsWith('generated/') });
    }
  }
  return { workspaces, files };
}
