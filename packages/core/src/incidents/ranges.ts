import { statement } from '@hookline/db';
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

export interface WithdrawalCounts {
  /** Pending deliveries that it has ended. */
  cancelled: number;
  /** Missing events that it has written off. */
  missing: number;
  erased: number;
}

export interface RangeStep extends WithdrawalCounts, Pick<Batch, 'tellQueue'> {
  progress: Partial<RangeProgress>;
}

export interface WithdrawalRow extends WithdrawalCounts {
  id: string;
  workspaceId: string | null;
  endpointId: string | null;
  events: string[];
  since: Date | null;
  until: Date | null;
  erase: boolean;
  createdAt: Date;
  /** The time of its latest batch. */
  advancedAt: Date;
  done: boolean;
}

export const findWithdrawal = statement<{ id: string; kind: 'cancellation' | 'erasure' }, WithdrawalRow>(
  `SELECT *, NOT EXISTS (SELECT FROM withdrawn_ranges WHERE withdrawal_id = $id AND stage <> 'done') AS done
   FROM withdrawals WHERE id = $id AND kind = $kind`,
);
