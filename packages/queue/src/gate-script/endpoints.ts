/** Each endpoint's limits and counts. They are read when a run first needs them, and what has changed is written back at its end. */
export const ENDPOINTS = `
local IDLE_ENDPOINT_SECONDS = 3600
local STALE_COUNTS_MS = 60000
local QUICK_FOR_MS = 2000
-- So many KiB take a worker as long as the rest of a job. The bound leaves room for a few of the largest at once.
local KIB_PER_BULK, MOST_BULK = 8, 15

local total = { reserved = call('ZCARD', RESERVED), acquired = call('ZCARD', ACQUIRED) }
do
  local kib, bulk = string.match(call('GET', PAYLOADS) or '0 0', '(%S+) (%S+)')
  -- Redis may have evicted the set that the bulk was counted for.
  total.kib, total.bulk = tonumber(kib), math.min(tonumber(bulk), total.reserved * MOST_BULK)
end
local loadedEndpoints = {}

local FIELDS, DEFAULTS = {}, {
  workspace = '', maxConcurrency = request.defaultLimit, rate = 0, speed = 'untried', judgedAt = 0,
  reserved = 0, acquired = 0, kib = 0, lastSlotAt = 0, counted = '', turn = '', bookmark = '', lease = '',
}
for field in pairs(DEFAULTS) do FIELDS[#FIELDS + 1] = field end

local function loadEndpoint(id)
  if loadedEndpoints[id] then return loadedEndpoints[id] end
  local stored = call('HMGET', ENDPOINT .. id, unpack(FIELDS))
  local endpoint = { id = id, stored = stored, waitingList = WAITING_LIST .. id, starts = STARTS .. id }
  for index, field in ipairs(FIELDS) do
    stored[index] = type(DEFAULTS[field]) == 'number' and tonumber(stored[index]) or stored[index] or DEFAULTS[field]
    endpoint[field] = stored[index]
  end
  -- After a flush, slots are renewed before any job names the workspace. Till then the endpoint stands for one of its own.
  if endpoint.workspace == '' then endpoint.workspace = id end
  -- Its slots have long expired, so any that are still counted were in a set that Redis has evicted.
  if now - endpoint.lastSlotAt > STALE_COUNTS_MS then endpoint.reserved, endpoint.acquired, endpoint.kib = 0, 0, 0 end
  -- Thousands of endpoints that were quick a while ago may all hang now, so only a recent answer counts.
  if endpoint.speed == 'quick' and endpoint.turn == '' and endpoint.counted == '' and now - endpoint.judgedAt > QUICK_FOR_MS then
    endpoint.speed = 'untried'
  end
  loadedEndpoints[id] = endpoint
  return endpoint
end

local function setLimits(id, maxConcurrency, rate)
  local endpoint = loadEndpoint(id)
  endpoint.maxConcurrency, endpoint.rate = maxConcurrency, rate
end

local function setSpeed(id, speed)
  local endpoint = loadEndpoint(id)
  endpoint.speed, endpoint.judgedAt = speed, now
end

-- Keeps the counts in step with a set that has gained (1) or lost (-1) a member. The state is 'reserved' or 'acquired'.
local function countSlot(state, member, change)
  local id, kib = string.match(member, '^(%S+) (%d+)')
  local endpoint = loadEndpoint(id)
  endpoint[state], total[state] = math.max(endpoint[state] + change, 0), total[state] + change
  endpoint.kib, total.kib = math.max(endpoint.kib + change * kib, 0), math.max(total.kib + change * kib, 0)
  if state ~= 'reserved' then return end
  total.bulk = math.max(total.bulk + change * math.min(math.floor(kib / KIB_PER_BULK), MOST_BULK), 0)
end

local function slotsOf(endpoint)
  return endpoint.reserved + endpoint.acquired
end

local function saveEndpoints()
  for id, endpoint in pairs(loadedEndpoints) do
    local key, changes = ENDPOINT .. id, {}
    for index, field in ipairs(FIELDS) do
      if endpoint[field] ~= endpoint.stored[index] then
        changes[#changes + 1] = field
        changes[#changes + 1] = endpoint[field]
      end
    end
    if #changes > 0 then call('HSET', key, unpack(changes)) end
    local busy = slotsOf(endpoint) > 0 or endpoint.bookmark ~= '' or endpoint.lease ~= ''
      or call('EXISTS', endpoint.waitingList) == 1
    if busy then call('PERSIST', key) else call('EXPIRE', key, IDLE_ENDPOINT_SECONDS) end
  end
  if next(loadedEndpoints) then call('SET', PAYLOADS, total.kib .. ' ' .. total.bulk) end
end
`;
