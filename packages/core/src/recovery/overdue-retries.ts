// A recovery that is paced, or has enabled its endpoint, lets the endpoint's overdue retries go too, whatever its range.
import { statement, type Sql } from '@hookline/db';
import { idFloor } from '@hookline/runtime';
import { HOLD } from '../owed/holds.ts';
import { IN_FLIGHT } from '../owed/states.ts';
import type { Cursor } from './cursor.ts';

/** How many one step looks at. Any number may be frozen, so the recovery keeps its place among them. */
const REACH = 5000;

interface Retry {
  id: string;
  eventId: string;
  dueAt: Date;
  waits: boolean;
  isAtReach: boolean;
}

const OVERDUE = `endpoint_id = $endpointId AND attempt_count > 0 AND released_by IS NULL AND NOT ${IN_FLIGHT}`;

const listRetries = statement<{ endpointId: string; fromAt: Date; fromId: string; now: Date; limit: number }, Retry>(
  `SELECT * FROM (
     SELECT id, event_id, due_at, ${HOLD} IS NOT DISTINCT FROM 'recovery' AS waits, row_number() OVER () = ${REACH} AS is_at_reach
     FROM (
       SELECT * FROM owed o WHERE ${OVERDUE} AND (due_at, id) >= ($fromAt, $fromId::uuid) AND due_at <= $now
       ORDER BY due_at, id LIMIT ${REACH}
     ) o
   ) ahead WHERE waits OR is_at_reach LIMIT $limit`,
);

/** Gives the events of the first retries that wait for a recovery, and how the cursor is to pass the frozen ones before them. */
export async function findOverdue(
  sql: Sql,
  { endpointId, retriesFromAt, retriesFromId }: Cursor & { endpointId: string },
  { freezeIds, now, limit }: { freezeIds: string[]; now: Date; limit: number },
): Promise<{ overdue: string[]; passed: Partial<Cursor>; seesAll: boolean }> {
  const from = { fromAt: retriesFromAt ?? new Date(0), fromId: retriesFromId ?? idFloor('dlv', 0) };
  const retries = limit > 0 ? await listRetries(sql, { endpointId, ...from, now, limit }) : [];
  const [first] = freezeIds.length > 0 ? retries : [];
  return {
    overdue: retries.flatMap(({ waits, eventId }) => (waits ? eventId : [])),
    passed: first ? { retriesFromAt: first.dueAt, retriesFromId: first.id, freezeIds } : {},
    seesAll: !first?.isAtReach,
  };
}

const findOld = statement<{ endpointId: string; createdAt: Date }>(
  `SELECT FROM owed o WHERE ${OVERDUE} AND due_at <= $createdAt ORDER BY due_at LIMIT 1`,
);

/** Whether a retry that was overdue when the recovery began is still waiting. It may be frozen. */
export async function hasOldRetry(sql: Sql, recovery: { endpointId: string; createdAt: Date }): Promise<boolean> {
  return (await findOld(sql, recovery)).length > 0;
}
