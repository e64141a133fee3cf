// Every statement runs with the same settings, whatever the server, the role or the URL has set. A direct connection
// gets them once. Behind a pooler each transaction must carry them, because PgBouncer refuses settings at start-up, and
// hands a session to other clients between transactions.
import type pg from 'pg';
import { inOneWrite } from './driver.ts';
import { DatabaseUnavailableError, isLockTimeout, isUnavailable, throwClassified } from './errors.ts';
import { meetsPooler, type Installation } from './installation.ts';
import { beginIn, COMMIT_DURABLY_IN_SESSION, setSessionTo } from './session-settings.ts';

type Rows = pg.QueryArrayResult<unknown[]>;

export const STATEMENT_TIMEOUT_MS = 5000;

const SETTINGS = {
  statement_timeout: String(STATEMENT_TIMEOUT_MS),
  lock_timeout: '4000',
  idle_in_transaction_session_timeout: String(STATEMENT_TIMEOUT_MS),
  // Batches travel as arrays, in which a missing value would otherwise become the text "NULL".
  array_nulls: 'on',
  // Compiling never pays off for statements this small.
  jit: 'off',
  // Every statement is written for an index, and a plan that was prepared while a table was small must use it too.
  enable_seqscan: 'off',
};

/**
 * While a table is tiny all its indexes look alike, and the plan may read the whole of a wrong one. Postgres keeps that plan
 * until the table is next analysed, however fast it grows. A new plan goes by the table's present size.
 */
const PLAN_LIFE_MS = 5000;

const READ_ONLY = '25006';

/** Statements are sent at once, without waiting for the answers before them. */
export abstract class Connection {
  /** It is closed when it is next released. */
  protected spoilt = false;

  constructor(protected readonly client: pg.PoolClient) {}

  /** Each connection is asked anew, because an address can be pointed at a pooler while a process runs. */
  static async open(client: pg.PoolClient, { schema, pooled }: Installation): Promise<Connection> {
    if (pooled || (await meetsPooler(client).catch(throwClassified)))
      return new PooledConnection(client, beginIn(schema, SETTINGS));
    await client.query(setSessionTo(schema, SETTINGS)).catch(throwClassified);
    return new DirectConnection(client);
  }

  /** For the time in which commits wait for a standby. A write fails at once, and leaves no session waiting. */
  static forReading(client: pg.PoolClient, { schema }: Installation): Connection {
    return new ReadingConnection(client, beginIn(schema, SETTINGS));
  }

  abstract begin(): Promise<void>;

  /** Runs a statement as a transaction of its own, in one round trip. */
  abstract runAlone(query: pg.QueryArrayConfig): Promise<Rows>;

  /** After an outage of any kind, such as a write that a standby refused, a new connection may fare better. */
  async run(query: pg.QueryArrayConfig): Promise<Rows> {
    try {
      return await this.client.query(query).catch(throwClassified);
    } catch (error) {
      this.spoilt ||= isUnavailable(error) && !isLockTimeout(error);
      throw error;
    }
  }

  /** Gives the command that Postgres says it has run. */
  end(command: 'COMMIT' | 'ROLLBACK'): Promise<string> {
    return this.client.query(command).then((result) => result.command, throwClassified);
  }

  release(action: 'keep' | 'close' = 'keep'): void {
    this.client.release(this.spoilt || action === 'close');
  }

  /** After a failover the old primary may live on as a standby. Only a new connection finds the new primary. */
  protected async runAndCheckPrimary(commands: string): Promise<void> {
    const answer = await this.client.query(`${commands}; SHOW transaction_read_only`).catch(throwClassified);
    const results = answer as unknown as pg.QueryResult<Record<string, string>>[];
    this.spoilt ||= results.at(-1)?.rows[0]?.transaction_read_only === 'on';
  }
}

class PooledConnection extends Connection {
  constructor(
    client: pg.PoolClient,
    protected readonly beginning: string,
  ) {
    super(client);
  }

  begin(): Promise<void> {
    return this.runAndCheckPrimary(this.beginning);
  }

  async runAlone(query: pg.QueryArrayConfig): Promise<Rows> {
    const parts = inOneWrite(this.client, () => [this.begin(), this.run(query), this.end('COMMIT')] as const);
    const outcomes = await Promise.allSettled(parts);
    this.spoilt ||= outcomes[2].status === 'rejected';
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure) throw failure.reason;
    return parts[1];
  }

  /** The next transaction may run in a session that lacks our prepared statements. */
  override run(query: pg.QueryArrayConfig): Promise<Rows> {
    return super.run({ ...query, name: undefined });
  }
}

class ReadingConnection extends PooledConnection {
  override async begin(): Promise<void> {
    await this.client.query(`${this.beginning}; SET TRANSACTION READ ONLY`).catch(throwClassified);
  }

  override run(query: pg.QueryArrayConfig): Promise<Rows> {
    return this.client.query({ ...query, name: undefined }).catch((error: pg.DatabaseError) => {
      if (error.code !== READ_ONLY) throwClassified(error);
      throw new DatabaseUnavailableError('Commits are waiting for a synchronous standby.', READ_ONLY);
    });
  }
}

class DirectConnection extends Connection {
  #planMode: string | undefined;
  #plannedAt = -Infinity;

  async begin(): Promise<void> {
    await this.#withPlanMode('auto', () => this.client.query('BEGIN').catch(throwClassified));
  }

  /** For a few rows Postgres would plan a prepared statement anew each time, which takes longer than running it. */
  runAlone(query: pg.QueryArrayConfig): Promise<Rows> {
    return this.#withPlanMode(query.name ? 'force_generic_plan' : 'auto', () => this.run(query));
  }

  /** A statement means the same with any plan, so what `send` gives stands even if the mode could not be set. */
  #withPlanMode<Result>(mode: string, send: () => Promise<Result>): Promise<Result> {
    const plansAreOld = performance.now() - this.#plannedAt >= PLAN_LIFE_MS;
    if (mode === this.#planMode && !plansAreOld) return send();
    this.#planMode = mode;
    if (plansAreOld) this.#plannedAt = performance.now();
    return inOneWrite(this.client, () => {
      const commands = `SET plan_cache_mode = ${mode}${plansAreOld ? `; DISCARD PLANS; ${COMMIT_DURABLY_IN_SESSION}` : ''}`;
      this.runAndCheckPrimary(commands).catch(() => (this.spoilt = true));
      return send();
    });
  }
}
