import { invalid, SCOPES_OF_ROLE, type Policy, type Scope } from '@hookline/contract';
import type { Actor } from '@hookline/core/audit';
import { ADMIN_KEY_ID, type Operator } from '@hookline/core/keys';
import type { KeyHolder, WorkspaceRow } from '@hookline/db/reads';
import type { Request } from 'express';

/** Holds an admin key or an operator key, or a console session that one of them has opened. */
export type OperatorCaller = Operator & { kind: 'admin'; scopes: Scope[]; expiresAt: Date | null; sessionId?: string };
export type Caller = OperatorCaller | (Omit<KeyHolder, 'id'> & { kind: 'key' | 'portal'; keyId: string });

export function operatorCaller(operator: Operator): OperatorCaller {
  return { kind: 'admin', scopes: SCOPES_OF_ROLE[operator.role], expiresAt: operator.keyExpiresAt, ...operator };
}

export function actorOf(caller: Caller): Actor {
  const { kind } = caller;
  if (kind !== 'portal') return { kind, id: caller.keyId, name: caller.name, isOperator: kind === 'admin' };
  const { parentId, operatorKeyId, actor } = caller;
  return { kind, id: parentId ?? operatorKeyId ?? ADMIN_KEY_ID, name: actor, isOperator: parentId === null };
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
