import type { Span } from './source.ts';

/**
 * How long the oldest waiting item has been seen to wait. A row of the outbox has no time, but items have rising numbers.
 * So each look notes which numbers are waiting, and the earliest note that covers the oldest item says since when.
 */
export class Lag {
  #notes: (Span & { at: number })[] = [];

  /** Gives seconds. It is low by up to the time between two looks. */
  look(waiting: Span | undefined, nowMs: number): number {
    this.#notes = this.#notes.filter(({ last }) => waiting && last >= waiting.first);
    if (!waiting) return 0;
    // A refused row that is sent again has a lower number than the notes, and is new to the wait.
    const covering = (number: number): { at: number } | undefined =>
      this.#notes.find(({ first, last }) => first <= number && number <= last);
    const oldest = covering(waiting.first);
    if (!oldest || !covering(waiting.last)) this.#notes.push({ ...waiting, at: nowMs });
    return (nowMs - (oldest?.at ?? nowMs)) / 1000;
  }
}
