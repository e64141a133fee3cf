import { FairLimiter } from '@hookline/runtime';
import type pg from 'pg';
import { DiskWatch } from './disk-watch.ts';
import { DatabaseUnavailableError, isSilence, StatementError } from './errors.ts';
import type { Installation } from './installation.ts';
import { ModelRunner, type Models, type RunQuery } from './models.ts';
import { unpackId } from './packed-ids.ts';
import { Pool } from './pool.ts';

/** Where statements run: on any free connection, or in one transaction. */
export interface Sql {
  /** As given to `onBehalfOf`. */
  readonly owner?: string;
  /** For statement.ts. A `name` has the text prepared once for each connection, unless a pooler is in between. */
  rows<Row>(text: string, values: unknown[], name?: string): Promise<Row[]>;
  models<Result>(work: (models: Models) => Promise<Result>): Promise<Result>;
}

/** A query that writes with several statements, or whose locks must last, asks for this. */
export interface Transaction extends Sql {
  readonly inTransaction: true;
}

export interface Database extends Sql {
  transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result>;
  /**
   * The same database, for work that is done for one owner, such as a workspace's request. All such work together
   * gets half of the connections, and one owner only a few. The rest stay free for publishing and sending.
   */
  onBehalfOf(owner: string): Database;
  readonly disk: DiskWatch;
  installation(): Promise<Installation>;
  close(): Promise<void>;
}

const MAX_WAIT_MS = 4000;
const UUID = 2950;
const IN_FAILED_TRANSACTION = '25P02';

export const camelCase = (name: string): string =>
  name.replace(/_(.)/g, (_match, letter: string) => letter.toUpperCase());

export function toObjects<Row>({ fields, rows }: pg.QueryArrayResult<unknown[]>): Row[] {
  const keys = fields.map((field) => camelCase(field.name));
  return rows.map((cells) => {
    const row: Record<string, unknown> = {};
    fields.forEach(({ name, dataTypeID }, index) => {
      const cell = cells[index];
      row[keys[index] as string] = dataTypeID === UUID && cell ? unpackId(cell as string, name) : cell;
    });
    return row as Row;
  });
}

export function openDatabase(url: string, poolSize: number): Database {
  const pool = new Pool(url, poolSize);
  const disk = new DiskWatch();
  const modelRunner = new ModelRunner();
  const shares = new FairLimiter({ total: Math.ceil((poolSize - 1) / 2), perOwner: Math.ceil(poolSize / 10) });

  const sqlOn = (run: RunQuery): Sql => ({
    rows: async (text, values, name) => toObjects(await run({ text, values, name, rowMode: 'array' })),
    models: async (work) => modelRunner.use((await pool.installation()).schema, run, work),
  });

  async function statement(query: pg.QueryArrayConfig): Promise<pg.QueryArrayResult<unknown[]>> {
    const connection = await pool.connect();
    return connection
      .runAlone(query)
      .catch(disk.note)
      .finally(() => connection.release());
  }

  async function transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    const connection = await pool.connect();
    try {
      await connection.begin();
      const result = await work({ ...sqlOn((query) => connection.run(query)), inTransaction: true });
      // If `work` caught the error of a statement, Postgres answers the COMMIT with a ROLLBACK, and with no error.
      if ((await connection.end('COMMIT')) !== 'COMMIT')
        throw new StatementError('A statement failed, so its transaction was rolled back.', IN_FAILED_TRANSACTION);
      connection.release();
      return result;
    } catch (error) {
      // A connection whose state is in doubt is closed, with its transaction open. A pooler then closes its session too.
      const rolledBack = !isSilence(error) && (await connection.end('ROLLBACK').catch(() => false));
      connection.release(rolledBack ? 'keep' : 'close');
      return disk.note(error);
    }
  }

  async function inShareOf<Result>(owner: string | undefined, work: () => Promise<Result>): Promise<Result> {
    if (owner === undefined) return work();
    const release = await shares.acquire(owner, 1, MAX_WAIT_MS);
    if (!release) throw new DatabaseUnavailableError("This workspace's share of the connections stayed in use.");
    return work().finally(release);
  }

  const installation = (): Promise<Installation> => pool.installation();
  const close = (): Promise<void> => modelRunner.close().then(() => pool.close());

  function databaseFor(owner: string | undefined): Database {
    const sql = sqlOn((query) => inShareOf(owner, () => statement(query)));
    return Object.assign(sql, {
      transaction: <Result>(work: (tx: Transaction) => Promise<Result>) => inShareOf(owner, () => transaction(work)),
      owner,
      onBehalfOf: databaseFor,
      disk,
      installation,
      close,
    });
  }
  return databaseFor(undefined);
}
