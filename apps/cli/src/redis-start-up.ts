import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '@hookline/core';
import { examineRedis } from '@hookline/queue';
import { SetupError, throttledWarning } from '@hookline/runtime';

const RETRY_MS = 1000;

/** Finds out whether a process can use its Redis. Both methods reject if Redis refuses it for good. */
export class RedisStartUp {
  hasRunGate = false;
  readonly #context: Context;
  readonly #warn: (error: unknown) => void;

  constructor(context: Context) {
    this.#context = context;
    const { logger, queue } = context;
    this.#warn = throttledWarning(logger, `waiting for Redis; check ${queue.setup.urlSetting} if this goes on`);
  }

  /** Tries once. A Redis that is away, loading or full does not keep a process from starting. */
  async check(): Promise<void> {
    const { queue, logger } = this.#context;
    try {
      const { evictionPolicy: policy } = await examineRedis(queue);
      this.hasRunGate = true;
      if (policy && policy !== 'noeviction')
        logger.warn(`Redis evicts keys (${policy}), which delays deliveries. Set maxmemory-policy to noeviction.`);
    } catch (error) {
      if (error instanceof SetupError) throw error;
      this.#warn(error);
    }
  }

  async waitForGate(stop: AbortSignal): Promise<void> {
    while (!this.hasRunGate && !stop.aborted)
      await sleep(RETRY_MS, undefined, { signal: stop }).then(
        () => this.check(),
        () => {},
      );
  }
}
