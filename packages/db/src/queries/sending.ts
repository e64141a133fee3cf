import type { DeliveryOrigin, DeliveryStatus } from '@hookline/contract';
import type { Sql } from '../database.ts';
import { FORMATS_REVISION } from './formats.ts';
import { WAITS_FOR_ORDER } from './pending.ts';
import { IS_STOPPED } from './stopped.ts';

/** What a worker needs in order to decide on, and make, an attempt. */
export interface DueDelivery {
  id: string;
  workspaceKey: number;
  /** The workspace's version at this moment. */
  version: number;
  /** That of the operator's formats at this moment. Null if there are none. */
  formatsRevision: string | null;
  endpointId: string;
  eventId: string;
  eventType: string;
  /** Null for a test event. */
  eventSequence: number | null;
  eventCreatedAt: Date;
  eventOrderingKey: string | null;
  eventResourceId: string | null;
  eventIdempotencyKey: string | null;
  eventTraceparent: string | null;
  /** Null if it is larger than was asked for, or erased. */
  data: Buffer | null;
  dataBytes: number;
  origin: DeliveryOrigin;
  status: DeliveryStatus;
  attemptCount: number;
  reconcileRound: number;
  recoveryId: string | null;
  nextAttemptAt: Date | null;
  /** Its endpoint is `ordered`, and it is not this delivery's turn. */
  waitsForOrder: boolean;
  /** It is frozen, or about to be cancelled. */
  stopped: boolean;
}

export function loadDeliveries(sql: Sql, ids: string[], maxDataBytes: number): Promise<DueDelivery[]> {
  return sql.rows(
    `SELECT d.id, d.workspace_key, d.endpoint_id, d.event_id, d.event_type, d.event_sequence, d.data_bytes, d.origin,
            d.status, d.attempt_count, d.reconcile_round, d.recovery_id, d.next_attempt_at, 
            (SELECT ${WAITS_FOR_ORDER} FROM endpoints e WHERE e.id = d.endpoint_id) AS waits_for_order,
            ${IS_STOPPED} AS stopped,
            e.created_at AS event_created_at, e.ordering_key AS event_ordering_key,
            e.resource_id AS event_resource_id, e.idempotency_key AS event_idempotency_key,
            e.traceparent AS event_traceparent,
            ${FORMATS_REVISION} AS formats_revision,
            CASE WHEN d.data_bytes <= $2 THEN e.data END AS data,
            (SELECT settings_version FROM workspace_counters c WHERE c.workspace_key = d.workspace_key) AS version
     FROM deliveries d, LATERAL (SELECT * FROM events WHERE id = d.event_id LIMIT 1) e
     WHERE d.id = ANY($1)`,
    [ids, maxDataBytes],
    'load_deliveries',
  );
}
