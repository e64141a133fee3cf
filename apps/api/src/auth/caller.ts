import { invalid, SCOPES_OF_ROLE, type Policy, type Scope, type WorkspacePatterns } from '@hookline/contract';
import type { Actor } from '@hookline/core/audit';
import { ADMIN_KEY_ID, type Operator } from '@hookline/core/keys';
import type { KeyHolder, WorkspaceRow } from '@hookline/db/reads';
import type { Request } from 'express';

/** Holds an admin key, an operator key or a console session. */
export type OperatorCaller = Operator & { kind: 'admin'; scopes: Scope[]; expiresAt: Date | null; sessionId?: string };
export type Caller = OperatorCaller | (Omit<KeyHolder, 'id'> & { kind: 'key' | 'portal'; keyId: string });

export function operatorCaller(operator: Operator): OperatorCaller {
  return { kind: 'admin', scopes: SCOPES_OF_ROLE[operator.role], expiresAt: operator.keyExpiresAt, ...operator };
}

/** A link that a user has opened from the console acts as that user. */
export function actorOf(caller: Caller): Actor {
  if (caller.kind === 'admin')
    return { kind: caller.isUser ? 'user' : 'admin', id: caller.keyId, name: caller.name, isOperator: true };
  const { kind, parentId, operatorKeyId, userId, userName, actor } = caller;
  if (kind === 'key') return { kind, id: caller.keyId, name: caller.name, isOperator: false };
  if (userId !== null) return { kind: 'user', id: userId, name: userName, isOperator: true };
  return { kind, id: parentId ?? operatorKeyId ?? ADMIN_KEY_ID, name: actor, isOperator: parentId === null };
}

/** Null unless the caller is an operator who is limited to some workspaces. */
export function limitOf(caller: Caller | undefined): WorkspacePatterns {
  return caller?.kind === 'admin' ? caller.workspaces : null;
}

export function workspaceHeader(request: Request): string | undefined {
  return request.get('workspace-id') || undefined;
}

/** Where a route takes `workspace_id`, the header counts as that field. */
export function namedWorkspace(request: Request, field: string | undefined): string | undefined {
  const header = workspaceHeader(request);
  if (header && field && header !== field)
    throw invalid('workspace_id', 'differs from the header Workspace-Id; send one of them');
  return field ?? header;
}

export interface CallersWorkspace extends WorkspaceRow {
  inForce: Policy;
}
