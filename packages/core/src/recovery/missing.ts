// What an endpoint misses: its rows in the state `missing`, as far as it still subscribes to their events.
import type { Missing } from '@hookline/contract';
import type { PageRequest, RowPage, Sql } from '@hookline/db';
import { readSubscriber, type Subscriber } from '../owed/subscriptions.ts';
import {
  BATCH,
  MOST_BATCHES,
  MOST_COUNTED,
  readCandidates,
  select,
  survey,
  type Candidate,
  type Walk,
} from './selection.ts';

const ONLY_MISSING = { last: Number.MAX_SAFE_INTEGER, neverOwedLast: 0, pendingAfter: 0, pendingLast: 0 };

function missingAfter(endpoint: Subscriber, after: number, limit: number): Walk {
  return { ...ONLY_MISSING, after: Math.max(after, endpoint.startSequence), limit };
}

export async function countMissing(sql: Sql, endpointId: string): Promise<Missing> {
  const endpoint = await readSubscriber(sql, endpointId);
  let [count, batches, capped] = [0, 0, false];
  let oldest: Candidate | undefined;
  for await (const { examined, unsent, isLast } of survey(sql, endpoint, missingAfter(endpoint, 0, BATCH))) {
    count += unsent.length;
    capped = count > MOST_COUNTED || (++batches === MOST_BATCHES && !isLast);
    // What has not been looked at is no older than where the count stops.
    oldest ??= unsent[0] ?? (capped ? examined.at(-1) : undefined);
    if (capped) break;
  }
  return { count: Math.min(count, MOST_COUNTED), oldest_at: oldest?.createdAt.toISOString() ?? null, capped };
}

/** Oldest first. A position is a sequence. */
export async function listMissing(sql: Sql, endpointId: string, page: PageRequest): Promise<RowPage<Candidate>> {
  const endpoint = await readSubscriber(sql, endpointId);
  const walk = missingAfter(endpoint, Number(page.after ?? 0), page.limit + 1);
  const { examined = [], unsent = [], isLast } = (await survey(sql, endpoint, walk).next()).value ?? {};
  const rows = unsent.slice(0, page.limit);
  const last = unsent.length > page.limit ? rows.at(-1) : isLast ? undefined : examined.at(-1);
  return { rows, next: last && String(last.sequence) };
}

/** Those of the deliveries whose event is missing. */
export async function keepMissing<Row extends { eventId: string }>(
  sql: Sql,
  endpointId: string,
  deliveries: Row[],
): Promise<Row[]> {
  const endpoint = await readSubscriber(sql, endpointId);
  const events = await readCandidates(sql, { ...endpoint, eventIds: deliveries.map(({ eventId }) => eventId) });
  const missing = new Set<string>();
  let left = events.filter(({ state, sequence }) => state === 'missing' && sequence > endpoint.startSequence);
  while (left.length > 0) {
    const { examined, unsent } = await select(sql, endpoint, left);
    for (const { eventId } of unsent) missing.add(eventId);
    left = left.slice(examined.length);
  }
  return deliveries.filter(({ eventId }) => missing.has(eventId));
}
