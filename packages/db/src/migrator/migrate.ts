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
 * Applies the missing migrations, and gives the names of those that it applied. Each migration, or each of its
 * batches, is one transaction. So a run can be cut off anywhere, and the next one goes on from there.
 */
export function migrate(databaseUrl: string, folder: string, options: MigrateOptions = {}): Promise<string[]> {
  return withSession(databaseUrl, async (session) => {
    const missing = await session
      .inTransaction(async (tx) => {
        const names = await missingMigrations(tx, folder);
        // Even with IF NOT EXISTS, making the ledger needs rights that a user with nothing to create may lack.
        if (names.length === 0) return names;
        if ((await appliedMigrations(tx)).length > 0) await checkKeyring(tx, new Keyring(options.encryptionKeys ?? []));
        await createLedger(tx, session.installation);
        return names;
      })
      .catch((error: unknown) => (error instanceof SetupError ? Promise.reject(error) : throwClassified(error)));
    const applied: string[] = [];
    for (const name of missing) {
      try {
        if (await apply(session, await readMigration(folder, name), options)) applied.push(name);
      } catch (error) {
        throw new SetupError(`The migration ${name} failed: ${errorMessage(error)}`);
      }
    }
    return applied;
  });
}
