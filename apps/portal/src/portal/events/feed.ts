import type { FeedEvent, Hookline, Page } from '@hookline/client';
import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useApi } from '../../api/ApiProvider.tsx';
import { statusOf } from '../../api/errors.ts';
import { parseExact, parseExactPage, type Exact } from '../../api/exact.ts';
import { EVERY } from '../../api/queries.ts';

interface FeedSearch {
  /** An event's id, a delivery's, a `resource_id` or an idempotency key. */
  q?: string;
  type?: string;
  since?: string;
  until?: string;
  limit: number;
  cursor: string | undefined;
}

type FeedPage = Page<Exact<FeedEvent>>;

const expand = 'keys';

/** Undefined if there is none with that id, as a `resource_id` or a key may start like one of ours. */
async function findEvent(api: Hookline, q: string, signal: AbortSignal): Promise<Exact<FeedEvent> | undefined> {
  try {
    const id = q.startsWith('evt_')
      ? q
      : (await api.request('GET /deliveries/{id}', { params: { id: q }, signal })).event_id;
    return parseExact(await api.requestText('GET /events/{id}', { params: { id }, query: { expand }, signal }));
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

async function readFeed(api: Hookline, { q, ...query }: FeedSearch, signal: AbortSignal): Promise<FeedPage> {
  const event = q && /^(evt|dlv)_/.test(q) && (await findEvent(api, q, signal));
  if (event) return { data: [event], has_more: false, next_cursor: null };
  const read = async (filter: { resource_id?: string; idempotency_key?: string }): Promise<FeedPage> =>
    parseExactPage(
      await api.requestText('GET /events', { query: { ...query, ...filter, order: 'desc', expand }, signal }),
    );
  if (!q) return read({});
  // A key names one event, which leads the first page. The same text may also be the `resource_id` of others.
  const [page, keyed] = await Promise.all([
    read({ resource_id: q }),
    query.cursor ? null : read({ idempotency_key: q }),
  ]);
  return { ...page, data: [...(keyed?.data ?? []), ...page.data.filter((each) => each.idempotency_key !== q)] };
}

/** Newest first. */
export function useFeed(search: FeedSearch): UseQueryResult<FeedPage> {
  const api = useApi();
  return useQuery({
    queryKey: ['feed', search],
    queryFn: ({ signal }) => readFeed(api, search, signal),
    placeholderData: keepPreviousData,
    refetchInterval: EVERY.seldom,
  });
}
