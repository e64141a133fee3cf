import type { RecoveryDetail } from '@hookline/contract';
import type { Tone } from '../../components/Badge.tsx';
import { countOf, formatCount } from '../../text/numbers.ts';
import { formatTime } from '../../text/times.ts';

/** The API calls a recovery `done` once it has let its last event go. To a reader it is done when all has been tried. */
export function isSending({ status, outcomes }: RecoveryDetail): boolean {
  return status === 'running' || (status === 'done' && outcomes.pending > 0);
}

export function headline(recovery: RecoveryDetail, isEnabled: boolean): { tone: Tone; title: string } {
  const { delivered, retrying, failed } = recovery.outcomes;
  if (recovery.status === 'cancelled') return { tone: 'neutral', title: 'Recovery stopped' };
  if (isSending(recovery)) {
    const title = isEnabled ? 'Recovering missed events' : 'Recovery waits for the endpoint to be enabled';
    return { tone: retrying + failed > 0 ? 'warning' : 'neutral', title };
  }
  if (retrying + failed > 0) return { tone: failed > 0 ? 'bad' : 'warning', title: 'Recovered events failed again' };
  return delivered > 0
    ? { tone: 'good', title: 'Recovery finished' }
    : { tone: 'neutral', title: 'Nothing was recovered' };
}

export function summary({ status, queued, retried, skipped, effective_since, outcomes }: RecoveryDetail): string {
  const counts = [
    [outcomes.delivered, 'arrived'],
    [outcomes.pending, 'on the way'],
    [outcomes.retrying, 'waiting for a retry'],
    [outcomes.failed, status === 'cancelled' ? 'stopped or failed' : 'failed'],
  ] as const;
  const parts = counts.filter(([count]) => count > 0).map(([count, what]) => `${formatCount(count)} ${what}`);
  const fate = parts.length > 0 ? `: ${outcomes.capped ? 'at least ' : ''}${parts.join(', ')}` : '';
  const unknown =
    skipped > 0 ? ` ${countOf(skipped, 'older event')} skipped: the log no longer says whether they arrived.` : '';
  // It takes the events a few at a time, and the endpoint goes on counting the others.
  const rest = {
    running: ' The others are still to come.',
    cancelled: ' The others were left as they were.',
    done: '',
  };
  const taken = `${status === 'running' ? 'So far ' : ''}${countOf(queued + retried, 'missed event')}`;
  return `${taken} since ${formatTime(effective_since)}${fate}.${rest[status]}${unknown}`;
}
