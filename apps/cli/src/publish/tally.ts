import { countOf } from '../terminal/print.ts';
import type { Published } from './publish-lines.ts';

/** What has become of a file's lines. */
export class Tally {
  fresh = 0;
  repeats = 0;
  /** Runs of lines that were published before and have no key of their own. Each may be a rerun or a new event. */
  readonly #doubtful: { first: number; last: number }[] = [];
  #isInRun = false;

  add(batch: Published): void {
    for (const { number, repeat, hasOwnKey } of batch) {
      if (repeat) this.repeats++;
      else this.fresh++;
      const run = this.#isInRun ? this.#doubtful.at(-1) : undefined;
      this.#isInRun = repeat && !hasOwnKey;
      if (!this.#isInRun) continue;
      if (run) run.last = number;
      else this.#doubtful.push({ first: number, last: number });
    }
  }

  /** Such as `3 new events, and skipped 1 repeat`. */
  describe(): string {
    if (this.repeats === 0) return countOf(this.fresh, 'event');
    return `${countOf(this.fresh, 'new event')}, and skipped ${countOf(this.repeats, 'repeat')}`;
  }

  /** Such as `Lines 2-5, 9`. Nothing if no line is in doubt. */
  nameDoubtfulLines(): string | undefined {
    const names = this.#doubtful
      .map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`))
      .join(', ');
    return names ? `${/\D/.test(names) ? 'Lines' : 'Line'} ${names}` : undefined;
  }
}
