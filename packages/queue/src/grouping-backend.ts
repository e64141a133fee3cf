// BullMQ runs a large script for each job that ends, which costs Redis more than all else that a delivery needs of it.
// Jobs end in groups, since their attempts are recorded in groups. So this backend ends each group with one small script.
// Like BullMQ's, it starts a waiting job in the place of each.
import { Batcher } from '@hookline/runtime';
import { createRedisBackendFactory, type BackendFactory, type RedisQueueBackend } from 'bullmq';
import { defineJobScript } from './bullmq-internals.ts';
import type { Connection } from './connection.ts';
import { WaitingBackend } from './waiting-backend.ts';

type Ended = [id: string, token: string, wantsNext: boolean];
/** The code of an error, or else the fields and the id of the next job, if there is one. */
type Outcome = { error?: number; fields?: string[]; id?: string };

/** Only BullMQ's own script starts a delayed job that is due. While there is one, places are left free for it. */
const COMPLETE_JOBS = `
local now, lockMs, dueAt = ARGV[1], ARGV[2], jobs.nextDueAt()
local mayStart = not dueAt or dueAt > tonumber(now)
local outcomes = {}
for index, ended in ipairs(cjson.decode(ARGV[3])) do
  local id, token, wantsNext = unpack(ended)
  local outcome = { error = jobs.complete(id, token) }
  if mayStart and wantsNext and not outcome.error then
    outcome.fields, outcome.id = jobs.startNext(token, now, lockMs)
    mayStart = outcome.id ~= nil
  end
  outcomes[index] = outcome
end
jobs.trimEvents()
return { cjson.encode(outcomes), dueAt or 0 }
`;

export function groupingBackend(redis: Connection, lockMs: number): BackendFactory<RedisQueueBackend> {
  class Backend extends WaitingBackend {
    readonly #script = defineJobScript<[string, number]>(redis, this, 'completeJobs', COMPLETE_JOBS);
    readonly #ended = new Batcher<Ended, unknown[]>({ run: (group) => this.#complete(group), maxWeight: 500 });

    override async moveToCompleted(
      job: { id?: string },
      _result: unknown,
      _keep: unknown,
      token: string,
      wantsNext: boolean,
    ): Promise<{ result: unknown[]; finishedOn: number }> {
      return { result: await this.#ended.add([job.id as string, token, wantsNext]), finishedOn: Date.now() };
    }

    async #complete(group: Ended[]): Promise<(unknown[] | Error)[]> {
      const [outcomes, nextDueAt] = await this.#script(Date.now(), lockMs, JSON.stringify(group));
      return (JSON.parse(outcomes) as Outcome[]).map(({ error, fields, id }, index) =>
        error
          ? this.finishedErrors({ code: error, jobId: group[index]?.[0], command: 'moveToFinished', state: 'active' })
          : this.toNextJobData([fields, id, 0, id ? 0 : nextDueAt]),
      );
    }
  }
  return createRedisBackendFactory({ Backend });
}
