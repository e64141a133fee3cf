// Why a pending delivery may not go. The worker, the refill, the log, the overview and every batch that ends deliveries
// ask this one expression. Each rule in it is written in the file of its subject.
import { AWAITS_WITHDRAWAL, SLIPPED_PAST_CANCELLATION } from '../incidents/coverage.ts';
import { IS_FROZEN } from '../incidents/freezes.ts';
import { AWAITS_RECOVERY, RECOVERY_IS_STOPPED } from '../recovery/pace.ts';
import { WAITS_FOR_ORDER } from '../sending/ordering.ts';

/** With one of these the delivery never goes. Whoever finds it so, and not in flight, ends it: see end-stopped.ts. */
const STOPS = ['cancelled', 'erased', 'deleted', 'disabled', 'recovery_stopped'] as const;

export type Stop = (typeof STOPS)[number];
/** With any other it waits in Postgres alone, until a wake or its recovery gives it a job. */
export type Hold = Stop | 'withdrawal' | 'pause' | 'freeze' | 'order' | 'recovery';

export const isStop = (hold: Hold | null): hold is Stop => STOPS.includes(hold as Stop);

/** Of the pending row `o`, at the time `$now`: the first hold that applies, or null. */
export const HOLD = `(SELECT CASE
    WHEN o.withdrawn IS NOT NULL THEN o.withdrawn
    WHEN e.disabled_reason = 'deleted' THEN 'deleted'
    WHEN e.disabled_reason <> 'manual' THEN 'disabled'
    WHEN ${RECOVERY_IS_STOPPED} THEN 'recovery_stopped'
    WHEN ${AWAITS_WITHDRAWAL} THEN 'withdrawal'
    WHEN ${SLIPPED_PAST_CANCELLATION} THEN 'cancelled'
    WHEN e.disabled_reason = 'manual' THEN 'pause'
    WHEN ${IS_FROZEN} THEN 'freeze'
    WHEN ${WAITS_FOR_ORDER} THEN 'order'
    WHEN ${AWAITS_RECOVERY} THEN 'recovery'
  END FROM endpoints e WHERE e.id = o.endpoint_id)`;

/** It needs no job. One with a stop does, so that a worker ends it if nothing else has. */
export const IS_HELD = `coalesce(${HOLD} <> ALL('{${STOPS.join()}}'), false)`;
