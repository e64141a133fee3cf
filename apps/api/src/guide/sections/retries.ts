import { code, count, duration, table, type Section } from '../markdown.ts';
import type { Reader } from '../reader.ts';

export function retries({ policy }: Reader): Section {
  const { retry_schedule: waits, reconcile_events: reconciled, reconcile_max_rounds: rounds } = policy;
  let total = 0;
  const rows = waits.map((wait, index) => [String(index + 2), duration(wait), duration((total += wait))]);
  return {
    title: 'Retries',
    blocks: [
      `Only a 2xx within ${duration(policy.timeout_seconds)} counts as delivered. Any other status fails the attempt, and so does a timeout or an error of DNS, TLS or the connection. Redirects are not followed.`,
      ...(waits.length === 0
        ? ['Each event gets one attempt. If that fails, you can [recover](#recover-missed-events) it.']
        : [
            `A delivery gets up to ${count(waits.length + 1, 'attempt')}, each with the same body, and signed afresh:`,
            table(['Attempt', 'Wait before it', 'Since the first'], [['1', 'none', ''], ...rows]),
            'A wait may be up to 10% longer. `Retry-After` on a 429 or a 503 lengthens it, to one hour at most. After the last attempt, you can still [recover](#recover-missed-events) the event. A test is not retried.',
          ]),
      reconciled.length > 0 &&
        rounds > 0 &&
        `If an event that matches ${reconciled.map(code).join(' or ')} fails for good, we send it anew after ${duration(policy.reconcile_after_seconds)}. That happens up to ${count(rounds, 'time')}, and the wait doubles each time.`,
    ],
  };
}
