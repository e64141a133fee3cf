// The log as the API shows it: the pending deliveries in `owed`, and the ended ones in `ended_deliveries`. An ended one
// has the attempt that ended it in its own row, and any others in `earlier_attempts`.
import type { Delivery, DeliveryOrigin, DeliveryStatus } from '@hookline/contract';
import { readHeaders, statement, type Sql } from '@hookline/db';
import { timeOfId } from '@hookline/runtime';
import type { StoredError } from '../endpoints/endpoint-health.ts';
import { HOLD } from '../owed/holds.ts';
import { ATTEMPT_COLUMNS } from '../owed/outcomes.ts';
import { newestEnded } from './arrivals.ts';

export interface AttemptRow extends StoredError {
  number: number;
  /** Without the query. The first release kept the host alone. */
  url: string;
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
  createdAt: string;
  nextAttemptAt: string | null;
  completedAt: string | null;
  attempts: AttemptRow[];
}

/** Parsing a page's times, only to print them again, would take a tenth of its time. Connections are in UTC. */
const isoText = (column: string): string => `to_char(${column}, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

const EARLIER = `SELECT number, error_code, error_message, ${ATTEMPT_COLUMNS} FROM earlier_attempts`;
const OF_PENDING = `${EARLIER} WHERE delivery_id = o.id AND o.attempt_count > 0`;
const OF_ENDED = `${EARLIER} WHERE delivery_id = d.id AND d.attempt_count > (d.started_at IS NOT NULL)::int UNION ALL
  SELECT d.attempt_count, d.error_code, d.error_message, ${ATTEMPT_COLUMNS} WHERE d.started_at IS NOT NULL`;

/** In the same statement as the row, so that the count and the list agree. */
const asJson = (attempts: string): string => `(
  SELECT coalesce(json_agg(json_build_object(
    'number', number, 'url', url, 'startedAt', ${isoText('started_at')}, 'durationMs', duration_ms,
    'responseStatus', response_status, 'errorCode', error_code, 'errorMessage', error_message
  ) ORDER BY number), '[]') FROM (${attempts}) a
)`;

/** SQL, of the ended delivery `d`: its event has reached its endpoint, by this delivery or another. */
export const HAS_ARRIVED = `(d.arrived OR EXISTS (${newestEnded('d.event_id', 'd.endpoint_key', "'delivered'")}))`;

type Loaded = Omit<DeliveryRow, 'createdAt' | 'eventId'> & { eventId: string | null; printedEventId: string | null };

const load = statement<{ ids: string[]; now: Date }, Loaded>(
  `SELECT id, (SELECT id FROM endpoints WHERE key = d.endpoint_key) AS endpoint_id, event_id, NULL AS printed_event_id,
          event_type, origin, status, ${HAS_ARRIVED} AS arrived, NULL AS waiting_for, attempt_count, error_code, error_message,
          NULL AS next_attempt_at, ${isoText('completed_at')} AS completed_at, ${asJson(OF_ENDED)} AS attempts
   FROM ended_deliveries d WHERE id = ANY($ids::uuid[])
   UNION ALL
   SELECT id, endpoint_id, NULL, event_id, event_type, origin, 'pending', standing = 'arrived',
          substring(${HOLD} FROM '^(pause|freeze|order|recovery)$'), attempt_count, NULL, NULL,
          ${isoText('due_at')}, NULL, ${asJson(OF_PENDING)}
   FROM owed o WHERE id = ANY($ids::uuid[])
   ORDER BY id DESC`,
);

/** Newest first. */
export async function loadDeliveries(sql: Sql, ids: string[], now: Date): Promise<DeliveryRow[]> {
  return (await load(sql, { ids, now })).map((row) => {
    const { errorCode, errorMessage } = (row.status === 'pending' && row.attempts.at(-1)) || row;
    const eventId = (row.eventId ?? row.printedEventId) as string;
    return Object.assign(row, { eventId, createdAt: timeOfId(row.id).toISOString(), errorCode, errorMessage });
  });
}

export async function findDelivery(sql: Sql, id: string, now: Date): Promise<DeliveryRow | undefined> {
  return (await loadDeliveries(sql, [id], now)).find((row) => row.id === id);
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

const listDetails = statement<{ id: string }, Omit<AttemptDetailRow, 'headers'> & { headers: Buffer | null }>(
  `SELECT number, response_body, headers FROM earlier_attempts WHERE delivery_id = $id::uuid
   UNION ALL
   SELECT attempt_count, response_body, headers FROM ended_deliveries WHERE id = $id::uuid AND started_at IS NOT NULL`,
);

export async function listAttemptDetails(sql: Sql, id: string): Promise<AttemptDetailRow[]> {
  const rows = await listDetails(sql, { id });
  return rows.map((row) => ({ ...row, headers: row.headers && (readHeaders(row.headers) as StoredHeaders) }));
}
