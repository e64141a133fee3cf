import { PRESETS } from '@hookline/contract';
import { outcomeOfAnswer } from '@hookline/egress';
import { afterAttempt } from '../src/sending/retry-schedule.ts';

const now = new Date('2030-01-01T00:00:00Z');
const delivery = { eventType: 't', eventSequence: 1, reconcileRound: 0, attemptCount: 0 };

function waitAfter(status, retryAfter, random = 0) {
  const outcome = outcomeOfAnswer({ status, retryAfter, error: { code: 'http_status', message: '' } });
  return (afterAttempt(delivery, outcome, PRESETS.combined, now, random).nextAttemptAt - now) / 1000;
}

test.each([
  [429, '120', 120],
  [503, ' 120 ', 120],
  [500, '120', 60],
  [429, '5', 60],
  [429, '99999999999999999999', 3600],
  [429, 'Tue, 01 Jan 2030 00:10:00 GMT', 600],
  [429, 'Tuesday, 01-Jan-30 00:10:00 GMT', 600],
  [429, 'Tue Jan  1 00:10:00 2030', 600],
  [429, 'Mon, 31 Dec 2029 00:00:00 GMT', 60],
  [429, '-300', 60],
  [429, 'soon 2031', 60],
  [429, '', 60],
])('a %i with Retry-After %j, on a schedule of 60 s, waits %i s', (status, header, seconds) => {
  expect(waitAfter(status, header)).toBe(seconds);
});

test('jitter adds up to a tenth', () => {
  expect([0, 0.5, 0.999_999].map((random) => waitAfter(500, undefined, random))).toEqual([60, 63, 65.999]);
});
