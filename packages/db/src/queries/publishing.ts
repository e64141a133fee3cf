import type { Sql, Transaction } from '../database.ts';
import { columns, packBytes } from '../parameters.ts';
import { erasedKeyHash } from './erasing.ts';

export interface EventInsert {
  id: string;
  workspaceKey: number;
  /** Its place among its workspace's events of this group, from 1. */
  position: number;
  type: string;
  data: Buffer;
  /** Set together with `idempotencyKey`. */
  dataHash: string | null;
  idempotencyKey: string | null;
  resourceId: string | null;
  orderingKey: string | null;
  /** Of the span that published it, if that was traced. */
  traceparent: string | null;
  deliveryCount: number;
}

export interface DeliveryInsert {
  id: string;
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
    key: number;
    /** The version that the deliveries were planned from. */
    version: number;
    /** Of its new events. */
    count: number;
    /** Whether it is part of a batch that mixes workspaces. All such are written together, or none of them. */
    tied: boolean;
  }[];
  events: EventInsert[];
  deliveries: DeliveryInsert[];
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
 * Locks the counter of `w.workspace_key` if it is free, and gives the columns of `CounterState`. A row that is locked
 * here shows its very latest version; one that is skipped shows the version as of the statement's start.
 */
const TAKE_COUNTER = `LATERAL (
  SELECT coalesce(taken, seen, -1) AS version, taken IS NULL AND seen IS NOT NULL AS locked FROM (
    SELECT (SELECT settings_version FROM workspace_counters WHERE workspace_key = w.workspace_key
            FOR NO KEY UPDATE SKIP LOCKED) AS taken,
           (SELECT settings_version FROM workspace_counters WHERE workspace_key = w.workspace_key) AS seen
    OFFSET 0
  ) versions
) counter`;

const INSERT_GROUP = `
  WITH wanted AS MATERIALIZED (
    SELECT w.*, counter.*, NOT counter.locked AND counter.version = w.planned AS ready
    FROM unnest($2::int[], $3::int[], $4::int[], $25::bool[]) AS w(workspace_key, planned, count, tied), ${TAKE_COUNTER}
  ), granted AS (
    UPDATE workspace_counters c
    SET sequence = c.sequence + w.count, last_event_at = greatest(c.last_event_at, $1::timestamptz)
    FROM wanted w
    WHERE c.workspace_key = w.workspace_key AND c.workspace_key = ANY($2)
      AND w.ready AND (NOT w.tied OR NOT EXISTS (SELECT FROM wanted WHERE tied AND NOT ready))
    RETURNING c.workspace_key, c.sequence - w.count AS base, c.last_event_at AS created_at
  ), new_events AS (
    INSERT INTO events (id, workspace_key, sequence, type, data, data_hash, idempotency_key, resource_id, ordering_key,
                        delivery_count, traceparent, created_at)
    SELECT id, workspace_key, base + position, type, substring($5::bytea FROM start FOR length), data_hash,
           idempotency_key, resource_id, ordering_key, delivery_count, traceparent, created_at
    FROM unnest($6::int[], $7::int[], $8::text[], $9::int[], $10::int[], $11::text[], $12::text[], $13::text[],
                $14::text[], $15::text[], $16::int[], $26::text[])
      AS e(start, length, id, workspace_key, position, type, data_hash, idempotency_key, resource_id, ordering_key,
           delivery_count, traceparent)
    JOIN granted USING (workspace_key)
  ), new_deliveries AS (
    INSERT INTO deliveries (id, workspace_key, endpoint_id, event_id, event_type, event_sequence, data_bytes,
                            ordering_key, origin, created_at, next_attempt_at)
    SELECT id, workspace_key, endpoint_id, event_id, event_type, base + position, data_bytes, ordering_key, 'publish', $1, $1
    FROM unnest($17::text[], $18::int[], $19::int[], $20::text[], $21::text[], $22::text[], $23::int[], $24::text[])
      AS d(id, workspace_key, position, endpoint_id, event_id, event_type, data_bytes, ordering_key)
    JOIN granted USING (workspace_key)
  ), counted AS (
    INSERT INTO usage_entries (workspace_id, day, events, deliveries)
    SELECT (SELECT id FROM workspaces WHERE key = workspace_key), created_at::date, count(*), sum(delivery_count)
    FROM unnest($9::int[], $16::int[]) AS e(workspace_key, delivery_count) JOIN granted USING (workspace_key)
    GROUP BY workspace_key, created_at
  )
  SELECT workspace_key, version, locked, base, created_at FROM wanted LEFT JOIN granted USING (workspace_key)`;

/**
 * Writes a group's events and deliveries in one statement, which waits for no counter. It leaves out each workspace whose
 * counter is locked or whose version has moved on. If an idempotency key has been taken meanwhile, it fails with a unique
 * violation. Gives a row for every workspace.
 */
export function insertGroup(sql: Sql, group: PublishGroup): Promise<GroupCounter[]> {
  const values = [
    group.now,
    ...columns(group.workspaces, 'key', 'version', 'count'),
    ...packBytes(group.events.map((event) => event.data)),
    ...columns(
      group.events,
      'id',
      'workspaceKey',
      'position',
      'type',
      'dataHash',
      'idempotencyKey',
      'resourceId',
      'orderingKey',
      'deliveryCount',
    ),
    ...columns(
      group.deliveries,
      'id',
      'workspaceKey',
      'position',
      'endpointId',
      'eventId',
      'eventType',
      'dataBytes',
      'orderingKey',
    ),
    ...columns(group.workspaces, 'tied'),
    ...columns(group.events, 'traceparent'),
  ];
  return sql.rows(INSERT_GROUP, values, 'insert_group');
}

/** Locks the counters that are free, and waits for none. */
export function takeFreeCounters(tx: Transaction, workspaceKeys: number[]): Promise<CounterState[]> {
  return tx.rows(`SELECT * FROM unnest($1::int[]) AS w(workspace_key), ${TAKE_COUNTER}`, [workspaceKeys]);
}

/** Locks the counters in order. A wait of over `maxWaitMs` for one fails with an error that `isLockTimeout` knows. */
export async function waitForCounters(tx: Transaction, workspaceKeys: number[], maxWaitMs: number): Promise<void> {
  await tx.rows(`SELECT set_config('lock_timeout', $1, true)`, [String(maxWaitMs)]);
  await tx.rows(
    'SELECT FROM workspace_counters WHERE workspace_key = ANY($1) ORDER BY workspace_key FOR NO KEY UPDATE',
    [workspaceKeys],
  );
}

/** Leaves out the ids that no workspace has. */
export function findWorkspaceKeys(sql: Sql, ids: string[]): Promise<{ id: string; key: number }[]> {
  return sql.rows('SELECT id, key FROM workspaces WHERE id = ANY($1)', [ids], 'find_workspace_keys');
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

export function findKeyedEvents(
  sql: Sql,
  keys: { workspaceKey: number; idempotencyKey: string | null }[],
): Promise<KeyedEvent[]> {
  return sql.rows(
    `SELECT e.id, k.*, type, data_hash, sequence, delivery_count, created_at
     FROM unnest($1::int[], $2::text[]) AS k(workspace_key, idempotency_key), LATERAL (
       SELECT * FROM events WHERE workspace_key = k.workspace_key AND idempotency_key = k.idempotency_key
       UNION ALL
       SELECT * FROM events WHERE erased_key_hash = ${erasedKeyHash('k.workspace_key', 'k.idempotency_key')}
       OFFSET 0
     ) e`,
    columns(keys, 'workspaceKey', 'idempotencyKey'),
  );
}
