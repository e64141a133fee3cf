import type { Transaction } from '../database.ts';
import type { StoredPayload } from '../deflating.ts';
import { rowsOf, statement } from '../statement.ts';

export interface EventInsert extends StoredPayload {
  id: string;
  workspaceKey: number;
  /** Its place among its workspace's events of this group, from 1. */
  position: number;
  type: string;
  dataBefore: Buffer | null;
  /** Set together with `idempotencyKey`. */
  dataHash: string | null;
  idempotencyKey: string | null;
  resourceId: string | null;
  orderingKey: string | null;
  /** Of the span that published it, if that was traced. */
  traceparent: string | null;
  deliveryCount: number;
}

/** An event that is owed to an endpoint. */
export interface OwedInsert {
  /** Of its delivery. Null if the endpoint is paused or disabled, and the event therefore missing. */
  id: string | null;
  workspaceKey: number;
  /** For its job; it is not stored. */
  workspaceId: string;
  position: number;
  endpointId: string;
  eventId: string;
  eventType: string;
  dataBytes: number;
  orderingKey: string | null;
}

export interface PublishGroup {
  workspaces: {
    workspaceKey: number;
    /** The version that the deliveries were planned from. */
    planned: number;
    /** Of its new events. */
    count: number;
    /** Whether it is part of a batch that mixes workspaces. All such are written together, or none of them. */
    tied: boolean;
  }[];
  events: EventInsert[];
  owed: OwedInsert[];
  now: Date;
}

export interface CounterState {
  workspaceKey: number;
  /** -1 if the workspace has been erased. */
  version: number;
  /** Whether another transaction holds the counter. */
  locked: boolean;
}

export interface GroupCounter extends CounterState {
  /** An event's sequence is this plus its position. Null if the workspace's events were not written. */
  base: number | null;
  createdAt: Date | null;
}

/**
 * Locks the counter of `workspaces.workspace_key` if it is free, and gives the columns of `CounterState`. A row that is locked
 * here shows its very latest version; one that is skipped shows the version as of the statement's start.
 */
const TAKE_COUNTER = `LATERAL (
  SELECT coalesce(taken, seen, -1) AS version, taken IS NULL AND seen IS NOT NULL AS locked FROM (
    SELECT (SELECT settings_version FROM workspace_counters WHERE workspace_key = workspaces.workspace_key
            FOR NO KEY UPDATE SKIP LOCKED) AS taken,
           (SELECT settings_version FROM workspace_counters WHERE workspace_key = workspaces.workspace_key) AS seen
    OFFSET 0
  ) versions
) counter`;

const EVENTS = rowsOf('events', {
  id: 'text',
  workspaceKey: 'int',
  position: 'int',
  type: 'text',
  data: 'bytea',
  inflatedBytes: 'int',
  dataBefore: 'bytea',
  dataHash: 'text',
  idempotencyKey: 'text',
  resourceId: 'text',
  orderingKey: 'text',
  deliveryCount: 'int',
  traceparent: 'text',
});

const OWED = rowsOf('owed', {
  id: 'uuid',
  workspaceKey: 'int',
  position: 'int',
  endpointId: 'text',
  eventId: 'text',
  eventType: 'text',
  dataBytes: 'int',
  orderingKey: 'text',
});

/**
 * Writes a group's events, and to whom each is owed, in one statement, which waits for no counter. It leaves out each
 * workspace whose counter is locked or whose version has moved on. If an idempotency key has been taken meanwhile, it fails
 * with a unique violation. Gives a row for every workspace.
 */
export const insertGroup = statement<PublishGroup, GroupCounter>(
  `WITH wanted AS MATERIALIZED (
     SELECT workspaces.*, counter.*, NOT counter.locked AND counter.version = planned AS ready
     FROM ${rowsOf('workspaces', { workspaceKey: 'int', planned: 'int', count: 'int', tied: 'boolean' })}, ${TAKE_COUNTER}
   ), granted AS (
     UPDATE workspace_counters c
     SET sequence = c.sequence + w.count, last_event_at = greatest(c.last_event_at, $now::timestamptz)
     FROM wanted w
     WHERE c.workspace_key = w.workspace_key AND c.workspace_key = ANY($workspaces.workspaceKey)
       AND w.ready AND (NOT w.tied OR NOT EXISTS (SELECT FROM wanted WHERE tied AND NOT ready))
     RETURNING c.workspace_key, c.sequence - w.count AS base, c.last_event_at AS created_at
   ), new_events AS (
     INSERT INTO events (id, workspace_key, sequence, type, data, inflated_bytes, data_hash, idempotency_key, resource_id, ordering_key,
                         delivery_count, traceparent, created_at, data_before)
     SELECT id, workspace_key, base + position, type, data, inflated_bytes, data_hash, idempotency_key, resource_id, ordering_key,
            delivery_count, traceparent, created_at, data_before
     FROM ${EVENTS} JOIN granted USING (workspace_key)
     RETURNING workspace_key, created_at, delivery_count
   ), new_rows AS (
     INSERT INTO owed (event_id, endpoint_id, workspace_key, event_sequence, event_type, data_bytes, standing, state, reason,
                       id, origin, due_at, ordering_key, place)
     SELECT event_id, endpoint_id, workspace_key, base + position, event_type, data_bytes, 'owed',
            CASE WHEN id IS NULL THEN 'missing' ELSE 'pending' END::owed_state, CASE WHEN id IS NULL THEN 'disabled' END,
            id, CASE WHEN id IS NOT NULL THEN 'publish'::delivery_origin END, CASE WHEN id IS NOT NULL THEN $now END,
            ordering_key, base + position
     FROM ${OWED} JOIN granted USING (workspace_key)
   ), counted AS (
     INSERT INTO usage_entries (workspace_id, day, events, deliveries)
     SELECT (SELECT id FROM workspaces WHERE key = workspace_key), created_at::date, count(*), sum(delivery_count)
     FROM new_events GROUP BY workspace_key, created_at
   )
   SELECT workspace_key, version, locked, base, created_at FROM wanted LEFT JOIN granted USING (workspace_key)`,
  'prepared',
);

/** Locks the counters that are free, and waits for none. */
export const takeFreeCounters = statement<{ keys: number[] }, CounterState>(
  `SELECT * FROM unnest($keys::int[]) AS workspaces(workspace_key), ${TAKE_COUNTER}`,
);

const limitLockWait = statement<{ ms: string }>("SELECT set_config('lock_timeout', $ms, true)");

const lockCounters = statement<{ keys: number[] }>(
  'SELECT FROM workspace_counters WHERE workspace_key = ANY($keys) ORDER BY workspace_key FOR NO KEY UPDATE',
);

/** Locks the counters in order. A wait of over `maxWaitMs` for one fails with an error that `isLockTimeout` knows. */
export async function waitForCounters(tx: Transaction, keys: number[], maxWaitMs: number): Promise<void> {
  await limitLockWait(tx, { ms: String(maxWaitMs) });
  await lockCounters(tx, { keys });
}

/** Leaves out the ids that no workspace has. */
export const findWorkspaceKeys = statement<{ ids: string[] }, { id: string; key: number }>(
  'SELECT id, key FROM workspaces WHERE id = ANY($ids)',
  'prepared',
);

/** What is kept of an erased idempotency key, so that a repeat is still known. The arguments are SQL. */
export function erasedKeyHash(workspaceKey: string, idempotencyKey: string): string {
  return `sha256(convert_to(${workspaceKey} || ' ' || ${idempotencyKey}, 'UTF8'))`;
}

export interface KeyedEvent {
  id: string;
  workspaceKey: number;
  idempotencyKey: string;
  type: string;
  dataHash: string;
  sequence: number;
  deliveryCount: number;
  createdAt: Date;
}

// Asking for the first at or after the key leaves the planner one index, however small it takes the table to be.
export const findKeyedEvents = statement<
  { keys: { workspaceKey: number; idempotencyKey: string | null }[] },
  KeyedEvent
>(
  `SELECT e.id, keys.*, type, data_hash, sequence, delivery_count, created_at
   FROM ${rowsOf('keys', { workspaceKey: 'int', idempotencyKey: 'text' })}, LATERAL (
     SELECT * FROM (
       SELECT * FROM events WHERE (idempotency_key, workspace_key) >= (keys.idempotency_key, keys.workspace_key)
         AND idempotency_key IS NOT NULL ORDER BY idempotency_key, workspace_key LIMIT 1
     ) first WHERE workspace_key = keys.workspace_key AND idempotency_key = keys.idempotency_key
     UNION ALL
     SELECT * FROM events WHERE erased_key_hash = ${erasedKeyHash('keys.workspace_key', 'keys.idempotency_key')}
     OFFSET 0
   ) e`,
  'prepared',
);
