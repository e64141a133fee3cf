export { missingMigrations } from './ledger.ts';
export { migrate, type MigrateOptions, type Progress } from './migrate.ts';
