import type { Role } from '@hookline/contract';
import { createContext, use } from 'react';

export const RoleContext = createContext<Role>('read');

interface Rights {
  role: Role;
  /** Changes anything, publishes, and reads operator keys and the audit log. */
  isAdmin: boolean;
  /** Sends an event that is not cancelled, and makes portal links. */
  canSupport: boolean;
}

/** The API decides. This only keeps a page from offering what would be refused. */
export function useRights(): Rights {
  const role = use(RoleContext);
  return { role, isAdmin: role === 'admin', canSupport: role === 'admin' || role === 'support' };
}
