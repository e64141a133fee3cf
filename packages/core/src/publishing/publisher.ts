// The publisher commits events. One statement for each request would spend most of its time on commits, so the requests
// that arrive together are written together. That makes workspaces share a statement, and the publisher's task is to
// keep them from sharing their delays:
//
// 1. Matching events to endpoints can be slow, so it is done before a request joins a group (`submission.ts`).
// 2. Groups are formed by taking from workspaces in turn, with large requests apart (`group-scheduler.ts`).
// 3. A group's statement leaves out a workspace whose counter is locked, or whose endpoints have changed since step 1
//    (`write-group.ts`). That workspace's requests come back here and are tried again, while the others are answered.
import { ApiError } from '@hookline/contract';
import { isSilence, isUnavailable, isUniqueViolation } from '@hookline/db';
import { Batcher } from '@hookline/runtime';
import type { Context } from '../context.ts';
import { SnapshotCache, type Snapshot } from './snapshots.ts';
import { GroupScheduler, type Entry, type GroupKind } from './group-scheduler.ts';
import { Submission, type Draft } from './submission.ts';
import {
  writeAfterWaiting,
  writeFree,
  type Committed,
  type Deferred,
  type Outcome,
  type Published,
} from './write-group.ts';

interface Wanted {
  workspaceKey: number;
  /** Any will do, if this is missing. */
  version?: number;
}

const MAX_LOCKED_MS = 4000;
const SNAPSHOTS_AT_ONCE = 250;

export class Publisher {
  readonly #context: Context;
  readonly #snapshots = new SnapshotCache();
  readonly #loading: Batcher<Wanted, Snapshot | undefined>;
  readonly #scheduler: GroupScheduler<Submission, Committed | Deferred>;
  readonly #underWay = new Set<Promise<unknown>>();
  /** Of the latest group of each kind. */
  readonly #queued = new Map<GroupKind, Promise<unknown> | undefined>();

  constructor(context: Context) {
    this.#context = context;
    this.#scheduler = new GroupScheduler({
      write: (kind, entries) => this.#write(kind, entries),
      failsAll: isSilence,
      // The other half may be taken by work on behalf of workspaces.
      connections: Math.ceil(context.settings.HOOKLINE_DATABASE_POOL_SIZE / 2),
    });
    this.#loading = new Batcher({
      run: async (wanted) => {
        const found = await this.#snapshots.get(context.db, wanted);
        return wanted.map(({ workspaceKey }) => found.get(workspaceKey));
      },
      maxWeight: SNAPSHOTS_AT_ONCE,
      failsAll: isSilence,
    });
  }

  /**
   * All or nothing. Resolves only once the events and their deliveries are committed. It is for the caller to bound how
   * much it hands in at once.
   */
  publish(drafts: Draft[]): Promise<Published[]> {
    const work = this.#publish(new Submission(drafts)).finally(() => this.#underWay.delete(work));
    this.#underWay.add(work);
    return work;
  }

  async drain(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }

  async #publish(submission: Submission): Promise<Published[]> {
    const [first] = submission.workspaceKeys;
    if (first === undefined) return [];
    const add = (workspaceKey: number, how: 'new' | 'again' | 'alone'): Promise<Committed | Deferred> =>
      this.#scheduler.add({ item: submission, weight: submission.weight, workspaceKey }, how);

    await this.#match(
      submission,
      submission.workspaceKeys.map((workspaceKey) => ({ workspaceKey })),
    );
    let outcome = await add(first, 'new');
    const giveUpAt = performance.now() + MAX_LOCKED_MS;
    for (let tries = 1; 'changed' in outcome; tries++) {
      if (performance.now() > giveUpAt)
        throw new ApiError('UNAVAILABLE', 'The workspace is locked by a change to it. Try again shortly.');
      await this.#match(submission, outcome.changed);
      // One change is ordinary. After a second, the counter is held while the events are matched.
      const contended: number | undefined =
        outcome.locked ?? (tries > 1 ? outcome.changed[0]?.workspaceKey : undefined);
      outcome = await (contended === undefined ? add(first, 'again') : add(contended, 'alone'));
    }
    await outcome.queued;
    return outcome.events;
  }

  async #match(submission: Submission, workspaces: Wanted[]): Promise<void> {
    await Promise.all(
      workspaces.map(async (wanted) => {
        const { workspaceKey, version } = wanted;
        const snapshot = this.#snapshots.kept(workspaceKey, version) ?? (await this.#loading.add(wanted));
        await submission.match(workspaceKey, snapshot);
      }),
    );
  }

  async #write(kind: GroupKind, entries: Entry<Submission>[]): Promise<Outcome[]> {
    const submissions = entries.map(({ item }) => item);
    const [{ workspaceKey }] = entries as [Entry<Submission>];
    try {
      if (kind === 'alone') return await writeAfterWaiting(this.#context, this.#snapshots, workspaceKey, submissions);
      const outcomes = await writeFree(this.#context, submissions);
      if (kind !== 'light') await this.#keepPaceWithRedis(kind, outcomes);
      return outcomes;
    } catch (error) {
      if (isUnavailable(error)) throw error;
      // A counter that was locked came free just before the insert, and its holder had taken an idempotency key.
      if (isUniqueViolation(error)) return entries.map(() => ({ changed: [] }));
      if (entries.length === 1) throw error;
      // Postgres refused the statement and wrote nothing. By itself, only the request at fault will fail.
      const outcomes: Outcome[] = [];
      for (const entry of entries)
        outcomes.push(...(await this.#write(kind, [entry]).catch((fault: Error) => [fault])));
      return outcomes;
    }
  }

  /** Keeps large groups from piling up on the way to Redis, where the jobs of small ones would wait behind them. */
  async #keepPaceWithRedis(kind: GroupKind, outcomes: Outcome[]): Promise<void> {
    await this.#queued.get(kind);
    this.#queued.set(kind, outcomes.find((outcome) => 'queued' in outcome)?.queued);
  }
}
