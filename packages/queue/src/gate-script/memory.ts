/**
 * How many jobs Redis may keep for each endpoint: the window. It is 2,048 while Redis is empty, and shrinks as Redis
 * fills, so the endpoints with the largest backlogs are the first to be refused. It is down to one at 100,000 jobs
 * (a shard has its part of those), or at 60% of `maxmemory`, since sending needs memory too.
 */
export const MEMORY = `
local MAX_JOBS, USABLE_MEMORY, BYTES_PER_JOB = math.max(100000 / request.shards, 8192), 0.6, 1000
local LARGEST_WINDOW, SMALLEST_QUICK_WINDOW = 2048, 32
local jobsBefore = jobs.countSetAside()
local jobCount = jobsBefore

-- A reading serves for a second, corrected by the jobs that have come and gone since.
local function partOfMemoryUsed()
  local reading = request.memory
  local added = jobCount - (reading.jobs or jobsBefore)
  -- The other shards may be growing on this node just as fast.
  return reading.max > 0 and (reading.bytes + math.max(added, ifAllWereAlike(added)) * BYTES_PER_JOB) / reading.max or 0
end

-- 0 for an empty Redis, and 1 once it has as much as we want it to have.
local function pressure()
  return math.max(jobCount / MAX_JOBS, partOfMemoryUsed() / USABLE_MEMORY)
end

local function windowOf(endpoint)
  local used = partOfMemoryUsed()
  if used >= 1 then return 0 end
  local smallest = endpoint.speed == 'quick' and used < 0.7 and SMALLEST_QUICK_WINDOW or 1
  return math.max(math.floor(LARGEST_WINDOW ^ (1 - pressure())), smallest)
end

-- Windows keep Redis well below this. It is reached when something else fills Redis, or its limit is lowered.
-- Evicting then goes on until there is plenty of room, so that it does not alternate with refilling.
local function mustEvict()
  local evicting = jobCount > 256 and pressure() > (call('EXISTS', EVICTING) == 1 and 1 / 2 or 4 / 3)
  if evicting then call('SET', EVICTING, '', 'PX', EXPIRY_MS) else call('DEL', EVICTING) end
  return evicting
end
`;
