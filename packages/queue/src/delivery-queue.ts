import { EventEmitter } from 'node:events';
import { groupBy, within, type Logger } from '@hookline/runtime';
import { connectImpatiently, mastersOf, type Connection } from './connection.ts';
import type { EndpointLimits, GateRequest } from './gate-request.ts';
import { dataOf, dueOf, offerOf, type Scheduled } from './jobs.ts';
import { isLeftOver, nameShards, shardIndexOf } from './layout.ts';
import type { RedisSetup } from './setup.ts';
import { Shard } from './shard.ts';

/** The task of reading more of an endpoint's backlog from Postgres. */
export interface Refill {
  endpointId: string;
  lease: string;
  /** The first delivery to read, in order of due time and id. */
  from: Pick<Scheduled, 'nextAttemptAt' | 'id'>;
  count: number;
}

/** What has become of a shard's data since the last epoch. One that is `away` does not answer, or is full. */
export type ShardState = 'kept' | 'lost' | 'away';

type OfEndpoint = Pick<Scheduled, 'endpointId'>;

const CHUNK = 250;

/**
 * At most one BullMQ job for each pending delivery, under the delivery's id, in the shard of its endpoint. All of it can
 * be rebuilt from Postgres. It emits `shards` when their number has changed.
 */
export class DeliveryQueue extends EventEmitter<{ shards: [] }> {
  readonly #redis: Connection;
  readonly #logger: Logger;
  #shards: Shard[] = [];
  #lastRefilled = 0;

  constructor(
    readonly setup: RedisSetup,
    logger: Logger,
  ) {
    super();
    this.#logger = logger;
    this.#redis = connectImpatiently(setup, logger);
    this.useShardCount(setup.shardCount);
  }

  get shards(): readonly Shard[] {
    return this.#shards;
  }

  shardOf(endpointId: string): Shard {
    return this.#shards[shardIndexOf(endpointId, this.#shards.length)] as Shard;
  }

  /** Nothing is moved. The new shards start empty, and the janitor fills them as it would after a loss of Redis. */
  useShardCount(count: number): void {
    const old = this.#shards;
    if (count === old.length) return;
    this.#shards = nameShards(this.setup.prefix, count).map(
      (names) => new Shard(this.#redis, names, count, this.#logger),
    );
    this.emit('shards');
    void Promise.allSettled(old.map((shard) => shard.close()));
  }

  /** Waits a moment for the first connection. Starting without one is fine. */
  async connected(): Promise<void> {
    if (this.#redis.status !== 'ready')
      await within(2000, new Promise((resolve) => this.#redis.once('ready', resolve).once('close', resolve)));
  }

  /**
   * Sends each item to the shard of its endpoint, and gives how many jobs were made. A long list goes in turns with
   * others, so that it holds up none. A shard that fails does not keep the rest from theirs.
   */
  async #distribute<Item extends OfEndpoint>(items: Item[], requestOf: (own: Item[]) => GateRequest): Promise<number> {
    const groups = groupBy(items, ({ endpointId }) => this.shardOf(endpointId));
    let made = 0;
    const sends = Array.from(groups, async ([{ gate }, own]) => {
      for (let start = 0; start < own.length; start += CHUNK) {
        const answer = await gate.send(requestOf(own.slice(start, start + CHUNK)));
        made += answer.made;
      }
    });
    await Promise.all(sends);
    return made;
  }

  /**
   * Gives each delivery a job and a place in its waiting list, or leaves it for a refill if the list is full. Offering a
   * delivery again does no harm. Gives how many jobs were made.
   */
  offer(deliveries: Scheduled[], now: Date, { evenIfFull = false } = {}): Promise<number> {
    const wanted = deliveries.filter(({ held }) => !held);
    return this.#distribute(wanted, (own) => ({
      offer: own.map((each) => offerOf(each.id, dataOf(each), dueOf(each, now), evenIfFull)),
    }));
  }

  /**
   * As `offer`, but it does not wait for a silent shard, so that one node that hangs does not slow publishing to the
   * others. What such a shard misses, the janitor offers again.
   */
  async offerPublished(deliveries: Scheduled[], now: Date): Promise<void> {
    const groups = groupBy(deliveries, ({ endpointId }) => this.shardOf(endpointId).gate);
    const offers: Promise<number>[] = [];
    for (const [gate, own] of groups) {
      if (!gate.isSilent) offers.push(this.offer(own, now));
      else if (!gate.isRetrying) this.offer(own, now).catch(() => {});
    }
    await Promise.all(offers);
  }

  /** Has the backlogs of these endpoints read again from their start, by refills. */
  async offerBacklogs(endpointIds: string[]): Promise<void> {
    const endpoints = endpointIds.map((endpointId) => ({ endpointId }));
    await this.#distribute(endpoints, (own) => ({ bookmarkStart: own.map(({ endpointId }) => endpointId) }));
  }

  /** From one shard, among those that have asked for refills, so that a read stays small. They take turns. */
  async leaseRefills(): Promise<Refill[]> {
    const shards = this.#shards;
    for (let tries = 0; tries < shards.length; tries++) {
      this.#lastRefilled = (this.#lastRefilled + 1) % shards.length;
      const { gate } = shards[this.#lastRefilled] as Shard;
      const { leases = [] } = gate.refillsDue ? await gate.send({ leaseRefills: true }) : {};
      if (leases.length > 0)
        return leases.map(([endpointId, lease, dueAt, id, count]) => ({
          endpointId,
          lease,
          from: { nextAttemptAt: new Date(dueAt), id },
          count,
        }));
    }
    return [];
  }

  /** After what was read has been offered. `next` is where to go on, unless the backlog has ended. */
  async finishRefills(refills: (Refill & { next: Refill['from'] | undefined })[], now: Date): Promise<void> {
    await this.#distribute(refills, (own) => ({
      finishRefill: own.map(({ endpointId, lease, next }) => [
        endpointId,
        lease,
        next && [...dueOf(next, now), next.id],
      ]),
    }));
  }

  /** For deliveries that have ended or are gone. A job that has left its waiting list ends when it reads its row. */
  async remove(deliveries: Pick<Scheduled, 'id' | 'endpointId'>[]): Promise<void> {
    await this.#distribute(deliveries, (own) => ({ remove: own.map(({ id }) => id) }));
  }

  /** Lets a waiting list use raised limits at once. Workers pass the limits on with every attempt anyway. */
  async setLimits(limits: EndpointLimits): Promise<void> {
    await this.shardOf(limits.id).gate.send({ limits });
  }

  /** Sets the epoch in every shard, and tells by the one that it replaces what became of each. Rejects if all are away. */
  async swapEpoch(epoch: number, expected?: number): Promise<Map<Shard, ShardState>> {
    const shards = this.#shards;
    const swaps = await Promise.allSettled(shards.map((shard) => shard.swapEpoch(epoch)));
    if (swaps.every((swap) => swap.status === 'rejected')) throw swaps[0]?.reason;
    return new Map(
      swaps.map((swap, index) => [
        shards[index] as Shard,
        swap.status === 'rejected' ? 'away' : swap.value === expected ? 'kept' : 'lost',
      ]),
    );
  }

  /** Deletes the keys of other numbers of shards and of earlier releases, and yields how many for each step. */
  async *deleteLeftOvers(): AsyncGenerator<number> {
    const { prefix } = this.setup;
    // Earlier releases kept their jobs under BullMQ's usual names. Without their epoch, such keys are another program's.
    const oldEpoch = `${prefix}hookline:epoch`;
    const hasOldJobs = (await this.#redis.exists(oldEpoch)) === 1;
    const isOld = (key: string): boolean =>
      isLeftOver(key, prefix, this.#shards.length) || (hasOldJobs && key.startsWith(`${prefix}bull:deliveries:`));
    for (const node of mastersOf(this.#redis))
      for await (const keys of node.scanStream({ match: `${prefix}*`, count: 1000 })) {
        const old = (keys as string[]).filter(isOld);
        await Promise.all(old.map((key) => this.#redis.unlink(key)));
        yield old.length;
      }
    await this.#redis.unlink(oldEpoch);
  }

  /** Whether Redis has the memory for a write in every shard. Rejects if one does not answer. */
  async takesWrites(): Promise<boolean> {
    return (await Promise.all(this.#shards.map((shard) => shard.takesWrites()))).every(Boolean);
  }

  /** Every worker serves every shard, so any shard knows. */
  countWorkers(): Promise<number> {
    return Promise.any(this.#shards.map(({ gate }) => gate.countWorkers()));
  }

  /** Those of the endpoints whose waiting list waits on their own limits, rather than for a worker. */
  async findAtLimit(endpointIds: string[]): Promise<Set<string>> {
    if ((await this.countWorkers()) === 0) return new Set();
    const atLimit = await Promise.all(endpointIds.map((id) => this.shardOf(id).gate.isAtLimit(id)));
    return new Set(endpointIds.filter((_id, index) => atLimit[index]));
  }

  async close(): Promise<void> {
    await Promise.all(this.#shards.map((shard) => shard.close()));
    this.#redis.disconnect();
  }
}
