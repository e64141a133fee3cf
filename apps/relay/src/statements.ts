import { inOneWrite, openDriverPool, type DatabaseUrl } from '@hookline/db/reads';
import type pg from 'pg';

const CONNECTIONS = 4;
const STATEMENT_TIMEOUT_MS = 10_000;

/**
 * Postgres itself must end a statement that waits, since a session that waits does not notice that its client has gone.
 * No timeout ends the wait for a standby, so no commit waits for one: a row that a failover brings back is sent again.
 */
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = ${STATEMENT_TIMEOUT_MS};
  SET LOCAL lock_timeout = 2000; SET LOCAL synchronous_commit = local; SET LOCAL bytea_output = hex`;

/**
 * Runs each statement as a transaction of its own, which is sent whole. No lock or setting outlasts it. So it passes
 * through any pooler, and a relay that hangs holds nothing in the application's database.
 */
export class Statements {
  readonly #pool: pg.Pool;

  constructor(url: DatabaseUrl) {
    this.#pool = openDriverPool(url, {
      application_name: 'hookline relay',
      max: CONNECTIONS,
      connectionTimeoutMillis: STATEMENT_TIMEOUT_MS,
      silenceMs: STATEMENT_TIMEOUT_MS + 1000,
    });
  }

  async run<Row extends pg.QueryResultRow>(text: string, values: unknown[] = []): Promise<pg.QueryResult<Row>> {
    const client = await this.#pool.connect();
    const parts = inOneWrite(
      client,
      () => [client.query(BEGIN), client.query<Row>(text, values), client.query('COMMIT')] as const,
    );
    const failure = (await Promise.allSettled(parts)).find((outcome) => outcome.status === 'rejected');
    // After a failover, only a new connection finds the new primary. A locked table is no fault of the connection.
    client.release(failure !== undefined && (failure.reason as pg.DatabaseError).code !== '55P03');
    if (failure) throw failure.reason;
    return parts[1];
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
