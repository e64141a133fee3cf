import { statement, type Withdrawal } from '@hookline/db';
import type { Batch } from '../batches.ts';
import type { ScopeCursor } from './scope.ts';

/** A withdrawal's range in one workspace. */
export interface RangeRef {
  id: string;
  workspaceKey: number;
}

/** While it is erasing, only the cursor's sequence counts. */
export interface RangeProgress extends ScopeCursor {
  stage: 'cancelling' | 'erasing' | 'done';
}

export interface WithdrawnRange extends RangeRef, RangeProgress {
  endpointId: string | null;
  events: string[];
  erase: boolean;
  resourceId: string | null;
  afterSequence: number;
  lastSequence: number;
}

/** It counts the pending deliveries that it has `cancelled`, and the `missing` events that it has written off. */
export interface RangeStep extends Pick<Withdrawal, 'cancelled' | 'missing' | 'erased'>, Pick<Batch, 'tellQueue'> {
  progress: Partial<RangeProgress>;
}

export type WithdrawalRow = Withdrawal & { done: boolean };

export const findWithdrawal = statement<{ id: string; kind: 'cancellation' | 'erasure' }, WithdrawalRow>(
  `SELECT *, NOT EXISTS (SELECT FROM withdrawn_ranges WHERE withdrawal_id = $id AND stage <> 'done') AS done
   FROM withdrawals WHERE id = $id AND kind = $kind`,
);
