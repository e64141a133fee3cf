import { countOf } from './numbers.ts';

const SECOND = { name: 'second', seconds: 1 };
const UNITS = [
  { name: 'day', seconds: 86_400 },
  { name: 'hour', seconds: 3600 },
  { name: 'minute', seconds: 60 },
  SECOND,
];

/** To the nearest of its largest unit: "3 days". */
export function roughDuration(seconds: number): string {
  const unit = UNITS.find((each) => seconds >= 1.5 * each.seconds || seconds === each.seconds) ?? SECOND;
  return countOf(Math.round(seconds / unit.seconds), unit.name);
}

/** Without loss, as `parseDuration` reads it: "90m". */
export function exactDuration(seconds: number): string {
  const unit = UNITS.find((each) => seconds % each.seconds === 0) ?? SECOND;
  return `${seconds / unit.seconds}${unit.name[0]}`;
}

const PART = /(\d+(?:\.\d+)?)\s*(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)\s*/giy;

/** Reads "1h 30m" as one duration, and "5m 2h" as two. A bare number could mean days as well as seconds. */
export function parseDurations(typed: string): number[] {
  const text = typed.trim();
  const matches = [...text.matchAll(PART)];
  if (text === '' || matches.map(([part]) => part).join('') !== text)
    throw new Error(`Use a number with its unit, such as 30s, 5m, 2h or 7d, not "${text}"`);
  const sums: number[] = [];
  let unitBefore = 0;
  for (const [, count, name] of matches) {
    const unit = UNITS.find((each) => each.name[0] === name?.[0]?.toLowerCase()) ?? SECOND;
    const seconds = Number(count) * unit.seconds;
    sums.push(seconds + (unit.seconds < unitBefore && seconds < unitBefore ? (sums.pop() ?? 0) : 0));
    unitBefore = unit.seconds;
  }
  return sums.map(Math.round);
}

/** Takes "90s", "1.5 hours", "1h 30m" and the like, and gives seconds. */
export function parseDuration(text: string): number {
  const [seconds = 0, ...more] = parseDurations(text);
  if (more.length > 0) throw new Error(`Use one duration, not "${text}"`);
  return seconds;
}
