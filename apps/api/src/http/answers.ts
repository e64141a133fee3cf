import { ApiError, type Route } from '@hookline/contract';
import { asOneStep, FairLimiter, inSlices, type Release } from '@hookline/runtime';
import type { Response } from 'express';
import { sendJson } from './respond.ts';

/** Reads whose answer is being put together. Each takes a few times `LIMITS.pageBytes` at most. */
const READS_AT_WORK = { total: 16, perOwner: 3 };
/** Reads from their start until the client has taken the answer. */
const OPEN_READS = { total: Infinity, perOwner: 8 };
const MAX_WAIT_MS = 5000;
const MAX_UNSENT_BYTES = 64 * 1024 * 1024;
const MAX_UNSENT_MS = 120_000;

interface Unsent {
  bytes: number;
  /** Oldest first. Calling one closes that answer's connection. */
  drops: Set<() => void>;
}

/**
 * Bounds the memory that answers take. A workspace's reads wait for its own earlier ones, so a client that leaves its
 * answers unread stops only that workspace's reads. No workspace waits for another's client: when the unsent answers
 * of all are too many, the workspace that has most loses its oldest.
 */
export class Answers {
  readonly #atWork = new FairLimiter(READS_AT_WORK);
  readonly #open = new FairLimiter(OPEN_READS);
  readonly #unsent = new Map<string, Unsent>();
  #unsentBytes = 0;

  /** Sends what `produce` gives, with the response's status. */
  async send(owner: string, route: Route, response: Response, produce: () => Promise<unknown>): Promise<void> {
    const isRead = route.method === 'get' || route.changesNothing === true;
    const close = isRead ? await this.#open.acquire(owner, 1, MAX_WAIT_MS) : () => {};
    if (!close)
      throw new ApiError('RATE_LIMITED', 'This workspace has too many reads open. Read their answers, then try again.');
    try {
      const endWork = isRead ? await this.#atWork.acquire(owner, 1, MAX_WAIT_MS) : () => {};
      if (!endWork) throw new ApiError('UNAVAILABLE', 'Too many reads are waiting. Try again shortly.');
      try {
        const answer = await produce();
        const write = (): void => sendJson(response, response.statusCode, answer);
        // Only a read's answer can be large, and then takes milliseconds to write out.
        if (isRead) await inSlices(owner, asOneStep(write));
        else write();
      } finally {
        endWork();
      }
    } catch (error) {
      close();
      throw error;
    }
    if (response.writableLength === 0 || response.req.socket.destroyed) close();
    else this.#keepUntilSent(owner, response, close);
  }

  #keepUntilSent(owner: string, response: Response, close: Release): void {
    const { socket } = response.req;
    const bytes = response.writableLength;
    const unsent = this.#unsent.get(owner) ?? { bytes: 0, drops: new Set() };
    const forget = (): void => {
      if (!unsent.drops.delete(drop)) return;
      clearTimeout(timer);
      socket.off('close', forget);
      unsent.bytes -= bytes;
      this.#unsentBytes -= bytes;
      if (unsent.drops.size === 0) this.#unsent.delete(owner);
      close();
    };
    const drop = (): void => {
      forget();
      socket.destroy();
    };
    const timer = setTimeout(drop, MAX_UNSENT_MS).unref();
    response.once('finish', forget);
    // An answer that waits behind another on its connection is not told when that closes.
    socket.once('close', forget);
    this.#unsent.set(owner, unsent);
    unsent.drops.add(drop);
    unsent.bytes += bytes;
    this.#unsentBytes += bytes;
    while (this.#unsentBytes > MAX_UNSENT_BYTES) {
      const largest = [...this.#unsent.values()].reduce((most, each) => (each.bytes > most.bytes ? each : most));
      const [dropOldest] = largest.drops;
      dropOldest?.();
    }
  }
}
