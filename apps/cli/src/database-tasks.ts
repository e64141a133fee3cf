import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { withDatabase } from '@hookline/core';
import { reencrypt } from '@hookline/core/endpoints';
import { createDemoWorkspace } from '@hookline/core/workspaces';
import { migrate, type MigrateOptions } from '@hookline/db/migrator';
import { isUnavailable, MissingKeyError, UnfitDatabaseError } from '@hookline/db/reads';
import { errorMessage, requireSetting, SetupError, type Settings } from '@hookline/runtime';
import { withLocalSettings } from './local/instance.ts';
import { describeProgress } from './migration-progress.ts';
import { migrationsFolder } from './package-files.ts';
import { explainPostgresFailure, inspectPostgres, type PostgresSetup } from './postgres-setup.ts';

interface MigrationRun extends Pick<MigrateOptions, 'beforeUpgrade' | 'signal'> {
  /** Sees the set-up before anything is written, and may throw. */
  review(setup: PostgresSetup): void;
  print(line: string): void;
}

/** Gives the names of what was applied. */
export async function applyMigrations(settings: Settings, run: MigrationRun): Promise<string[]> {
  try {
    run.review(await withDatabase(settings, (db) => inspectPostgres(db, settings)));
    return await migrate(requireSetting(settings, 'DATABASE_URL'), migrationsFolder, {
      encryptionKeys: settings.HOOKLINE_ENCRYPTION_KEY,
      onProgress: describeProgress((line) => run.print(line)),
      beforeUpgrade: run.beforeUpgrade,
      signal: run.signal,
    });
  } catch (error) {
    throw explainPostgresFailure(error, settings);
  }
}

async function stopServices(command: string): Promise<void> {
  console.log('Stopping the services, since the database needs migrations.');
  const [code] = (await once(spawn(command, { shell: true, stdio: 'inherit' }), 'exit')) as [number | null];
  if (code !== 0) throw new SetupError('The command in --stop-with failed, so the database was not changed.');
}

export function createDemo(settings: Settings): Promise<void> {
  return createDemoWorkspace(settings).catch((error: unknown) => {
    throw explainPostgresFailure(error, settings);
  });
}

export async function migrateDatabase(
  settings: Settings,
  { demo, stopWith }: { demo?: boolean; stopWith?: string },
): Promise<void> {
  const review = ({ occupied, installation, elsewhere }: PostgresSetup): void => {
    if (occupied) console.error(`Warning: ${occupied}. Going ahead in ${installation.schema}.`);
    if (elsewhere) console.error(`Warning: ${elsewhere}`);
  };
  const beforeUpgrade = stopWith ? () => stopServices(stopWith) : undefined;
  const applied = await applyMigrations(settings, { review, print: console.log, beforeUpgrade });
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
