import { LIMITS, matchesType, type Policy } from '@hookline/contract';
import { addSeconds } from '@hookline/runtime';
import type { PendingState } from './states.ts';

type Rounds = Pick<PendingState, 'eventType' | 'reconcileRound'>;

export function mayReconcile({ eventType, reconcileRound }: Rounds, policy: Policy): boolean {
  return reconcileRound < policy.reconcile_max_rounds && matchesType(policy.reconcile_events, eventType);
}

/** When an event that has become missing is to be sent anew, if at all. The wait doubles each round. */
export function reconcileTime(delivery: Rounds, policy: Policy, failedAt: Date): Date | null {
  if (!mayReconcile(delivery, policy)) return null;
  const wait = policy.reconcile_after_seconds * 2 ** delivery.reconcileRound;
  return addSeconds(failedAt, Math.min(wait, LIMITS.durationSeconds));
}
