import { matchesType, versionOf, type EventOutcome } from '@hookline/contract';
import { statement, type EndpointRow, type EventRow, type Sql, type WorkspaceRow } from '@hookline/db';
import { inSlices, type Sliced } from '@hookline/runtime';
import { IS_ERASED, isCancelled } from '../incidents/coverage.ts';
import type { OwedState } from '../owed/states.ts';
import { Filters } from '../workspaces/filters.ts';
import { isLoggedAsArrived, newestEnded } from './arrivals.ts';

type Outcome = EventOutcome['outcome'];

/** What is stored about one event at one endpoint. */
interface Stored {
  endpointId: string;
  arrived: boolean;
  failed: boolean;
  erased: boolean;
  cancelled: boolean;
  state: OwedState | null;
  reason: 'failed' | 'disabled' | null;
  /** A redelivery is pending, which goes though the event is cancelled. */
  overridden: boolean;
}

const read = statement<{ eventId: string; endpointIds: string[] }, Stored>(
  `SELECT e.id AS endpoint_id, o.standing IS NOT DISTINCT FROM 'arrived' OR ${isLoggedAsArrived('$eventId::uuid', 'e.key')} AS arrived,
          EXISTS (${newestEnded('$eventId::uuid', 'e.key', "'failed'")}) AS failed, ${IS_ERASED} AS erased,
          ${isCancelled('e.id')} AS cancelled, o.state, o.reason,
          o.standing IS NOT DISTINCT FROM 'cancelled' AND o.withdrawn IS NULL AS overridden
   FROM events event, endpoints e
   LEFT JOIN LATERAL (SELECT * FROM owed WHERE event_id = $eventId::text AND endpoint_id = e.id LIMIT 1) o ON true
   WHERE event.id = $eventId::text AND e.id = ANY($endpointIds)`,
);

/** Why the event was not for this endpoint, if that is known. `passes` is missing if the payload is erased. */
function reasonForNone({ sequence, type }: EventRow, endpoint: EndpointRow, isFiltered: boolean): Outcome | undefined {
  if (sequence === null) return 'not_subscribed';
  if (sequence <= endpoint.startSequence) return 'created_later';
  if (sequence <= endpoint.matchingSequence) return undefined;
  if (!matchesType(endpoint.events, type)) return 'not_subscribed';
  return isFiltered ? 'filtered' : undefined;
}

function outcomeOf(stored: Stored, notOwed: Outcome | undefined): Outcome {
  const { state, reason, failed } = stored;
  if (stored.arrived) return 'delivered';
  const withdrawn = stored.erased ? 'erased' : stored.cancelled && !stored.overridden ? 'cancelled' : undefined;
  if (state === 'pending') return withdrawn ?? 'pending';
  if (failed || reason === 'failed') return withdrawn ?? 'failed';
  return notOwed ?? withdrawn ?? reason ?? 'unknown';
}

interface Explained extends Pick<EventOutcome, 'outcome' | 'cancelled'> {
  endpoint: EndpointRow;
}

/** What became of an event at each of the endpoints. */
export async function outcomesOf(
  sql: Sql,
  workspace: WorkspaceRow,
  event: EventRow,
  endpoints: EndpointRow[],
): Promise<Explained[]> {
  const rows = await read(sql, { eventId: event.id, endpointIds: endpoints.map(({ id }) => id) });
  const storedOf = new Map(rows.map((row) => [row.endpointId, row]));
  function* explain(): Sliced<Explained[]> {
    const filters = new Filters();
    for (const { filter } of endpoints) yield filter === null ? undefined : filters.add(filter);
    const check = event.data ? filters.read({ ...event, data: event.data }) : undefined;
    const outcomes = [];
    for (const endpoint of endpoints) {
      const stored = storedOf.get(endpoint.id);
      const passes =
        !check || endpoint.filter === null || (yield* check(endpoint.filter, versionOf(endpoint, workspace)));
      const outcome = stored ? outcomeOf(stored, reasonForNone(event, endpoint, !passes)) : 'unknown';
      outcomes.push({ endpoint, outcome, cancelled: stored?.cancelled || undefined });
      yield;
    }
    return outcomes;
  }
  return inSlices(sql.owner ?? '', explain());
}
