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
  /** Set for the types whose values are sent in a form of their own. */
  cast: string | undefined;
}

const PLACEHOLDER = /\$([a-z]\w*)(?:\.(\w+))?(?=::(uuid(?:\[\])?|bytea\[\])|)/g;
const BYTEA = 17;
const JSON_ESCAPE = /\\(?:u.{4}|.)/g;

/** An array of `bytea` in Postgres's binary form. As text it would travel in hex, at twice the size. */
function toByteaArray(parts: (Uint8Array | null | undefined)[]): Buffer {
  const array = Buffer.allocUnsafe(parts.reduce((size, part) => size + 4 + (part?.length ?? 0), 20));
  let at = 0;
  // Its dimensions, that it may have nulls, the type of its items, their number, and the first index.
  for (const value of [1, 1, BYTEA, parts.length, 1]) at = array.writeInt32BE(value, at);
  for (const part of parts) {
    at = array.writeInt32BE(part?.length ?? -1, at);
    if (part) array.set(part, at);
    at += part?.length ?? 0;
  }
  return array;
}

/**
 * An array of scalars and dates in Postgres's text form, which is JSON's but for the braces and the escapes of control
 * characters. The driver quotes item by item, which for the largest batch holds up the event loop three times as long.
 */
function toTextArray(items: unknown[]): string {
  const unescape = (escape: string): string => `\\${JSON.parse(`"${escape}"`) as string}`;
  return `{${JSON.stringify(items).slice(1, -1).replace(JSON_ESCAPE, unescape)}}`;
}

const packed = (id: unknown): string | null => (typeof id === 'string' ? packId(id) : null);

function valueOf({ name, field, cast }: Placeholder, parameters: object): unknown {
  const given = (parameters as Record<string, unknown>)[name];
  const value = field ? (given as Record<string, unknown>[]).map((item) => item[field]) : given;
  if (cast === 'uuid') return packed(value);
  if (cast === 'uuid[]') return toTextArray((value as unknown[]).map(packed));
  if (cast === 'bytea[]') return toByteaArray(value as Uint8Array[]);
  return field ? toTextArray(value as unknown[]) : value;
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
