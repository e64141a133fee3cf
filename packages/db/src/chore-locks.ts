import { errorMessage } from '@hookline/runtime';
import pg from 'pg';
import type { Database, Transaction } from './database.ts';
import { DatabaseUnavailableError } from './errors.ts';
import { CHORE_LOCK } from './locks.ts';
import { LIFT_TRANSACTION_TIMEOUT } from './session-settings.ts';

const KEEP_ALIVE_MS = 1500;

/** One open transaction, and the chores that use it. */
interface Holder {
  chores: Set<string>;
  /** Gives the `done` of a statement. After one has failed, all do. */
  ask(text: string): Promise<boolean>;
  end(): Promise<void>;
}

/**
 * Keeps two janitors from doing one chore at once, with one connection for all of a janitor's chores.
 *
 * The locks are the session's, since a transaction's cannot be given up one by one. They are taken inside a
 * transaction all the same, which lasts while any is held. That keeps a pooler from lending the session to others, and
 * has Postgres end it if a frozen janitor stops its pings. After any failure the connection is closed in the middle of
 * the transaction, so no lock is left on a session that lives on.
 *
 * No statement here has parameters. Postgres keeps the snapshot of one that has until the next statement, and that would
 * hold vacuum back for the whole transaction, which a long chore keeps open for hours.
 */
export class ChoreLocks {
  readonly #db: Database;
  #holder: Holder | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Gives false, and does nothing, if the chore is being done already. */
  async runAlone(chore: string, work: () => Promise<void>): Promise<boolean> {
    const { lockOffset } = await this.#db.installation();
    const key = `${lockOffset + CHORE_LOCK}, hashtext(${pg.escapeLiteral(chore)})`;
    const holder = (this.#holder ??= this.#open());
    if (holder.chores.has(chore)) return false;
    holder.chores.add(chore);
    try {
      if (!(await holder.ask(`SELECT pg_try_advisory_lock(${key}) AS done`))) return false;
      // Chores are safe side by side, so losing the lock only wastes effort. Giving it up then reports that.
      await work().finally(() => holder.ask(`SELECT pg_advisory_unlock(${key}) AS done`));
      return true;
    } finally {
      holder.chores.delete(chore);
      if (holder.chores.size === 0) await holder.end();
    }
  }

  #open(): Holder {
    let finish: (failure?: Error) => void;
    const finished = new Promise<Error | undefined>((resolve) => (finish = resolve));
    let ended: Promise<void>;
    let latest = new Promise<Transaction>((resolve, reject) => {
      ended = this.#db
        .transaction(async (tx) => {
          await tx.rows(LIFT_TRANSACTION_TIMEOUT, []);
          resolve(tx);
          const failure = await finished;
          if (failure) throw failure;
        })
        .catch(reject);
    });
    const retire = (failure?: Error): void => {
      if (this.#holder === holder) this.#holder = undefined;
      clearInterval(pings);
      finish(failure);
    };
    const holder: Holder = {
      chores: new Set(),
      async ask(text) {
        const before = latest;
        const answer = before.then((tx) => tx.rows<{ done: boolean }>(text, []));
        latest = answer.then(() => before);
        await latest.catch((error: unknown) => {
          retire(new DatabaseUnavailableError(errorMessage(error)));
          throw error;
        });
        return (await answer)[0]?.done === true;
      },
      end: () => (retire(), ended),
    };
    const pings = setInterval(() => void holder.ask('SELECT 1').catch(() => {}), KEEP_ALIVE_MS);
    return holder;
  }
}
