// An event is missing if a recovery would send it, and it has failed or was published while its endpoint was disabled.
// Pages poll for this, so neither kind is looked for in finished history. A failed delivery leaves its index when a new
// one is made of its event, and the janitor clears each range of disabled time up to its first missing event.
import type { Missing } from '@hookline/contract';
import {
  clearRangeUpTo,
  findEndpoint,
  historyOfEvents,
  historyOfFailures,
  historyOfRange,
  listEndpointsWithUnclearedRanges,
  listUnclearedRanges,
  readPurgeMarks,
  type EndpointRef,
  type EventHistory,
  type Sql,
} from '@hookline/db';
import { takeTurns, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { BATCH, selectEvents, type Selection, type Subscriber } from './selection.ts';
import { MOST_BATCHES, MOST_COUNTED, survey } from './survey.ts';

/** Most ranges start with a missing event, round after round, so the first look at each is a short one. */
const FIRST_LOOK = 10;

async function* surveyDisabledTime(sql: Sql, endpoint: Subscriber): AsyncGenerator<Selection> {
  for (const { after, last } of await listUnclearedRanges(sql, endpoint.id, BATCH))
    yield* survey(sql, endpoint, after, (from, limit) => historyOfRange(sql, endpoint, from, last, limit));
}

export async function countMissing(sql: Sql, endpoint: Subscriber): Promise<Missing> {
  const found = new Set<string>();
  let oldest = Infinity;
  let capped = false;
  const failures = survey(sql, endpoint, Number(endpoint.startSequence), (after, limit) =>
    historyOfFailures(sql, endpoint.id, after, limit),
  );
  for (const batches of [failures, surveyDisabledTime(sql, endpoint)]) {
    let count = 0;
    for await (const { examined, missed } of batches) {
      for (const { eventId } of missed) found.add(eventId);
      const stops = found.size > MOST_COUNTED || count++ === MOST_BATCHES;
      // What has not been looked at is no older than where the count stops.
      const first = missed[0] ?? (stops ? examined.at(-1) : undefined);
      oldest = Math.min(oldest, first?.createdAt.getTime() ?? Infinity);
      capped ||= stops;
      if (stops) break;
    }
  }
  const oldestAt = oldest === Infinity ? null : new Date(oldest).toISOString();
  return { count: Math.min(found.size, MOST_COUNTED), oldest_at: oldestAt, capped };
}

async function missedAmong(sql: Sql, endpoint: Subscriber, events: EventHistory[]): Promise<Selection> {
  return selectEvents(sql, endpoint, events, await readPurgeMarks(sql, endpoint.id));
}

/** Those of the deliveries whose event a recovery would send without `include_earlier`. */
export async function keepMissing<Row extends { eventId: string }>(
  sql: Sql,
  endpoint: Subscriber,
  deliveries: Row[],
): Promise<Row[]> {
  const missing = new Set<string>();
  const eventIds = deliveries.map(({ eventId }) => eventId);
  for (let left = await historyOfEvents(sql, endpoint.id, eventIds); left.length > 0;) {
    const { examined, missed } = await missedAmong(sql, endpoint, left);
    for (const { eventId, sequence } of missed) if ((sequence ?? 0) > endpoint.startSequence) missing.add(eventId);
    left = left.slice(examined.length);
  }
  return deliveries.filter(({ eventId }) => missing.has(eventId));
}

async function* clearRanges({ db }: Context, ref: EndpointRef): Steps {
  const endpoint = await findEndpoint(db, ref.workspaceKey, ref.id);
  if (!endpoint) return;
  for (const range of await listUnclearedRanges(db, endpoint.id, BATCH)) {
    for (let after = range.after, limit = FIRST_LOOK, first; !first && after < range.last; limit = BATCH) {
      const { examined, missed } = await missedAmong(
        db,
        endpoint,
        await historyOfRange(db, endpoint, after, range.last, limit),
      );
      // An event with a failed delivery is found by that.
      first = missed.find(({ recorded }) => !recorded);
      const cleared = first ? (first.sequence as number) - 1 : (examined.at(-1)?.sequence ?? range.last);
      if (cleared > after) await clearRangeUpTo(db, range.id, cleared);
      yield cleared - after;
      after = cleared;
    }
  }
}

export function clearDisabledRanges(context: Context): Steps {
  return takeTurns(
    () => listEndpointsWithUnclearedRanges(context.db),
    (endpoint) => clearRanges(context, endpoint),
  );
}
