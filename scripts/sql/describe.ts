// Asks Postgres for the types of a statement's parameters and columns, and says what those are in TypeScript.
import { camelCase, type Placeholder, type Statement } from '@hookline/db';
import type pg from 'pg';

interface Described {
  parameters: number[];
  columns: pg.FieldDef[];
}

interface PostgresType {
  /** Of an array, that of its items. */
  name: string;
  isArray: boolean;
  isEnum: boolean;
}

const POSTGRES_TYPES = {
  string: ['text', 'varchar', 'name', 'uuid'],
  number: ['int2', 'int4', 'int8', 'float8'],
  boolean: ['bool'],
  Uint8Array: ['bytea'],
  Date: ['timestamptz', 'date'],
  unknown: ['json', 'jsonb'],
};

/** It runs nothing. */
function askFor(client: pg.Client, text: string): Promise<Described> {
  const described: Described = { parameters: [], columns: [] };
  const noteParameters = ({ dataTypeIDs }): void => void (described.parameters = dataTypeIDs);
  client.connection.on('parameterDescription', noteParameters);
  return new Promise<Described>((resolve, reject) =>
    client.query({
      submit(connection: pg.Connection) {
        connection.parse({ text });
        connection.describe({ type: 'S' });
        connection.sync();
      },
      handleRowDescription: ({ fields }) => (described.columns = fields),
      handleError: reject,
      handleReadyForQuery: () => resolve(described),
    }),
  ).finally(() => client.connection.off('parameterDescription', noteParameters));
}

async function readTypes(client: pg.Client, oids: number[]): Promise<PostgresType[]> {
  const { rows } = await client.query<PostgresType>(
    `SELECT item.typname AS name, t.typcategory = 'A' AS "isArray", item.typtype = 'e' AS "isEnum"
     FROM unnest($1::oid[]) WITH ORDINALITY AS wanted (oid, place) JOIN pg_type t USING (oid)
     JOIN pg_type item ON item.oid = CASE WHEN t.typcategory = 'A' THEN t.typelem ELSE t.oid END ORDER BY place`,
    [oids],
  );
  return rows;
}

const nameOf = ({ name, isArray }: PostgresType): string => `'${name}${isArray ? '[]' : ''}'`;
const valueOf = ({ name, isEnum }: PostgresType): string =>
  isEnum ? 'string' : (Object.entries(POSTGRES_TYPES).find(([, names]) => names.includes(name))?.[0] ?? 'never');

function parameterOf({ name, field, cast }: Placeholder, type: PostgresType): string {
  if (type.name === 'uuid' && !cast) throw new Error(`$${name} is a uuid, and is packed only if it is cast to that`);
  if (field && !type.isArray) throw new Error(`$${name}.${field} is an array, but is used as one ${type.name}`);
  const value = type.isArray && !field ? `readonly (${valueOf(type)} | null)[]` : valueOf(type);
  return `{ name: '${name}'; field: ${field ? `'${field}'` : null}; type: ${nameOf(type)}; value: ${value} }`;
}

function columnOf(name: string, type: PostgresType): string {
  // The driver gives a `numeric` as text. In an array it does so with a `bigint` too, and knows no enum, and no id is unpacked.
  const isText = type.name === 'numeric' || (type.isArray && type.name === 'int8');
  const item = isText ? 'string' : valueOf(type);
  const value = !type.isArray ? item : type.isEnum || type.name === 'uuid' ? 'never' : `readonly ${item}[]`;
  return `'${name}': { type: ${nameOf(type)}; value: ${value} }`;
}

/** Gives an `SqlDescription` of verdict.d.ts. Throws if Postgres refuses the statement. */
export async function describe(client: pg.Client, { text, placeholders }: Statement<never, unknown>): Promise<string> {
  const { parameters, columns } = await askFor(client, text);
  if (parameters.length !== placeholders.length) throw new Error('has a numbered parameter; give it a name');
  // Only the planner finds out that no index fits an ON CONFLICT.
  if (/\bON CONFLICT\b/i.test(text))
    await client.query(
      `EXPLAIN ${text}`,
      parameters.map(() => null),
    );
  const types = await readTypes(client, [...parameters, ...columns.map(({ dataTypeID }) => dataTypeID)]);
  const taken = placeholders.map((placeholder, index) => parameterOf(placeholder, types[index]));
  // Of two columns with one name, a row has the last.
  const given = new Map(columns.map(({ name }, index) => [camelCase(name), types[parameters.length + index]]));
  const fields = Array.from(given, ([name, type]) => columnOf(name, type));
  return `{ parameters: ${taken.join(' | ') || 'never'}; columns: { ${fields.join('; ')} } }`;
}
