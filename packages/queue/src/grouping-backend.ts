// BullMQ runs a large script for each job that starts or ends, which costs Redis more than all else that a delivery needs
// of it. Jobs end in groups, since their attempts are recorded in groups. So this backend ends each group with one small
// script. Like BullMQ's, it starts a waiting job in the place of each, and the same script starts jobs in free places.
//
// It starts several of those at once. BullMQ's worker asks for one job at a time, and runs none of them until no more
// are waiting. On a busy event loop each question takes a whole pass, and a hundred jobs would wait for seconds.
import { Batcher } from '@hookline/runtime';
import { createRedisBackendFactory, type BackendFactory, type RedisQueueBackend } from 'bullmq';
import { defineJobScript, type JobsInHand } from './bullmq-internals.ts';
import type { Connection } from './connection.ts';
import { WaitingBackend, type Marker } from './waiting-backend.ts';

/** One of a worker's places for a job, with the job that has ended there, if there is one. */
type Place = [endedId: string | false, token: string, wantsNext: boolean];
/** The code of an error, or else the fields and the id of the next job, if there is one. */
type Outcome = { error?: number; fields?: string[]; id?: string };

/** `more` says whether a job is left waiting. */
type Exchanged = { outcomes: Outcome[]; more: boolean };
/** All that the gate reserves for one worker, as a rule. */
const STARTED_AT_ONCE = 256;
const NO_JOB: Exchanged = { outcomes: [], more: false };

/** BullMQ's own script would also start delayed jobs that are due. Those are the gate's, as they need a slot first. */
export const EXCHANGE_SCRIPT = `
jobs.runEvenIfFull()
local now, lockMs, paused = ARGV[1], ARGV[2], jobs.isPaused()
local mayStart, outcomes = not paused, {}
for index, place in ipairs(cjson.decode(ARGV[3])) do
  local endedId, token, wantsNext = unpack(place)
  local outcome = { error = endedId and jobs.complete(endedId, token) or nil }
  if mayStart and wantsNext and not outcome.error then
    outcome.fields, outcome.id = jobs.startNext(token, now, lockMs)
    mayStart = outcome.id ~= nil
  end
  outcomes[index] = outcome
end
for _ = 1, tonumber(ARGV[4]) do
  local fields, id
  if mayStart then fields, id = jobs.startNext(ARGV[5], now, lockMs) end
  if not id then break end
  outcomes[#outcomes + 1] = { fields = fields, id = id }
end
return cjson.encode({ outcomes = outcomes, more = not paused and jobs.wakeWorker() })
`;

export function groupingBackend(
  redis: Connection,
  lockMs: number,
  inHand?: JobsInHand,
): BackendFactory<RedisQueueBackend> {
  class Backend extends WaitingBackend {
    readonly #script = defineJobScript<string>(redis, this, 'exchangeJobs', EXCHANGE_SCRIPT);
    readonly #ended = new Batcher<Place, unknown[]>({ run: (group) => this.#complete(group), maxWeight: 500 });
    /**
     * A worker that has got a job asks for another, and waits only once there is none. If the job was the last,
     * Redis is spared the question. Whatever has come since has set the marker, which ends the wait at once.
     */
    #tookLastJob = false;

    override async moveToActive(token: string): Promise<unknown[]> {
      const further = Math.min((inHand?.room() ?? 0) - 1, STARTED_AT_ONCE - 1);
      const { outcomes, more } = this.#tookLastJob
        ? NO_JOB
        : await this.#exchange([[false, token, true]], further, token);
      for (const earlier of outcomes.slice(0, -1)) inHand?.add(this.#nextJob(earlier), token);
      const outcome = outcomes.at(-1) ?? {};
      this.#tookLastJob = outcome.id !== undefined && !more;
      return this.#nextJob(outcome);
    }

    /** A marker must lead to a real question. A job that is put off asks for its successor even during a wait. */
    override waitForJob(seconds: number): Promise<Marker | null> {
      return super.waitForJob(seconds).finally(() => (this.#tookLastJob = false));
    }

    override async moveToCompleted(
      job: { id?: string },
      _result: unknown,
      _keep: unknown,
      token: string,
      wantsNext: boolean,
    ): Promise<{ result: unknown[]; finishedOn: number }> {
      return { result: await this.#ended.add([job.id as string, token, wantsNext]), finishedOn: Date.now() };
    }

    async #complete(group: Place[]): Promise<(unknown[] | Error)[]> {
      const { outcomes } = await this.#exchange(group);
      return outcomes.map((outcome, index) => {
        if (!outcome.error) return this.#nextJob(outcome);
        const jobId = group[index]?.[0] as string;
        return this.finishedErrors({ code: outcome.error, jobId, command: 'moveToFinished', state: 'active' });
      });
    }

    /** Also starts up to `further` jobs, whose locks share the one token. */
    async #exchange(places: Place[], further = 0, token = ''): Promise<Exchanged> {
      return JSON.parse(await this.#script(Date.now(), lockMs, JSON.stringify(places), further, token)) as Exchanged;
    }

    #nextJob({ fields, id }: Outcome): unknown[] {
      return this.toNextJobData([fields, id, 0, 0]);
    }
  }
  return createRedisBackendFactory({ Backend });
}
