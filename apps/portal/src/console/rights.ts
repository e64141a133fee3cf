import type { Role } from '@hookline/contract';
import { createContext, use } from 'react';
import type { Caller } from '../components/CallerGate.tsx';

export const CallerContext = createContext<Caller | null>(null);

interface Rights {
  role: Role;
  /** Changes formats, deals with incidents, and reads operator keys and the audit log. */
  isAdmin: boolean;
  /** Publishes, and changes workspaces, their keys and their endpoints. */
  canManage: boolean;
  /** Sends an event that is not cancelled, and makes portal links. */
  canSupport: boolean;
  /** The ids and prefixes of the only workspaces that it sees. Whoever has them cannot open Bull Board. */
  workspaces: string[] | null;
}

export function useCaller(): Caller {
  return use(CallerContext)!;
}

/** The API decides. This only keeps a page from offering what would be refused. */
export function useRights(): Rights {
  const { role = 'read', workspaces = null, scopes } = useCaller();
  const canManage = scopes.includes('write');
  return { role, isAdmin: role === 'admin', canManage, canSupport: canManage || role === 'support', workspaces };
}
