export { RawJson } from '@hookline/contract/json-text';
export type {
  AuditEntry,
  Cancellation,
  CancellationCount,
  Delivery,
  Endpoint,
  Erasure,
  EventOutcome,
  EventType,
  FeedEvent,
  FormatDefinition,
  Freeze,
  Missing,
  MissingEvent,
  NewEvent,
  OperatorKey,
  Page,
  PendingCount,
  Policy,
  Receipt,
  Recovery,
  RecoveryDetail,
  RecoveryPreview,
  TroubledEndpoint,
  TypeCheck,
  Usage,
  Workspace,
} from './api-types.ts';
export { Hookline, type BatchOptions, type EventToPublish, type FeedItem, type FeedOptions } from './client.ts';
export type { Answer, ArgumentList, Arguments, Operation } from './operations.ts';
export { HooklineError, type ClientOptions } from './transport.ts';
