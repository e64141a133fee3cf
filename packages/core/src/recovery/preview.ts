import type { RecoverRequest, RecoveryPreview } from '@hookline/contract';
import { endpointState, statement, type EndpointRow } from '@hookline/db';
import type { Context } from '../context.ts';
import { IN_FLIGHT } from '../owed/states.ts';
import { readSubscriber } from '../owed/subscriptions.ts';
import { rangeOf } from './range.ts';
import { BATCH, isAsked, isWaitingRetry, MOST_BATCHES, MOST_COUNTED, survey } from './selection.ts';

/** The deliveries that are due, by type: the retries, and with `firstAttempts` the others too. */
const countOverdue = statement<{ id: string; now: Date; firstAttempts: boolean }, { type: string; count: number }>(
  `SELECT event_type AS type, count(*) FROM (
     SELECT event_type FROM owed o WHERE endpoint_id = $id AND due_at <= $now AND (attempt_count > 0 OR $firstAttempts)
       AND released_by IS NULL AND event_sequence > 0 IS TRUE AND NOT ${IN_FLIGHT} ORDER BY due_at LIMIT ${MOST_COUNTED}
   ) overdue GROUP BY 1`,
);

/** What a recovery would do now. For an endpoint that is not enabled, that is one with `enable`. */
export async function previewRecovery(
  { db, clock }: Context,
  endpoint: EndpointRow,
  request: RecoverRequest,
): Promise<RecoveryPreview> {
  const now = clock.now();
  const { after, last, effectiveSince } = await rangeOf(db, endpoint, request);
  const enables = endpointState(endpoint) !== 'enabled';
  const overdue =
    enables || request.rate_per_second ? await countOverdue(db, { id: endpoint.id, now, firstAttempts: enables }) : [];
  const types = new Map(overdue.map(({ type, count }) => [type, count]));
  const totals = { count: 0, retried: overdue.reduce((sum, { count }) => sum + count, 0), skipped: 0, capped: false };
  const walk = { after, last, neverOwedLast: last, pendingAfter: after, pendingLast: last, limit: BATCH };
  const asked = request.events ?? [];
  let batches = 0;
  for await (const { examined, unsent, skipped, isLast } of survey(
    db,
    await readSubscriber(db, endpoint.id),
    walk,
    asked,
  )) {
    const retries = examined.filter((event) => isAsked(event, asked) && isWaitingRetry(event, now));
    totals.count += unsent.length;
    totals.retried += retries.length;
    totals.skipped += skipped.length;
    for (const { type } of [...unsent, ...retries]) types.set(type, (types.get(type) ?? 0) + 1);
    totals.capped = totals.count + totals.retried >= MOST_COUNTED || (++batches === MOST_BATCHES && !isLast);
    if (totals.capped) break;
  }
  return {
    ...totals,
    effective_since: effectiveSince.toISOString(),
    types: Array.from(types, ([type, count]) => ({ type, count })).sort((a, b) => b.count - a.count),
  };
}
