import { FairQueue, type Owner } from './fair-queue.ts';

export interface BatcherOptions<Item, Result> {
  /** Gives one result per item, in order. An `Error` among them rejects that item alone. */
  run(items: Item[]): Promise<(Result | Error)[]>;
  /** A group weighs no more than this, unless it is a single item. */
  maxWeight: number;
  /** 1 each by default. */
  weigh?(item: Item): number;
  /** Groups are formed by taking from owners in turn. By default, all items have the same owner. */
  ownerOf?(item: Item): Owner;
  /**
   * Whether `run` may have failed because of one item, and did nothing. The group is then run again in halves, so
   * that the item at fault fails alone.
   */
  mayBeOneItem?(error: unknown): boolean;
  /** Whether an error of `run` would meet the items that wait too. They are then refused without a second timeout. */
  failsAll?(error: unknown): boolean;
}

interface Waiting<Item, Result> {
  item: Item;
  weight: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Group commit: what arrives while one group is running forms the next.
 * An idle system therefore adds no wait, and groups grow with the load. Only an item with patience waits for company.
 */
export class Batcher<Item, Result> {
  readonly #options: BatcherOptions<Item, Result>;
  readonly #waiting = new FairQueue<Waiting<Item, Result>>();
  #weight = 0;
  #running: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #timerAt = Infinity;
  #isDue = false;

  constructor(options: BatcherOptions<Item, Result>) {
    this.#options = options;
  }

  /** The weight of all that has no result yet. */
  get weight(): number {
    return this.#weight;
  }

  /** A group costs far more than an item in it. One with `patienceMs` goes with any that starts within that time. */
  add(item: Item, patienceMs = 0): Promise<Result> {
    return new Promise((resolve, reject) => {
      const weight = this.#options.weigh?.(item) ?? 1;
      this.#weight += weight;
      this.#waiting.push(this.#options.ownerOf?.(item) ?? '', { item, weight, resolve, reject }, weight);
      if (patienceMs >= 1) this.#startWithin(patienceMs);
      else this.#start();
    });
  }

  async drain(): Promise<void> {
    if (!this.#waiting.isEmpty) this.#start();
    await this.#running;
  }

  #startWithin(ms: number): void {
    const at = performance.now() + ms;
    if (at >= this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = at;
    this.#timer = setTimeout(() => this.#start(), ms);
  }

  #start(): void {
    this.#isDue = true;
    this.#running ??= this.#runAll();
  }

  async #runAll(): Promise<void> {
    do {
      // Lets the rest of this turn's network events join the group.
      await new Promise(setImmediate);
      await this.#runGroup();
    } while (this.#isDue);
    this.#running = undefined;
  }

  async #runGroup(): Promise<void> {
    const group = this.#waiting.take(this.#options.maxWeight);
    this.#isDue = !this.#waiting.isEmpty;
    clearTimeout(this.#timer);
    this.#timerAt = Infinity;
    if (group.length > 0) await this.#run(group);
    for (const { weight } of group) this.#weight -= weight;
  }

  async #run(group: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await this.#options.run(group.map((waiting) => waiting.item));
      group.forEach((waiting, index) => {
        const result = results[index];
        if (result instanceof Error) waiting.reject(result);
        else waiting.resolve(result as Result);
      });
    } catch (error) {
      for (const waiting of this.#options.failsAll?.(error) ? this.#waiting.take(Infinity) : []) {
        this.#weight -= waiting.weight;
        waiting.reject(error);
      }
      if (group.length === 1 || !this.#options.mayBeOneItem?.(error))
        return group.forEach((waiting) => waiting.reject(error));
      const half = Math.ceil(group.length / 2);
      await this.#run(group.slice(0, half));
      await this.#run(group.slice(half));
    }
  }
}
