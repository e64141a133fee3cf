import { randomBytes, randomUUID } from 'node:crypto';
import type { Database, Sql } from '../database.ts';
import { insertTestEvent } from './events.ts';

/** Random, so that it cannot be compressed, and too large for the gaps in a table's pages. */
const TRIAL_BYTES = 256 * 1024;

/** Stores an event as a publish does, and rolls it back. */
async function tryStoringEvent(db: Database): Promise<void> {
  const event = { id: randomUUID(), workspaceKey: 0, type: 'trial', data: randomBytes(TRIAL_BYTES), now: new Date(0) };
  await db.transaction(async (tx) => {
    await tx.rows('SAVEPOINT trial', []);
    await insertTestEvent(tx, event);
    await tx.rows('ROLLBACK TO trial', []);
  });
}

/**
 * Locking a row is a write to the log, so its commit waits for a synchronous standby as a publish does. But it changes
 * nothing. While one probe waits there, the others time out on its lock, so that they do not pile up in the server.
 */
async function tryCommitting(sql: Sql): Promise<void> {
  await sql.rows('SELECT FROM requeue_state FOR NO KEY UPDATE', []);
}

/** Succeeds only while Postgres takes writes. It is cheap enough to be run all the time. */
export async function probeWriting(db: Database): Promise<void> {
  await tryCommitting(db);
  await db.disk.check(() => tryStoringEvent(db));
}

/** The same for a process that has seen no publish fail. It changes no data. */
export async function proveWriting(db: Database): Promise<void> {
  await tryCommitting(db);
  await tryStoringEvent(db);
}

/** The tables and sequences beside Hookline's ledger, and of the same owner, on which this user lacks a right that it needs. */
export async function listTablesWithoutRights(sql: Sql): Promise<string[]> {
  const rows = await sql.rows<{ name: string }>(
    `SELECT c.relname AS name FROM pg_class c JOIN pg_class ledger USING (relnamespace, relowner)
     WHERE ledger.oid = '_prisma_migrations'::regclass AND c.oid <> ledger.oid AND CASE c.relkind
       WHEN 'S' THEN NOT has_sequence_privilege(c.oid, 'USAGE')
       WHEN 'r' THEN false = ANY (
         SELECT has_table_privilege(c.oid, needed) FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS needed
       )
     END ORDER BY 1`,
    [],
  );
  return rows.map(({ name }) => name);
}

export interface ServerSettings {
  version: string;
  encoding: string;
  readOnly: boolean;
  fsync: boolean;
  /** The least of the server's, the database's and the user's limits. */
  maxConnections: number;
}

export async function readServerSettings(sql: Sql): Promise<ServerSettings> {
  const [row] = await sql.rows<ServerSettings>(
    `SELECT current_setting('server_version') AS version, current_setting('server_encoding') AS encoding,
            current_setting('transaction_read_only')::boolean AS read_only, current_setting('fsync')::boolean AS fsync,
            least(
              current_setting('max_connections')::int,
              (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()),
              (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user)
            ) AS max_connections`,
    [],
  );
  return row as ServerSettings;
}
