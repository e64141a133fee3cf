import type { DeliveryOrigin } from '@hookline/contract';
import { DEFAULT_ORDERING_KEY, PAYLOAD_BYTES, rowsOf, statement, type Transaction } from '@hookline/db';
import type { Scheduled } from '@hookline/queue';
import { newId } from '@hookline/runtime';
import { JOB_COLUMNS, type ReleasedBy, type Standing } from './states.ts';

interface Wanted {
  eventId: string;
  standing: Standing;
}

interface Terms {
  endpointId: string;
  origin: Exclude<DeliveryOrigin, 'publish'>;
  now: Date;
  recoveryId?: string;
}

const RELEASED_BY: Partial<Record<DeliveryOrigin, ReleasedBy>> = { recover: 'recovery', redeliver: 'redelivery' };

const insert = statement<Terms & { made: (Wanted & { id: string })[]; releasedBy?: ReleasedBy }, Scheduled>(
  `WITH o AS (
     INSERT INTO owed AS stored (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, standing, state,
                                 id, origin, due_at, ordering_key, place, recovery_id, released_by)
     SELECT event.id, e.id, event.workspace_key, event.sequence, event.type, ${PAYLOAD_BYTES}, standing, 'pending',
            made.id, $origin::delivery_origin, $now,
            CASE WHEN e.ordered AND $origin = 'recover' THEN coalesce(event.ordering_key, '${DEFAULT_ORDERING_KEY}') END,
            event.sequence, $recoveryId, $releasedBy
     FROM ${rowsOf('made', { id: 'uuid', eventId: 'text', standing: 'owed_standing' })},
          LATERAL (SELECT * FROM events WHERE id = made.event_id LIMIT 1) event, endpoints e
     WHERE e.id = $endpointId
     ON CONFLICT (event_id, endpoint_id) DO UPDATE
     SET state = 'pending', reason = NULL, reconcile_at = NULL, standing = excluded.standing, id = excluded.id,
         origin = excluded.origin, due_at = excluded.due_at, ordering_key = excluded.ordering_key, place = excluded.place,
         recovery_id = excluded.recovery_id, released_by = excluded.released_by,
         reconcile_round = stored.reconcile_round + (excluded.origin = 'reconcile')::int
     WHERE stored.state = 'missing'
     RETURNING *
   ), counted AS (
     INSERT INTO usage_entries (workspace_id, day, deliveries)
     SELECT w.id, $now::timestamptz::date, count(*) FROM o JOIN workspaces w ON w.key = o.workspace_key
     WHERE w.id IS NOT NULL GROUP BY 1
   )
   SELECT ${JOB_COLUMNS}, false AS held FROM o ORDER BY id`,
);

/**
 * Makes a pending delivery of each event that has none, due now. The caller holds the history lock, and has locked the
 * rows that exist.
 */
export async function makeDeliveries(tx: Transaction, events: Wanted[], terms: Terms): Promise<Scheduled[]> {
  const made = events.map(({ eventId, standing }) => ({ id: newId('dlv', terms.now), eventId, standing }));
  return made.length > 0 ? insert(tx, { ...terms, made, releasedBy: RELEASED_BY[terms.origin] }) : [];
}

export interface LockedRow extends Wanted {
  /** Null if the event is missing. */
  id: string | null;
}

/** Of the events, those that have a row at the endpoint, as it is now. */
export const lockRows = statement<{ endpointId: string; eventIds: string[] }, LockedRow>(
  `SELECT id, event_id, standing FROM owed WHERE event_id = ANY($eventIds) AND endpoint_id = $endpointId
   ORDER BY id FOR UPDATE`,
);
