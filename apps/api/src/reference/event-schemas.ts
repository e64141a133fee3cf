// A catalogue's schema is a document of its own, in any of three dialects, and its `$ref`s point into it. OpenAPI 3.1 has
// one dialect, and its tools read each `$ref` from the top of openapi.json whatever `$id` says. So whatever a schema
// refers to becomes a component, and the keywords of the older dialects are put as 2020-12 has them.
import { unescape } from 'node:querystring';

export type Node = Record<string, unknown>;

const HOLDS_SCHEMAS = new Set(
  `items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames
   allOf anyOf oneOf not if then else contentSchema`.split(/\s+/),
);
const NAMES_SCHEMAS = new Set(
  'properties patternProperties dependentSchemas dependencies $defs definitions'.split(' '),
);
const REFERS = ['$ref', '$dynamicRef', '$recursiveRef'];
const LEFT_OUT = new Set([
  ...REFERS,
  ...'$schema $id $anchor $dynamicAnchor $recursiveAnchor $defs definitions dependencies additionalItems'.split(' '),
]);
const DEFAULT_BASE = 'https://schema.invalid/';

export const isNode = (value: unknown): value is Node =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A copy of `node` with `change` applied to each schema directly within it. A `const` or an example is no schema. */
export function mapSchemas(node: Node, change: (schema: Node) => Node): Node {
  const each = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(each) : isNode(value) ? change(value) : value;
  return Object.fromEntries(
    Object.entries(node).map(([keyword, value]) => {
      if (NAMES_SCHEMAS.has(keyword) && isNode(value))
        return [keyword, Object.fromEntries(Object.entries(value).map(([name, schema]) => [name, each(schema)]))];
      return [keyword, HOLDS_SCHEMAS.has(keyword) ? each(value) : value];
    }),
  );
}

/** Gives a function that finds what a reference in one of the nodes of `root` points at, if that lies in `root`. */
function targetFinder(root: Node): (from: Node, reference: string) => unknown {
  const bases = new Map<Node, string>();
  const named = new Map<string, Node>([[DEFAULT_BASE, root]]);
  const absolute = (reference: string, base: string): string =>
    (URL.canParse(reference, base) ? new URL(reference, base).href : reference).replace(/#$/, '');

  function index(node: Node, outerBase: string): Node {
    const id = typeof node.$id === 'string' ? absolute(node.$id, outerBase) : undefined;
    const base = id?.replace(/#.*/, '') ?? outerBase;
    bases.set(node, base);
    if (id) named.set(id, node);
    for (const anchor of [node.$anchor, node.$dynamicAnchor])
      if (typeof anchor === 'string') named.set(`${base}#${anchor}`, node);
    return mapSchemas(node, (inner) => index(inner, base));
  }
  index(root, DEFAULT_BASE);

  return (from, reference) => {
    const [address = '', pointer] = absolute(reference, bases.get(from) ?? bases.get(root) ?? DEFAULT_BASE).split('#/');
    // `decodeURIComponent` would throw at a lone `%`, which Ajv lets pass in a part that it does not compile.
    const steps = pointer?.split('/').map((step) => unescape(step).replaceAll('~1', '/').replaceAll('~0', '~'));
    return (steps ?? []).reduce<unknown>((node, step) => (Object(node) as Node)[step], named.get(address));
  };
}

/** OpenAPI's tools refuse `true` and `false` in a list of schemas. */
const asNode = (schema: unknown): unknown => (schema === true ? {} : schema === false ? { not: {} } : schema);

function inOneDialect(node: Node): Node {
  const result = Object.fromEntries(Object.entries(node).filter(([keyword]) => !LEFT_OUT.has(keyword)));
  if (Array.isArray(node.items)) Object.assign(result, { prefixItems: node.items, items: node.additionalItems });
  for (const keyword of ['allOf', 'anyOf', 'oneOf', 'prefixItems']) {
    const list = result[keyword];
    if (Array.isArray(list)) result[keyword] = list.map(asNode);
  }
  for (const [name, needs] of Object.entries(isNode(node.dependencies) ? node.dependencies : {})) {
    const keyword = Array.isArray(needs) ? 'dependentRequired' : 'dependentSchemas';
    result[keyword] = { ...(result[keyword] as Node), [name]: needs };
  }
  return result;
}

/** Gives the schema of an event type as openapi.json can hold it, and adds what it refers to to `components`. */
export function embedSchema(typeName: string, text: string, components: Record<string, object>): unknown {
  const root: unknown = JSON.parse(text);
  if (!isNode(root)) return asNode(root);
  const find = targetFinder(root);
  const names = new Map<Node, string>();

  function componentFor(target: Node, reference: string): string {
    let name = names.get(target);
    if (name) return name;
    const wanted = `event.${typeName}.${/[^/#]+$/.exec(reference)?.[0] ?? 'data'}`.replace(/[^\w.-]/g, '_');
    name = wanted;
    for (let count = 2; name in components; count++) name = `${wanted}.${count}`;
    // The name is taken first, since the target may refer to itself.
    names.set(target, name);
    components[name] = {};
    components[name] = convert(target);
    return name;
  }

  /** A discriminator's `mapping`, as Pydantic writes one, holds references without a `$ref`. */
  function convertMapping(from: Node, mapping: Node): Node {
    return Object.fromEntries(
      Object.entries(mapping).flatMap(([value, reference]) => {
        const target = find(from, String(reference));
        return isNode(target) ? [[value, `#/components/schemas/${componentFor(target, String(reference))}`]] : [];
      }),
    );
  }

  function convert(node: Node): Node {
    const result = inOneDialect(mapSchemas({ ...node, $defs: undefined, definitions: undefined }, convert));
    const { discriminator } = node;
    if (isNode(discriminator) && isNode(discriminator.mapping))
      result.discriminator = { ...discriminator, mapping: convertMapping(node, discriminator.mapping) };
    const reference = REFERS.map((keyword) => node[keyword]).find((value) => typeof value === 'string');
    if (reference === undefined) return result;
    const target = find(node, reference);
    if (target === false) return { not: {} };
    // What lies outside, as a meta-schema does, is described as any value.
    if (!isNode(target) || target === node) return result;
    return { ...result, $ref: `#/components/schemas/${componentFor(target, reference)}` };
  }

  return convert(root);
}
