// The operator writes the schemas, but a workspace writes the data, and the two together decide how long a check takes.
// An innocent `pattern` can backtrack for hours, and `uniqueItems` compares every pair of a large array. So checks run
// in threads, and are interrupted. Each is first tried in the quick thread, where workspaces take turns. A workspace
// whose check takes too long there has its checks made in the slow thread for a while, where only its like wait for it.
import { ApiError } from '@hookline/contract';
import { Batcher } from '@hookline/runtime';
import { LRUCache } from 'lru-cache';
import { SchemaThread, type CheckRequest } from './schema-thread.ts';

export interface DataToCheck extends CheckRequest {
  workspaceKey: number;
}

interface Job extends DataToCheck {
  /** Shared by the jobs of one request. Once one of them has run out of time, the others are not started. */
  request: { failed: boolean };
}

type Result = { fault: string | undefined } | 'not checked';

const QUICK_MS = 100;
const SLOW_MS = 5000;
const STAYS_SLOW_MS = 60_000;
const GROUP_BYTES = 256 * 1024;
const JOB_BYTES = 512;

export class SchemaChecks {
  readonly #quickThread = new SchemaThread(QUICK_MS);
  readonly #slowThread = new SchemaThread(SLOW_MS);
  readonly #slowWorkspaces = new LRUCache<number, true>({ max: 10_000, ttl: STAYS_SLOW_MS });
  readonly #quick = this.#line((jobs) => this.#checkQuickly(jobs));
  readonly #slow = this.#line((jobs) => this.#checkSlowly(jobs));

  /** Says what is wrong with each, if anything. Throws a 422 if one cannot be checked in time. */
  check(all: DataToCheck[]): Promise<(string | undefined)[]> {
    const request = { failed: false };
    return Promise.all(
      all.map(async (each) => {
        while (!request.failed) {
          const line = this.#slowWorkspaces.has(each.workspaceKey) ? this.#slow : this.#quick;
          const result = await line.add({ ...each, request });
          if (result !== 'not checked') return result.fault;
        }
        return undefined;
      }),
    );
  }

  async close(): Promise<void> {
    await Promise.all([this.#quickThread.close(), this.#slowThread.close()]);
  }

  #line(run: (jobs: Job[]) => Promise<(Result | Error)[]>): Batcher<Job, Result> {
    return new Batcher({
      run,
      ownerOf: (job) => job.workspaceKey,
      weigh: (job) => job.data.length + JOB_BYTES,
      maxWeight: GROUP_BYTES,
    });
  }

  async #checkQuickly(jobs: Job[]): Promise<Result[]> {
    const wanted = jobs.filter((job) => !job.request.failed && !this.#slowWorkspaces.has(job.workspaceKey));
    const { results, tooSlow } = await checkIn(this.#quickThread, wanted);
    if (tooSlow) this.#slowWorkspaces.set(tooSlow.workspaceKey, true);
    return jobs.map((job) => results.get(job) ?? 'not checked');
  }

  async #checkSlowly(jobs: Job[]): Promise<(Result | Error)[]> {
    const wanted = jobs.filter((job) => !job.request.failed);
    const { results, tooSlow } = await checkIn(this.#slowThread, wanted);
    return jobs.map((job) => {
      if (job !== tooSlow) return results.get(job) ?? 'not checked';
      job.request.failed = true;
      this.#slowWorkspaces.set(job.workspaceKey, true);
      return new ApiError(
        'SCHEMA_MISMATCH',
        `${job.field}: checking it against its type's schema takes too long. Send less, or simplify the schema.`,
      );
    });
  }
}

async function checkIn(thread: SchemaThread, jobs: Job[]): Promise<{ results: Map<Job, Result>; tooSlow?: Job }> {
  if (jobs.length === 0) return { results: new Map() };
  const { faults, nextIsSlow } = await thread.check(jobs);
  const results = new Map(faults.map((fault, index) => [jobs[index] as Job, { fault }]));
  return { results, tooSlow: nextIsSlow ? jobs[faults.length] : undefined };
}
