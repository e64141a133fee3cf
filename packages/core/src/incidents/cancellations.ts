// A cancellation's batches walk what is owed, endpoint by endpoint, so finished history costs them nothing.
import { rowsOf, statement, type Transaction } from '@hookline/db';
import type { Context } from '../context.ts';
import { endStopped } from '../owed/end-stopped.ts';
import type { OwedState } from '../owed/states.ts';
import { rememberCancelled } from './coverage.ts';
import type { RangeStep, WithdrawnRange } from './ranges.ts';
import { nextInScope } from './scope.ts';

const BATCH = 2000;

interface Walked {
  endpointId: string;
  eventId: string;
  eventSequence: number;
  matches: boolean;
}

const listNext = statement<WithdrawnRange & { states: OwedState[] }, Walked & { id: string | null }>(
  nextInScope('SELECT $afterSequence::bigint AS after_sequence, $lastSequence::bigint AS last_sequence', BATCH),
);

// A pending row is only marked here, since one that is in flight must stay. The rows are locked in the order of
// the list, and the missing ones among them stay so until they are deleted.
const markPending = statement<{ id: string; covered: Walked[] }, { id: string }>(
  `WITH locked AS MATERIALIZED (
     SELECT o.* FROM ${rowsOf('covered', { eventId: 'text', endpointId: 'text' })}, LATERAL (
       SELECT * FROM owed WHERE event_id = covered.event_id AND endpoint_id = covered.endpoint_id FOR UPDATE
     ) o
   ), remembered AS (${rememberCancelled('locked')}), marked AS (
     UPDATE owed SET withdrawn = 'cancelled' WHERE id = ANY(ARRAY(
       SELECT id FROM locked WHERE withdrawn IS NULL AND $id::text <> ALL(coalesce(overrides, '{}'))
     )) RETURNING id
   )
   SELECT id FROM marked`,
);

const deleteMissing = statement<{ covered: Walked[] }>(
  `DELETE FROM owed WHERE ctid = ANY(ARRAY(
     SELECT (SELECT ctid FROM owed WHERE event_id = covered.event_id AND endpoint_id = covered.endpoint_id)
     FROM ${rowsOf('covered', { eventId: 'text', endpointId: 'text' })}
   )) AND state = 'missing' RETURNING 1`,
);

export async function cancelSome(context: Context, tx: Transaction, range: WithdrawnRange): Promise<RangeStep> {
  const walked = await listNext(tx, { ...range, states: ['pending', 'missing'] });
  const covered = walked.filter(({ matches }) => matches).sort((a, b) => ((a.id ?? '') < (b.id ?? '') ? -1 : 1));
  const marked = (await markPending(tx, { id: range.id, covered })).map(({ id }) => id);
  const missing = (await deleteMissing(tx, { covered })).length;
  const { tellQueue } = await endStopped(context, tx, marked);
  const last = walked[BATCH - 1];
  const progress: RangeStep['progress'] = last
    ? { cursorEndpointId: last.endpointId, cursorSequence: last.eventSequence }
    : { stage: range.erase ? 'erasing' : 'done', cursorSequence: range.afterSequence };
  return { progress, cancelled: marked.length, missing, erased: 0, tellQueue };
}
