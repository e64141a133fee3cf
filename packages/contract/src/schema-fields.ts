export interface SchemaField {
  /** As a filter or a template writes it, but for `[]`, which stands for each item of a list. */
  path: string;
  type: string;
  isRequired: boolean;
  description: string;
}

type Schema = Record<string, unknown>;

/** A schema may refer to itself. The whole of it is shown beside the table. */
const [MAX_DEPTH, MAX_FIELDS] = [5, 200];

const asSchema = (value: unknown): Schema => (typeof value === 'object' && value !== null ? (value as Schema) : {});
const asList = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());

function resolve(root: Schema, value: unknown): Schema {
  const schema = asSchema(value);
  if (typeof schema.$ref !== 'string' || !schema.$ref.startsWith('#')) return schema;
  const target = schema.$ref
    .split('/')
    .slice(1)
    .reduce((parent, key) => asSchema(parent[key]), root);
  return { ...target, ...schema };
}

const alternativesOf = (schema: Schema): unknown[] => [...asList(schema.anyOf), ...asList(schema.oneOf)];

/** A schema, and all that it is put together from. `seen` ends a circle of references. */
function partsOf(root: Schema, value: unknown, seen = new Set<unknown>()): Schema[] {
  if (seen.has(value) || seen.size >= MAX_FIELDS) return [];
  seen.add(value);
  const schema = resolve(root, value);
  return [schema, ...[...asList(schema.allOf), ...alternativesOf(schema)].flatMap((part) => partsOf(root, part, seen))];
}

/** A field that only some alternatives require is optional. */
function requiredIn(root: Schema, value: unknown, seen = new Map<unknown, unknown[]>()): unknown[] {
  if (seen.has(value) || seen.size >= MAX_FIELDS) return seen.get(value) ?? [];
  seen.set(value, []);
  const schema = resolve(root, value);
  const inAll = (alternatives: unknown): unknown[] => {
    const lists = asList(alternatives)
      .filter((each) => asSchema(each).type !== 'null')
      .map((each) => requiredIn(root, each, seen));
    return (lists[0] ?? []).filter((name) => lists.every((list) => list.includes(name)));
  };
  const ofParts = asList(schema.allOf).flatMap((part) => requiredIn(root, part, seen));
  const names = [...new Set([...asList(schema.required), ...ofParts, ...inAll(schema.anyOf), ...inAll(schema.oneOf)])];
  seen.set(value, names);
  return names;
}

function typesOf(schema: Schema): string[] {
  const values = 'const' in schema ? [schema.const] : asList(schema.enum);
  if (values.length > 0) return values.map((value) => JSON.stringify(value));
  const types = asList(schema.type ?? (schema.properties ? 'object' : undefined)).join(' or ');
  return types === '' ? [] : [typeof schema.format === 'string' ? `${types} (${schema.format})` : types];
}

/** The fields that a JSON Schema names with `properties` and `items`, also inside `allOf`, `anyOf` and `oneOf`. */
export function schemaFields(value: unknown): SchemaField[] {
  const root = asSchema(value);
  const fields: SchemaField[] = [];
  const visit = (parent: unknown, prefix: string, depth: number): void => {
    if (depth > MAX_DEPTH) return;
    const parts = partsOf(root, parent);
    const required = requiredIn(root, parent);
    const items = parts.flatMap((part) => asList(part.items));
    if (items.length > 0) visit({ anyOf: items }, `${prefix}[]`, depth + 1);
    const properties = new Map<string, unknown[]>();
    for (const [name, property] of parts.flatMap((part) => Object.entries(asSchema(part.properties))))
      properties.set(name, [...(properties.get(name) ?? []), property]);
    for (const [name, anyOf] of properties) {
      if (fields.length >= MAX_FIELDS) return;
      const [own, path] = [partsOf(root, { anyOf }), `${prefix}.${name}`];
      const description = own.map((part) => part.description).find((each) => typeof each === 'string') ?? '';
      const type = [...new Set(own.flatMap(typesOf))].join(' or ');
      fields.push({ path, type, isRequired: required.includes(name), description });
      visit({ anyOf }, path, depth + 1);
    }
  };
  visit(root, 'data', 1);
  return fields;
}
