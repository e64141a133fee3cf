import { createHash, randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import pg from 'pg';
import { LEDGER_MARK, type Installation } from '../installation.ts';
import type { MigrationSql } from './session.ts';

/** The table has the name and the columns that `prisma migrate` gives it. */
const CREATE_LEDGER = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;

export async function createLedger(tx: MigrationSql, { schema, schemaExists }: Installation): Promise<void> {
  if (!schemaExists) await tx.rows(`CREATE SCHEMA IF NOT EXISTS ${pg.escapeIdentifier(schema)}`, []);
  await tx.rows(CREATE_LEDGER, []);
}

export async function hasTable(sql: MigrationSql, name: string): Promise<boolean> {
  return (await sql.rows('SELECT WHERE to_regclass($1) IS NOT NULL', [name])).length > 0;
}

export async function appliedMigrations(sql: MigrationSql): Promise<string[]> {
  if (!(await hasTable(sql, '_prisma_migrations'))) return [];
  const rows = await sql.rows<{ name: string }>(
    'SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL',
    [],
  );
  return rows.map(({ name }) => name);
}

/** The migrations in `folder` that the database lacks, oldest first. */
export async function missingMigrations(sql: MigrationSql, folder: string): Promise<string[]> {
  const applied = await appliedMigrations(sql);
  const entries = await readdir(folder, { withFileTypes: true });
  return entries
    .filter((entry) => entry.isDirectory() && !applied.includes(entry.name))
    .map((entry) => entry.name)
    .sort();
}

export async function recordMigration(tx: MigrationSql, name: string, script: string): Promise<void> {
  await tx.rows(
    `INSERT INTO _prisma_migrations (id, checksum, migration_name, logs, finished_at, applied_steps_count)
     VALUES ($1, $2, $3, $4, clock_timestamp(), 1)`,
    [randomUUID(), createHash('sha256').update(script).digest('hex'), name, LEDGER_MARK],
  );
}
