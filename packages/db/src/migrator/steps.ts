import type { Keyring } from '../keyring.ts';
import { encryptUrlQueries } from './encrypt-url-queries.ts';
import type { MigrationSql } from './session.ts';

/**
 * What a migration cannot do in SQL. It runs after `migration.sql`, in the same transaction. The keyring opens the
 * secrets of every endpoint that is not deleted, and may be empty if there is no such endpoint.
 */
export type MigrationStep = (tx: MigrationSql, keyring: Keyring) => Promise<void>;

/** By the name of the migration's folder. */
export const MIGRATION_STEPS: Record<string, MigrationStep> = {
  '20270102120000_encrypt_url_queries': encryptUrlQueries,
};
