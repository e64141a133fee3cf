import type { DeliveryError } from '@hookline/contract';
import { findWorkspace, statement, type Transaction } from '@hookline/db';
import { groupBy } from '@hookline/runtime';
import type { Batch } from '../batches.ts';
import type { Context } from '../context.ts';
import { policyOf } from '../workspaces/policy.ts';
import { isStop, type Stop } from './holds.ts';
import { lockDeliveries, saveOutcomes, type LockedDelivery, type Outcome } from './outcomes.ts';
import { reconcileTime } from './reconcile-time.ts';
import { isTest, isWanted } from './states.ts';
import { recordWakes } from './wakes.ts';

const ERRORS: Record<Stop, DeliveryError> = {
  cancelled: { code: 'cancelled', message: 'The operator cancelled this delivery.' },
  erased: { code: 'erased', message: "The event's data was erased." },
  deleted: { code: 'endpoint_disabled', message: 'The endpoint was deleted.' },
  disabled: {
    code: 'endpoint_disabled',
    message: 'The endpoint was disabled. Enable it, then recover what it missed.',
  },
  recovery_stopped: { code: 'recovery_stopped', message: 'The recovery was stopped before it sent this.' },
};

/** Whether the event is still owed once this delivery has failed. */
export function staysOwed(delivery: LockedDelivery): boolean {
  const writtenOff = delivery.hold === 'cancelled' || delivery.hold === 'erased' || delivery.hold === 'deleted';
  return isWanted(delivery.standing) && !isTest(delivery) && !writtenOff;
}

const giveOwnTimeBack = statement<{ ids: string[] }>(
  'UPDATE owed SET due_at = own_due_at, own_due_at = NULL, released_by = NULL WHERE id = ANY($ids::uuid[])',
);

async function fail(context: Context, tx: Transaction, deliveries: LockedDelivery[]): Promise<void> {
  const now = context.clock.now();
  for (const [key, own] of groupBy(deliveries, ({ workspaceKey }) => workspaceKey)) {
    const workspace = own.some(staysOwed) ? await findWorkspace(tx, { key }) : null;
    const policy = workspace && policyOf(context, workspace);
    const outcomes = own.map((delivery): Outcome => {
      const { code: errorCode, message: errorMessage } = ERRORS[delivery.hold as Stop];
      const missing = staysOwed(delivery);
      const reconcileAt = missing && policy ? reconcileTime(delivery, policy, now) : null;
      const { id, eventId } = delivery;
      return { id, eventId, status: 'failed', errorCode, errorMessage, completedAt: now, missing, reconcileAt };
    });
    await saveOutcomes(tx, outcomes);
  }
}

/**
 * The only way in which a delivery ends without an attempt. Of those given, it takes the ones that have a stop. One in
 * flight keeps its row and its turn, and its worker comes here when the request has ended. A retry that a stopped
 * recovery had brought forward does not end, but gets its own time back.
 */
export async function endStopped(
  context: Context,
  tx: Transaction,
  ids: string[],
): Promise<Required<Omit<Batch, 'isLast'>> & { ended: string[] }> {
  const locked = ids.length > 0 ? await lockDeliveries(tx, ids, context.clock.now(), 'all') : [];
  const stopped = locked.filter(({ hold, inFlight }) => isStop(hold) && !inFlight);
  const goesOn = ({ hold, hasOwnTime }: LockedDelivery): boolean => hold === 'recovery_stopped' && hasOwnTime;
  const [retries, ended] = [stopped.filter(goesOn), stopped.filter((each) => !goesOn(each))];
  if (retries.length > 0) await giveOwnTimeBack(tx, { ids: retries.map(({ id }) => id) });
  await fail(context, tx, ended);
  // The retries need new jobs, and so does whatever has waited in order behind one that ended.
  const tellOfWakes = await recordWakes(tx, [...retries, ...ended.filter(({ orderingKey }) => orderingKey !== null)]);
  return {
    count: stopped.length,
    ended: ended.map(({ id }) => id),
    tellQueue: (committed) => committed.queue.remove(stopped).then(() => tellOfWakes(committed)),
  };
}
