import { tryWriting, withDatabase } from '@hookline/core';
import { findMissingEncryptionKeys } from '@hookline/core/endpoints';
import { missingMigrations } from '@hookline/db/migrator';
import { isLockTimeout, isSilence, type Database, type Sql } from '@hookline/db/reads';
import { requireSetting, type Settings } from '@hookline/runtime';
import { migrationsFolder } from '../package-files.ts';
import { explainPostgresFailure, inspectPostgres, refusalOf } from '../postgres-setup.ts';
import { check, hostOf, skipped, type Finding, type CheckResult } from './finding.ts';
import { signingSecrets } from './signing-secrets.ts';

const THROUGH_POOLER =
  'It is behind a pooler, which in session mode needs a pool as large as HOOKLINE_DATABASE_POOL_SIZE for each process.';

async function server(db: Database, settings: Settings): Promise<CheckResult> {
  const { version, installation, occupied, warnings } = await inspectPostgres(db, settings);
  if (occupied) return ['fail', refusalOf(occupied)];
  const url = requireSetting(settings, 'DATABASE_URL');
  const host = new URL(url).searchParams.get('host') ?? hostOf(url);
  const found = `Version ${version} at ${host}, in the schema ${installation.schema}.`;
  const sentences = [found, ...(installation.pooled ? [THROUGH_POOLER] : []), ...warnings];
  return [warnings.length > 0 ? 'warn' : 'ok', sentences.join(' ')];
}

async function migrations(db: Sql): Promise<CheckResult> {
  const missing = await missingMigrations(db, migrationsFolder);
  if (missing.length === 0) return ['ok', 'All are applied.'];
  return ['fail', `The database lacks ${missing.join(', ')}. Run \`hookline migrate\`.`];
}

async function encryptionKey(db: Sql, settings: Settings): Promise<CheckResult> {
  const [missing] = await findMissingEncryptionKeys(db, settings);
  return missing ? ['fail', missing.message] : ['ok', 'Every stored secret has its key.'];
}

async function writing(db: Database): Promise<CheckResult> {
  try {
    const { tablesWithoutRights: tables } = await tryWriting(db);
    if (tables.length === 0)
      return ['ok', 'Postgres stored a trial event, which was rolled back, and confirmed a commit.'];
    return [
      'fail',
      `This user lacks rights on ${tables.join(', ')}. Grant SELECT, INSERT, UPDATE and DELETE on each table, and USAGE on each sequence.`,
    ];
  } catch (error) {
    if (!isSilence(error) && !isLockTimeout(error)) throw error;
    return ['fail', 'A write did not finish. Check for a synchronous standby that is away, a stalled disk or a lock.'];
  }
}

export async function checkPostgres(settings: Settings): Promise<Finding[]> {
  const inspect = (name: string, run: (db: Database) => Promise<CheckResult>): Promise<Finding> =>
    check(name, () =>
      withDatabase(settings, run).catch((error: unknown) => {
        throw explainPostgresFailure(error, settings);
      }),
    );
  const after = async (needed: Finding, name: string, run: (db: Database) => Promise<CheckResult>): Promise<Finding> =>
    needed.status === 'ok' ? inspect(name, run) : skipped(name, needed);
  const reached = await inspect('Postgres', (db) => server(db, settings));
  const migrated = reached.status === 'fail' ? skipped('migrations', reached) : await inspect('migrations', migrations);
  const written = await after(migrated, 'writing', writing);
  const keyed = await after(migrated, 'encryption key', (db) => encryptionKey(db, settings));
  const signing = await after(keyed, 'signing secrets', (db) => signingSecrets(db, settings));
  return [reached, migrated, written, keyed, signing];
}
