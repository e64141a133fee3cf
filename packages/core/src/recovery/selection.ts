// Which events a recovery would send. Recovering, its preview and the count of what is missing all ask here.
import { matchesType } from '@hookline/contract';
import { loadPayloads, type EventHistory, type PurgeMarks, type Sql } from '@hookline/db';
import { Filters } from '../workspaces/filters.ts';
import { hasArrived } from './new-deliveries.ts';

export const BATCH = 1000;
/** What a batch reads for an endpoint with a filter. */
const PAYLOAD_BYTES = 4 * 1024 * 1024;

export interface Subscriber {
  id: string;
  workspaceKey: number;
  events: string[];
  filter: string | null;
  startSequence: number | bigint;
}

export interface Selection {
  /** The first of the given events, as many as one batch can look at. */
  examined: EventHistory[];
  /** Those that need a new delivery. */
  missed: EventHistory[];
  /** Those that have a pending one, and have not arrived. */
  pending: EventHistory[];
  /** How many would be missed, but may have arrived under a purged record. */
  skipped: number;
}

function withinPayloadBytes(events: EventHistory[], isRead: (event: EventHistory) => boolean): EventHistory[] {
  let bytes = 0;
  return events.filter(
    (event, index) => (bytes += isRead(event) ? event.dataBytes : 0) <= PAYLOAD_BYTES || index === 0,
  );
}

async function passingFilter(sql: Sql, filter: string, events: EventHistory[]): Promise<EventHistory[]> {
  const filters = new Filters();
  filters.add(filter);
  const payloads = await loadPayloads(
    sql,
    events.map((event) => event.eventId),
  );
  // One may have been erased since its history was read.
  const passing = new Set(payloads.filter(({ data }) => data && filters.read(data)(filter)).map(({ id }) => id));
  return events.filter((event) => passing.has(event.eventId));
}

/** Whether an event of which no delivery is kept may have had one, which was delivered and then purged. */
function mayBePurged(sequence: number, endpoint: Subscriber, marks: PurgeMarks): boolean {
  return sequence <= (sequence > endpoint.startSequence ? marks.purgedDeliveredSequence : marks.purgedEarlierSequence);
}

/** `marks` must have been read after `events`, or under the history lock. `types` narrows the endpoint's own. */
export async function selectEvents(
  sql: Sql,
  endpoint: Subscriber,
  events: EventHistory[],
  marks: PurgeMarks,
  types: readonly string[] = [],
): Promise<Selection> {
  const { filter } = endpoint;
  const isAsked = (event: EventHistory): boolean =>
    event.sequence !== null &&
    !event.erased &&
    !event.cancelled &&
    (types.length === 0 || matchesType(types, event.type));
  const isOpen = (event: EventHistory): boolean =>
    isAsked(event) && !event.delivered && event.pendingIds.length === 0 && matchesType(endpoint.events, event.type);
  const examined = filter === null ? events : withinPayloadBytes(events, isOpen);
  const open = examined.filter(isOpen);
  const wanted = filter === null ? open : await passingFilter(sql, filter, open);
  // A kept record knows of its purged siblings. With none kept, only the endpoint's marks can tell.
  const missed = wanted.filter((event) =>
    event.recorded ? !event.reached : !mayBePurged(event.sequence ?? 0, endpoint, marks),
  );
  const pending = examined.filter((event) => isAsked(event) && !hasArrived(event) && event.pendingIds.length > 0);
  return { examined, missed, pending, skipped: wanted.length - missed.length };
}
