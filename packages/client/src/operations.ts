import type { Page, Routes } from './api-types.ts';

/** A route as the API reference writes it, such as `GET /webhook-endpoints/{id}`. */
export type Operation = keyof Routes;

type Part<Key extends string, Value> = [Value] extends [undefined]
  ? unknown
  : [Value] extends [Record<string, never>]
    ? unknown
    : object extends Value
      ? { [K in Key]?: Value }
      : { [K in Key]: Value };

export interface CallOptions {
  /** With the admin key: the workspace of this one call. */
  workspaceId?: string;
  signal?: AbortSignal;
  /** Called before each further try. */
  onRetry?: (fault: Error) => void;
}

/** The two exceptions ignore an `Idempotency-Key`. */
type KeyOption<Op> = Op extends 'POST /events/batch' | 'POST /console-session'
  ? unknown
  : Op extends `POST ${string}`
    ? { /** Makes the call safe to repeat, so it is tried again after a fault. */ idempotencyKey?: string }
    : unknown;

export type Arguments<Op extends Operation> = Part<'params', Routes[Op]['params']> &
  Part<'query', Routes[Op]['query']> &
  Part<'body', Routes[Op]['body']> &
  KeyOption<Op> &
  CallOptions;

/** The arguments may be left out where none is required. */
export type ArgumentList<Op extends Operation> = object extends Arguments<Op> ? [Arguments<Op>?] : [Arguments<Op>];

export type Answer<Op extends Operation> = Routes[Op]['answer'];
export type ListOperation = { [Op in Operation]: Answer<Op> extends Page<unknown> ? Op : never }[Operation];
export type ItemOf<Op extends Operation> = Answer<Op> extends Page<infer Item> ? Item : never;
