import { errorMessage, SetupError } from '@hookline/runtime';
import { throwClassified } from '../errors.ts';
import { Keyring } from '../keyring.ts';
import { checkKeyring } from './key-check.ts';
import { appliedMigrations, createLedger, missingMigrations, recordMigration } from './ledger.ts';
import { readMigration, type Migration } from './migration-files.ts';
import { withSession, type MigrationSql, type Session } from './session.ts';
import { MIGRATION_STEPS, type MigrationStep } from './steps.ts';

/** `total` is what was left to move when this run reached the migration. */
export type Progress =
  { stage: 'applied'; name: string } | { stage: 'moving'; name: string; moved: number; total: number };

export interface MigrateOptions {
  encryptionKeys?: readonly string[];
  onProgress?: (progress: Progress) => void;
  /** Is awaited before an existing installation is changed, and only once the keys have been found to fit. */
  beforeUpgrade?: () => Promise<void>;
  /** Cuts the run off. */
  signal?: AbortSignal;
  steps?: Record<string, MigrationStep>;
}

async function readCount(tx: MigrationSql, statements: string, column: 'moved' | 'remaining'): Promise<number> {
  const [row] = await tx.rows<Record<string, unknown>>(statements, []);
  const count = Number(row?.[column] ?? NaN);
  if (Number.isNaN(count)) throw new Error(`Its last statement must give a number in the column "${column}".`);
  return count;
}

/** Gives false if another migrator has applied it meanwhile. */
async function apply(session: Session, migration: Migration, options: MigrateOptions): Promise<boolean> {
  const { name, script, statements, countRemaining } = migration;
  const { encryptionKeys = [], onProgress, steps = MIGRATION_STEPS } = options;
  let [moved, total] = [0, 0];
  for (;;) {
    const outcome = await session.inTransaction(async (tx) => {
      if ((await appliedMigrations(tx)).includes(name)) return 'applied by another';
      if (countRemaining) {
        if (moved === 0) total = await readCount(tx, countRemaining, 'remaining');
        const batch = await readCount(tx, statements, 'moved');
        if (batch > 0) return batch;
      } else {
        await tx.rows(statements, []);
      }
      await steps[name]?.(tx, new Keyring(encryptionKeys));
      await recordMigration(tx, name, script);
      return 'applied';
    });
    if (outcome === 'applied') onProgress?.({ stage: 'applied', name });
    if (typeof outcome === 'string') return outcome === 'applied';
    moved += outcome;
    onProgress?.({ stage: 'moving', name, moved, total: Math.max(moved, total) });
  }
}

/**
 * A fence is a migration after which older processes cannot work. In an upgrade it goes first, also ahead of what the
 * database lacks of the releases in between.
 */
const isFence = (name: string): boolean => name.endsWith('_shut_out_older_releases');

/** Gives the migrations to apply, in their order. It changes nothing in an existing installation. */
async function plan(
  tx: MigrationSql,
  { installation }: Session,
  folder: string,
  keyring: Keyring,
): Promise<{ names: string[]; isUpgrade: boolean }> {
  const names = await missingMigrations(tx, folder);
  if (names.length > 0 && (await appliedMigrations(tx)).length > 0) {
    await checkKeyring(tx, keyring);
    return { names: [...names.filter(isFence), ...names.filter((name) => !isFence(name))], isUpgrade: true };
  }
  // Even with IF NOT EXISTS, making the ledger needs rights that a user with nothing to create may lack.
  if (names.length > 0) await createLedger(tx, installation);
  return { names, isUpgrade: false };
}

/**
 * Applies the missing migrations, and gives the names of those that it applied. Each migration, or each of its
 * batches, is one transaction. So a run can be cut off anywhere, and the next one goes on from there.
 */
export function migrate(databaseUrl: string, folder: string, options: MigrateOptions = {}): Promise<string[]> {
  return withSession(databaseUrl, options.signal, async (session) => {
    const { names, isUpgrade } = await session
      .inTransaction((tx) => plan(tx, session, folder, new Keyring(options.encryptionKeys ?? [])))
      .catch((error: unknown) => (error instanceof SetupError ? Promise.reject(error) : throwClassified(error)));
    if (isUpgrade) await options.beforeUpgrade?.();
    const applied: string[] = [];
    for (const name of names) {
      try {
        if (await apply(session, await readMigration(folder, name), options)) applied.push(name);
      } catch (error) {
        const what = options.signal?.aborted ? 'was cut off' : `failed: ${errorMessage(error).replace(/\.$/, '')}`;
        throw new SetupError(`The migration ${name} ${what}. The next run goes on from there.`);
      }
    }
    return applied;
  });
}
