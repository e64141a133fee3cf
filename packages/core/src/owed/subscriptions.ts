// An event that has arrived has no row in `owed`, and neither has one that was never owed. What tells them apart is the
// endpoint's subscription, its types and filter, at the time of the event. So each one that is replaced is kept. A filter
// reads the shape that the endpoint gets, so the payload version is part of a subscription that has one.
import { matchesType } from '@hookline/contract';
import { statement, withPayload, type Sql, type StoredPayload } from '@hookline/db';
import { inSlices, type Sliced } from '@hookline/runtime';
import { Filters } from '../workspaces/filters.ts';

export interface Subscription {
  events: string[];
  filter: string | null;
  /** The endpoint's own, or else its workspace's. */
  payloadVersion: string;
}

/** An endpoint, with what decides which events it is owed. */
export interface Subscriber extends Subscription {
  id: string;
  workspaceKey: number;
  ordered: boolean;
  startSequence: number;
  /** The present subscription has applied to all events above this. */
  changedSequence: number;
  /** A never-owed event in this range may have arrived under a log entry that is purged. */
  hiddenAfter: number;
  hiddenLast: number;
}

const findSubscriber = statement<{ id: string }, Subscriber>(
  `SELECT id, workspace_key, events, filter, ordered, start_sequence, hidden_after, hidden_last,
          coalesce(payload_version, (SELECT payload_version FROM workspaces WHERE key = e.workspace_key)) AS payload_version,
          greatest(start_sequence, (SELECT max(last_sequence) FROM past_subscriptions WHERE endpoint_id = e.id)) AS changed_sequence
   FROM endpoints e JOIN endpoint_health h ON h.endpoint_id = e.id WHERE id = $id`,
  'prepared',
);

export async function readSubscriber(sql: Sql, id: string): Promise<Subscriber> {
  return (await findSubscriber.first(sql, { id })) as Subscriber;
}

/** It has applied up to `lastSequence`. If one is kept for that already, this one has applied to no event. */
export const keepPastSubscription = statement<Subscription & { id: string; lastSequence: number }>(
  `INSERT INTO past_subscriptions (endpoint_id, last_sequence, events, filter, payload_version)
   VALUES ($id, $lastSequence, $events, $filter, $payloadVersion)
   ON CONFLICT DO NOTHING`,
);

/** Before a workspace's payload version changes: ends the subscriptions whose filters have read by it. */
export const endFilteredSubscriptions = statement<{ key: number; payloadVersion: string; lastSequence: number }>(
  `WITH changed AS (
     UPDATE endpoints SET matching_sequence = $lastSequence
     WHERE workspace_key = $key AND filter IS NOT NULL AND payload_version IS NULL AND disabled_reason IS DISTINCT FROM 'deleted'
     RETURNING id, events, filter
   )
   INSERT INTO past_subscriptions (endpoint_id, last_sequence, events, filter, payload_version)
   SELECT id, $lastSequence, events, filter, $payloadVersion FROM changed ON CONFLICT DO NOTHING`,
);

/** An endpoint may have had a large subscription of its own for each event, so only so many are in memory at once. */
const PAST_AT_ONCE = 8;

// The driver reads a long list far faster as JSON than as an array.
const listPast = statement<{ id: string; sequences: number[] }, Subscription & { lastSequence: number }>(
  `SELECT last_sequence, to_json(events) AS events, filter, payload_version FROM past_subscriptions
   WHERE endpoint_id = $id AND last_sequence = ANY(ARRAY(
     SELECT (SELECT min(last_sequence) FROM past_subscriptions WHERE endpoint_id = $id AND last_sequence >= sequence)
     FROM unnest($sequences::bigint[]) AS sequence
   )) ORDER BY last_sequence LIMIT ${PAST_AT_ONCE}`,
);

const loadPayloads = statement<{ ids: string[] }, StoredPayload & { id: string; dataBefore: Buffer | null }>(
  'SELECT id, data, inflated_bytes, data_before FROM events WHERE id = ANY($ids)',
);

export interface MatchedEvent {
  eventId: string;
  type: string;
  sequence: number;
}

/** Those of the events that match the subscription which each is given. Payloads are read only for a filter. */
export async function keepMatching<Event extends MatchedEvent>(
  sql: Sql,
  events: Event[],
  subscriptionOf: (event: Event) => Subscription,
): Promise<Event[]> {
  const ofType = events.filter((event) => matchesType(subscriptionOf(event).events, event.type));
  const ids = ofType.filter((event) => subscriptionOf(event).filter !== null).map(({ eventId }) => eventId);
  if (ids.length === 0) return ofType;
  const payloads = new Map((await loadPayloads(sql, { ids })).map((row) => [row.id, row]));
  function* check(): Sliced<Event[]> {
    const filters = new Filters();
    const passing: Event[] = [];
    for (const event of ofType) {
      const [{ filter, payloadVersion }, stored] = [subscriptionOf(event), payloads.get(event.eventId)];
      const data = stored && withPayload(stored).data;
      if (filter !== null) filters.add(filter);
      // One may have been erased since it was listed.
      if (filter === null || (data && (yield* filters.read({ ...stored, data })(filter, payloadVersion))))
        passing.push(event);
      yield;
    }
    return passing;
  }
  return inSlices(sql.owner ?? '', check());
}

/** Those of the events that were owed to the endpoint when they were published. */
export async function keepOnceOwed<Event extends MatchedEvent>(
  sql: Sql,
  endpoint: Subscriber,
  events: Event[],
): Promise<Event[]> {
  const owed = new Set<Event>();
  let rest = events.filter(({ sequence }) => sequence > endpoint.startSequence);
  while (rest.length > 0) {
    const past = await listPast(sql, { id: endpoint.id, sequences: rest.map(({ sequence }) => sequence) });
    const knownUpTo = past[PAST_AT_ONCE - 1]?.lastSequence ?? Infinity;
    const matching = await keepMatching(
      sql,
      rest.filter(({ sequence }) => sequence <= knownUpTo),
      ({ sequence }) => past.find(({ lastSequence }) => lastSequence >= sequence) ?? endpoint,
    );
    for (const event of matching) owed.add(event);
    rest = rest.filter(({ sequence }) => sequence > knownUpTo);
  }
  return events.filter((event) => owed.has(event));
}
