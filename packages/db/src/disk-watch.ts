import { DatabaseUnavailableError, isUnavailable } from './errors.ts';

const DISK_FULL = '53100';
/** Under load a full disk fails statements all the time, though a trial may find room in some table. */
const QUIET_MS = 2000;

/** Remembers that a statement found the disk full. A write that needs no new page goes on working, and proves nothing. */
export class DiskWatch {
  #fullAt: number | undefined;

  /** Throws the error again. */
  readonly note = (error: unknown): never => {
    if (isUnavailable(error) && error.sqlState === DISK_FULL) this.#fullAt = performance.now();
    throw error;
  };

  /** Throws from the first failure for a full disk until `trial`, a write that needs room, has worked. */
  async check(trial: () => Promise<void>): Promise<void> {
    const fullAt = this.#fullAt;
    if (fullAt === undefined) return;
    if (performance.now() - fullAt < QUIET_MS) throw new DatabaseUnavailableError('The disk is full.', DISK_FULL);
    await trial();
    if (this.#fullAt === fullAt) this.#fullAt = undefined;
  }
}
