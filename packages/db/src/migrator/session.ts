import pg from 'pg';
import { toObjects, type Sql } from '../database.ts';
import { clientClassFor, socketOf } from '../driver.ts';
import { throwClassified } from '../errors.ts';
import { findInstallation, type Installation } from '../installation.ts';
import { types } from '../pool.ts';
import { beginIn, LIFT_TRANSACTION_TIMEOUT } from '../session-settings.ts';
import { readDatabaseUrl } from '../url.ts';

/** The number is that of `prisma migrate`. */
const MIGRATION_LOCK = 72707369;
const SETTINGS = { lock_timeout: '0', statement_timeout: '0', idle_in_transaction_session_timeout: '30000' };
/** The next run need not wait for the statement of one that was killed. Not every platform can do this. */
const NOTICE_A_LOST_CLIENT = `DO $$ BEGIN SET LOCAL client_connection_check_interval = 1000;
  EXCEPTION WHEN invalid_parameter_value THEN NULL; END $$`;
const DEADLOCK_DETECTED = '40P01';

/** Without values, `text` may be several statements, and the rows are those of the last. */
export type MigrationSql = Pick<Sql, 'rows'>;

/** The migrator's one connection. */
export interface Session {
  installation: Installation;
  /** Runs `work` in a transaction, once no other migrator has one open. After a deadlock it runs `work` again. */
  inTransaction<Result>(work: (tx: MigrationSql) => Promise<Result>): Promise<Result>;
}

function sessionOn(client: pg.Client, installation: Installation): Session {
  const tx: MigrationSql = {
    async rows(text, values) {
      const results = [await client.query({ text, values, rowMode: 'array' })].flat();
      return toObjects(results.at(-1) as pg.QueryArrayResult<unknown[]>);
    },
  };
  async function inTransaction<Result>(work: (tx: MigrationSql) => Promise<Result>): Promise<Result> {
    // The lock and the settings are the transaction's, because PgBouncer lends the session to others in between.
    await client.query(
      `${beginIn(installation.schema, SETTINGS)}; ${LIFT_TRANSACTION_TIMEOUT}; ${NOTICE_A_LOST_CLIENT}`,
    );
    try {
      await client.query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK + installation.lockOffset})`);
      const result = await work(tx);
      await client.query('COMMIT');
      return result;
    } catch (error) {
      if (!(error instanceof pg.DatabaseError && error.code === DEADLOCK_DETECTED)) throw error;
      await client.query('ROLLBACK');
      return inTransaction(work);
    }
  }
  return { installation, inTransaction };
}

export async function withSession<Result>(
  databaseUrl: string,
  signal: AbortSignal | undefined,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const url = readDatabaseUrl(databaseUrl);
  const client = new (clientClassFor(url))({ connectionTimeoutMillis: 10_000, types });
  await client.connect().catch(throwClassified);
  const hangUp = (): void => void socketOf(client).destroy();
  signal?.addEventListener('abort', hangUp);
  try {
    return await work(sessionOn(client, await findInstallation(client, url).catch(throwClassified)));
  } finally {
    signal?.removeEventListener('abort', hangUp);
    await client.end();
  }
}
