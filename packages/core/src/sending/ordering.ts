// On an `ordered` endpoint, the published deliveries of one ordering key form a line, and the recovered ones another.
// Only the first of a line may go. The others are held, and the end of each attempt wakes whichever is first then.
//
// A row's `place` in its line is its event's sequence. A recovery can put an older event into a line whose first is in
// flight, so the claim on a recovered delivery moves it to place 0 until its attempt ends. Places are unique, so two
// workers cannot both do that.
import { DEFAULT_ORDERING_KEY, rowsOf, statement, walkIndex, type Transaction } from '@hookline/db';
import type { Scheduled } from '@hookline/queue';
import { Batcher } from '@hookline/runtime';
import type { Batch } from '../batches.ts';
import type { Context } from '../context.ts';
import { IN_FLIGHT, JOB_COLUMNS } from '../owed/states.ts';

const BATCH = 1000;
/** The gate counts the bytes of a larger payload. */
const FITS_ANY_SLOT = 32 * 1024;

export interface Line {
  endpointId: string;
  origin: string;
  orderingKey: string;
}

/** A query for the first row of a line. The arguments are SQL. */
export function firstInLine(endpointId: string, origin: string, orderingKey: string): string {
  return `(SELECT * FROM owed WHERE endpoint_id = ${endpointId} AND origin = ${origin} AND ordering_key = ${orderingKey}
           ORDER BY place LIMIT 1)`;
}

const KEEPS_ORDER = "o.origin IN ('publish', 'recover')";

/**
 * SQL, of the row `o` and its endpoint `e`: it is not its turn. While the backlog of an endpoint that has just become
 * `ordered` is put into lines, nobody can tell whose turn it is, so all of it waits.
 */
export const WAITS_FOR_ORDER = `(e.ordered AND ${KEEPS_ORDER} AND (e.order_backlog_after IS NOT NULL
  OR o.place > (SELECT place FROM ${firstInLine('o.endpoint_id', 'o.origin', 'o.ordering_key')} first)))`;

/** SQL: the place of the row `o` once it is claimed. */
export const CLAIMED_PLACE = `CASE WHEN o.origin = 'recover' AND (SELECT ordered FROM endpoints WHERE id = o.endpoint_id)
  THEN least(o.place, 0) ELSE o.place END`;

/** SQL: the id of the published delivery that is behind the row `o` in its line now, if it is small. Its own claim tells whether it may go. */
export const NEXT_IN_LINE = `CASE WHEN o.ordering_key IS NOT NULL AND o.origin = 'publish' THEN (
  SELECT CASE WHEN data_bytes < ${FITS_ANY_SLOT} THEN id END FROM owed
  WHERE endpoint_id = o.endpoint_id AND origin = o.origin AND ordering_key = o.ordering_key AND place > o.place
  ORDER BY place LIMIT 1
) END`;

// A recovered delivery whose turn has come is due from now, so that the live ones which wait already go first.
const bringUpNext = statement<{ lines: Line[]; now: Date }, Scheduled>(
  `WITH first AS MATERIALIZED (
     SELECT o.* FROM ${rowsOf('lines', { endpointId: 'text', origin: 'delivery_origin', orderingKey: 'text' })},
     LATERAL ${firstInLine('lines.endpoint_id', 'lines.origin', 'lines.ordering_key')} o
   ), moved AS (
     UPDATE owed SET due_at = $now WHERE id = ANY(ARRAY(
       SELECT id FROM owed WHERE id = ANY(ARRAY(SELECT id FROM first WHERE released_by = 'recovery'))
         AND released_by = 'recovery' FOR NO KEY UPDATE SKIP LOCKED
     )) RETURNING *
   )
   SELECT ${JOB_COLUMNS}, false AS held
   FROM (SELECT * FROM moved UNION ALL SELECT * FROM first WHERE id <> ALL(ARRAY(SELECT id FROM moved))) o`,
  'prepared',
);

/** Gives a job to the first of each line that it is told of, in groups. */
export function lineWaker({ db, queue, clock }: Context): Batcher<Line, void> {
  return new Batcher({
    maxWeight: 250,
    async run(lines) {
      const now = clock.now();
      // It takes the place of the one that ended, and a refill might have to read a long way to find it.
      await queue.offer(await bringUpNext(db, { lines, now }), now, { evenIfFull: true });
      return [];
    },
  });
}

const listEndedInOrder = statement<{ ids: string[] }, { id: string; eventId: string; endpointId: string }>(
  `SELECT d.id, d.event_id, e.id AS endpoint_id FROM unnest($ids::uuid[]) AS wanted(id),
     LATERAL (SELECT * FROM ended_deliveries WHERE id = wanted.id LIMIT 1) d,
     LATERAL (SELECT * FROM endpoints WHERE key = d.endpoint_key LIMIT 1) e
   WHERE d.origin = 'publish' AND e.ordered`,
);

// An erased event may have lost its key.
const listKeys = statement<{ ids: string[] }, { id: string; orderingKey: string | null }>(
  'SELECT id, ordering_key FROM events WHERE id = ANY($ids) AND data IS NOT NULL',
);

/** Gives the line that a published delivery was in before it ended, if the log can tell. */
export function formerLineFinder({ db }: Context): Batcher<string, Line | undefined> {
  return new Batcher({
    maxWeight: 250,
    async run(ids) {
      const ended = await listEndedInOrder(db, { ids });
      const events = ended.length > 0 ? await listKeys(db, { ids: ended.map(({ eventId }) => eventId) }) : [];
      const keys = new Map(events.map(({ id, orderingKey }) => [id, orderingKey ?? DEFAULT_ORDERING_KEY]));
      const lines = new Map<string, Line>();
      for (const { id, eventId, endpointId } of ended) {
        const orderingKey = keys.get(eventId);
        if (orderingKey !== undefined) lines.set(id, { endpointId, origin: 'publish', orderingKey });
      }
      return ids.map((id) => lines.get(id));
    },
  });
}

const lockProgress = statement<{ endpointId: string }, { after: string }>(
  'SELECT order_backlog_after AS after FROM endpoints WHERE id = $endpointId AND order_backlog_after IS NOT NULL FOR NO KEY UPDATE',
);

// Several of one key may be in flight already. They all get places ahead of those that wait.
const givePlaces = statement<{ endpointId: string; after: string }, { id: string }>(
  `WITH batch AS MATERIALIZED (
     SELECT id FROM owed WHERE origin IS NOT NULL
       AND ${walkIndex({ from: { endpoint_id: '$endpointId::text', id: '$after::uuid' }, direction: 'ASC', rows: BATCH })}
     FOR NO KEY UPDATE
   ), placed AS (
     UPDATE owed o SET place = CASE WHEN ${IN_FLIGHT} THEN -event_sequence ELSE event_sequence END,
       ordering_key = coalesce((SELECT ordering_key FROM events WHERE id = o.event_id), '${DEFAULT_ORDERING_KEY}')
     WHERE id = ANY(ARRAY(SELECT id FROM batch)) AND ${KEEPS_ORDER} IS TRUE
   )
   SELECT id FROM batch ORDER BY id`,
);

const saveProgress = statement<{ endpointId: string; after: string | null }>(
  'UPDATE endpoints SET order_backlog_after = $after WHERE id = $endpointId',
);

/** Puts the next batch of a backlog into lines, after its endpoint has become `ordered`. Gives nothing once all are. */
export async function putInOrder(tx: Transaction, endpointId: string): Promise<Batch | undefined> {
  const [progress] = await lockProgress(tx, { endpointId });
  if (!progress) return undefined;
  const placed = await givePlaces(tx, { endpointId, ...progress });
  const after = placed[BATCH - 1]?.id ?? null;
  await saveProgress(tx, { endpointId, after });
  return after === null ? undefined : { count: placed.length };
}
