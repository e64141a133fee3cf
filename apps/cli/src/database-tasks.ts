import { withDatabase } from '@hookline/core';
import { reencrypt } from '@hookline/core/endpoints';
import { createDemoWorkspace } from '@hookline/core/workspaces';
import { migrate } from '@hookline/db/migrator';
import { isUnavailable, MissingKeyError, UnfitDatabaseError } from '@hookline/db/reads';
import { errorMessage, requireSetting, SetupError, type Settings } from '@hookline/runtime';
import { withLocalSettings } from './local/instance.ts';
import { describeProgress } from './migration-progress.ts';
import { migrationsFolder } from './package-files.ts';
import { explainPostgresFailure, inspectPostgres, type PostgresSetup } from './postgres-setup.ts';

/** `review` sees the set-up before anything is written, and may throw. Gives the names of what was applied. */
export async function applyMigrations(
  settings: Settings,
  review: (setup: PostgresSetup) => void,
  print: (line: string) => void,
): Promise<string[]> {
  try {
    review(await withDatabase(settings, (db) => inspectPostgres(db, settings)));
    return await migrate(requireSetting(settings, 'DATABASE_URL'), migrationsFolder, {
      encryptionKeys: settings.HOOKLINE_ENCRYPTION_KEY,
      onProgress: describeProgress(print),
    });
  } catch (error) {
    throw explainPostgresFailure(error, settings);
  }
}

export function createDemo(settings: Settings): Promise<void> {
  return createDemoWorkspace(settings).catch((error: unknown) => {
    throw explainPostgresFailure(error, settings);
  });
}

export async function migrateDatabase(settings: Settings, { demo }: { demo?: boolean }): Promise<void> {
  const review = ({ occupied, installation, elsewhere }: PostgresSetup): void => {
    if (occupied) console.error(`Warning: ${occupied}. Going ahead in ${installation.schema}.`);
    if (elsewhere) console.error(`Warning: ${elsewhere}`);
  };
  const applied = await applyMigrations(settings, review, console.log);
  if (applied.length === 0) console.log('The database is up to date.');
  if (demo) await createDemo(settings);
}

export async function reencryptSecrets(given: Settings): Promise<void> {
  try {
    console.log(
      `Endpoints encrypted anew: ${await reencrypt(withLocalSettings(given))}. Only the first key is needed now.`,
    );
  } catch (error) {
    if (isUnavailable(error) || error instanceof UnfitDatabaseError) throw explainPostgresFailure(error, given);
    throw error instanceof MissingKeyError ? new SetupError(errorMessage(error)) : error;
  }
}
