import { LIMITS } from '@hookline/contract';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useApi } from '../../api/ApiProvider.tsx';
import { Notice } from '../../components/Notice.tsx';
import { countOf } from '../../text/numbers.ts';
import { useSession } from '../session.ts';

/** False until it is known, since the API has the last word anyway. */
export function useIsFull(): boolean {
  const api = useApi();
  const { policy, canWrite } = useSession();
  const most = policy.max_endpoints;
  const { data } = useQuery({
    queryKey: ['endpoint count', most],
    enabled: canWrite,
    queryFn: async ({ signal }) => {
      let count = 0;
      const query = { limit: LIMITS.pageItems };
      for await (const _ of api.list('GET /webhook-endpoints', { query, signal })) if (++count >= most) break;
      return count;
    },
  });
  return data !== undefined && data >= most;
}

export function EndpointLimit(): ReactNode {
  const most = useSession().policy.max_endpoints;
  if (!useIsFull()) return null;
  return (
    <Notice tone="warning" title="No more endpoints can be added">
      <p>
        You may have {countOf(most, 'endpoint')}. {most > 0 ? 'Delete one, or ask' : 'Ask'} for a higher limit.
      </p>
    </Notice>
  );
}
