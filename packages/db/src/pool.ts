import pg from 'pg';
import { Connection, socketOf, STATEMENT_TIMEOUT_MS } from './connection.ts';
import { throwClassified } from './errors.ts';
import { findInstallation, type Installation } from './installation.ts';
import { readDatabaseUrl, type DatabaseUrl } from './url.ts';

/** A server that has said nothing for longer than any statement may run is gone, though the socket is open. */
const SILENCE_TIMEOUT_MS = STATEMENT_TIMEOUT_MS + 1000;

export const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** A pool on which nothing waits for ever: not a lock, not a frozen client's transaction, not a dead network. */
export class Pool {
  readonly #url: DatabaseUrl;
  readonly #pool: pg.Pool;
  readonly #connections = new WeakMap<pg.PoolClient, Connection>();
  #installation: Promise<Installation> | undefined;

  constructor(url: string, size: number) {
    this.#url = readDatabaseUrl(url);
    this.#pool = new pg.Pool({
      ...this.#url.driver,
      connectionTimeoutMillis: 4000,
      idleTimeoutMillis: 10_000,
      pipeline: true,
      max: size,
      types,
    });
    this.#pool.on('connect', (client) => {
      socketOf(client).on('timeout', () => socketOf(client).destroy());
      client.on('error', ignoreLostConnection);
    });
    this.#pool.on('acquire', (client) => socketOf(client).setTimeout(SILENCE_TIMEOUT_MS));
    this.#pool.on('release', (_error, client) => socketOf(client).setTimeout(0));
    this.#pool.on('error', ignoreLostConnection);
  }

  installation(): Promise<Installation> {
    return (this.#installation ??= this.#inspect().catch((error: unknown) => {
      this.#installation = undefined;
      throwClassified(error);
    }));
  }

  /** The caller has it to itself until it releases it. */
  async connect(): Promise<Connection> {
    const installation = await this.installation();
    const client = await this.#pool.connect().catch(throwClassified);
    try {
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

/** The pool drops the connection, and a query that was using it rejects. Without a listener, the process would end. */
function ignoreLostConnection(): void {}
