import type { ParamsOf, ParsedOf, ResponseOf, RouteName, Routes, WorkspacePatterns } from '@hookline/contract';
import type { Context } from '@hookline/core';
import type { ChangeContext, FieldChanges } from '@hookline/core/audit';
import { Catalogue } from '@hookline/core/catalogue';
import { Publisher } from '@hookline/core/publishing';
import type { Request, Response } from 'express';
import { Authenticator } from './auth/authenticator.ts';
import type { Caller, CallersWorkspace } from './auth/caller.ts';
import type { RawField } from './http/body.ts';
import type { Ticket } from './http/admission.ts';

/** What handlers share. */
export interface Api {
  context: Context;
  auth: Authenticator;
  catalogue: Catalogue;
  publisher: Publisher;
}

/** What the router gives to a route that changes something. */
export interface CallContext extends ChangeContext {
  /** Tells the audit log which workspace changed, if neither the request nor the answer names it. */
  concerns(workspace: { key: number } | { id: string }): void;
  /** Tells the audit log what changed. Without it, the entry holds no value. */
  changed(changes: FieldChanges): void;
}

/** A request that has passed its route's checks. */
export interface Call<Name extends RouteName> {
  /** Its database takes connections from the share of the workspace that the request is about. */
  context: Routes[Name] extends { method: 'get' } | { changesNothing: true } | { access: 'publish' | 'public' }
    ? Context
    : CallContext;
  params: ParamsOf<Name>;
  query: ParsedOf<Name, 'query'>;
  body: ParsedOf<Name, 'body'>;
  /** The body's fields as they were written. */
  rawFields: Map<string, RawField>;
  caller: Routes[Name]['access'] extends 'public' ? undefined : Caller;
  workspace: Routes[Name] extends { spansWorkspaces: true }
    ? CallersWorkspace | undefined
    : Routes[Name]['access'] extends 'read' | 'write'
      ? CallersWorkspace
      : undefined;
  /** Those that the caller is limited to. A route with `keepsToWorkspaces` must leave out all others. */
  workspaces: WorkspacePatterns;
  /** The request's place among those under way. */
  ticket: Routes[Name]['access'] extends 'public' ? undefined : Ticket;
  request: Request;
  response: Response;
}

export type Handlers<Names extends RouteName> = {
  [Name in Names]: (call: Call<Name>) => Promise<ResponseOf<Name> extends undefined ? void : ResponseOf<Name>>;
};
