// Redoc draws the whole reference or nothing, so one odd event type could take the page from everyone. The page therefore
// gets a copy of the catalogue that Redoc can draw, while openapi.json has the catalogue as it was written.
import type { EventTypeRow } from '@hookline/db/reads';
import { embedSchema, isNode, mapSchemas, type Node } from './event-schemas.ts';

/** Redoc refuses a document of over 100 levels, and a format's envelope may take up 41. */
const MAX_DEPTH = 55;
/** Redoc makes up a sample that is as long as a schema demands. */
const MAX_SAMPLE_LENGTH = 1000;
/** Redoc's sample spells out each use of a `$ref`, so a few shared `$defs` can stand for millions of fields. */
const MAX_EXPANDED_SCHEMAS = 10_000;
const TOO_LARGE = { description: 'This schema is too large to show here. `openapi.json` has it.' };
/** A span of code is held to one line, since Markdown does not pair the backticks of two paragraphs. */
const CODE_LINK_OR_TAG = /^(```|~~~)[^`\n]*\n[^]*?^\1|(?<!\\)(`+)[^`\n]+\2|<https?:\/\/[^\s<>]+>|</gm;

/** A description is Markdown, in which a tag outside code would become part of the page. */
export const withTagsAsText = (markdown: string): string =>
  markdown.replace(CODE_LINK_OR_TAG, (found) => (found === '<' ? '&lt;' : found));

const isWithin = (levels: number, value: unknown): boolean =>
  typeof value !== 'object' ||
  value === null ||
  (levels > 0 && Object.values(value).every((inner) => isWithin(levels - 1, inner)));

/** Follows each `$ref` as Redoc does, until it comes back to one that it is inside. */
function expandsTooFar(text: string): boolean {
  const components: Record<string, object> = {};
  const found: [schema: unknown, inside: string[]][] = [[embedSchema('', text, components), []]];
  for (const [schema, inside] of found) {
    if (found.length > MAX_EXPANDED_SCHEMAS || inside.length > MAX_DEPTH) return true;
    if (!isNode(schema)) continue;
    mapSchemas(schema, (inner) => {
      found.push([inner, inside]);
      return inner;
    });
    const name = typeof schema.$ref === 'string' ? schema.$ref.split('/').at(-1) : undefined;
    if (name && !inside.includes(name)) found.push([components[name], [...inside, name]]);
  }
  return false;
}

function drawable(schema: Node): Node {
  const result = mapSchemas(schema, drawable);
  if (typeof result.description === 'string') result.description = withTagsAsText(result.description);
  if (isNode(result.externalDocs)) result.externalDocs = drawable(result.externalDocs);
  for (const keyword of ['minItems', 'minLength'])
    if (Number(result[keyword]) > MAX_SAMPLE_LENGTH) delete result[keyword];
  return result;
}

export function forPage(type: EventTypeRow): EventTypeRow {
  const text = type.schema ?? '{}';
  const written: unknown = JSON.parse(text);
  const schema = isWithin(MAX_DEPTH, written) && !expandsTooFar(text) ? written : TOO_LARGE;
  return {
    ...type,
    description: withTagsAsText(type.description),
    schema: JSON.stringify(isNode(schema) ? drawable(schema) : schema),
    example: isWithin(MAX_DEPTH, JSON.parse(type.example ?? 'null')) ? type.example : null,
  };
}
