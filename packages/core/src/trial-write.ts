// Whether Postgres takes writes. Nothing here changes any data.
import { randomBytes, randomUUID } from 'node:crypto';
import { insertTestEvent, statement, type Database } from '@hookline/db';

/** Random, so that it cannot be compressed, and too large for the gaps in a table's pages. */
const TRIAL_BYTES = 256 * 1024;

const [setSavepoint, rollBack] = [statement('SAVEPOINT trial'), statement('ROLLBACK TO trial')];

/** Stores an event as a publish does, and rolls it back. */
async function tryStoringEvent(db: Database): Promise<void> {
  const event = { id: randomUUID(), workspaceKey: 0, type: 'trial', data: randomBytes(TRIAL_BYTES), now: new Date(0) };
  await db.transaction(async (tx) => {
    await setSavepoint(tx, {});
    await insertTestEvent(tx, event);
    await rollBack(tx, {});
  });
}

// Locking a row is a write to the log, so its commit waits for a synchronous standby as a publish does. But it changes
// nothing. While one probe waits there, the others time out on its lock, so that they do not pile up in the server.
const tryCommitting = statement('SELECT FROM requeue_state FOR NO KEY UPDATE');

/** Succeeds only while Postgres takes writes. It is cheap enough to be run all the time. */
export async function probeWriting(db: Database): Promise<void> {
  await tryCommitting(db, {});
  await db.disk.check(() => tryStoringEvent(db));
}

// The tables and sequences beside Hookline's ledger, and of the same owner, on which this user lacks a right that it needs.
const listTablesWithoutRights = statement<object, { name: string }>(
  `SELECT c.relname AS name FROM pg_class c JOIN pg_class ledger USING (relnamespace, relowner)
   WHERE ledger.oid = '_prisma_migrations'::regclass AND c.oid <> ledger.oid AND CASE c.relkind
     WHEN 'S' THEN NOT has_sequence_privilege(c.oid, 'USAGE')
     WHEN 'r' THEN false = ANY (
       SELECT has_table_privilege(c.oid, needed) FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS needed
     )
   END ORDER BY 1`,
);

/** For `doctor`. Gives the tables on which the user lacks a right. If there are none, it makes a write, and throws if that fails. */
export async function tryWriting(db: Database): Promise<{ tablesWithoutRights: string[] }> {
  const tablesWithoutRights = (await listTablesWithoutRights(db, {})).map(({ name }) => name);
  if (tablesWithoutRights.length === 0) await tryCommitting(db, {}).then(() => tryStoringEvent(db));
  return { tablesWithoutRights };
}
