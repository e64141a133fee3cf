// The lists of deliveries, newest first. Each merges the heads of a range of `owed` and of the log's range for each status.
import { DELIVERY_STATUSES, type DeliveryStatus } from '@hookline/contract';
import { FILTER_WINDOW, pagedList, walkIndex, type PageRequest, type RowPage, type Sql } from '@hookline/db';
import { idFloor } from '@hookline/runtime';
import { newestEnded } from './arrivals.ts';
import { HAS_ARRIVED, loadDeliveries, type DeliveryRow } from './deliveries.ts';

const AFTER_EVERY_DELIVERY = idFloor('dlv', Infinity);
/** Generous, so that a page of much retried deliveries is also short enough to be quick. */
const CANDIDATE = 'id, id AS position, 1024 * (1 + attempt_count) AS bytes';
const NEWEST_FIRST = { direction: 'DESC', rows: '$window::int' } as const;

export interface LogFilter extends PageRequest {
  status?: DeliveryStatus;
  eventType?: string;
  eventId?: string;
  /** Only failed ones, of events that the log does not show as arrived. */
  notArrived?: boolean;
  since?: Date;
  until?: Date;
}

interface LogWalk extends Pick<LogFilter, 'eventType' | 'eventId'> {
  endpointId: string;
  endpointKey: number;
  statuses: DeliveryStatus[];
  notArrived: boolean;
  floor: string;
  before: string;
}

const OF_TYPE = '($eventType::text IS NULL OR event_type = $eventType)';

const ofEndpoint = (pending: string, ended: string): string => `
  SELECT ${CANDIDATE}, ${OF_TYPE} AS matches FROM (${pending} OFFSET 0) o
  WHERE 'pending' = ANY($statuses::delivery_status[]) AND id >= $floor::uuid AND id < $before::uuid
  UNION ALL
  SELECT ${CANDIDATE}, ${OF_TYPE} AND NOT ($notArrived AND ${HAS_ARRIVED})
  FROM unnest($statuses::delivery_status[]) AS wanted(status), LATERAL ${ended} d WHERE id >= $floor::uuid`;

const listAll = pagedList<LogWalk>(
  'DESC',
  ofEndpoint(
    `SELECT * FROM owed WHERE origin IS NOT NULL
       AND ${walkIndex({ from: { endpoint_id: '$endpointId::text', id: '$before::uuid' }, ...NEWEST_FIRST })}`,
    `(SELECT * FROM ended_deliveries WHERE ${walkIndex({
      within: { endpoint_key: '$endpointKey::int' },
      from: { status: 'wanted.status', id: '$before::uuid' },
      ...NEWEST_FIRST,
    })})`,
  ),
);

const listOfOneEvent = pagedList<LogWalk>(
  'DESC',
  ofEndpoint(
    'SELECT * FROM owed WHERE event_id = $eventId::text AND endpoint_id = $endpointId',
    newestEnded('$eventId::uuid', '$endpointKey::int', 'wanted.status', '$window::int', '$before::uuid'),
  ),
);

/** The type has no index, which would slow every delivery down, so that filter looks at a window of the log for each page. */
export function listDeliveries(
  sql: Sql,
  endpoint: { id: string; key: number },
  filter: LogFilter,
  now: Date,
): Promise<RowPage<DeliveryRow>> {
  const { status, eventType, eventId, notArrived = false, since, until, after, limit } = filter;
  const [before] = [after ?? AFTER_EVERY_DELIVERY, idFloor('dlv', until ?? Infinity)].sort() as [string];
  const statuses = DELIVERY_STATUSES.filter((each) => each === (status ?? each) && (!notArrived || each === 'failed'));
  // `notArrived` searches an index for each row, so it looks at fewer.
  const window = notArrived ? FILTER_WINDOW / 4 : eventType === undefined ? limit + 1 : FILTER_WINDOW;
  const walk = { endpointId: endpoint.id, endpointKey: endpoint.key, statuses, eventType, eventId, notArrived, before };
  return (eventId === undefined ? listAll : listOfOneEvent)(
    sql,
    { ...walk, floor: idFloor('dlv', since ?? 0), window, limit },
    // A delivery may have ended since it was chosen.
    async (ids) => (await loadDeliveries(sql, ids, now)).filter((row) => statuses.includes(row.status)),
  );
}

const listOfEvent = pagedList<{ eventId: string; before: string }>(
  'DESC',
  `SELECT ${CANDIDATE}, true AS matches FROM (SELECT * FROM owed WHERE event_id = $eventId::text OFFSET 0) o WHERE id < $before::uuid
   UNION ALL
   SELECT ${CANDIDATE}, true FROM (SELECT * FROM ended_deliveries WHERE origin = 'publish' AND event_id = $eventId::uuid OFFSET 0) d
   WHERE id < $before::uuid
   UNION ALL
   (SELECT ${CANDIDATE}, true FROM ended_deliveries
    WHERE origin <> 'publish' AND ${walkIndex({ from: { event_id: '$eventId::uuid', id: '$before::uuid' }, ...NEWEST_FIRST })})`,
);

export function listEventDeliveries(
  sql: Sql,
  eventId: string,
  page: PageRequest,
  now: Date,
): Promise<RowPage<DeliveryRow>> {
  const { after: before = AFTER_EVERY_DELIVERY, limit } = page;
  return listOfEvent(sql, { eventId, before, limit, window: limit + 1 }, (ids) => loadDeliveries(sql, ids, now));
}
