import { errorMessage } from '@hookline/runtime';
import pg from 'pg';

// No class here has a field named `code`: Prisma would take such an error for one of its own, and replace it.

/** Postgres is away or too busy, so the same statement may work later. Only this is a 503, or is tried again. */
export class DatabaseUnavailableError extends Error {
  constructor(
    message: string,
    /** Missing if Postgres gave no answer at all. */
    readonly sqlState?: string,
  ) {
    super(message);
  }
}

/** Postgres refused the statement itself, and would refuse it again. */
export class StatementError extends Error {
  constructor(
    message: string,
    readonly sqlState: string,
  ) {
    super(message);
  }
}

/** Hookline cannot use this database as it is set up. Both texts are parts of a sentence for the operator. */
export class UnfitDatabaseError extends Error {
  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}

/**
 * The SQLSTATEs that are no fault of the statement: a lost connection (08), a read-only server (25006), a transaction
 * that was idle or open for too long (25P03, 25P04), a refused login or database (28, 3D), a deadlock (40), a lack of resources
 * (53), a wait for a lock that ran out (55P03), a timeout or a shutdown (57), and a failing disk (58).
 */
const UNAVAILABLE_STATE = /^(08|25006|25P0[34]|28|3D|40|53|55P03|57|58)/;

/** Every error of the driver passes through here, whether Prisma or our own SQL met it. */
export function throwClassified(error: unknown): never {
  if (error instanceof pg.DatabaseError) {
    const { message, code = '', routine } = error;
    // Postgres answers a wrong number of values with 08P01, which PgBouncer uses for its outages.
    const hasWrongValues = code === '08P01' && routine === 'exec_bind_message';
    throw UNAVAILABLE_STATE.test(code) && !hasWrongValues
      ? new DatabaseUnavailableError(message, code)
      : new StatementError(message, code);
  }
  if (error instanceof UnfitDatabaseError) throw error;
  // The driver throws these for a value that it cannot send. All its other errors are about the connection.
  if (/^(Type|Range)Error$/.test((error as Error).name)) throw error;
  throw new DatabaseUnavailableError(errorMessage(error));
}

export function isUnavailable(error: unknown): error is DatabaseUnavailableError {
  return error instanceof DatabaseUnavailableError;
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof StatementError && error.sqlState === '23505';
}

export function isForeignKeyViolation(error: unknown): boolean {
  return error instanceof StatementError && error.sqlState === '23503';
}

/** Postgres gave no answer at all, so other statements would fare no better now. */
export function isSilence(error: unknown): boolean {
  return isUnavailable(error) && error.sqlState === undefined;
}

export function isLockTimeout(error: unknown): boolean {
  return isUnavailable(error) && error.sqlState === '55P03';
}
