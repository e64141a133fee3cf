import type { Endpoint, Hookline } from '@hookline/client';
import { LIMITS } from '@hookline/contract';
import { useQuery } from '@tanstack/react-query';
import { useApi } from '../../api/ApiProvider.tsx';

const MOST_READ = 5000;

/** When the oldest event that waits for a retry was published. Where too many are pending to find it, the earliest time possible. */
async function oldestRetryAt(api: Hookline, { id, created_at }: Endpoint): Promise<string | undefined> {
  const call = { params: { id }, query: { status: 'pending', limit: LIMITS.pageItems } };
  const eventIds: string[] = [];
  let read = 0;
  for await (const delivery of api.list('GET /webhook-endpoints/{id}/deliveries', call)) {
    if (++read > MOST_READ) return created_at;
    if (delivery.attempt_count > 0 && !delivery.arrived) eventIds.push(delivery.event_id);
  }
  // An id starts with its time.
  const [oldest] = eventIds.toSorted();
  return oldest && (await api.request('GET /events/{id}', { params: { id: oldest } })).created_at;
}

/**
 * The time of the oldest event that is missing or waits for a retry. An earlier one could add events that the endpoint
 * was never owed. Empty if there is none and the endpoint is enabled, and undefined until it has been read.
 */
export function useRecoveryStart(endpoint: Endpoint): string | undefined {
  const api = useApi();
  const { data, isError } = useQuery({
    queryKey: ['recovery start', endpoint.id],
    async queryFn() {
      const [missing, retryAt] = await Promise.all([
        api.request('GET /webhook-endpoints/{id}/missing', { params: { id: endpoint.id } }),
        oldestRetryAt(api, endpoint),
      ]);
      const times = [missing.oldest_at, retryAt].filter((time) => typeof time === 'string');
      return times.toSorted()[0] ?? endpoint.disabled_at ?? '';
    },
    gcTime: 0,
  });
  return data ?? (isError ? '' : undefined);
}
