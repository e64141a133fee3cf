import { withDatabase } from '@hookline/core';
import { findMissingEncryptionKeys } from '@hookline/core/endpoints';
import { missingMigrations } from '@hookline/db/migrator';
import type { Database, Sql } from '@hookline/db/reads';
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

export async function checkPostgres(settings: Settings): Promise<Finding[]> {
  const inspect = (name: string, run: (db: Database) => Promise<CheckResult>): Promise<Finding> =>
    check(name, () =>
      withDatabase(settings, run).catch((error: unknown) => {
        throw explainPostgresFailure(error, settings);
      }),
    );
  const reached = await inspect('Postgres', (db) => server(db, settings));
  const migrated = reached.status === 'fail' ? skipped('migrations', reached) : await inspect('migrations', migrations);
  const keyed =
    migrated.status === 'ok'
      ? await inspect('encryption key', (db) => encryptionKey(db, settings))
      : skipped('encryption key', migrated);
  const signing =
    keyed.status === 'ok'
      ? await inspect('signing secrets', (db) => signingSecrets(db, settings))
      : skipped('signing secrets', keyed);
  return [reached, migrated, keyed, signing];
}
