import type { Answer, Arguments, Delivery, EventType, Operation } from '@hookline/client';
import {
  keepPreviousData,
  useMutation,
  useQuery,
  useQueryClient,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useApi } from './ApiProvider.tsx';
import { isRefusal } from './errors.ts';
import { parseExact, parseExactPage, type Exact } from './exact.ts';

/** How often things are read again while the tab is in view, in milliseconds. */
export const EVERY = { moment: 1000, often: 3000, seldom: 15_000 } as const;

/** Closely while an attempt is near or under way, and not each second of an hour's wait. */
export function refreshFor(deliveries: Pick<Delivery, 'status' | 'next_attempt_at'>[]): number {
  const soon = new Date(Date.now() + EVERY.seldom).toISOString();
  const isNear = deliveries.some(
    ({ status, next_attempt_at }) => status === 'pending' && (next_attempt_at ?? soon) <= soon,
  );
  return isNear ? EVERY.moment : EVERY.seldom;
}

/** A period, or a function that picks one from the latest answer. */
type Refresh<Data> = number | ((data: Data | undefined) => number | false);

export function useAnswer<Op extends Operation>(
  operation: Op,
  call: Arguments<Op>,
  refresh?: Refresh<Answer<Op>>,
): UseQueryResult<Answer<Op>> {
  const api = useApi();
  return useQuery<Answer<Op>>({
    queryKey: [operation, call],
    queryFn: ({ signal }) => api.request(operation, { ...call, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) =>
      !isRefusal(state.error) && (typeof refresh === 'function' ? refresh(state.data) : (refresh ?? false)),
  });
}

/** Never from the cache, so that a form starts from what is stored now. */
export function useExactAnswer<Op extends Operation>(
  operation: Op,
  call: Arguments<Op>,
): UseQueryResult<Exact<Answer<Op>>> {
  const api = useApi();
  return useQuery({
    queryKey: [operation, call, 'exact'],
    queryFn: async ({ signal }) => parseExact<Answer<Op>>(await api.requestText(operation, { ...call, signal })),
    gcTime: 0,
  });
}

export function useCatalogue(): UseQueryResult<Exact<EventType>[]> {
  const api = useApi();
  return useQuery({
    queryKey: ['catalogue'],
    queryFn: async ({ signal }) => {
      const types: Exact<EventType>[] = [];
      for (let cursor: string | undefined; ;) {
        const text = await api.requestText('GET /event-types', { query: { limit: 500, cursor }, signal });
        const page = parseExactPage<EventType>(text);
        types.push(...page.data);
        if (!page.has_more) return types;
        cursor = page.next_cursor ?? undefined;
      }
    },
  });
}

/** Two taps or presses of Enter within this time are meant as one. */
export const LEAST_ACTION_MS = 400;

/** Runs a change, then reads again all that is on the page. It is pending until both are done. */
export function useAction<Input = void>(
  run: (input: Input) => Promise<unknown>,
): UseMutationResult<void, Error, Input> {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: async (input: Input) => {
      const leastTime = new Promise((resolve) => setTimeout(resolve, LEAST_ACTION_MS));
      await run(input);
      await Promise.all([queries.invalidateQueries(), leastTime]);
    },
  });
}
