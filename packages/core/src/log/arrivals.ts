// An event may have gone to thousands of endpoints, and to one of them any number of times. One index tells what became
// of it at one endpoint from a few rows.
import { rowsOf, statement, walkIndex, type Sql } from '@hookline/db';

const LAST_ID = "'ffffffff-ffff-ffff-ffff-ffffffffffff'::uuid";

/** A query for the newest ended deliveries of one event to one endpoint that have a status. The arguments are SQL. */
export function newestEnded(
  eventId: string,
  endpointKey: string,
  status: string,
  rows = '1',
  before = LAST_ID,
): string {
  const within = { event_id: eventId, endpoint_key: endpointKey };
  const from = { status: `${status}::delivery_status`, id: before };
  return `(SELECT * FROM ended_deliveries WHERE ${walkIndex({ within, from, direction: 'DESC', rows })})`;
}

/** SQL: the log shows that the event has reached the endpoint. A failed redelivery knows of an arrival before it. */
export function isLoggedAsArrived(eventId: string, endpointKey: string): string {
  return `(EXISTS (${newestEnded(eventId, endpointKey, "'delivered'")})
           OR coalesce((SELECT arrived FROM ${newestEnded(eventId, endpointKey, "'failed'")} newest), false))`;
}

const listArrived = statement<{ endpointId: string; events: { eventId: string }[] }, { eventId: string }>(
  `SELECT events.event_id FROM ${rowsOf('events', { eventId: 'uuid' })}, endpoints e
   WHERE e.id = $endpointId AND ${isLoggedAsArrived('events.event_id', 'e.key')}`,
);

export async function keepLoggedAsArrived<Event extends { eventId: string }>(
  sql: Sql,
  endpointId: string,
  events: Event[],
): Promise<Event[]> {
  const arrived = new Set((await listArrived(sql, { endpointId, events })).map(({ eventId }) => eventId));
  return events.filter(({ eventId }) => arrived.has(eventId));
}
