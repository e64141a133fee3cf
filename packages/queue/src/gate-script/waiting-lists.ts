/**
 * Each endpoint's jobs wait in a list of its own, by due time, with retries among the others. A listed job is delayed in
 * BullMQ for so long that only the gate starts it. Every job gets onto its list in one way: its delivery is offered.
 */
export const WAITING_LISTS = `
local SLEEP_MS = 30 * 86400000
local EVICTED_AT_ONCE = 2000

-- A retry that is not due soon is kept only while there is plenty of room.
local function fitsWindow(endpoint, entry, score)
  local window = windowOf(endpoint)
  if score > now + LOOKAHEAD_MS then window = pressure() < 1 / 2 and window / 2 or 0 end
  endpoint.listedAtMost = (endpoint.listedAtMost or call('ZCARD', endpoint.waitingList)) + 1
  return endpoint.listedAtMost <= window or entriesUpTo(endpoint, score) < window
    or call('ZSCORE', endpoint.waitingList, entry)
end

-- Gives whether it made a job. A job that is running is left to its worker, which offers it again if need be.
local function offer(entry, workspace, dueAt, waitMs, name, data, evenIfFull)
  local id, job = string.match(entry, '^(%S+) %S+ (%S+)')
  local endpoint, score = loadEndpoint(id), scoreOf(dueAt, waitMs)
  endpoint.workspace = workspace
  if not (fitsWindow(endpoint, entry, score) or evenIfFull) then
    if jobs.removeDelayed(job) then jobCount = jobCount - 1 end
    moveBookmarkBack(endpoint, dueAt, score, job)
    return false
  end
  local made = jobs.addDelayed(job, name, data, request.jobOptions, now, SLEEP_MS)
  if made then jobCount = jobCount + 1 elseif jobs.isDelayed(job) then jobs.postpone(job, now + SLEEP_MS) else return false end
  call('ZADD', endpoint.waitingList, 'LT', score, entry)
  return made
end

-- Removes a delayed job with its entry, and gives its endpoint.
local function removeJob(job)
  local data = jobs.dataOf(job)
  if not jobs.removeDelayed(job) or not data.endpoint_id then return end
  local endpoint = loadEndpoint(data.endpoint_id)
  call('ZREM', endpoint.waitingList, endpoint.id .. ' ' .. math.floor(data.bytes / 1024) .. ' ' .. job)
  return endpoint
end

-- A held delivery needs no job. If it is listed, something has woken it since its worker looked.
local function removeUnlessListed(entry)
  local id, job = string.match(entry, '^(%S+) %S+ (%S+)')
  if not call('ZSCORE', WAITING_LIST .. id, entry) then jobs.removeDelayed(job) end
end

local function evictJobs()
  for _, job in ipairs(jobs.lastDelayed(EVICTED_AT_ONCE)) do
    local endpoint = removeJob(job)
    if endpoint then bookmarkStart(endpoint.id) end
    jobCount = jobCount - 1
  end
end
`;
