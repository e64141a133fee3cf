import { randomBytes } from 'node:crypto';
import { groupBy } from '@hookline/runtime';
import type { DeliveryQueue } from './delivery-queue.ts';
import type { EndpointLimits } from './gate-request.ts';
import type { Gate } from './gate.ts';
import { endpointOf } from './jobs.ts';
import { OVERDUE_MS, Speeds, type Speed } from './speeds.ts';
import { HEARTBEAT_MS, ShardWatch } from './shard-watch.ts';

/**
 * One worker's side of the gates: it announces the worker, and keeps its slots alive. A slot is always renewed in the
 * shard that its endpoint has now, so an endpoint's limits still hold after the number of shards has changed.
 */
export class Slots {
  readonly #queue: DeliveryQueue;
  readonly #workerId = randomBytes(6).toString('hex');
  readonly #worker: string;
  readonly #acquired = new Set<string>();
  readonly #heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS);
  readonly #speeds = new Speeds();
  readonly #speedCheck = setInterval(() => this.#reportSlow(), OVERDUE_MS / 5);
  /** Each goes to the gate with the release of its request's slot, which saves a run of the script. */
  readonly #newSpeeds = new Map<string, Speed>();
  #watches: ShardWatch[] = [];
  #count = 0;
  #retired = false;

  constructor(queue: DeliveryQueue, concurrency: number) {
    this.#queue = queue;
    this.#worker = `${this.#workerId} ${concurrency}`;
  }

  /** Starts to serve the queue's present shards, in place of any earlier ones. */
  watchShards(onRefillDue: () => void): void {
    for (const watch of this.#watches) watch.close();
    this.#watches = [];
    for (const { gate } of this.#queue.shards) this.#watches.push(new ShardWatch(gate, this.#watches, onRefillDue));
    this.#beat();
  }

  /** Gives a slot, or nothing if the delivery must wait in its waiting list. */
  async acquire(entry: string, limits: EndpointLimits): Promise<string | undefined> {
    const slot = `${entry} ${this.#workerId}.${this.#count++}`;
    if (!(await this.#gateOf(limits.id).send({ limits, acquire: slot })).granted) return undefined;
    this.#acquired.add(slot);
    return slot;
  }

  /** A long wait with a slot in hand makes its endpoint slow. A short one does not show that it is quick. */
  timeWait<Result>(endpointId: string, wait: Promise<Result>): Promise<Result> {
    const request = this.#speeds.start(endpointId, performance.now());
    return wait.finally(() => this.#speeds.end(request));
  }

  /** Postgres's part is not timed, so that a slow one does not make endpoints look slow. */
  async time<Result>(endpointId: string, send: () => Promise<Result>): Promise<Result> {
    const request = this.#speeds.start(endpointId, performance.now());
    try {
      return await send();
    } finally {
      const speed = this.#speeds.end(request);
      if (speed) this.#newSpeeds.set(endpointId, speed);
    }
  }

  tellStart(slot: string): void {
    this.#gateOf(endpointOf(slot)).tell({ started: slot });
  }

  release(slot: string): void {
    this.#acquired.delete(slot);
    const endpointId = endpointOf(slot);
    const speed = this.#newSpeeds.get(endpointId);
    this.#newSpeeds.delete(endpointId);
    this.#gateOf(endpointId).tell({ release: slot, speed: speed && [endpointId, speed] });
  }

  /** The job will not send now, so the slot that was reserved for it can go to the next. */
  cancelReservation(entry: string): void {
    this.#gateOf(endpointOf(entry)).tell({ cancelReservation: entry });
  }

  /** Takes this worker's capacity out of the budget. Its slots are still renewed. */
  retire(): void {
    this.#retired = true;
    for (const { gate } of this.#watches) gate.tell({ retire: this.#worker });
  }

  close(): void {
    for (const watch of this.#watches) watch.close();
    clearInterval(this.#heartbeat);
    clearInterval(this.#speedCheck);
  }

  #gateOf(endpointId: string): Gate {
    return this.#queue.shardOf(endpointId).gate;
  }

  #reportSlow(): void {
    for (const id of this.#speeds.findNewlySlow(performance.now())) this.#gateOf(id).tell({ speed: [id, 'slow'] });
  }

  #beat(): void {
    const acquired = groupBy([...this.#acquired], (slot) => this.#gateOf(endpointOf(slot)));
    for (const { gate } of this.#queue.shards)
      gate.tell({ heartbeat: this.#retired ? undefined : this.#worker, renew: acquired.get(gate) });
  }
}
