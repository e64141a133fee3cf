// Runs cancellations and erasures. The request stores a range of events for each workspace, which holds at once (see
// coverage.ts). Batches then go through each range: first `cancelling`, for a cancellation, and then `erasing`.
import { ApiError } from '@hookline/contract';
import { statement, type Sql } from '@hookline/db';
import { newId, takeTurns, type Steps } from '@hookline/runtime';
import { inBatches } from '../batches.ts';
import type { Context } from '../context.ts';
import { isOwedAnything } from '../owed/states.ts';
import { cancelSome } from './cancellations.ts';
import { eraseSome } from './erasures.ts';
import type { RangeRef, WithdrawnRange } from './ranges.ts';
import { countInScope, sequencesWithin, type Scope } from './scope.ts';

export type WithdrawalKind = 'cancellation' | 'erasure';

interface NewWithdrawal extends Scope {
  id: string;
  kind: WithdrawalKind;
  erase: boolean;
  /** Of an erasure. */
  resourceId: string | null;
  now: Date;
}

const WORKSPACES_AT_ONCE = 5000;

const insertWithdrawal = statement<NewWithdrawal>(
  `INSERT INTO withdrawals (id, kind, workspace_id, endpoint_id, events, since, until, erase, created_at, advanced_at)
   VALUES ($id, $kind, (SELECT id FROM workspaces WHERE key = $workspaceKey), $endpointId, $events, $since, $until, $erase, $now, $now)`,
);

// A range ends at the events that have been published so far. Where nothing is owed there is nothing to cancel, so that
// range starts at the next stage, and without `since` it would cover nothing. Gives the last key, if more may follow.
const insertRanges = statement<NewWithdrawal & { after: number }, { key: number }>(
  `WITH staged AS MATERIALIZED (
     SELECT w.key, CASE
       WHEN $kind = 'cancellation' AND EXISTS (
         SELECT FROM endpoints e WHERE e.workspace_key = w.key AND ${isOwedAnything('e.id')} OFFSET 0
       ) THEN 'cancelling' WHEN $erase THEN 'erasing' ELSE 'done' END AS stage
     FROM workspaces w WHERE w.id IS NOT NULL AND ($workspaceKey::int IS NULL OR w.key = $workspaceKey) AND w.key > $after
     ORDER BY w.key LIMIT ${WORKSPACES_AT_ONCE}
   ), made AS (
     INSERT INTO withdrawn_ranges (withdrawal_id, workspace_key, after_sequence, last_sequence, cursor_sequence, resource_id, stage)
     SELECT $id, key, after_sequence, last_sequence, after_sequence, $resourceId, stage
     FROM staged, LATERAL (${sequencesWithin('staged.key')}) sequences
     WHERE last_sequence > after_sequence AND (stage <> 'done' OR $since::timestamptz IS NOT NULL)
   )
   SELECT key FROM staged OFFSET ${WORKSPACES_AT_ONCE - 1}`,
);

const findUnfinished = statement<RangeRef, WithdrawnRange>(
  `SELECT w.id, w.endpoint_id, w.events, w.erase, r.workspace_key, r.stage, r.resource_id, r.after_sequence, r.last_sequence,
          r.cursor_endpoint_id, r.cursor_sequence
   FROM withdrawn_ranges r JOIN withdrawals w ON w.id = r.withdrawal_id
   WHERE r.withdrawal_id = $id AND r.workspace_key = $workspaceKey AND r.stage <> 'done'`,
);

// With its last step, a range forgets which resource it has erased.
const saveStep = statement<WithdrawnRange & { cancelled: number; missing: number; erased: number; now: Date }>(
  `WITH saved AS (
     UPDATE withdrawn_ranges SET stage = $stage, cursor_endpoint_id = $cursorEndpointId, cursor_sequence = $cursorSequence,
                                 resource_id = CASE WHEN $stage <> 'done' THEN resource_id END
     WHERE withdrawal_id = $id AND workspace_key = $workspaceKey
   )
   UPDATE withdrawals SET cancelled = cancelled + $cancelled, missing = missing + $missing, erased = erased + $erased,
                          advanced_at = $now
   WHERE id = $id`,
);

function runRange(context: Context, ref: RangeRef): Steps {
  return inBatches(context, ref.workspaceKey, async (tx) => {
    const [range] = await findUnfinished(tx, ref);
    if (!range) return undefined;
    const step = range.stage === 'cancelling' ? cancelSome : eraseSome;
    const { progress, tellQueue, ...counts } = await step(context, tx, range);
    await saveStep(tx, { ...range, ...progress, ...counts, now: context.clock.now() });
    return { count: counts.cancelled + counts.missing + counts.erased, tellQueue };
  });
}

async function start(context: Context, withdrawal: NewWithdrawal): Promise<string> {
  const { id, workspaceKey } = withdrawal;
  await context.db.transaction(async (tx) => {
    await insertWithdrawal(tx, withdrawal);
    let after: number | undefined = 0;
    while (after !== undefined) after = (await insertRanges(tx, { ...withdrawal, after }))[0]?.key;
  });
  // The first batch, so that a small one in one workspace is done when it is answered. The janitor runs the rest.
  if (workspaceKey !== null) await runRange(context, { id, workspaceKey }).next();
  return id;
}

/** Someone who names no time thinks of what is pending, and not of good events that were missed long ago. */
async function refuseToWriteOff(sql: Sql, scope: Scope): Promise<void> {
  const { count, oldestAt, capped } = await countInScope(sql, scope, 'missing');
  if (count === 0 && !capped) return;
  const found = oldestAt
    ? `this would also write off ${count}${capped ? ' or more' : ''} missing ${count === 1 ? 'event' : 'events'}, the oldest from ${oldestAt.toISOString()}`
    : 'too many events are missing to tell whether this would write any of them off';
  throw new ApiError(
    'VALIDATION_FAILED',
    `since: ${found}. Say from which time on events are to be cancelled.`,
    'since',
  );
}

/** Gives its id. */
export async function startCancellation(context: Context, scope: Scope, erase: boolean): Promise<string> {
  if (scope.since === null) await refuseToWriteOff(context.db, scope);
  const now = context.clock.now();
  return start(context, { ...scope, id: newId('can', now), kind: 'cancellation', erase, resourceId: null, now });
}

/** Gives its id. */
export function startErasure(context: Context, scope: Scope, resourceId: string): Promise<string> {
  const now = context.clock.now();
  return start(context, { ...scope, id: newId('era', now), kind: 'erasure', erase: true, resourceId, now });
}

const listUnfinished = statement<object, RangeRef>(
  "SELECT withdrawal_id AS id, workspace_key FROM withdrawn_ranges WHERE stage <> 'done'",
);

export function runWithdrawals(context: Context): Steps {
  return takeTurns(
    () => listUnfinished(context.db, {}),
    (range) => runRange(context, range),
  );
}
