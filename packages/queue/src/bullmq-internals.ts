// BullMQ has no commands that a Lua script could call, and ours must move jobs in the same atomic step as their own
// bookkeeping. So they write BullMQ's private keys, and this is the only file that knows those keys and their encodings.
// test/bullmq-internals.test.ts holds each function to BullMQ's own command, and fails if an upgrade changes one.
import type { Queue } from 'bullmq';
import type { Connection } from './connection.ts';

/**
 * A job is a hash under its id. A delayed job's id is in a sorted set, scored by its due time times 4096: BullMQ uses
 * the low bits to order the jobs of one millisecond, which we do not need. A job that may run now is in the wait list.
 * Idle workers block on the marker set, where "0" means that a job is waiting, and "1" is scored by the next due time.
 * A running job is in the active list, and has a lock that holds its worker's token.
 */
const JOB_FUNCTIONS = `
local jobs = {}
do
  local DELAYED, WAIT, MARKER, JOB_PREFIX = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
  local ACTIVE, STALLED = JOB_PREFIX .. 'active', JOB_PREFIX .. 'stalled'
  local SCORE_PER_MS = 4096
  local NOT_LOCKED, NOT_ACTIVE, LOCKED_BY_ANOTHER = -2, -3, -6
  local anyAdded, anyPromoted = false, false

  -- A full Redis refuses a script whose first write could use memory, and never stops one after that. A script that
  -- makes room again calls this first, for a write that cannot.
  function jobs.runEvenIfFull()
    redis.call('ZREM', MARKER, '')
  end

  function jobs.isPaused()
    return redis.call('HEXISTS', JOB_PREFIX .. 'meta', 'paused') == 1
  end

  -- Gives false, and changes nothing, if the job exists. Its data and options are JSON.
  function jobs.addDelayed(id, name, data, options, now, delay)
    local key = JOB_PREFIX .. id
    if redis.call('HEXISTS', key, 'data') == 1 then return false end
    redis.call('HSET', key, 'data', data, 'name', name, 'opts', options, 'timestamp', now, 'delay', delay, 'priority', '0')
    redis.call('ZADD', DELAYED, (now + delay) * SCORE_PER_MS, id)
    anyAdded = true
    return true
  end

  function jobs.isDelayed(id)
    return redis.call('ZSCORE', DELAYED, id) ~= false
  end

  -- For a later time only, as workers are not told. A job that is not delayed is left alone.
  function jobs.postpone(id, dueAt)
    redis.call('ZADD', DELAYED, 'XX', dueAt * SCORE_PER_MS, id)
  end

  -- Lets a delayed job without a priority run now. Gives false if it is not delayed.
  function jobs.promote(id)
    if redis.call('ZREM', DELAYED, id) == 0 then return false end
    redis.call('LPUSH', WAIT, id)
    anyPromoted = true
    return true
  end

  -- Gives false, and changes nothing, if the job is not delayed.
  function jobs.removeDelayed(id)
    if redis.call('ZREM', DELAYED, id) == 0 then return false end
    redis.call('DEL', JOB_PREFIX .. id)
    return true
  end

  -- Empty if there is no such job.
  function jobs.dataOf(id)
    return cjson.decode(redis.call('HGET', JOB_PREFIX .. id, 'data') or '{}')
  end

  -- The ids of the delayed jobs that are due last.
  function jobs.lastDelayed(count)
    return redis.call('ZRANGE', DELAYED, -count, -1)
  end

  function jobs.countDelayed()
    return redis.call('ZCARD', DELAYED)
  end

  -- Removes a running job that has ended well. Gives BullMQ's code for the error if the job is not this worker's.
  function jobs.complete(id, token)
    local key = JOB_PREFIX .. id
    local holder = redis.call('GET', key .. ':lock')
    if holder ~= token then return holder and LOCKED_BY_ANOTHER or NOT_LOCKED end
    redis.call('DEL', key .. ':lock')
    redis.call('SREM', STALLED, id)
    if redis.call('LREM', ACTIVE, -1, id) == 0 then return NOT_ACTIVE end
    redis.call('DEL', key)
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

  -- One marker wakes one worker, however many jobs wait. So a worker that leaves some passes it on. Gives whether it did.
  function jobs.wakeAnotherWorker()
    if redis.call('EXISTS', WAIT) == 0 then return false end
    redis.call('ZADD', MARKER, 0, '0')
    return true
  end

  -- BullMQ's own scripts add to its stream of events, and it counts on the job's end to trim it.
  function jobs.trimEvents()
    local maxLength = redis.call('HGET', JOB_PREFIX .. 'meta', 'opts.maxLenEvents')
    if maxLength then redis.call('XTRIM', JOB_PREFIX .. 'events', 'MAXLEN', '~', maxLength) end
  end

  -- When the first delayed job is due, if there is one.
  function jobs.nextDueAt()
    local score = redis.call('ZRANGE', DELAYED, 0, 0, 'WITHSCORES')[2]
    return score and math.floor(score / SCORE_PER_MS)
  end

  -- A script calls this once, after it has added or promoted jobs, so that idle workers notice them.
  function jobs.wakeWorkers()
    if anyPromoted then redis.call('ZADD', MARKER, 0, '0') end
    local dueAt = anyAdded and jobs.nextDueAt()
    if dueAt then redis.call('ZADD', MARKER, dueAt, '1') end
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
