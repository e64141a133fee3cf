// What is purged, and when:
//
// - An ended delivery goes with its attempts, `delivery_retention_seconds` after its end.
// - An event goes `event_retention_seconds` after it was published, and is then missing no longer. It stays for as long
//   as it has a delivery, pending or in the log, or waits to be reconciled.
//
// A sweep passes over each workspace's events once, as they expire. Those that it has to leave go with their last
// delivery. Once a day it starts again, for the few that were left for a reconciling which never came.
//
// A step serves many workspaces at once, so thousands of small ones cost a few statements, and a busy one soon has
// whole steps to itself.
import {
  policyInterval,
  rowsOf,
  statement,
  unpackId,
  withFreeHistoryLocks,
  type BasePolicies,
  type Transaction,
} from '@hookline/db';
import { idFloor, type Steps } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { endedOf } from '../log/arrivals.ts';
import { FIRST_STEP, nextStep, type StepSize } from './step-size.ts';

const WORKSPACES_AT_ONCE = 100;
/** A long round looks for new work this often. */
const LIST_EVERY_MS = 5000;

interface Target {
  workspaceKey: number;
  /** Deliveries that ended, and events that were made, at or before these times have expired. */
  deliveryCutoff: Date;
  eventCutoff: Date;
  /** No delivery ended before this. Until a vacuum, a search from the start would pass over all that have been purged. */
  firstEndedAt: Date | null;
  /** The events that the sweep has passed were made at or before this. */
  sweptUntil: Date;
  /** How far the sweep has got, and whether an expired event lies ahead of it. */
  sweptSequence: number;
  sweeps: boolean;
  sweepStartedAt: Date;
}

// Two index probes for each workspace, however long its history is.
const listTargets = statement<{ policies: BasePolicies; now: Date }, Target>(
  `WITH cutoffs AS MATERIALIZED (
     SELECT w.key AS workspace_key, CASE WHEN goes_on THEN p.swept_sequence ELSE 0 END AS swept_sequence,
            CASE WHEN goes_on THEN p.sweep_started_at ELSE $now END AS sweep_started_at,
            $now::timestamptz - ${policyInterval('delivery_retention_seconds')} AS delivery_cutoff,
            $now::timestamptz - ${policyInterval('event_retention_seconds')} AS event_cutoff
     FROM workspaces w LEFT JOIN purge_positions p ON p.workspace_key = w.key,
       LATERAL (SELECT p.sweep_started_at > $now::timestamptz - interval '1 day' AS goes_on) sweep
     WHERE w.id IS NOT NULL
   )
   SELECT c.*, first_ended_at, least(next.created_at, c.event_cutoff) AS swept_until,
          (next.created_at <= c.event_cutoff) IS TRUE AS sweeps
   FROM cutoffs c LEFT JOIN LATERAL (
     SELECT created_at FROM events WHERE workspace_key = c.workspace_key AND sequence > c.swept_sequence ORDER BY sequence LIMIT 1
   ) next ON true, LATERAL (
     SELECT min(completed_at) AS first_ended_at FROM ended_deliveries WHERE workspace_key = c.workspace_key
   ) log
   WHERE next.created_at <= c.event_cutoff OR first_ended_at <= c.delivery_cutoff`,
);

interface Purged {
  workspaceKey: number;
  count: number;
  lastEndedAt: Date;
  /** Packed. The events that the sweep will not come to: it has passed them, or they are tests. */
  leftEvents: string[] | null;
}

// Only the log knows that an event which was never owed has arrived. So the endpoint keeps the range in which that is hidden now.
const deleteDeliveries = statement<{ targets: (Target & { firstUnswept: string })[]; limit: number }, Purged>(
  `WITH targets AS (
     SELECT * FROM ${rowsOf('targets', { workspaceKey: 'int', firstEndedAt: 'timestamptz', deliveryCutoff: 'timestamptz', firstUnswept: 'uuid' })}
   ), gone AS (
     DELETE FROM ended_deliveries WHERE ctid = ANY(ARRAY(
       SELECT d.ctid FROM targets, LATERAL (
         SELECT ctid FROM ended_deliveries
         WHERE workspace_key = targets.workspace_key AND completed_at BETWEEN targets.first_ended_at AND targets.delivery_cutoff
         ORDER BY completed_at LIMIT $limit
       ) d
     )) RETURNING id, workspace_key, endpoint_key, event_id, origin, status, never_owed_sequence, completed_at,
                  attempt_count > (started_at IS NOT NULL)::int AS has_earlier
   ), earlier AS (
     DELETE FROM earlier_attempts WHERE delivery_id = ANY(ARRAY(SELECT id FROM gone WHERE has_earlier))
   ), hidden AS (
     UPDATE endpoint_health h SET hidden_last = greatest(hidden_last, last),
                                  hidden_after = CASE WHEN hidden_last = 0 THEN after ELSE least(hidden_after, after) END
     FROM (
       SELECT (SELECT id FROM endpoints WHERE key = endpoint_key), min(never_owed_sequence) - 1 AS after, max(never_owed_sequence) AS last
       FROM gone WHERE status = 'delivered' AND never_owed_sequence IS NOT NULL GROUP BY endpoint_key ORDER BY 1
     ) purged WHERE h.endpoint_id = purged.id
   )
   SELECT workspace_key, count(*), max(completed_at) AS last_ended_at,
          array_agg(event_id::text) FILTER (WHERE origin = 'test' OR event_id < first_unswept) AS left_events
   FROM gone JOIN targets USING (workspace_key) GROUP BY 1`,
  'prepared',
);

interface Expired {
  workspaceKey: number;
  ids: string[];
  lastSequence: number;
  lastMadeAt: Date;
}

const listExpired = statement<{ targets: Target[]; limit: number }, Expired>(
  `SELECT workspace_key, json_agg(id) AS ids, max(sequence) AS last_sequence, max(created_at) AS last_made_at
   FROM ${rowsOf('targets', { workspaceKey: 'int', sweptSequence: 'bigint', eventCutoff: 'timestamptz' })}, LATERAL (
     SELECT id, sequence, created_at FROM events
     WHERE workspace_key = targets.workspace_key AND sequence > targets.swept_sequence ORDER BY sequence LIMIT $limit
   ) ahead WHERE created_at <= event_cutoff GROUP BY 1`,
  'prepared',
);

// Gives the highest sequence that went in each workspace.
const deleteUnusedEvents = statement<
  { ids: string[]; targets: Target[] },
  { workspaceKey: number; sequence: number | null }
>(
  `WITH gone AS (
     DELETE FROM events WHERE id = ANY(ARRAY(
       SELECT id FROM unnest($ids::text[], $ids::uuid[]) AS old(id, packed)
       WHERE NOT EXISTS (SELECT FROM ${endedOf('old.packed')} d OFFSET 0)
         AND NOT EXISTS (SELECT FROM owed WHERE event_id = old.id AND (state = 'pending' OR reconcile_at IS NOT NULL) OFFSET 0)
     )) AND (sequence IS NULL
       OR created_at <= ($targets.eventCutoff::timestamptz[])[array_position($targets.workspaceKey::int[], workspace_key)])
     RETURNING id, workspace_key, sequence
   ), forgotten AS (
     DELETE FROM owed WHERE event_id = ANY(ARRAY(SELECT id FROM gone))
   ), uncancelled AS (
     DELETE FROM cancelled_events WHERE event_id = ANY(ARRAY(SELECT id FROM gone))
   )
   SELECT workspace_key, max(sequence) AS sequence FROM gone GROUP BY 1`,
  'prepared',
);

const savePositions = statement<{ positions: (Target & { purgedSequence: number })[] }>(
  `INSERT INTO purge_positions AS stored (workspace_key, purged_sequence, swept_sequence, sweep_started_at)
   SELECT * FROM ${rowsOf('positions', { workspaceKey: 'int', purgedSequence: 'bigint', sweptSequence: 'bigint', sweepStartedAt: 'timestamptz' })}
   ON CONFLICT (workspace_key) DO UPDATE SET swept_sequence = excluded.swept_sequence, sweep_started_at = excluded.sweep_started_at,
                                             purged_sequence = greatest(stored.purged_sequence, excluded.purged_sequence)`,
);

type Progress = Target & { purgedSequence: number; hasDeliveries: boolean };

/** Gives how many rows it dealt with, and the targets that have more. */
async function purgeSome(
  tx: Transaction,
  targets: Target[],
  size: StepSize,
): Promise<{ done: StepSize; unfinished: Target[] }> {
  const partOf = (rows: number): number => Math.ceil(rows / Math.max(targets.length, 1));
  const most = { deliveries: partOf(size.deliveries), events: partOf(size.events) };
  const positions = targets.map((target) => ({
    ...target,
    purgedSequence: 0,
    hasDeliveries: false,
    firstUnswept: idFloor('evt', target.sweptUntil.getTime() + 1),
  }));
  const byKey = new Map(positions.map((each) => [each.workspaceKey, each]));
  const progressOf = (row: { workspaceKey: number }): Progress => byKey.get(row.workspaceKey) as Progress;
  const old: string[] = [];

  const done = { deliveries: 0, events: 0 };
  for (const row of await deleteDeliveries(tx, { targets: positions, limit: most.deliveries })) {
    Object.assign(progressOf(row), { firstEndedAt: row.lastEndedAt, hasDeliveries: row.count === most.deliveries });
    old.push(...Array.from(new Set(row.leftEvents), (id) => unpackId(id, 'event_id')));
    done.deliveries += row.count;
  }
  // Deliveries come first, or the sweep would find most events still in use.
  const sweeping = positions.filter((each) => each.sweeps && !each.hasDeliveries);
  for (const each of sweeping) each.sweeps = false;
  for (const row of sweeping.length > 0 ? await listExpired(tx, { targets: sweeping, limit: most.events }) : []) {
    const { ids, lastSequence: sweptSequence, lastMadeAt: sweptUntil } = row;
    Object.assign(progressOf(row), { sweptSequence, sweptUntil, sweeps: ids.length === most.events });
    old.push(...ids);
    done.events += ids.length;
  }
  const gone = old.length > 0 ? await deleteUnusedEvents(tx, { ids: old, targets }) : [];
  for (const row of gone) progressOf(row).purgedSequence = row.sequence ?? 0;
  if (gone.length + sweeping.length > 0) await savePositions(tx, { positions });
  return { done, unfinished: positions.filter((each) => each.hasDeliveries || each.sweeps) };
}

/** Removes the deliveries and events whose retention is over. A workspace whose history is locked waits for the next list. */
export async function* purge({ db, clock, policies }: Context): Steps {
  let waiting: Target[] = [];
  let relistAt = 0;
  let size = FIRST_STEP;
  do {
    if (performance.now() >= relistAt) {
      const start = performance.now();
      const listed = new Map(
        (await listTargets(db, { policies, now: clock.now() })).map((each) => [each.workspaceKey, each]),
      );
      // Those that are waiting keep their turn.
      const keys = new Set([...waiting.map(({ workspaceKey }) => workspaceKey), ...listed.keys()]);
      waiting = [...keys].flatMap((key) => listed.get(key) ?? []);
      relistAt = performance.now() + Math.max(LIST_EVERY_MS, 10 * (performance.now() - start));
    }
    const next = waiting.splice(0, WORKSPACES_AT_ONCE);
    if (next.length === 0) return;
    const start = performance.now();
    const { done, unfinished } = await withFreeHistoryLocks(db, next, (tx, free) => purgeSome(tx, free, size));
    size = nextStep(size, done, performance.now() - start);
    waiting.push(...unfinished);
    yield done.deliveries + done.events;
  } while (waiting.length > 0);
}

/** In seconds. An event that has to stay does not count once the sweep has passed it. */
export async function measurePurgeLag({ db, clock, policies }: Context): Promise<number> {
  let longestMs = 0;
  for (const target of await listTargets(db, { policies, now: clock.now() })) {
    const ofDeliveries = target.deliveryCutoff.getTime() - (target.firstEndedAt?.getTime() ?? Infinity);
    longestMs = Math.max(longestMs, ofDeliveries, target.eventCutoff.getTime() - target.sweptUntil.getTime());
  }
  return longestMs / 1000;
}
