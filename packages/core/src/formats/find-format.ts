import { invalid, memberOf, type PolicyFields } from '@hookline/contract';
import { statement, type Format, type PageRequest, type RowPage, type Sql, type Transaction } from '@hookline/db';
import {
  BUILT_IN_FORMATS,
  compileFormat,
  DefinitionError,
  type CompiledFormat,
  type FormatDefinition,
} from '@hookline/signing/formats';

const BY_NAME = 'SELECT name, definition FROM formats WHERE name = $name';
const findFormat = statement<{ name: string }, Format>(BY_NAME);

// All that starts to name a format locks it for use, and what replaces or deletes it for a change. So a change sees
// every endpoint and policy that names the format.
const lockForUse = statement<{ name: string }, Format>(`${BY_NAME} FOR KEY SHARE`);
export const lockFormat = statement<{ name: string }, Format>(`${BY_NAME} FOR UPDATE`);

/** In the order of their names' bytes, whatever the database's collation. */
export const listFormats = statement<{ after: string; limit?: number; only?: string[] }, Format>(
  `SELECT name, definition FROM formats WHERE name COLLATE "C" > $after AND ($only::text[] IS NULL OR name = ANY($only))
   ORDER BY name COLLATE "C" LIMIT $limit`,
);

export function compileRow({ name, definition }: Format): CompiledFormat {
  return compileFormat({ ...(JSON.parse(definition) as FormatDefinition), name }, memberOf(definition, 'body')?.text);
}

/** Turns the fault of a definition or a template into the caller's. */
export function checked<Result>(compile: () => Result): Result {
  try {
    return compile();
  } catch (error) {
    throw error instanceof DefinitionError ? invalid(error.field, error.problem) : error;
  }
}

export async function readFormat(sql: Sql, name: string, find = findFormat): Promise<CompiledFormat | undefined> {
  const builtIn = BUILT_IN_FORMATS.get(name);
  if (builtIn) return builtIn;
  const row = await find.first(sql, { name });
  return row && compileRow(row);
}

/** For what is about to name a format, in `field`. The format cannot change or go until the transaction ends. */
export async function holdFormat(tx: Transaction, name: string, field: string): Promise<CompiledFormat> {
  const format = await readFormat(tx, name, lockForUse);
  if (format) return format;
  throw invalid(field, `there is no format "${name}"; choose one of GET /formats, or add it with PUT /formats/${name}`);
}

export async function holdFormatsOf(tx: Transaction, { format, formats = [] }: PolicyFields = {}): Promise<void> {
  if (format) await holdFormat(tx, format, 'policy.format');
  for (const [index, name] of formats.entries()) await holdFormat(tx, name, `policy.formats[${index}]`);
}

/** The built-in formats and the operator's, by name. With `only`, those of these names. */
export async function pageOfFormats(
  sql: Sql,
  { after = '', limit }: PageRequest,
  only?: string[],
): Promise<RowPage<CompiledFormat>> {
  // A definition can have 50 KiB, and a page is to stay near `LIMITS.pageBytes`.
  const size = Math.min(limit, 50);
  const nameOf = (format: CompiledFormat): string => format.definition.name;
  const own = (await listFormats(sql, { after, limit: size + 1, only })).map(compileRow);
  const all = [...BUILT_IN_FORMATS.values(), ...own]
    .filter((format) => nameOf(format) > after && (only?.includes(nameOf(format)) ?? true))
    .toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  const rows = all.slice(0, size);
  return { rows, next: all.length > size ? rows.map(nameOf).at(-1) : undefined };
}
