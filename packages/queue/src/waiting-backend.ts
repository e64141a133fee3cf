import { within } from '@hookline/runtime';
import { RedisQueueBackend } from 'bullmq';
import type { Connection } from './connection.ts';

export type Marker = { member: string; score: number };

const OVERRUN_MS = 1000;

/**
 * An idle worker blocks on its queue's marker. When that wait overruns, as it does while a node is down, BullMQ closes the
 * connection and opens it again once it has ended. But a cluster connection never ends if a redirect or a ready check is
 * answered while it closes, and the worker would then take no job from that shard for as long as it lives.
 *
 * So this backend never closes the connection, which ioredis mends by itself. A wait that overruns sends the worker to
 * look for jobs on its other connection, and the next wait goes on with the same command.
 */
export class WaitingBackend extends RedisQueueBackend {
  /** It may still pop a marker, which no other worker will then see. */
  #overrun: Promise<Marker | null> | undefined;

  override async waitForJob(seconds: number): Promise<Marker | null> {
    const whole = Math.ceil(seconds);
    const popping = this.#overrun ?? this.#pop(whole);
    this.#overrun = undefined;
    const marker = await within(whole * 1000 + OVERRUN_MS, popping);
    if (marker === undefined) this.#overrun = popping;
    return marker ?? null;
  }

  async #pop(seconds: number): Promise<Marker | null> {
    const redis = (await this.blockingClient) as unknown as Connection;
    // BullMQ wraps the method `bzpopmin` in further closing and opening.
    const popped = (await redis.call('bzpopmin', this.keys.marker as string, seconds)) as string[] | null;
    return popped && { member: String(popped[1]), score: Number(popped[2]) };
  }
}
