import { FairLimiter, type Release } from '@hookline/runtime';
import type { JobData } from './jobs.ts';

/** Twice what the gate plans for, since jobs do not spread evenly over the workers. */
const MAX_BYTES = 128 * 2 ** 20;
const LARGE_BYTES = 32 * 2 ** 10;
const MAX_WAIT_MS = 8000;

/**
 * What one worker has in hand, over all shards. The gates keep within the budget, but each hears of the others a moment
 * late, so a burst in many shards can overshoot. The surplus waits here, before its payload is loaded.
 */
export class WorkerRoom {
  readonly #jobs: FairLimiter;
  readonly #bytes = new FairLimiter({ total: MAX_BYTES, perOwner: MAX_BYTES });

  constructor(concurrency: number) {
    this.#jobs = new FairLimiter({ total: concurrency, perOwner: concurrency });
  }

  /** Gives nothing if there was no room before the job's reservation would have expired. */
  async enter({ workspace_id: owner, bytes }: JobData): Promise<Release | undefined> {
    if (bytes < LARGE_BYTES) return this.#jobs.acquire(owner, 1, MAX_WAIT_MS);
    const releaseBytes = await this.#bytes.acquire(owner, bytes, MAX_WAIT_MS);
    const releaseJob = releaseBytes && (await this.#jobs.acquire(owner, 1, MAX_WAIT_MS));
    const release = (): void => {
      releaseJob?.();
      releaseBytes?.();
    };
    if (releaseJob) return release;
    release();
    return undefined;
  }
}
