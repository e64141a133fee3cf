// The API's types, for a package that has no dependencies. The contract's types come from zod's, so a declaration that
// named them would need zod. An inferred type has no name, and the compiler writes it out in full. This file never runs.
import type * as contract from '@hookline/contract';

type Plain<T> = T extends object ? { [Key in keyof T]: Plain<T[Key]> } : T;
declare function writtenOut<T>(): Plain<T>;

const routes = writtenOut<{
  [Name in contract.RouteName as `${Uppercase<contract.Routes[Name]['method']>} ${contract.Routes[Name]['path']}`]: {
    params: contract.ParamsOf<Name>;
    query: contract.InputOf<Name, 'query'>;
    body: contract.InputOf<Name, 'body'>;
    answer: contract.ResponseOf<Name>;
  };
}>();

const models = writtenOut<{
  AuditEntry: contract.AuditEntry;
  Cancellation: contract.Cancellation;
  CancellationCount: contract.CancellationCount;
  Delivery: contract.Delivery;
  Endpoint: contract.Endpoint;
  Erasure: contract.Erasure;
  EventOutcome: contract.EventOutcome;
  EventType: contract.EventType;
  FeedEvent: contract.FeedEvent;
  FormatDefinition: contract.FormatDefinition;
  Freeze: contract.Freeze;
  Missing: contract.Missing;
  MissingEvent: contract.MissingEvent;
  NewEvent: contract.NewEvent;
  OperatorKey: contract.OperatorKey;
  PendingCount: contract.PendingCount;
  Policy: contract.Policy;
  Receipt: contract.Receipt;
  Recovery: contract.Recovery;
  RecoveryDetail: contract.RecoveryDetail;
  RecoveryPreview: contract.RecoveryPreview;
  TroubledEndpoint: contract.TroubledEndpoint;
  TypeCheck: contract.TypeCheck;
  Usage: contract.Usage;
  Workspace: contract.Workspace;
  PageFields: Omit<contract.Page<unknown>, 'data'>;
}>();

export type Routes = typeof routes;
export type Page<Item> = { data: Item[] } & typeof models.PageFields;
export type AuditEntry = typeof models.AuditEntry;
export type Cancellation = typeof models.Cancellation;
export type CancellationCount = typeof models.CancellationCount;
export type Delivery = typeof models.Delivery;
export type Endpoint = typeof models.Endpoint;
export type Erasure = typeof models.Erasure;
export type EventOutcome = typeof models.EventOutcome;
export type EventType = typeof models.EventType;
export type FeedEvent = typeof models.FeedEvent;
export type FormatDefinition = typeof models.FormatDefinition;
export type Freeze = typeof models.Freeze;
export type Missing = typeof models.Missing;
export type MissingEvent = typeof models.MissingEvent;
export type NewEvent = typeof models.NewEvent;
export type OperatorKey = typeof models.OperatorKey;
export type PendingCount = typeof models.PendingCount;
export type Policy = typeof models.Policy;
export type Receipt = typeof models.Receipt;
export type Recovery = typeof models.Recovery;
export type RecoveryDetail = typeof models.RecoveryDetail;
export type RecoveryPreview = typeof models.RecoveryPreview;
export type TroubledEndpoint = typeof models.TroubledEndpoint;
export type TypeCheck = typeof models.TypeCheck;
export type Usage = typeof models.Usage;
export type Workspace = typeof models.Workspace;
