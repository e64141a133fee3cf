export { ChoreLocks } from './chore-locks.ts';
export { openDatabase, type Database, type Sql, type Transaction } from './database.ts';
export {
  DatabaseUnavailableError,
  isForeignKeyViolation,
  isLockTimeout,
  isSilence,
  isUnavailable,
  isUniqueViolation,
  StatementError,
} from './errors.ts';
export * from './deflating.ts';
export * from './keyring.ts';
export * from './locks.ts';
export * from './one-transaction.ts';
export { packId } from './packed-ids.ts';
export * from './paging.ts';
export * from './statement.ts';
export * from './states.ts';
export * from './queries/api-keys.ts';
export * from './queries/attempt-counts.ts';
export * from './queries/audit-log.ts';
export * from './queries/deliveries.ts';
export * from './queries/emails.ts';
export * from './queries/endpoints.ts';
export * from './queries/event-types.ts';
export * from './queries/events.ts';
export * from './queries/failures.ts';
export * from './queries/feed-marks.ts';
export * from './queries/formats.ts';
export * from './queries/kept-answers.ts';
export * from './queries/janitors.ts';
export type { FreezeRow } from './queries/lists.ts';
export * from './queries/notices.ts';
export * from './queries/operator-keys.ts';
export * from './queries/publishing.ts';
export * from './queries/requeue-state.ts';
export * from './queries/retired-secrets.ts';
export * from './queries/server.ts';
export * from './queries/snapshots.ts';
export * from './queries/usage.ts';
export * from './queries/workspaces.ts';
