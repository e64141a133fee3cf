import { useQuery } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { useApi } from '../api/ApiProvider.tsx';
import { Loaded, Skeleton } from '../components/Loaded.tsx';
import { useRights } from './rights.ts';

interface PortalLinkProps {
  workspaceId: string;
  /** A page within the portal. */
  to?: string;
  className?: string;
  children: ReactNode;
}

/**
 * A plain link to `PortalRedirect`: a tab that a script opened after making the token could be blocked as a pop-up.
 * A role that cannot make a token gets the text alone.
 */
export function PortalLink({ workspaceId, to = '', ...link }: PortalLinkProps): ReactNode {
  if (!useRights().canSupport) return link.children;
  return <Link to={`/workspaces/${workspaceId}/portal${to}`} target="_blank" {...link} />;
}

export function PortalRedirect(): ReactNode {
  const api = useApi();
  const { id, '*': path } = useParams();
  const { canManage } = useRights();
  const link = useQuery({
    queryKey: ['portal link', id],
    queryFn: () => api.request('POST /portal-links', { workspaceId: id, body: { read_only: !canManage } }),
    gcTime: 0,
  });
  useEffect(() => {
    if (!link.data) return;
    const url = new URL(link.data.url);
    if (path) url.pathname += `/${path}`;
    location.replace(url);
  }, [link.data, path]);
  return (
    <Loaded query={link} page>
      {() => <Skeleton />}
    </Loaded>
  );
}
