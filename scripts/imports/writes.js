// Every change of state goes through packages/core. Apps reach the database through `@hookline/db/reads` alone, and
// nothing there writes. The checks go by names and by the text of SQL, so they catch slips and prove nothing.
import { nodesOf, packageOf } from './source-files.js';

const READS = 'packages/db/src/reads.ts';
/** With one of these, an app could declare statements of its own. */
const DECLARERS = ['statement', 'pagedList'];
const WRITING_SQL = /\b(INSERT|UPDATE|DELETE|MERGE|TRUNCATE|FOR (KEY )?SHARE)\b/i;
const WRITING_METHOD = /^((create|update|upsert|delete)(Many(AndReturn)?)?|\$executeRaw(Unsafe)?)$/;

/** The `b` of `a.b` and of `a['b']`. */
function memberOf(node) {
  if (node?.type !== 'MemberExpression') return undefined;
  const { value, expression } = node.property;
  return expression?.type === 'StringLiteral' ? expression.value : value;
}

/** The `b` of `a.b()` and of `a?.b()`. */
const methodOf = ({ callee }) => memberOf(callee?.base ?? callee);

function* appFaults({ path, folder, imports, tree }) {
  const allowed = ['@hookline/db/reads', ...(folder === 'apps/cli' ? ['@hookline/db/migrator'] : [])];
  for (const { specifier } of imports)
    if (packageOf(specifier) === '@hookline/db' && !allowed.includes(specifier))
      yield `${path}: imports ${specifier}, but apps use @hookline/db/reads, and write through core`;
  for (const node of nodesOf(tree)) {
    // Pages have `rows` too, so only a call counts.
    if (methodOf(node) === 'rows') yield `${path}: calls .rows(), but apps run no statements of their own`;
    const used = node.type.endsWith('PatternProperty') ? node.key.value : memberOf(node);
    if (['transaction', 'models'].includes(used))
      yield `${path}: uses .${used}, but apps run no statements of their own`;
  }
}

function signOfWriting(node) {
  if (node.type === 'TsTypeReference' && node.typeName.value === 'Transaction') return 'Transaction';
  if (['StringLiteral', 'TemplateElement'].includes(node.type)) return WRITING_SQL.exec(node.raw)?.[0];
  // Prisma's models exist only inside `sql.models(…)`, which tells their `update` from that of a hash or a map.
  if (methodOf(node) !== 'models') return undefined;
  const method = [...nodesOf(node.arguments)].map(memberOf).find((name) => WRITING_METHOD.test(name));
  return method && `.${method}()`;
}

/** The signs of writing in what `name` means in a file, and in the constants and functions of db that it uses. */
function* signsIn(files, path, name, seen = new Set()) {
  const file = files.get(path);
  if (file?.folder !== 'packages/db' || file.generated || seen.has(`${path} ${name}`)) return;
  seen.add(`${path} ${name}`);
  for (const statement of file.tree.body) {
    if (statement.source) {
      const { target } = file.imports.find(({ specifier }) => specifier === statement.source.value);
      for (const { local, imported, orig, exported } of statement.specifiers ?? [])
        if ((local ?? exported ?? orig)?.value === name)
          yield* signsIn(files, target, (imported ?? local ?? orig).value, seen);
    }
    const declaration = statement.declaration ?? statement;
    // A type runs nothing.
    if (declaration.type.startsWith('Ts')) continue;
    const definition = (declaration.declarations ?? [declaration]).find(
      (each) => (each.id ?? each.identifier)?.value === name,
    );
    for (const node of nodesOf(definition)) {
      const sign = signOfWriting(node);
      if (sign) yield sign;
      // SWC gives a `ctxt` to the names of variables, and none to those of properties.
      if (node.type === 'Identifier' && 'ctxt' in node) yield* signsIn(files, path, node.value, seen);
    }
  }
}

function* readsFaults(files) {
  for (const statement of files.get(READS).tree.body) {
    const { type, source, specifiers } = statement;
    if (type !== 'ExportNamedDeclaration' || !source || specifiers.some(({ orig }) => !orig)) {
      yield `${READS}: may only re-export by name`;
      continue;
    }
    for (const { orig, exported } of specifiers) {
      const { value: name } = exported ?? orig;
      if (DECLARERS.includes(orig.value))
        yield `${READS}: exports ${orig.value}, but apps run no statements of their own`;
      for (const sign of signsIn(files, READS, name)) yield `${READS}: ${name} must only read, but has ${sign}`;
    }
  }
}

export function* writeFaults({ files }) {
  for (const file of files.values()) if (file.folder.startsWith('apps/')) yield* appFaults(file);
  yield* readsFaults(files);
}
