import type { Policy } from '@hookline/client';
import { createContext, use } from 'react';

export interface Session {
  policy: Policy;
  /** The workspace's. */
  payloadVersion: string;
  /** False for a read-only link. */
  canWrite: boolean;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return use(SessionContext)!;
}
