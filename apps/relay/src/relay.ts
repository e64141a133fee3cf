// Moves items from a source to the API: the outbox's items, or a broker's messages.
//
// Relays take no locks and know nothing of each other. A batch always starts at a workspace's oldest waiting item, the API
// stores a batch whole and in order, and an item is removed only after that. So whichever relay publishes an item, each
// earlier one is published already or stands before it in the same batch. An item that is sent twice is recognised by its
// idempotency key. The outbox has no position to remember either, so a transaction that commits late is simply found later.
//
// Workspaces share batches, because a request for each would be slow. But a batch is all or nothing, and waits for its
// slowest workspace. So a shared batch gets one short try. If that fails, each of its workspaces goes on apart, with
// requests and pauses of its own, and comes back once it has got through.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Hookline } from '@hookline/client';
import { LIMITS } from '@hookline/contract';
import { errorMessage, FairLimiter, throttledWarning, type Logger } from '@hookline/runtime';
import type { RelayMetrics } from './metrics.ts';
import { publishApart, publishTogether, type Results } from './publish-items.ts';
import type { Item, Source } from './source.ts';

/** LISTEN would not pass through a pooler, and NOTIFY would make the application's commits wait for each other. */
const POLL_MS = 50;
const SHARED = { batches: 2, workspaces: 250, items: LIMITS.batchEvents, timeoutMs: 1000 };
const APART = { batches: 32, items: 100, firstPauseMs: 100, longestPauseMs: 5000 };

export interface RelayParts {
  source: Source;
  /** One that does not retry. */
  client: Hookline;
  logger: Logger;
  metrics: RelayMetrics;
}

export class Relay {
  readonly #parts: RelayParts;
  readonly #warnOfSource: (error: unknown) => void;
  readonly #warnOfBatch: (error: unknown) => void;
  readonly #stopping = new AbortController();
  /** The workspaces that are in a shared batch, or apart. */
  readonly #busy = new Set<string>();
  readonly #shared = new Set<Promise<void>>();
  readonly #apart = new Set<Promise<void>>();
  readonly #apartTurns = new FairLimiter({ total: APART.batches, perOwner: 1 });
  readonly #running: Promise<void>;
  /** Ends the pause between two looks at the source. */
  #wake = (): void => {};

  constructor(parts: RelayParts) {
    this.#parts = parts;
    this.#warnOfSource = throttledWarning(parts.logger, parts.source.words.unreadable);
    this.#warnOfBatch = throttledWarning(parts.logger, 'events could not be relayed, and will be tried again');
    // Every workspace may be pausing at once.
    setMaxListeners(0, this.#stopping.signal);
    this.#running = this.#run();
  }

  /** Finishes the requests in flight. */
  async close(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
    await Promise.all(this.#shared);
    await Promise.all(this.#apart);
  }

  /** Goes round the workspaces that have items, a page at a time. */
  async #run(): Promise<void> {
    for (let after = ''; !this.#stopping.signal.aborted;) {
      while (this.#shared.size >= SHARED.batches) await Promise.race(this.#shared);
      const woken = new Promise<void>((resolve) => (this.#wake = resolve));
      const page = await this.#parts.source.workspacesAfter(after, SHARED.workspaces).catch(async (error: unknown) => {
        this.#parts.metrics.failures.inc();
        this.#warnOfSource(error);
        await this.#pause(1000);
        return [];
      });
      const free = page.filter((workspace) => !this.#busy.has(workspace));
      for (const workspace of free) this.#busy.add(workspace);
      if (free.length > 0) track(this.#shared, this.#relayTogether(free));
      after = page[SHARED.workspaces - 1] ?? '';
      if (after === '') await Promise.race([woken, sleep(POLL_MS)]);
    }
  }

  async #relayTogether(workspaces: string[]): Promise<void> {
    try {
      await this.#move(workspaces, SHARED.items, (items, results) =>
        publishTogether(this.#parts, items, results, AbortSignal.timeout(SHARED.timeoutMs)),
      );
      for (const workspace of workspaces) this.#busy.delete(workspace);
    } catch (error) {
      this.#parts.logger.debug({ cause: errorMessage(error) }, 'a shared batch failed; its workspaces go on apart');
      for (const workspace of workspaces) track(this.#apart, this.#relayApart(workspace));
    }
  }

  async #relayApart(workspace: string): Promise<void> {
    for (let ms = APART.firstPauseMs; !this.#stopping.signal.aborted; ms = Math.min(2 * ms, APART.longestPauseMs)) {
      if (await this.#tryApart(workspace)) break;
      await this.#pause(ms);
    }
    this.#busy.delete(workspace);
  }

  /** Gives whether the workspace may share batches again. One that has items refused would only fail the next. */
  async #tryApart(workspace: string): Promise<boolean> {
    const { metrics } = this.#parts;
    for (;;) {
      const release = await this.#apartTurns.acquire(workspace, 1, 60_000);
      try {
        if (!release || this.#stopping.signal.aborted) return false;
        const refused = await this.#move([workspace], APART.items, (items, results) =>
          publishApart(this.#parts, items, results),
        );
        if (refused === 0) return true;
      } catch (error) {
        metrics.failures.inc();
        this.#warnOfBatch(`workspace ${workspace}: ${errorMessage(error)}`);
        // Keeping the turn bounds the rate of tries in an outage, however many workspaces wait.
        await this.#pause(APART.firstPauseMs);
        return false;
      } finally {
        release?.();
      }
    }
  }

  /** Reads, publishes and records one batch. Gives the number of items that were refused. */
  async #move(
    workspaces: string[],
    limit: number,
    publish: (items: Item[], results: Results) => Promise<void>,
  ): Promise<number> {
    const results: Results = { accepted: [], refused: [] };
    const items = await this.#parts.source.oldest(workspaces, limit);
    try {
      await publish(items, results);
    } catch (error) {
      await this.#record(results);
      throw error;
    }
    const { removed, marked } = await this.#record(results);
    if (removed + marked > 0) this.#wake();
    return marked;
  }

  async #record({ accepted, refused }: Results): Promise<{ removed: number; marked: number }> {
    const { source, metrics, logger } = this.#parts;
    const removed = accepted.length > 0 ? await source.remove(accepted) : 0;
    metrics.rows.inc({ result: 'published' }, removed);
    const marked = refused.length > 0 ? await source.refuse(refused) : 0;
    metrics.rows.inc({ result: 'refused' }, marked);
    if (marked > 0) logger.warn({ rows: marked, first_id: refused[0]?.item.id }, source.words.refused);
    return { removed, marked };
  }

  #pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#stopping.signal }).catch(() => {});
  }
}

function track(tasks: Set<Promise<void>>, work: Promise<void>): void {
  const task: Promise<void> = work.finally(() => tasks.delete(task));
  tasks.add(task);
}
