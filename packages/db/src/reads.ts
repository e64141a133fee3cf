// All of the database that an app may use. Nothing here writes: every change of state goes through `@hookline/core`.
export { dataAt, entriesOf, packEntries, type Payloads } from './data-before.ts';
export type { Database, Sql } from './database.ts';
export { inOneWrite, openDriverPool } from './driver.ts';
export { isLockTimeout, isSilence, isUnavailable, UnfitDatabaseError } from './errors.ts';
export type { Installation } from './installation.ts';
export { MissingKeyError } from './keyring.ts';
export type { PageRequest, RowPage } from './paging.ts';
export {
  countsOfWorkspace,
  countsOfWorstEndpoints,
  countsOverTime,
  type CountRange,
} from './queries/attempt-counts.ts';
export { pageOfAuditLog, type AuditEntryRow } from './queries/audit-log.ts';
export { countUnsentEmails } from './queries/emails.ts';
export { findLoggedEndpoint, findOwnedEndpoints, type EndpointRow } from './queries/endpoints.ts';
export {
  isSeenBy,
  listEventTypes,
  loadEventTypes,
  readCatalogueRevision,
  shapesBefore,
  typeAt,
  type EventTypeRow,
  type Shape,
} from './queries/event-types.ts';
export { findEvent, readFeed, searchEvents, sequenceBefore, type EventRow } from './queries/events.ts';
export {
  pageOfApiKeys,
  pageOfEndpoints,
  pageOfEventTypes,
  pageOfFreezes,
  pageOfOperatorKeys,
  pageOfWorkspaces,
  type FreezeRow,
} from './queries/lists.ts';
export { listJanitors } from './queries/janitors.ts';
export { findKeyHolders, type ApiKeyRow, type KeyHolder, type OperatorKeyRow } from './queries/keys.ts';
export { findWorkspaceKeys } from './queries/publishing.ts';
export { readRequeueState } from './queries/requeue-state.ts';
export { findCreatedAt, readFeedMarks, type FeedMarks } from './queries/feed-marks.ts';
export { readServerSettings } from './queries/server.ts';
export { pageOfUsage, sumUsage, USAGE_POSITION } from './queries/usage.ts';
export { findWorkspace, type WorkspaceRow } from './queries/workspaces.ts';
export { readDatabaseUrl, type DatabaseUrl } from './url.ts';
