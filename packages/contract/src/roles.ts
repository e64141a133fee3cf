// What each role may do. Most of that follows from a route's row. The defaults are the safe ones: a new route that
// changes something needs the role `admin`, and is written to the audit log. One that is about no single workspace is
// closed to a key that is limited to some.
import type { Route } from './routes.ts';
import type { Role } from './schemas/operators.ts';
import type { Scope } from './schemas/workspaces.ts';

export const WITH_HIGHER_ROLES: Record<Role, readonly Role[]> = {
  admin: ['admin'],
  backend: ['admin', 'backend'],
  support: ['admin', 'backend', 'support'],
  read: ['admin', 'backend', 'support', 'read'],
  publish: ['admin', 'backend', 'publish'],
};
const EVERY_ROLE: readonly Role[] = ['admin', 'backend', 'support', 'read', 'publish'];

/** What each role may do in a workspace without exception. The route table has the rest. */
export const SCOPES_OF_ROLE: Record<Role, Scope[]> = {
  admin: ['read', 'write', 'publish'],
  backend: ['read', 'write', 'publish'],
  support: ['read'],
  read: ['read'],
  publish: ['publish'],
};

/**
 * Some rights are not those of a whole route. Only the role `admin` may send a cancelled event, set a short secret, set
 * a template whatever the policy says, and let a workspace have templates. A workspace's key has no role.
 */
export const isAdmin = (caller: { kind: string; role?: Role }): boolean => caller.role === 'admin';

/** The roles whose operator keys may use the route. */
export function rolesOf({ access, method, role }: Route): readonly Role[] {
  if (role) return WITH_HIGHER_ROLES[role];
  if (access === 'any' || access === 'public') return EVERY_ROLE;
  if (access === 'publish') return WITH_HIGHER_ROLES.publish;
  return WITH_HIGHER_ROLES[method === 'get' || access === 'read' ? 'read' : 'admin'];
}

/** Whether the route's path names a workspace, as its parameter `id`. */
export const hasWorkspaceInPath = ({ path }: Route): boolean => path.startsWith('/workspaces/{id}');

/** Whether an operator who is limited to some workspaces may use the route. */
export function admitsLimited(route: Route): boolean {
  const isAboutOne = hasWorkspaceInPath(route) || (route.access !== 'admin' && !route.spansWorkspaces);
  return isAboutOne || route.keepsToWorkspaces === true;
}

/** Whether the route needs a key and changes something, publishing aside. */
export function isChange({ access, method, changesNothing }: Route): boolean {
  return method !== 'get' && !changesNothing && access !== 'publish' && access !== 'public';
}

/** Whether a repeat with the same `Idempotency-Key` gets the kept answer. Publishing has its own way. */
export function keepsAnswer(route: Route): boolean {
  return route.method === 'post' && isChange(route) && !route.setsCookie;
}
