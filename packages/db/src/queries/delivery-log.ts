import {
  DELIVERY_STATUSES,
  type Delivery,
  type DeliveryError,
  type DeliveryOrigin,
  type DeliveryStatus,
} from '@hookline/contract';
import { idFloor } from '@hookline/runtime';
import type { Sql } from '../database.ts';
import { AFTER_EVERY_ID, FILTER_WINDOW, scanPage, walkIndex, type PageRequest, type RowPage } from '../paging.ts';
import { PARKED_AFTER } from '../states.ts';
import { hasDelivery, newestDeliveries } from './event-at-endpoint.ts';
import { WAITS_FOR_ORDER } from './pending.ts';
import { isFrozen } from './stopped.ts';

export interface StoredError {
  errorCode: DeliveryError['code'] | null;
  errorMessage: string | null;
}

export interface AttemptRow extends StoredError {
  number: number;
  host: string;
  url: string | null;
  startedAt: string;
  durationMs: number;
  responseStatus: number | null;
}

/** Its times, and those of its attempts, are ISO text. */
export interface DeliveryRow extends StoredError {
  id: string;
  endpointId: string;
  eventId: string;
  eventType: string;
  origin: DeliveryOrigin;
  status: DeliveryStatus;
  arrived: boolean;
  waitingFor: Delivery['waiting_for'];
  attemptCount: number;
  responseStatus: number | null;
  createdAt: string;
  lastAttemptAt: string | null;
  nextAttemptAt: string | null;
  completedAt: string | null;
  attempts: AttemptRow[];
}

/** Parsing a page's times, only to print them again, would take a tenth of its time. Connections are in UTC. */
const isoText = (column: string): string => `to_char(${column}, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

/** In the same statement as the row, so that the count and the list agree. */
const ATTEMPTS = `(
  SELECT coalesce(json_agg(json_build_object(
    'number', number, 'host', host, 'url', url, 'startedAt', ${isoText('started_at')}, 'durationMs', duration_ms,
    'responseStatus', a.response_status, 'errorCode', a.error_code, 'errorMessage', a.error_message
  ) ORDER BY number), '[]') FROM attempts a WHERE delivery_id = d.id
) AS attempts`;

const OWN_EVENT = { event: 'd.event_id', endpoint: 'd.endpoint_id' };
/** Of delivery `d`: its event has reached its endpoint, by this delivery or another. */
const ARRIVED = `(d.status = 'delivered' OR d.reached OR ${hasDelivery(OWN_EVENT, 'delivered')})`;
const ALL_FAILED = `NOT ${ARRIVED} AND NOT ${hasDelivery(OWN_EVENT, 'pending')}`;
/** `ALL_FAILED` searches an index twice for each row, so a page looks at fewer rows than for other filters. */
const ALL_FAILED_WINDOW = FILTER_WINDOW / 4;

const WAITING_FOR = `CASE WHEN status = 'pending' THEN (
  SELECT CASE WHEN e.disabled_reason = 'manual' THEN 'pause' WHEN ${isFrozen('d')} THEN 'freeze'
              WHEN ${WAITS_FOR_ORDER} THEN 'order' WHEN d.next_attempt_at > ${PARKED_AFTER} THEN 'recovery' END
  FROM endpoints e WHERE e.id = d.endpoint_id
) END AS waiting_for`;

const TIMES = ['created_at', 'last_attempt_at', 'completed_at'];
const COLUMNS = `id, endpoint_id, event_id, event_type, origin, status, attempt_count, response_status, error_code,
  error_message, ${TIMES.map((column) => `${isoText(column)} AS ${column}`).join()}, ${ATTEMPTS}, ${WAITING_FOR},
  CASE WHEN next_attempt_at < ${PARKED_AFTER} THEN ${isoText('next_attempt_at')} END AS next_attempt_at`;

/** Generous, so that a page of much retried deliveries is also short enough to be quick. */
const SIZE = '1024 * (1 + attempt_count) AS bytes';

/** A caller that has just found out whether they have arrived saves a search for each. */
function loadDeliveries(sql: Sql, ids: string[], arrived: string = ARRIVED): Promise<DeliveryRow[]> {
  return sql.rows(`SELECT ${COLUMNS}, ${arrived} AS arrived FROM deliveries d WHERE id = ANY($1) ORDER BY id DESC`, [
    ids,
  ]);
}

export interface LogFilter extends PageRequest {
  status?: DeliveryStatus;
  eventType?: string;
  eventId?: string;
  /** Only those whose event has no delivery but failed ones. */
  allFailed?: boolean;
  since?: Date;
  until?: Date;
}

/**
 * The index has a range per status, and merging their heads serves the whole log. The type has no index, which would
 * slow every delivery down, so that filter looks at a window of the log for each page, as `allFailed` does.
 */
export function listDeliveries(sql: Sql, endpointId: string, filter: LogFilter): Promise<RowPage<DeliveryRow>> {
  const { status, eventType, eventId, allFailed = false, since, until, after, limit } = filter;
  const [before] = [after ?? AFTER_EVERY_ID, until ? idFloor('dlv', until) : AFTER_EVERY_ID].sort();
  const statuses = DELIVERY_STATUSES.filter((each) => each === (status ?? each) && (!allFailed || each === 'failed'));
  const window = allFailed ? ALL_FAILED_WINDOW : eventType === undefined ? limit + 1 : FILTER_WINDOW;
  const within = { endpoint_id: '$1::text' };
  const walk = walkIndex({ within, from: { status: 'wanted.name', id: '$3::text' }, direction: 'DESC', rows: window });
  const source =
    eventId === undefined
      ? `(SELECT * FROM deliveries WHERE ${walk})`
      : newestDeliveries({ event: '$6::text', endpoint: '$1::text' }, 'wanted.name', window, '$3::text');
  return scanPage(sql, {
    candidates: `SELECT id, id AS position, ${SIZE},
                        ($5::text IS NULL OR event_type = $5) ${allFailed ? `AND ${ALL_FAILED}` : ''} AS matches
                 FROM unnest($2::text[]) AS wanted(name), LATERAL ${source} d
                 WHERE id >= $4 AND ($6::text IS NULL OR event_id = $6)`,
    values: [endpointId, statuses, before, since ? idFloor('dlv', since) : '', eventType, eventId],
    direction: 'DESC',
    window,
    limit,
    // A delivery may have ended since it was chosen.
    load: async (ids) =>
      (await loadDeliveries(sql, ids, allFailed ? 'false' : ARRIVED)).filter((row) => statuses.includes(row.status)),
  });
}

export function listEventDeliveries(
  sql: Sql,
  eventId: string,
  { after, limit }: PageRequest,
): Promise<RowPage<DeliveryRow>> {
  const walk = walkIndex({ from: { event_id: '$1::text', id: '$2::text' }, direction: 'DESC', rows: limit + 1 });
  return scanPage(sql, {
    candidates: `SELECT id, id AS position, ${SIZE}, true AS matches FROM deliveries WHERE ${walk}`,
    values: [eventId, after ?? AFTER_EVERY_ID],
    direction: 'DESC',
    window: limit + 1,
    limit,
    load: (ids) => loadDeliveries(sql, ids),
  });
}

export async function findDelivery(sql: Sql, endpointId: string, id: string): Promise<DeliveryRow | undefined> {
  const [row] = await loadDeliveries(sql, [id]);
  return row?.endpointId === endpointId ? row : undefined;
}

export async function findDeliveryEndpoint(sql: Sql, id: string): Promise<string | undefined> {
  const [row] = await sql.rows<{ endpointId: string }>('SELECT endpoint_id FROM deliveries WHERE id = $1', [id]);
  return row?.endpointId;
}

/** What is kept of a failed attempt or a test, with its secrets masked. */
export interface StoredHeaders {
  request: Record<string, string>;
  /** The names of those that hold a signature. */
  signatures: string[];
  /** Null if no answer came. */
  response: Record<string, string> | null;
  /** Whether the response's body was cut. */
  truncated: boolean;
}

export interface AttemptDetailRow {
  number: number;
  responseBody: Buffer | null;
  headers: StoredHeaders | null;
}

export function listAttemptDetails(sql: Sql, deliveryId: string): Promise<AttemptDetailRow[]> {
  return sql.rows('SELECT number, response_body, headers::json FROM attempts WHERE delivery_id = $1', [deliveryId]);
}
