import type { Endpoint, Hookline, Workspace } from '@hookline/client';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useApi } from '../api/ApiProvider.tsx';
import { statusOf } from '../api/errors.ts';
import { Card } from '../components/Card.tsx';
import { Fact, Facts } from '../components/Facts.tsx';
import { PortalLink } from './PortalLink.tsx';
import { WorkspaceName } from './WorkspaceName.tsx';

interface Owner {
  workspace: Workspace;
  endpoint?: Endpoint;
}

const ID = /^\w[\w.:-]*$/;

function unlessMissing(error: unknown): undefined {
  if (statusOf(error) === 404) return undefined;
  throw error;
}

async function findOwner(api: Hookline, id: string, signal: AbortSignal): Promise<Owner | null> {
  if (!ID.test(id)) return null;
  const params = { id };
  const workspace = await api.request('GET /workspaces/{id}', { params, signal }).catch(unlessMissing);
  if (workspace) return { workspace };
  if (!id.startsWith('ep_')) return null;
  for (const holder of (await api.request('GET /workspaces', { query: { q: id, limit: 5 }, signal })).data) {
    const call = { params, workspaceId: holder.id, signal };
    const endpoint = await api.request('GET /webhook-endpoints/{id}', call).catch(unlessMissing);
    if (endpoint) return { workspace: holder, endpoint };
  }
  return null;
}

/** The workspace or the endpoint that has this id. */
export function useOwner(id: string): UseQueryResult<Owner | null> {
  const api = useApi();
  return useQuery({ queryKey: ['owner', id], queryFn: ({ signal }) => findOwner(api, id.trim(), signal) });
}

export function FoundOwner({ workspace, endpoint }: Owner): ReactNode {
  return (
    <Card title={endpoint ? 'An endpoint has this ID' : 'A workspace has this ID'}>
      <Facts>
        <Fact name="Endpoint">
          {endpoint && (
            <PortalLink workspaceId={workspace.id} to={`/endpoints/${endpoint.id}`}>
              {endpoint.url}
            </PortalLink>
          )}
        </Fact>
        <Fact name="Description">{endpoint?.description}</Fact>
        <Fact name="Status">{endpoint && (endpoint.disabled_reason === 'manual' ? 'paused' : endpoint.status)}</Fact>
        <Fact name="Workspace">
          <WorkspaceName id={workspace.id} />
        </Fact>
      </Facts>
    </Card>
  );
}
