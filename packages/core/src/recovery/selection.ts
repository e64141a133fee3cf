// Which events a recovery would send. Recovering, its preview and the list of what is missing all ask here.
import { matchesType, type DeliveryOrigin } from '@hookline/contract';
import { DEFAULT_ORDERING_KEY, PAYLOAD_BYTES, statement, type Sql } from '@hookline/db';
import { IS_ERASED, isCancelled } from '../incidents/coverage.ts';
import { keepLoggedAsArrived } from '../log/arrivals.ts';
import { RECOVERY_IS_STOPPED } from './pace.ts';
import { IN_FLIGHT, isWanted, owedBySequence, type OwedState, type ReleasedBy, type Standing } from '../owed/states.ts';
import { keepMatching, keepOnceOwed, readSubscriber, type Subscriber } from '../owed/subscriptions.ts';
import { firstInLine } from '../sending/ordering.ts';

export const BATCH = 1000;
/** What a batch reads for filters. */
const BATCH_BYTES = 4 * 1024 * 1024;
/** Counting stops once it has found this many events, or has read this many batches. */
export const MOST_COUNTED = 10_000;
export const MOST_BATCHES = 50;

/** An event, and its row in `owed` at one endpoint. The fields from `state` on are null if it has none. */
export interface Candidate {
  eventId: string;
  type: string;
  sequence: number;
  createdAt: Date;
  dataBytes: number;
  erased: boolean;
  cancelled: boolean;
  /** On an `ordered` endpoint: the line that it is in or would join, and whether another is ahead of it there. */
  line: string | null;
  behind: boolean;
  state: OwedState | null;
  reason: 'failed' | 'disabled' | null;
  standing: Standing | null;
  origin: DeliveryOrigin | null;
  attemptCount: number | null;
  dueAt: Date | null;
  recoveryId: string | null;
  releasedBy: ReleasedBy;
  inFlight: boolean;
  /** Its recovery has been stopped, and it has yet to be ended. */
  stopped: boolean | null;
}

const [LINE_ORIGIN, LINE_KEY] = [
  "coalesce(o.origin, 'recover')",
  `coalesce(event.ordering_key, '${DEFAULT_ORDERING_KEY}')`,
];

/** `events` is a query for whole rows of that table. */
const candidatesOf = (events: string): string => `
  SELECT event.id AS event_id, event.type, event.sequence, event.created_at, ${PAYLOAD_BYTES} AS data_bytes,
         ${IS_ERASED} AS erased, ${isCancelled('$id')} AS cancelled,
         CASE WHEN $ordered THEN ${LINE_ORIGIN} || ' ' || ${LINE_KEY} END AS line,
         $ordered AND coalesce(event.sequence > (SELECT place FROM ${firstInLine('$id', LINE_ORIGIN, LINE_KEY)} first), false) AS behind,
         o.state, o.reason, o.standing, o.origin, o.attempt_count, o.due_at, o.recovery_id, o.released_by,
         ${IN_FLIGHT} AS in_flight, ${RECOVERY_IS_STOPPED} AS stopped
  FROM (${events}) event LEFT JOIN LATERAL (SELECT * FROM owed WHERE event_id = event.id AND endpoint_id = $id LIMIT 1) o ON true
  ORDER BY event.sequence`;

export const readCandidates = statement<Subscriber & { eventIds: string[] }, Candidate>(
  candidatesOf('SELECT * FROM events WHERE id = ANY($eventIds) AND workspace_key = $workspaceKey'),
);

/** Which events to look at. Each kind has the sequences above a start, up to an end. */
export interface Walk {
  /** The start for missing and never-owed events. */
  after: number;
  last: number;
  neverOwedLast: number;
  pendingAfter: number;
  pendingLast: number;
  limit: number;
}

// Under the present subscription, an event with no row has arrived or does not match. So events themselves are read only
// from before the last change, and a recovery costs what it sends.
export const walkCandidates = statement<Subscriber & Walk, Candidate>(
  candidatesOf(`SELECT event.* FROM (
      (SELECT event_sequence FROM (${owedBySequence('$id', "'{missing}'", '$after', '$last', '$limit')}) missing)
      UNION (SELECT event_sequence FROM (${owedBySequence('$id', "'{pending}'", '$pendingAfter', '$pendingLast', '$limit')}) pending)
      UNION (SELECT sequence FROM events WHERE workspace_key = $workspaceKey AND sequence > $after
               AND sequence <= least($neverOwedLast::bigint, $changedSequence::bigint) ORDER BY sequence LIMIT $limit)
      ORDER BY 1 LIMIT $limit
    ) next, LATERAL (SELECT * FROM events WHERE workspace_key = $workspaceKey AND sequence = next.event_sequence LIMIT 1) event`),
);

export interface Selection {
  /** The first of the given events, as many as one batch can look at. */
  examined: Candidate[];
  /** Those that need a delivery, in order. */
  unsent: Candidate[];
  /** Those that were never owed, and may have arrived under a log entry that is purged. */
  skipped: Candidate[];
}

/** `types` narrows the endpoint's own, unless it is empty. */
export function isAsked({ erased, cancelled, type }: Candidate, types: readonly string[]): boolean {
  return !erased && !cancelled && (types.length === 0 || matchesType(types, type));
}

/** A retry that waits for its own time, of an event that has not arrived. */
export function isWaitingRetry({ dueAt, standing, releasedBy }: Candidate, now: Date): boolean {
  return dueAt !== null && dueAt > now && releasedBy === null && isWanted(standing);
}

/** Of events with no row. Only here is the log asked, since nothing else is kept of an event that was never owed. */
async function sortOutNeverOwed(
  sql: Sql,
  endpoint: Subscriber,
  events: Candidate[],
): Promise<Omit<Selection, 'examined'>> {
  const settled = new Set(await keepOnceOwed(sql, endpoint, events));
  const neverOwed = events.filter((event) => !settled.has(event));
  if (neverOwed.length === 0) return { unsent: [], skipped: [] };
  const arrived = new Set(await keepLoggedAsArrived(sql, endpoint.id, neverOwed));
  // Read after the log, which a purge may have shortened just now.
  const { hiddenAfter, hiddenLast } = await readSubscriber(sql, endpoint.id);
  const isHidden = ({ sequence }: Candidate): boolean => sequence > hiddenAfter && sequence <= hiddenLast;
  const open = neverOwed.filter((event) => !arrived.has(event));
  return { unsent: open.filter((event) => !isHidden(event)), skipped: open.filter(isHidden) };
}

export async function select(
  sql: Sql,
  endpoint: Subscriber,
  events: Candidate[],
  types: readonly string[] = [],
): Promise<Selection> {
  const isOpen = (event: Candidate): boolean => event.state !== 'pending' && isAsked(event, types);
  const surelyMatches = (event: Candidate): boolean =>
    event.standing === 'owed' && event.sequence > endpoint.changedSequence;
  const mayBeRead = (event: Candidate): boolean =>
    isOpen(event) && !surelyMatches(event) && (endpoint.filter !== null || event.state === null);
  let bytes = 0;
  const examined = events.filter(
    (event, index) => (bytes += mayBeRead(event) ? event.dataBytes : 0) <= BATCH_BYTES || index === 0,
  );
  const open = examined.filter(isOpen);
  const unsure = open.filter((event) => !surelyMatches(event));
  const matching = [...open.filter(surelyMatches), ...(await keepMatching(sql, unsure, () => endpoint))];
  const rowless = matching.filter(({ state }) => state === null);
  const { unsent, skipped } = await sortOutNeverOwed(sql, endpoint, rowless);
  const wanted = new Set([...matching.filter(({ state }) => state === 'missing'), ...unsent]);
  return { examined, unsent: open.filter((event) => wanted.has(event)), skipped };
}

/** Selects from a whole walk, a batch at a time. It takes no lock and changes nothing. */
export async function* survey(
  sql: Sql,
  endpoint: Subscriber,
  walk: Walk,
  types?: readonly string[],
): AsyncGenerator<Selection & { isLast: boolean }, undefined> {
  for (let { after } = walk, isLast = false; !isLast;) {
    const events = await walkCandidates(sql, { ...endpoint, ...walk, after, pendingAfter: after });
    const selection = await select(sql, endpoint, events, types);
    isLast = events.length < walk.limit && selection.examined.length === events.length;
    yield { ...selection, isLast };
    after = selection.examined.at(-1)?.sequence as number;
  }
}
