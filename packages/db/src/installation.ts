import { createHash } from 'node:crypto';
import pg from 'pg';
import { UnfitDatabaseError } from './errors.ts';
import type { DatabaseUrl } from './url.ts';

/** Where in its database one Hookline keeps its tables, or would create them. */
export interface Installation {
  schema: string;
  schemaExists: boolean;
  /** The schema has Hookline's tables, of any release. */
  installed: boolean;
  /** The URL names another schema, which release 0.1.0 ignored when it made this installation. */
  ignoredSchema: string | undefined;
  /** Before a first install, some of the tables that the schema already has. */
  foreignTables: string[];
  /** Added to the number of each advisory lock, since those belong to the whole database. */
  lockOffset: number;
  /** A pooler stands in between, so the next transaction may run in a session that lacks our prepared statements. */
  pooled: boolean;
}

/** In the ledger's `logs`, which release 0.1.0 left empty. */
export const LEDGER_MARK = 'Applied by hookline migrate.';

const OLDEST_VERSION = 140_000;
/**
 * Postgres would cut a longer name short, and Prisma does not escape quotation marks. A name with `=` has swallowed
 * the next parameter, as in `?schema=hooks?pgbouncer=true`, and would lead to a new, empty installation.
 */
const isSchemaName = (name: string): boolean => Buffer.byteLength(name) <= 63 && !/["=]|^pg_|^\$user$/.test(name);

interface Candidate {
  name: string;
  exists: boolean;
  installed: boolean;
  tables: string[];
}

/** The schema `$1`, if it is given, and then those of `search_path`. */
const CANDIDATES = `
  SELECT name, n.oid IS NOT NULL AS exists,
    (SELECT count(*) = 2 FROM pg_class WHERE relnamespace = n.oid
     AND relname IN ('_prisma_migrations', 'workspace_counters')) AS installed,
    ARRAY(
      SELECT relname::text FROM pg_class c
      WHERE relnamespace = n.oid AND relkind IN ('r', 'p', 'f') AND relname <> '_prisma_migrations'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
      ORDER BY relname LIMIT 3
    ) AS tables
  FROM unnest($1::text || current_schemas(false)::text[]) WITH ORDINALITY AS path (name, position)
  LEFT JOIN pg_namespace n ON nspname = name WHERE name IS NOT NULL ORDER BY position`;

async function isFromFirstRelease(client: pg.ClientBase, schema: Candidate | undefined): Promise<boolean> {
  if (!schema?.installed) return false;
  const { rows } = await client.query(
    `SELECT FROM ${pg.escapeIdentifier(schema.name)}._prisma_migrations
     WHERE migration_name = '20261225000000_create_tables' AND logs IS NULL`,
  );
  return rows.length > 0;
}

/** A negative multiple of 16, so that no schema's locks meet those that have no offset. */
const offsetOf = (schema: string): number =>
  -16 * (1 + (createHash('sha256').update(schema).digest().readUInt32BE() >>> 6));

/** Postgres greets a client with its process id. A pooler makes one up, since the client has no one process. */
export async function meetsPooler(client: pg.ClientBase): Promise<boolean> {
  const { rows } = await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid');
  return rows[0]?.pid !== (client as unknown as { processID: number }).processID;
}

export async function findInstallation(client: pg.ClientBase, url: DatabaseUrl): Promise<Installation> {
  const named = url.schema;
  const {
    rows: [server],
  } = await client.query<{ version: string }>(`SELECT current_setting('server_version_num') AS version`);
  if (Number(server?.version) < OLDEST_VERSION)
    throw new UnfitDatabaseError('the server is too old', 'use version 14 or later');

  const { rows } = await client.query<Candidate>(CANDIDATES, [named ?? null]);
  const installed = rows.find((row) => row.installed);
  const fromFirstRelease = await isFromFirstRelease(client, installed);
  const chosen = installed && (!named || fromFirstRelease) ? installed : rows[0];
  if (!chosen)
    throw new UnfitDatabaseError('no schema in search_path is open to this user', 'add ?schema=hookline to the URL');
  if (chosen.name === named && !isSchemaName(named))
    throw new UnfitDatabaseError(
      '?schema= is not a usable name',
      'choose a short, plain one such as hookline, and put & before the next parameter',
    );
  return {
    schema: chosen.name,
    schemaExists: chosen.exists,
    installed: chosen.installed,
    ignoredSchema: named === chosen.name ? undefined : named,
    foreignTables: chosen.installed ? [] : chosen.tables,
    lockOffset: chosen.name === 'public' ? 0 : offsetOf(chosen.name),
    pooled: url.pgbouncer || (await meetsPooler(client)),
  };
}
