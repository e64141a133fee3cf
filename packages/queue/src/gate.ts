import { Batcher } from '@hookline/runtime';
import type { Queue } from 'bullmq';
import { defineJobScript, type JobScript } from './bullmq-internals.ts';
import type { Connection } from './connection.ts';
import { mergeRequests, type GateRequest } from './gate-request.ts';
import { GATE_SCRIPT } from './gate-script/index.ts';
import { watchMemory, type MemoryReading } from './node-memory.ts';

type LeasedRefill = [endpointId: string, lease: string, dueAt: number, id: string, count: number];

export interface GateAnswer {
  /** Whether `acquire` was granted. */
  granted: boolean;
  /** How many jobs `offer` has made. */
  made: number;
  leases: LeasedRefill[];
}

/** What shards use of the workers, as numbers that can be added up. gate-script/usage.ts names them. */
export type Usage = number[];

/** `made` has a 1 or a 0 for each offer. `nextTimerMs` is -1 if there is no timer. */
type ScriptResult = [
  granted: string[],
  made: string,
  leases: LeasedRefill[],
  nextTimerMs: number,
  refillsDue: number,
  usage: Usage,
  jobsBefore: number,
];

/** A worker's part in each run of the script. */
export interface GateWatcher {
  /** What the other shards use. */
  usageElsewhere(): Usage | undefined;
  /** `nextTimerMs` says how soon the script should run again, for a retry or a rate limit. */
  afterRun(run: { usage: Usage; nextTimerMs: number }): void;
}

const SILENT_AFTER_MS = 1000;

/** Runs one shard's script, once for all the requests of a moment. */
export class Gate {
  watcher: GateWatcher | undefined;
  /** Whether the last run found a waiting list that needs more deliveries from Postgres. */
  refillsDue = false;
  #failed = false;
  #runningSince: number | undefined;
  readonly #redis: Connection;
  readonly #prefix: string;
  readonly #shardCount: number;
  readonly #script: JobScript<ScriptResult>;
  readonly #readMemory: () => Promise<MemoryReading>;
  readonly #batcher = new Batcher<GateRequest, GateAnswer>({
    run: (requests) => this.#run(requests),
    weigh: (request) => 1 + (request.offer ?? request.remove ?? request.bookmarkStart ?? []).length,
    maxWeight: 1000,
  });

  constructor(redis: Connection, queue: Pick<Queue, 'toKey'>, prefix: string, shardCount: number) {
    this.#redis = redis;
    this.#prefix = prefix;
    this.#shardCount = shardCount;
    this.#script = defineJobScript(redis, queue, 'gate', GATE_SCRIPT);
    this.#readMemory = watchMemory(redis, prefix);
  }

  send(request: GateRequest): Promise<GateAnswer> {
    return this.#batcher.add(request);
  }

  /** For what needs no answer. If Redis misses it, a slot expires, and the next heartbeat moves the waiting lists. */
  tell(request: GateRequest): void {
    this.send(request).catch(() => {});
  }

  drain(): Promise<void> {
    return this.#batcher.drain();
  }

  /** Whether the last run failed, or the present one is overdue. */
  get isSilent(): boolean {
    return this.#failed || performance.now() - (this.#runningSince ?? Infinity) > SILENT_AFTER_MS;
  }

  /** Whether a request would only pile up behind a run that is likely to fail like the last. */
  get isRetrying(): boolean {
    return this.#failed && this.#runningSince !== undefined;
  }

  async #runScript(merged: object): Promise<ScriptResult> {
    this.#runningSince = performance.now();
    try {
      const memory = await this.#readMemory();
      const input = { ...merged, memory, shards: this.#shardCount, elsewhere: this.watcher?.usageElsewhere() };
      const result = await this.#script(this.#prefix, JSON.stringify(input));
      memory.jobs ??= result[6];
      this.#failed = false;
      return result;
    } catch (error) {
      this.#failed = true;
      throw error;
    } finally {
      this.#runningSince = undefined;
    }
  }

  async #run(requests: GateRequest[]): Promise<GateAnswer[]> {
    const leaser = requests.find((request) => request.leaseRefills);
    // A shard that does not answer is not asked for refills again until it does.
    if (leaser) this.refillsDue = false;
    const [slots, made, leases, nextTimerMs, refillsDue, usage] = await this.#runScript(mergeRequests(requests));
    this.refillsDue = refillsDue > 0;
    this.watcher?.afterRun({ usage, nextTimerMs });
    const granted = new Set<string | undefined>(slots);
    let offset = 0;
    return requests.map((request) => ({
      granted: granted.has(request.acquire),
      made: made.slice(offset, (offset += request.offer?.length ?? 0)).replaceAll('0', '').length,
      leases: request === leaser ? leases : [],
    }));
  }

  /** By the clock of this shard's node, which the script uses too. */
  async countWorkers(): Promise<number> {
    const count = `return redis.call('ZCOUNT', KEYS[1], redis.call('TIME')[1] * 1000, '+inf')`;
    return Number(await this.#redis.eval(count, 1, `${this.#prefix}workers`));
  }

  async isAtLimit(endpointId: string): Promise<boolean> {
    const [hasWaitingList, turn] = await Promise.all([
      this.#redis.exists(`${this.#prefix}waiting:${endpointId}`),
      this.#redis.hget(`${this.#prefix}endpoint:${endpointId}`, 'turn'),
    ]);
    return hasWaitingList === 1 && !turn;
  }
}
