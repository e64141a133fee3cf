/**
 * Each endpoint's jobs wait in a list of its own, by due time, with retries among the others. A job that a run has listed
 * gets its state in BullMQ only once the lists have been served. If its endpoint has room, it goes straight to a worker.
 */
export const WAITING_LISTS = `
local EVICTED_AT_ONCE, LOADED_AT_ONCE = 1000, 500
local unplaced = {} -- the jobs that have no state yet, with their due times

-- A retry that is not due soon is kept only while there is plenty of room.
local function fitsWindow(endpoint, entry, score)
  local window = windowOf(endpoint)
  if score > now + LOOKAHEAD_MS then window = pressure() < 1 / 2 and window / 2 or 0 end
  endpoint.listedAtMost = (endpoint.listedAtMost or call('ZCARD', endpoint.waitingList)) + 1
  return endpoint.listedAtMost <= window or entriesUpTo(endpoint, score) < window
    or call('ZSCORE', endpoint.waitingList, entry)
end

-- Gives whether it made a job. One that a worker has, or is about to get, is left to it, and offered again if need be.
local function offer(entry, workspace, dueAt, waitMs, name, data, evenIfFull)
  local id, job = string.match(entry, '^(%S+) %S+ (%S+)')
  local endpoint, score = loadEndpoint(id), scoreOf(dueAt, waitMs)
  endpoint.workspace = workspace
  if not (fitsWindow(endpoint, entry, score) or evenIfFull) then
    if jobs.remove(job) then jobCount = jobCount - 1 end
    moveBookmarkBack(endpoint, dueAt, score, job)
    return false
  end
  local made = jobs.add(job, name, data, request.jobOptions, now, math.max(waitMs, 0))
  if made then
    jobCount = jobCount + 1
  elseif jobs.takeUp(job) or not call('ZSCORE', RESERVED, entry) and jobs.takeBack(job) then
    -- Something may have brought it forward since the caller read its row.
    score = math.min(score, call('ZSCORE', endpoint.waitingList, entry) or score)
  else
    return false
  end
  call('ZADD', endpoint.waitingList, score, entry)
  unplaced[job] = score
  return made
end

-- Gives a job's endpoint and entry, unless Redis has lost its data.
local function findEntry(job)
  local data = jobs.dataOf(job)
  if not data then return end
  local endpoint = loadEndpoint(data.endpoint_id)
  endpoint.workspace = data.workspace_id
  return endpoint, endpoint.id .. ' ' .. math.floor(data.bytes / 1024) .. ' ' .. job
end

-- Such a job is listed already, unless its worker did not live to offer it.
local function listJobsFallenDue()
  for _, job in ipairs(jobs.fallenDue(now, LOADED_AT_ONCE)) do
    local endpoint, entry = findEntry(job)
    if jobs.takeUp(job) and endpoint then
      call('ZADD', endpoint.waitingList, 'LT', now, entry)
      unplaced[job] = now
    end
  end
end

-- An entry whose job was removed, or is running already, is just dropped.
local function handToWorkers(endpoint, entry)
  local job = string.match(entry, '^%S+ %S+ (%S+)')
  call('ZREM', endpoint.waitingList, entry)
  if not (unplaced[job] or jobs.takeUp(job)) then return end
  unplaced[job] = nil
  jobs.enqueue(job)
  addSlot('reserved', entry)
end

local function setUnplacedAside()
  for job, dueAt in pairs(unplaced) do jobs.setAside(job, dueAt, now) end
end

-- Removes a job that is set aside, with its entry, and gives its endpoint.
local function removeJob(job)
  local endpoint, entry = findEntry(job)
  if not (jobs.remove(job) and endpoint) then return end
  call('ZREM', endpoint.waitingList, entry)
  jobCount = jobCount - 1
  return endpoint
end

-- A held delivery needs no job. If it is listed, something has woken it since its worker looked.
local function removeUnlessListed(entry)
  local id, job = string.match(entry, '^(%S+) %S+ (%S+)')
  if not call('ZSCORE', WAITING_LIST .. id, entry) then jobs.remove(job) end
end

local function evictJobs()
  for _, job in ipairs(jobs.lastSetAside(EVICTED_AT_ONCE)) do
    local endpoint = removeJob(job)
    if endpoint then bookmarkStart(endpoint.id) end
  end
end
`;
