import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { PrismaClient, type Prisma } from './generated/client.ts';

/** Prisma's models: `models.endpoint.findMany(…)` and the like. */
export type Models = Prisma.TransactionClient;

/** A model's row as a statement gives it, with its `bigint` columns as numbers. */
export type RowOf<Model> = { [Field in keyof Model]: AsNumber<Model[Field]> };
type AsNumber<Value> = Value extends bigint ? number : Value;

/** Sends one statement to Postgres. */
export type RunQuery = (query: pg.QueryArrayConfig) => Promise<pg.QueryArrayResult<unknown[]>>;

/** Longer than any use of the models can last. The limits that count are those of the connection. */
const NO_TIMEOUT_MS = 3_600_000;
const BIND = 'bind';

/** Stands in for the pool that Prisma's adapter expects. It opens no connection, and lends out `connection()`. */
class LendingPool extends pg.Pool {
  constructor(connection: () => object) {
    super();
    this.connect = (() => Promise.resolve(connection())) as never;
  }
}

/**
 * Lets Prisma's models run wherever our own SQL runs, in the same transaction too.
 *
 * Prisma wants to own its connections and transactions, and offers no way to hand it one. It does keep all the
 * statements of one `$transaction` on the one connection that it asked its pool for. So each use of the models is
 * such a `$transaction`, on a stand-in connection. The stand-in drops Prisma's BEGIN and COMMIT, learns from a first
 * made-up statement where the real ones are to go, and passes them there.
 */
export class ModelRunner {
  readonly #destinations = new Map<string, RunQuery>();
  #prisma: PrismaClient | undefined;
  #count = 0;

  async use<Result>(schema: string, destination: RunQuery, work: (models: Models) => Promise<Result>): Promise<Result> {
    this.#prisma ??= new PrismaClient({
      adapter: new PrismaPg(new LendingPool(() => this.#standIn()), { schema }),
      errorFormat: 'minimal',
      transactionOptions: { maxWait: NO_TIMEOUT_MS, timeout: NO_TIMEOUT_MS },
    });
    const id = String(this.#count++);
    this.#destinations.set(id, destination);
    try {
      return await this.#prisma.$transaction(async (models) => {
        await models.$executeRawUnsafe(BIND, id);
        return work(models);
      });
    } finally {
      this.#destinations.delete(id);
    }
  }

  async close(): Promise<void> {
    await this.#prisma?.$disconnect();
  }

  #standIn(): object {
    let destination: RunQuery | undefined;
    const ignore = (): void => {};
    const query = async (config: pg.QueryArrayConfig): Promise<object> => {
      if (config.text === BIND) destination = this.#destinations.get(String(config.values?.[0]));
      else if (!/^(BEGIN|COMMIT|ROLLBACK)$/.test(config.text)) return (destination as RunQuery)(config);
      return { rowCount: 0 };
    };
    return { query, on: ignore, removeListener: ignore, release: ignore };
  }
}
