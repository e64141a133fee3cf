import pg from 'pg';
import { parse as parseArray } from 'postgres-array';
import { Connection, STATEMENT_TIMEOUT_MS } from './connection.ts';
import { openDriverPool } from './driver.ts';
import { throwClassified } from './errors.ts';
import { findInstallation, type Installation } from './installation.ts';
import { readDatabaseUrl, type DatabaseUrl } from './url.ts';

export const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
// The driver's own, older version makes a string of each character, which takes milliseconds for a long list of event types.
const TEXT_ARRAY: number = 1009;
types.setTypeParser(TEXT_ARRAY, parseArray);

const COMMITS_THAT_WAIT = `
  SELECT FROM pg_stat_activity
  WHERE datname = current_database() AND wait_event = 'SyncRep' AND query_start < now() - interval '1 second'`;

/**
 * A pool on which nothing waits for ever: not a lock, not a frozen client's transaction, not a dead network.
 *
 * No timeout ends a commit that waits for a synchronous standby, and its session lives on after we have hung up.
 * Cancelling it would show its rows before the standby has them, and a repeated publish would be told that its event is
 * safe. So a connection that we gave up counts against the pool's size until Postgres says that no commit waits, and
 * until then the others only read.
 */
export class Pool {
  readonly #url: DatabaseUrl;
  readonly #size: number;
  readonly #pool: pg.Pool;
  readonly #connections = new WeakMap<pg.PoolClient, Connection>();
  /** Each takes a connection for a caller that waits for a new one. */
  readonly #opening = new Set<() => void>();
  #installation: Promise<Installation> | undefined;
  #givenUp = 0;

  constructor(url: string, size: number) {
    this.#url = readDatabaseUrl(url);
    this.#size = size;
    this.#pool = openDriverPool(this.#url, {
      connectionTimeoutMillis: 4000,
      idleTimeoutMillis: 10_000,
      silenceMs: STATEMENT_TIMEOUT_MS + 1000,
      onSilence: () => this.#setGivenUp(this.#givenUp + 1),
      types,
    });
    // The event comes just before the connection is idle.
    this.#pool.on('release', () => this.#opening.size > 0 && queueMicrotask(() => this.#serveOpening()));
    this.#setGivenUp(0);
  }

  installation(): Promise<Installation> {
    return (this.#installation ??= this.#inspect().catch((error: unknown) => {
      this.#installation = undefined;
      throwClassified(error);
    }));
  }

  /**
   * The caller has it to itself until it releases it. Opening a connection takes many round trips, and is needed just when
   * a burst begins. So a caller for whom one is being opened takes any other that comes free first.
   */
  async connect(): Promise<Connection> {
    const installation = await this.installation();
    const { idleCount, waitingCount, totalCount, options } = this.#pool;
    if (idleCount > waitingCount || totalCount >= options.max) return this.#take(installation);
    return new Promise((resolve, reject) => {
      let isSettled = false;
      const settle = (): boolean => (this.#opening.delete(take), !isSettled && (isSettled = true));
      const take = (): void =>
        void this.#take(installation).then(
          (connection) => (settle() ? resolve(connection) : connection.release()),
          (error: Error) => settle() && reject(error),
        );
      this.#opening.add(take);
      take();
    });
  }

  #serveOpening(): void {
    const [take] = this.#opening;
    if (!take || this.#pool.idleCount <= this.#pool.waitingCount) return;
    this.#opening.delete(take);
    take();
  }

  async #take(installation: Installation): Promise<Connection> {
    const client = await this.#pool.connect().catch(throwClassified);
    try {
      if (this.#givenUp > 0 && (await this.#commitsWait(client))) return Connection.forReading(client, installation);
      const connection = this.#connections.get(client) ?? (await Connection.open(client, installation));
      this.#connections.set(client, connection);
      return connection;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  /** One connection is kept back, with which to ask Postgres if all the others have gone silent. */
  #setGivenUp(count: number): void {
    this.#givenUp = count;
    const keptBack = this.#size > 2 ? 1 : 0;
    this.#pool.options.max = Math.max(1, this.#size - Math.max(keptBack, count));
  }

  async #commitsWait(client: pg.PoolClient): Promise<boolean> {
    const { rows } = await client.query(COMMITS_THAT_WAIT).catch(throwClassified);
    if (rows.length === 0) this.#setGivenUp(0);
    return rows.length > 0;
  }

  async #inspect(): Promise<Installation> {
    const client = await this.#pool.connect();
    try {
      const installation = await findInstallation(client, this.#url);
      client.release();
      return installation;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }
}
