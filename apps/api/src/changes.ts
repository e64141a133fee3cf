// Runs the handler of a route that changes something. Its writes, its audit entry and the answer that is kept for an
// `Idempotency-Key` are one transaction, so no handler has code for the last two, and none can forget them.
import {
  hasWorkspaceInPath,
  keepsAnswer,
  RawJson,
  ROUTES,
  toJson,
  type Member,
  type Route,
  type RouteName,
} from '@hookline/contract';
import type { Context } from '@hookline/core';
import { answerOnce, asOneChange, recordChange, type ChangeContext, type FieldChanges } from '@hookline/core/audit';
import { findWorkspace, type WorkspaceRow } from '@hookline/db/reads';
import type { Request, Response } from 'express';
import { actorOf, workspaceHeader, type Caller } from './auth/caller.ts';
import type { CallContext } from './handler.ts';
import { keyInHeader } from './http/idempotency-key.ts';

export interface ChangeRequest {
  context: Context;
  caller: Caller;
  workspace: WorkspaceRow | undefined;
  params: Record<string, string>;
  body: unknown;
  rawFields: Map<string, Member> | undefined;
  request: Request;
  response: Response;
}

interface Named {
  id?: string;
  workspace_id?: string | null;
  dry_run?: boolean;
}

/** Neither the order of the body's fields nor its white space counts. Every digit does. */
function comparableBody({ rawFields = new Map<string, Member>() }: ChangeRequest): string {
  const fields = [...rawFields.values()].map(({ key, text }) => `${JSON.stringify(key)}:${text}`);
  return fields
    .sort()
    .join()
    .replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, '$1');
}

/** Read before the change, which may delete it. */
async function workspaceInPath(route: Route, { context, params }: ChangeRequest): Promise<WorkspaceRow | null> {
  return hasWorkspaceInPath(route) ? findWorkspace(context.db, { id: params.id as string }) : null;
}

export async function runChange(
  action: RouteName,
  call: ChangeRequest,
  handle: (context: CallContext) => Promise<unknown>,
): Promise<unknown> {
  const route: Route = ROUTES[action];
  const { context, caller, params, request, response } = call;
  const body = Object(call.body) as Named;
  const known = call.workspace ?? (await workspaceInPath(route, call));

  async function changeAndRecord(within: ChangeContext): Promise<unknown> {
    let told: { key: number } | { id: string } | undefined;
    let changes: FieldChanges | undefined;
    const answer = await handle({
      ...within,
      concerns: (workspace) => (told = workspace),
      changed: (fields) => (changes = fields),
    });
    if (body.dry_run) return answer;
    const { id, workspace_id: answered } = Object(answer) as Named;
    const namedId = answered ?? body.workspace_id;
    const named = told ?? (namedId ? { id: namedId } : undefined);
    const change = {
      actor: actorOf(caller),
      action,
      workspace: known ?? (named && (await findWorkspace(within.db, named))) ?? undefined,
      targetId: route.status === 201 ? id : (Object.values(params).at(-1) ?? id),
      fields: [...(call.rawFields?.keys() ?? [])].filter((field) => Object.hasOwn(body, field)),
      changes,
      requestId: response.locals.requestId,
    };
    await recordChange(within.db, change, context.clock.now());
    return answer;
  }

  const key = keepsAnswer(route) && !body.dry_run ? keyInHeader(request) : undefined;
  if (key === undefined) return asOneChange(context, changeAndRecord);
  const credential = (caller.kind === 'admin' && caller.sessionId) || caller.keyId;
  const scope = [credential, known?.key ?? workspaceHeader(request), request.path, key];
  const { status, text } = await answerOnce(context, { scope, body: comparableBody(call) }, async (within) => {
    const answer = await changeAndRecord(within);
    return { status: response.statusCode, text: toJson(answer) };
  });
  response.statusCode = status;
  return new RawJson(text);
}
