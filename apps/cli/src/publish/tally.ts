import { countOf } from '../terminal/print.ts';
import type { Published } from './publish-lines.ts';

/** What has become of a file's lines. */
export class Tally {
  fresh = 0;
  repeats = 0;
  hasDoubts = false;

  constructor(private readonly isRerun: boolean) {}

  /**
   * Names the batch's doubtful lines, as in `Lines 2-5, 9`. Those were published before and have no key of their own, so
   * each may be a rerun or a new event. A rerun explains them only as far as its first new line, where the last run ended.
   */
  add(batch: Published): string | undefined {
    const runs: { first: number; last: number }[] = [];
    let run: (typeof runs)[number] | undefined;
    for (const { number, repeat, hasOwnKey } of batch) {
      if (repeat) this.repeats++;
      else this.fresh++;
      if (!repeat || hasOwnKey || (this.isRerun && this.fresh === 0)) run = undefined;
      else if (run) run.last = number;
      else runs.push((run = { first: number, last: number }));
    }
    if (runs.length === 0) return undefined;
    this.hasDoubts = true;
    const names = runs.map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`)).join(', ');
    return `${/\D/.test(names) ? 'Lines' : 'Line'} ${names}`;
  }

  /** Such as `3 new events, and skipped 1 repeat`. */
  describe(): string {
    if (this.repeats === 0) return countOf(this.fresh, 'event');
    return `${countOf(this.fresh, 'new event')}, and skipped ${countOf(this.repeats, 'repeat')}`;
  }
}
