export { ChoreLocks } from './chore-locks.ts';
export { camelCase, openDatabase, type Database, type Sql, type Transaction } from './database.ts';
export {
  DatabaseUnavailableError,
  isForeignKeyViolation,
  isLockTimeout,
  isSilence,
  isUnavailable,
  isUniqueViolation,
  StatementError,
} from './errors.ts';
export * from './data-before.ts';
export * from './deflating.ts';
export type { Email, Format, KeptAnswer, Notice, Recovery, Withdrawal } from './generated/client.ts';
export * from './keyring.ts';
export * from './locks.ts';
export type { RowOf } from './models.ts';
export * from './one-transaction.ts';
export { packId, unpackId } from './packed-ids.ts';
export * from './paging.ts';
export * from './patterns.ts';
export * from './statement.ts';
export * from './states.ts';
export * from './workspace-patterns.ts';
export * from './queries/attempt-counts.ts';
export * from './queries/audit-log.ts';
export * from './queries/deliveries.ts';
export * from './queries/emails.ts';
export * from './queries/endpoints.ts';
export * from './queries/event-types.ts';
export * from './queries/events.ts';
export * from './queries/feed-marks.ts';
export * from './queries/janitors.ts';
export * from './queries/keys.ts';
export type { FreezeRow } from './queries/lists.ts';
export * from './queries/publishing.ts';
export * from './queries/requeue-state.ts';
export { USAGE_SUMS } from './queries/usage.ts';
export * from './queries/workspaces.ts';
