// What the log has of one event. The event may have gone to thousands of endpoints, and to one of them any number of
// times. Nearly all deliveries are made by publishing, one for each endpoint, so those have one small index. Only the
// others have the two larger ones that keep a long history of one event quick to read.
import { rowsOf, statement, walkIndex, type Sql } from '@hookline/db';

const LAST_ID = "'ffffffff-ffff-ffff-ffff-ffffffffffff'::uuid";

/** A query for all ended deliveries of an event. The argument is SQL. */
export const endedOf = (eventId: string): string => `(
  SELECT id FROM ended_deliveries WHERE origin = 'publish' AND event_id = ${eventId}
  UNION ALL SELECT id FROM ended_deliveries WHERE origin <> 'publish' AND event_id = ${eventId}
)`;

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
  return `((SELECT * FROM ended_deliveries WHERE origin <> 'publish' AND ${walkIndex({ within, from, direction: 'DESC', rows })})
    UNION ALL SELECT * FROM (
      SELECT * FROM ended_deliveries WHERE origin = 'publish' AND (event_id, endpoint_key) >= (${eventId}, ${endpointKey})
      ORDER BY event_id, endpoint_key LIMIT 1
    ) first WHERE (event_id, endpoint_key, status) = (${eventId}, ${endpointKey}, ${from.status}) AND id < ${before})`;
}

/** SQL: the log shows that the event has reached the endpoint. A failed redelivery knows of an arrival before it. */
export function isLoggedAsArrived(eventId: string, endpointKey: string): string {
  return `(EXISTS (${newestEnded(eventId, endpointKey, "'delivered'")})
           OR EXISTS (SELECT FROM ${newestEnded(eventId, endpointKey, "'failed'")} newest WHERE arrived))`;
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
