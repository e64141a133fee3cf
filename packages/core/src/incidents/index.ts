export { withCancelled } from './coverage.ts';
export { eraseEvent } from './erasures.ts';
export { createFreeze, liftFreeze } from './freezes.ts';
export { findWithdrawal, type WithdrawalRow } from './ranges.ts';
export { countInScope, findScope } from './scope.ts';
export { runWithdrawals, startCancellation, startErasure } from './withdrawals.ts';
