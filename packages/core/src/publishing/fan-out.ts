import { matchesType, versionOf } from '@hookline/contract';
import type { Payloads } from '@hookline/db';
import type { Sliced } from '@hookline/runtime';
import type { Snapshot, Subscriber } from './snapshots.ts';

/** The endpoints that an event is owed to, enabled or not, by one version of its workspace. */
export interface FanOut {
  snapshot: Snapshot;
  endpoints: Subscriber[];
}

function* subscribersOf(snapshot: Snapshot, type: string): Sliced<Subscriber[]> {
  const subscribers: Subscriber[] = [];
  for (const endpoint of snapshot.endpoints.values()) {
    if (matchesType(endpoint.events, type)) {
      subscribers.push(endpoint);
      if (endpoint.filter !== null) snapshot.filters.add(endpoint.filter);
    }
    yield;
  }
  return subscribers;
}

function* passingFilters(snapshot: Snapshot, endpoints: Subscriber[], event: Payloads): Sliced<Subscriber[]> {
  if (endpoints.every(({ filter }) => filter === null)) return endpoints;
  const passes = snapshot.filters.read(event);
  const passing: Subscriber[] = [];
  for (const endpoint of endpoints) {
    if (endpoint.filter === null || (yield* passes(endpoint.filter, versionOf(endpoint, snapshot))))
      passing.push(endpoint);
    yield;
  }
  return passing;
}

/**
 * For each event of the workspace, the endpoints whose `events` and `filter` match. `onMatched` is told how many
 * deliveries that makes so far, and may throw to end the work.
 */
export function* fanOut<Event extends Payloads & { type: string }>(
  snapshot: Snapshot,
  events: Event[],
  onMatched: (deliveries: number) => void,
): Sliced<Map<Event, FanOut>> {
  const byType = new Map<string, Subscriber[]>();
  const fanOuts = new Map<Event, FanOut>();
  let deliveries = 0;
  for (const event of events) {
    const subscribers = byType.get(event.type) ?? (yield* subscribersOf(snapshot, event.type));
    byType.set(event.type, subscribers);
    const endpoints = yield* passingFilters(snapshot, subscribers, event);
    onMatched((deliveries += endpoints.length));
    fanOuts.set(event, { snapshot, endpoints });
  }
  return fanOuts;
}
