import { notFound } from '@hookline/contract';
import {
  erasedKeyHash,
  ofResource,
  PAYLOAD_BYTES,
  statement,
  typeMatches,
  walkIndex,
  withHistoryLock,
  type Transaction,
} from '@hookline/db';
import type { Context } from '../context.ts';
import { endedOf } from '../log/arrivals.ts';
import { endStopped } from '../owed/end-stopped.ts';
import type { RangeStep, WithdrawnRange } from './ranges.ts';

const BATCH = 2000;
const BATCH_BYTES = 32 * 1024 * 1024;

// From here on, an attempt that is in flight stores nothing of its answer.
const markPending = statement<{ ids: string[] }, { id: string }>(
  `UPDATE owed SET withdrawn = 'erased' WHERE id = ANY(ARRAY(
     SELECT id FROM owed WHERE event_id = ANY($ids) ORDER BY id FOR UPDATE
   )) RETURNING id`,
);

const eraseData = statement<{ ids: string[]; pending: string[] }>(
  `WITH payloads AS (
     UPDATE events SET data = NULL, inflated_bytes = NULL, data_before = NULL WHERE id = ANY($ids::text[])
   ), ended AS (
     UPDATE ended_deliveries SET response_body = NULL, headers = NULL
     WHERE id = ANY(ARRAY(SELECT id FROM ${endedOf('ANY($ids::uuid[])')} d)) RETURNING id
   ), earlier AS (
     UPDATE earlier_attempts SET response_body = NULL, headers = NULL
     WHERE delivery_id = ANY(ARRAY(SELECT id FROM ended) || $pending::uuid[])
   )
   DELETE FROM owed WHERE event_id = ANY($ids::text[]) AND state = 'missing' RETURNING 1`,
);

/** Erases the payloads, and the stored responses and headers. The events are owed no longer. */
async function eraseEvents(context: Context, tx: Transaction, ids: string[]): Promise<Omit<RangeStep, 'progress'>> {
  const pending = (await markPending(tx, { ids })).map(({ id }) => id);
  const missing = (await eraseData(tx, { ids, pending })).length;
  const { tellQueue } = await endStopped(context, tx, pending);
  return { cancelled: pending.length, missing, erased: ids.length, tellQueue };
}

const eraseKeys = statement<{ ids: string[] }>(
  `UPDATE events SET erased_key_hash = ${erasedKeyHash('workspace_key', 'idempotency_key')},
                     idempotency_key = NULL, resource_id = NULL, ordering_key = NULL
   WHERE id = ANY($ids)`,
);

interface Erasable {
  id: string;
  sequence: number;
  matches: boolean;
  deliveryCount: number;
  dataBytes: number;
}

const nextToErase = (walk: string): string =>
  `SELECT id, sequence, delivery_count, data_bytes,
          ${typeMatches('$events::text[]', 'type')} AND ($resourceId::text IS NULL OR resource_id = $resourceId) IS TRUE AS matches
   FROM (
     SELECT id, workspace_key, sequence, type, resource_id, delivery_count, ${PAYLOAD_BYTES} AS data_bytes FROM events WHERE ${walk}
   ) walked WHERE workspace_key = $workspaceKey AND sequence <= $lastSequence ORDER BY sequence`;

const [WORKSPACE, START] = [{ workspace_key: '$workspaceKey::int' }, { sequence: '$cursorSequence::bigint' }];
const listNextOfRange = statement<WithdrawnRange, Erasable>(
  nextToErase(walkIndex({ within: WORKSPACE, from: START, direction: 'ASC', rows: BATCH })),
);
const listNextOfResource = statement<WithdrawnRange, Erasable>(
  nextToErase(ofResource('$resourceId::text', { from: { ...WORKSPACE, ...START }, direction: 'ASC', rows: BATCH })),
);

/** At least one event, and no more than one transaction should rewrite. */
function withinBatch(events: Erasable[]): Erasable[] {
  let load = 0;
  const loadOf = ({ matches, deliveryCount, dataBytes }: Erasable): number =>
    matches ? (1 + deliveryCount) / BATCH + dataBytes / BATCH_BYTES : 0;
  return events.filter((event, index) => (load += loadOf(event)) <= 1 || index === 0);
}

export async function eraseSome(context: Context, tx: Transaction, range: WithdrawnRange): Promise<RangeStep> {
  const ahead = await (range.resourceId === null ? listNextOfRange : listNextOfResource)(tx, range);
  const examined = withinBatch(ahead);
  const ids = examined.filter(({ matches }) => matches).map(({ id }) => id);
  const step = await eraseEvents(context, tx, ids);
  if (range.resourceId !== null) await eraseKeys(tx, { ids });
  const last = ahead.length < BATCH && examined.length === ahead.length ? undefined : examined.at(-1);
  return { ...step, progress: last ? { cursorSequence: last.sequence } : { stage: 'done' } };
}

const findOwner = statement<{ id: string }, { workspaceKey: number }>(
  'SELECT workspace_key FROM events WHERE id = $id',
);

/** Erases one payload at once. With `workspaceKey`, the event must be that workspace's. Gives the key of its workspace. */
export async function eraseEvent(context: Context, id: string, workspaceKey: number | undefined): Promise<number> {
  const owner = (await findOwner(context.db, { id }))[0]?.workspaceKey;
  if (owner === undefined || owner !== (workspaceKey ?? owner)) throw notFound('event', id);
  const { tellQueue } = await withHistoryLock(context.db, owner, (tx) => eraseEvents(context, tx, [id]));
  if (tellQueue) await context.tryQueue(tellQueue);
  return owner;
}
