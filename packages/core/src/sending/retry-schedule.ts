import type { DeliveryStatus, Policy } from '@hookline/contract';
import type { Outcome as SentOutcome } from '@hookline/egress';
import { addSeconds } from '@hookline/runtime';
import { isTest, type PendingState } from '../owed/states.ts';

const MAX_RETRY_AFTER_SECONDS = 3600;
const JITTER = 0.1;

export interface Outcome extends Pick<SentOutcome, 'status' | 'retryAfter' | 'error' | 'final' | 'gone'> {
  /** The endpoint has been given another URL since the request left. */
  urlHasChanged?: boolean;
}

export interface Transition {
  status: DeliveryStatus;
  nextAttemptAt: Date | null;
  completedAt: Date | null;
  /** The endpoint says that it is gone, and is to be disabled. */
  gone: boolean;
}

/** Seconds or an HTTP date. Anything else asks for nothing. */
function retryAfterSeconds(header: string | undefined, now: Date): number {
  const text = header?.trim() ?? '';
  // `Date.parse` would find a date in nearly anything. All three HTTP forms start with a weekday, and are in GMT.
  const date = /^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)/.test(text) ? Date.parse(text.replace(/( \d{4})$/, '$1 GMT')) : NaN;
  const seconds = /^\d+(\.\d+)?$/.test(text) ? Number(text) : (date - now.getTime()) / 1000;
  return seconds > 0 ? Math.min(seconds, MAX_RETRY_AFTER_SECONDS) : 0;
}

/** The state that an attempt leaves its delivery in. `attemptCount` is from before this attempt; `random` lies in [0, 1). */
export function afterAttempt(
  delivery: Pick<PendingState, 'eventSequence' | 'attemptCount'>,
  outcome: Outcome,
  policy: Policy,
  endedAt: Date,
  random: number,
): Transition {
  const ended = { nextAttemptAt: null, completedAt: endedAt, gone: false };
  if (outcome.error === null) return { status: 'delivered', ...ended };
  if (isTest(delivery)) return { status: 'failed', ...ended };

  const gone = outcome.gone === true && policy.disable_on_410 && !outcome.urlHasChanged;
  // The old URL's failure must not end a delivery that the new URL has never been offered.
  const pastSchedule = outcome.urlHasChanged ? 0 : undefined;
  const isFinal = gone || (outcome.final && !outcome.urlHasChanged);
  const scheduled = isFinal ? undefined : (policy.retry_schedule[delivery.attemptCount] ?? pastSchedule);
  if (scheduled === undefined) return { status: 'failed', ...ended, gone };

  const asked = retryAfterSeconds(outcome.retryAfter, endedAt);
  const wait = Math.max(scheduled, asked) * (1 + JITTER * random);
  return { status: 'pending', ...ended, nextAttemptAt: addSeconds(endedAt, wait), completedAt: null };
}
