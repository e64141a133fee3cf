// Reads YAML, of which JSON is a part, into JSON text. Numbers keep their digits and keys their order, since an example
// and a format's body are sent as they are written.
import { RawJson, toJson } from '@hookline/contract';
import { errorMessage } from '@hookline/runtime';
import { isAlias, isMap, isNode, isSeq, LineCounter, parseDocument, visit, type Document, type ErrorCode } from 'yaml';

export interface Fault {
  line: number;
  problem: string;
}

export interface ReadYaml {
  json: string;
  /** The line of a field, such as `a.b[2]`, under those keys; or of as much of the way there as the file has. */
  lineOf(keys: string[], field?: string): number;
}

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const MAX_DEPTH = 256;
const MAX_ALIASES = 100_000;
const QUOTE_IT = 'if this is text, put it in quotes';
const FIXES: Partial<Record<ErrorCode, string>> = {
  DUPLICATE_KEY: 'this key is given twice; remove one',
  MULTIPLE_DOCS: 'a second document starts here; remove the --- and join the two',
  NON_STRING_KEY: `a value that starts with { or [ is not text; ${QUOTE_IT}, as in "{{data}}"`,
  BLOCK_AS_IMPLICIT_KEY: `a colon and a space start a map here; check the indentation, and ${QUOTE_IT}`,
  TAB_AS_INDENT: 'a tab indents this line; use spaces',
  TAG_RESOLVE_FAILED: `a value that starts with ! is a tag; ${QUOTE_IT}`,
  BAD_ALIAS: `a value that starts with * or & names an anchor; ${QUOTE_IT}`,
};

/** What comes along with pasting. YAML would either read it as text, or give an error that does not name it. */
const PASTED: [RegExp, string][] = [
  [/^```/, 'this is a Markdown fence; remove it, and the one at the end'],
  [/^\s*\/[/*]/, 'this is no comment in YAML or JSON; remove it, or start it with #'],
  [/^[ \t]*\u00a0|^[^'"]*:\u00a0/, 'this has a no-break space, as from a web page; type a space in its place'],
  [/^[“‘].*[”’]$/, 'these are curly quotes; type straight ones'],
];

const findPasted = (text: string): string | undefined => PASTED.find(([pattern]) => pattern.test(text))?.[1];

function jsonOf(value: unknown, depth = 0): string {
  if (depth > MAX_DEPTH)
    throw new Error('an alias stands inside what it names; use $ref for a schema that holds itself');
  if (Array.isArray(value)) return `[${value.map((item) => jsonOf(item, depth + 1)).join()}]`;
  if (!(value instanceof Map)) return toJson(value);
  return `{${[...value].map(([key, item]) => `${JSON.stringify(String(key))}:${jsonOf(item, depth + 1)}`).join()}}`;
}

/** Has each number keep its text. Reports what JSON cannot hold, and what would be read as text by mistake. */
function readScalars(document: Document, report: (offset: number | undefined, problem: string) => void): void {
  const isJson = isMap(document.contents) && document.contents.flow;
  visit(document, {
    Scalar(_key, node) {
      const { value, source = '', range } = node;
      // In a JSON file, a comment after a number would make text of both. In YAML, text may start with a slash.
      const unquoted = isJson ? source.replace(/^\S+\s+(?=\/[/*])/, '') : source.replace(/^\/.*/s, '');
      const pasted = node.type === 'PLAIN' && findPasted(unquoted);
      if (pasted) report(range?.[0], pasted);
      if (typeof value !== 'number') return;
      node.value = new RawJson(source);
      if (!JSON_NUMBER.test(source))
        report(range?.[0], `${source} is no number in JSON; write it as 12.5 is written, or ${QUOTE_IT}`);
    },
    Alias(_key, node) {
      if (!node.resolve(document)) report(node.range?.[0], `no anchor &${node.source} comes before this; ${QUOTE_IT}`);
    },
  });
}

/** A key may hold dots itself, so the field is matched against the keys that there are. */
function offsetOf(document: Document, start: unknown, keys: string[], field: string): number | undefined {
  const node = isAlias(start) ? start.resolve(document) : start;
  const [, index, afterIndex = ''] = /^\[(\d+)\]\.?(.*)/.exec(field) ?? [];
  if (isSeq(node) && index !== undefined) {
    const item = node.items[Number(index)];
    return offsetOf(document, item, [], afterIndex) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  for (const { key, value } of isMap(node) ? node.items : []) {
    const name = String(key);
    const isOnTheWay =
      keys.length > 0 ? keys[0] === name : [`${name}.`, `${name}[`].some((way) => `${field}.`.startsWith(way));
    const rest = keys.length > 0 ? field : field.slice(name.length).replace(/^\./, '');
    if (isOnTheWay && isNode(key)) return offsetOf(document, value, keys.slice(1), rest) ?? key.range?.[0];
  }
  return undefined;
}

export function readYaml(text: string): ReadYaml | Fault[] {
  const lineCounter = new LineCounter();
  const options = {
    lineCounter,
    schema: 'core',
    merge: true,
    stringKeys: true,
    resolveKnownTags: false,
    prettyErrors: false,
  };
  const document = parseDocument(text, options);
  const lineAt = (offset = 0): number => Math.max(lineCounter.linePos(offset).line, 1);
  // What follows a fault in the syntax is mostly its echo.
  const [first] = [...document.errors, ...document.warnings];
  if (first) {
    const line = lineAt(first.pos[0]);
    const known = findPasted(text.split('\n')[line - 1] ?? '') ?? FIXES[first.code];
    return [{ line, problem: known ?? `not valid YAML or JSON: ${first.message}` }];
  }
  const faults: Fault[] = [];
  readScalars(document, (offset, problem) => faults.push({ line: lineAt(offset), problem }));
  if (faults.length > 0) return faults;
  try {
    const json = jsonOf(document.toJS({ mapAsMap: true, maxAliasCount: MAX_ALIASES }));
    return { json, lineOf: (keys, field = '') => lineAt(offsetOf(document, document.contents, keys, field)) };
  } catch (error) {
    return [{ line: 1, problem: errorMessage(error) }];
  }
}
