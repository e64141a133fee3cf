import type { Delivery } from '@hookline/client';
import { useEffect, type ReactNode } from 'react';
import { useLocation } from 'react-router';
import { ROOT } from '../api/root.ts';
import { Skeleton } from '../components/Loaded.tsx';
import { useRights } from './rights.ts';

export const BOARD = `${ROOT}/admin/queues`;

/** A delivery that has ended, or is held back, has no job to show. */
export function JobLink({ delivery: { id, endpoint_id, status, waiting_for } }: { delivery: Delivery }): ReactNode {
  if (useRights().workspaces || status !== 'pending' || waiting_for) return null;
  return (
    <a href={`${BOARD}/job-of/${endpoint_id}/${id}`} target="_blank" rel="noopener" className="outward small">
      Job
    </a>
  );
}

/** Bull Board sends a browser with no session here, and gets it back once it has signed in. */
export function BoardRedirect(): ReactNode {
  const { pathname, search } = useLocation();
  useEffect(() => location.replace(BOARD + pathname.slice('/board'.length) + search), [pathname, search]);
  return <Skeleton />;
}
