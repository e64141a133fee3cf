import { randomUUID } from 'node:crypto';

export type IdPrefix =
  'ws' | 'aud' | 'ses' | 'key' | 'ep' | 'evt' | 'dlv' | 'rec' | 'frz' | 'can' | 'era' | 'mail' | 'note' | 'req';

const LATEST = 36 ** 9 - 1;
/** With the time and the random part, an id then fits into 128 bits. */
const MOST_COUNTED = 2 ** 20;
const base36 = (value: number, width: number): string => value.toString(36).padStart(width, '0');

let lastTime = -1;
let stem = '';
let count = 0;

const stampOf = (time: number): string => base36(Math.min(Math.max(time, 0), LATEST), 9);

/** An id that sorts before all that are made at `time`, which may be a number of milliseconds or infinite. */
export function idFloor(prefix: IdPrefix, time: Date | number): string {
  return `${prefix}_${stampOf(Number(time)).padEnd(28, '0')}`;
}

/** When an id was made. */
export function timeOfId(id: string): Date {
  return new Date(parseInt(id.slice(-28, -19), 36));
}

/** The time, 60 random bits and a count: ids sort by time, and within one process in the order they were made. */
export function newId(prefix: IdPrefix, time: Date): string {
  if (time.getTime() !== lastTime || count === MOST_COUNTED) {
    lastTime = time.getTime();
    // Both ends of a UUID are wholly random, and Node draws the bits for many at once.
    const random = randomUUID();
    stem = stampOf(lastTime) + random.slice(0, 8) + random.slice(-7);
    count = 0;
  }
  return `${prefix}_${stem}${base36(count++, 4)}`;
}
