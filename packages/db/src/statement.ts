import { createHash } from 'node:crypto';
import type { Sql } from './database.ts';
import { packId } from './packed-ids.ts';

/** One SQL statement, whose text is fixed. Its rows have camelCase keys, and `bigint` columns as numbers. */
export interface Statement<Parameters, Row> {
  (sql: Sql, parameters: Parameters): Promise<Row[]>;
  first(sql: Sql, parameters: Parameters): Promise<Row | undefined>;
  /** As Postgres gets it. */
  text: string;
  /** The placeholder that `$1`, `$2` and so on each stand for. */
  placeholders: Placeholder[];
}

export interface Placeholder {
  name: string;
  /** Set if the parameter is a list of objects, of which this field is sent as an array. */
  field: string | undefined;
  /** Set for the types whose values are sent in a form of their own. Text and integers are so only as fields of a list. */
  cast: string | undefined;
}

const PLACEHOLDER = /\$([a-z]\w*)(?:\.(\w+))?(?=::(uuid(?:\[\])?|bytea\[\]|(?<=\.\w+::)(?:text|int)\[\])|)/g;
const ITEM_TYPES: Record<string, number> = { 'bytea[]': 17, 'text[]': 25 };

type Part = string | Uint8Array | null | undefined;

/**
 * An array in Postgres's binary form. In the text form, bytes would travel in hex, at twice the size, and each quote in a
 * user's text would be escaped, which for one large batch can hold up the event loop for seconds.
 */
function toBinaryArray(parts: Part[], itemType: number): Buffer {
  const array = Buffer.allocUnsafe(parts.reduce((size, part) => size + 4 + Buffer.byteLength(part ?? ''), 20));
  let at = 0;
  // Its dimensions, that it may have nulls, the type of its items, their number, and the first index.
  for (const value of [1, 1, itemType, parts.length, 1]) at = array.writeInt32BE(value, at);
  for (const part of parts) {
    const size = typeof part === 'string' ? array.write(part, at + 4) : (part?.length ?? -1);
    if (part instanceof Uint8Array) array.set(part, at + 4);
    at = array.writeInt32BE(size, at) + Math.max(size, 0);
  }
  return array;
}

/** For items that need no escapes. The driver looks for those in each one, which takes three times as long. */
const toPlainArray = (items: unknown[]): string => `{${JSON.stringify(items).slice(1, -1)}}`;

const plain = (value: unknown): unknown => (value instanceof Date ? value.toISOString() : value);
const packed = (id: unknown): string | null => (typeof id === 'string' ? packId(id) : null);

function valueOf({ name, field, cast }: Placeholder, parameters: object): unknown {
  const given = (parameters as Record<string, unknown>)[name];
  const value = field ? (given as Record<string, unknown>[]).map((item) => plain(item[field])) : given;
  if (cast === 'uuid') return packed(value);
  if (cast === 'uuid[]') return toPlainArray((value as unknown[]).map(packed));
  if (cast === 'int[]') return toPlainArray(value as unknown[]);
  const itemType = cast && ITEM_TYPES[cast];
  return itemType ? toBinaryArray(value as Part[], itemType) : value;
}

/**
 * Declares a statement. In its text, `$name` is a parameter, and `$list.field` the array of one field of a list's items.
 * An id that is cast to `uuid` or `uuid[]` is packed. A `prepared` statement keeps its plan for some seconds, so that
 * plan must suit all values.
 */
export function statement<Parameters extends object, Row = unknown>(
  source: string,
  kind?: 'prepared',
): Statement<Parameters, Row> {
  const placeholders: Placeholder[] = [];
  const text = source.replace(PLACEHOLDER, (_match, name: string, field?: string, cast?: string) => {
    const known = placeholders.findIndex((each) => each.name === name && each.field === field && each.cast === cast);
    return `$${known >= 0 ? known + 1 : placeholders.push({ name, field, cast })}`;
  });
  const preparedAs = kind && createHash('sha256').update(text).digest('hex').slice(0, 16);
  function run(sql: Sql, parameters: Parameters): Promise<Row[]> {
    const values = placeholders.map((placeholder) => valueOf(placeholder, parameters));
    return sql.rows(text, values, preparedAs);
  }
  const first = async (sql: Sql, parameters: Parameters): Promise<Row | undefined> => (await run(sql, parameters))[0];
  return Object.assign(run, { first, text, placeholders });
}

/** SQL for a list of objects as a table of the same name, given the type of each field. Its columns are in snake_case. */
export function rowsOf(list: string, types: Record<string, string>): string {
  const arrays = Object.entries(types).map(([field, type]) => `$${list}.${field}::${type}[]`);
  const columns = Object.keys(types).map((field) => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
  return `unnest(${arrays.join(', ')}) AS ${list}(${columns.join(', ')})`;
}
