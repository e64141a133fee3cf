import { admitsLimited, ApiError, rolesOf, ROUTES, type Role, type Route } from '@hookline/contract';
import type { Request } from 'express';
import { workspaceHeader, type Caller, type OperatorCaller } from './caller.ts';

export function checkOwnWorkspace(caller: Caller, named: string | null | undefined, field: string): void {
  if (caller.kind === 'admin' || !named || named === caller.workspaceId) return;
  throw new ApiError('FORBIDDEN', `${field}: this key may name only its own workspace.`, field);
}

export function checkRole(role: Role, allowed: readonly Role[]): void {
  if (allowed.includes(role)) return;
  throw new ApiError('FORBIDDEN', `This route needs the role ${allowed.join(' or ')}, and this key has ${role}.`);
}

export function checkUnlimited(caller: OperatorCaller): void {
  if (caller.workspaces === null) return;
  throw new ApiError('FORBIDDEN', 'This concerns the whole installation, and this key is limited to some workspaces.');
}

/** A link shows no more than its maker could see. Whoever can make the workspace's keys could see all that they do. */
export const linkMayUse = (maker: Role | null, route: Route): boolean =>
  maker === null || rolesOf(route).includes(maker) || rolesOf(ROUTES.createApiKey).includes(maker);

export function checkAccess(caller: Caller, route: Route, request: Request): void {
  const { access } = route;
  if (caller.kind === 'admin') {
    checkRole(caller.role, rolesOf(route));
    if (caller.workspaces !== null && !admitsLimited(route)) checkUnlimited(caller);
    return;
  }
  if (!linkMayUse(caller.operatorRole, route))
    throw new ApiError('FORBIDDEN', `A link that the role ${caller.operatorRole} has made cannot use this route.`);
  if (access === 'admin') throw new ApiError('FORBIDDEN', 'This route needs the admin key, or an operator key.');
  checkOwnWorkspace(caller, workspaceHeader(request), 'Workspace-Id');
  if (access === 'any' || access === 'public') return;
  if (caller.scopes.includes(access) || (access === 'read' && caller.scopes.includes('write'))) return;
  throw new ApiError('FORBIDDEN', `This route needs a key with the scope "${access}".`);
}
