// BullMQ has no commands that a Lua script could call, and ours must move jobs in the same atomic step as their own
// bookkeeping. So they write BullMQ's private keys, and this is the only file that knows those keys and their encodings.
// test/bullmq-internals.test.ts holds each function to BullMQ's own command, and fails if an upgrade changes one.
import type { Job, Queue } from 'bullmq';
import type { Connection } from './connection.ts';

/**
 * A job is a hash under its id. A job that may run now is in the wait list, and idle workers block on the marker set,
 * where "0" means that there is one. A running job is in the active list, and has a lock that holds its worker's token.
 *
 * Any other job is *set aside*, in one of two sorted sets. It is delayed if its time has not come, and scored by that
 * time times 4096: BullMQ uses the low bits to order the jobs of one millisecond. A job that is due, but has no slot, is
 * in "waiting-children", which is BullMQ's only state for a wait that has no date.
 */
export const JOB_FUNCTIONS = `
local jobs = {}
do
  local DELAYED, WAIT, MARKER, JOB_PREFIX = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
  local ACTIVE, STALLED, UNDATED = JOB_PREFIX .. 'active', JOB_PREFIX .. 'stalled', JOB_PREFIX .. 'waiting-children'
  local SCORE_PER_MS = 4096
  local NOT_LOCKED, NOT_ACTIVE, LOCKED_BY_ANOTHER = -2, -3, -6

  -- A full Redis refuses a script whose first write could use memory, and never stops one after that. A script that
  -- makes room again calls this first, for a write that cannot.
  function jobs.runEvenIfFull()
    redis.call('ZREM', MARKER, '')
  end

  function jobs.isPaused()
    return redis.call('HEXISTS', JOB_PREFIX .. 'meta', 'paused') == 1
  end

  -- Makes a job that is in no state yet. Gives false, and changes nothing, if it exists. Its data and options are JSON.
  function jobs.add(id, name, data, options, now, delay)
    local key = JOB_PREFIX .. id
    if redis.call('HEXISTS', key, 'data') == 1 then return false end
    redis.call('HSET', key, 'data', data, 'name', name, 'opts', options, 'timestamp', now, 'delay', delay, 'priority', '0')
    return true
  end

  -- These two give a state to a job that has none.
  function jobs.enqueue(id)
    redis.call('LPUSH', WAIT, id)
  end

  function jobs.setAside(id, dueAt, now)
    if dueAt > now then redis.call('ZADD', DELAYED, dueAt * SCORE_PER_MS, id) else redis.call('ZADD', UNDATED, dueAt, id) end
  end

  -- Takes its state from a job that is set aside. Gives false for any other.
  function jobs.takeUp(id)
    return redis.call('ZREM', UNDATED, id) == 1 or redis.call('ZREM', DELAYED, id) == 1
  end

  -- Takes its state from a job that is not set aside. Gives false if a worker has it.
  function jobs.takeBack(id)
    if redis.call('EXISTS', JOB_PREFIX .. id .. ':lock') == 1 then return false end
    if redis.call('LREM', WAIT, 0, id) == 0 then redis.call('LREM', ACTIVE, 0, id) end
    return true
  end

  -- Gives false, and changes nothing, unless the job is set aside.
  function jobs.remove(id)
    if not jobs.takeUp(id) then return false end
    redis.call('DEL', JOB_PREFIX .. id)
    return true
  end

  -- Nothing if there is no such job.
  function jobs.dataOf(id)
    local data = redis.call('HGET', JOB_PREFIX .. id, 'data')
    return data and cjson.decode(data)
  end

  function jobs.countSetAside()
    return redis.call('ZCARD', DELAYED) + redis.call('ZCARD', UNDATED)
  end

  -- The ids of the last jobs of each set.
  function jobs.lastSetAside(count)
    local ids = redis.call('ZRANGE', DELAYED, -count, -1)
    for _, id in ipairs(redis.call('ZRANGE', UNDATED, -count, -1)) do ids[#ids + 1] = id end
    return ids
  end

  -- The ids of the first delayed jobs whose time has come.
  function jobs.fallenDue(now, count)
    return redis.call('ZRANGEBYSCORE', DELAYED, 0, (now + 1) * SCORE_PER_MS - 1, 'LIMIT', 0, count)
  end

  -- When the first delayed job is due, if there is one.
  function jobs.nextDueAt()
    local score = redis.call('ZRANGE', DELAYED, 0, 0, 'WITHSCORES')[2]
    return score and math.floor(score / SCORE_PER_MS)
  end

  -- Removes a running job that has ended well. Gives BullMQ's code for the error if the job is not this worker's.
  function jobs.complete(id, token)
    local key = JOB_PREFIX .. id
    local holder = redis.call('GET', key .. ':lock')
    if holder ~= token then return holder and LOCKED_BY_ANOTHER or NOT_LOCKED end
    redis.call('SREM', STALLED, id)
    if redis.call('LREM', ACTIVE, -1, id) == 1 then
      redis.call('DEL', key, key .. ':lock')
    else
      redis.call('DEL', key .. ':lock')
      return NOT_ACTIVE
    end
  end

  -- Starts the job that has waited longest, if there is one. Gives its fields and its id.
  function jobs.startNext(token, now, lockMs)
    local id = redis.call('RPOPLPUSH', WAIT, ACTIVE)
    if not id then return end
    local key = JOB_PREFIX .. id
    redis.call('SET', key .. ':lock', token, 'PX', lockMs)
    redis.call('HSET', key, 'processedOn', now)
    redis.call('HINCRBY', key, 'ats', '1')
    return redis.call('HGETALL', key), id
  end

  -- Gives false if no job waits. One marker wakes one worker, however many do, so a worker that leaves some passes it on.
  function jobs.wakeWorker()
    if redis.call('EXISTS', WAIT) == 0 then return false end
    redis.call('ZADD', MARKER, 0, '0')
    return true
  end
end
`;

export type JobScript<Result> = (...args: (string | number)[]) => Promise<Result>;

/** Defines a script that can use the `jobs` functions on `queue`. Gives a function that runs it with its ARGV. */
export function defineJobScript<Result>(
  redis: Connection,
  queue: Pick<Queue, 'toKey'>,
  name: string,
  lua: string,
): JobScript<Result> {
  const keys = ['delayed', 'wait', 'marker', ''].map((key) => queue.toKey(key));
  redis.defineCommand(name, { numberOfKeys: keys.length, lua: JOB_FUNCTIONS + lua });
  const command = (Reflect.get(redis, name) as JobScript<Result>).bind(redis);
  return (...args) => command(...keys, ...args);
}

interface WorkerInternals {
  concurrency: number;
  mainLoopQueue: { numTotal(): number; add(job: Promise<Job>): void };
  nextJobFromJobData(data: unknown, id: unknown, token: string): Promise<Job>;
}

/** The jobs that a running worker has in hand. */
export interface JobsInHand {
  /** For how many more it has room. */
  room(): number;
  /** A job that has been started in Redis, in the form in which a backend gives the next job. */
  add(job: unknown[], token: string): void;
}

export function jobsInHandOf(getWorker: () => unknown): JobsInHand {
  const worker = getWorker as () => WorkerInternals;
  return {
    room: () => worker().concurrency - worker().mainLoopQueue.numTotal(),
    add: ([data, id], token) => worker().mainLoopQueue.add(worker().nextJobFromJobData(data, id, token)),
  };
}
