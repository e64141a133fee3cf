/**
 * Who gets the next slot. An endpoint is ready when its first entry is due and its own limits allow a request. Ready
 * endpoints wait in six groups, by their speed and the size of that entry, because the budget can be spent for one group
 * and not for another. In each group the workspace with the smallest share is next, and in that workspace the endpoint
 * with the smallest share. Equals take turns. A workspace therefore gains nothing by having many endpoints.
 */
export const TURNS = `
local MAX_STEPS = 1000 -- Redis serves nobody else while a script runs
local SLOTS_PER_QUICK_TURN = 4
local SCORE_PER_SHARE = 1e13 -- more than any time in milliseconds, so that the time only breaks ties

local groups, groupKeys = {}, {}
for _, speed in ipairs({ 'quick', 'untried', 'slow' }) do
  for _, size in ipairs({ 'small', 'large' }) do
    local group = { name = speed .. '-' .. size, speed = speed, large = size == 'large' }
    group.key = TURNS .. group.name
    groups[#groups + 1], groups[group.name], groupKeys[#groupKeys + 1] = group, group, group.key
  end
end
-- Unless the budget is spent, all groups are empty between runs, and one command shows it.
if call('EXISTS', unpack(groupKeys)) == 0 then
  for _, group in ipairs(groups) do group.first = {} end
end

-- The workspace that is next in a group and its score, or nothing.
local function firstIn(group)
  group.first = group.first or call('ZRANGE', group.key, 0, 0, 'WITHSCORES')
  return group.first[1], tonumber(group.first[2])
end

-- The options are ZADD's. With 'LT' a workspace can only move forward; with 'CH' it goes behind its equals.
local function rankWorkspace(group, workspace, ...)
  local command = { 'ZADD', group.key, ... }
  command[#command + 1] = shareIn(group, workspace) * SCORE_PER_SHARE + now
  command[#command + 1] = workspace
  call(unpack(command))
  group.first = nil
end

local function leaveTurn(turn, id)
  local name, workspace = string.match(turn, '^([^:]+):(.*)')
  if not name then return end
  call('ZREM', TURNS .. turn, id)
  if call('EXISTS', TURNS .. turn) == 0 then call('ZREM', groups[name].key, workspace) end
  groups[name].first = nil
end

-- Gives the endpoint's group and first entry if it is ready. If only its rate limit is in its way, it gets a timer.
local function findReady(endpoint)
  if slotsOf(endpoint) >= endpoint.maxConcurrency then return end
  local entry, score = unpack(call('ZRANGE', endpoint.waitingList, 0, 0, 'WITHSCORES'))
  if not entry or tonumber(score) > now then return end
  if not rateAllows(endpoint, endpoint.reserved) then return setRateTimer(endpoint) end
  local speed = endpoint.speed == 'untried' and slotsOf(endpoint) > 0 and 'slow' or endpoint.speed
  return groups[speed .. (tonumber(string.match(entry, ' (%d+)')) >= KIB_PER_SLOT and '-large' or '-small')], entry
end

local function takeTurn(endpoint, group, option)
  local turn = group and group.name .. ':' .. endpoint.workspace or ''
  if turn ~= endpoint.turn then leaveTurn(endpoint.turn, endpoint.id) end
  endpoint.turn = turn
  if not group then return end
  call('ZADD', TURNS .. turn, option, weigh(slotsOf(endpoint), endpoint.kib) * SCORE_PER_SHARE + now, endpoint.id)
  rankWorkspace(group, endpoint.workspace, option)
end

local function serveEndpoint(group, workspace)
  local turn = group.name .. ':' .. workspace
  local id = call('ZRANGE', TURNS .. turn, 0, 0)[1]
  if not id or loadEndpoint(id).turn ~= turn then return leaveTurn(turn, id or '') end
  local endpoint = loadEndpoint(id)
  local readyIn, entry = findReady(endpoint)
  for _ = 1, group.speed == 'quick' and SLOTS_PER_QUICK_TURN or 1 do
    if readyIn ~= group or not budgetAllows(group, workspace) then break end
    handToWorkers(endpoint, entry)
    recount(endpoint)
    readyIn, entry = findReady(endpoint)
  end
  takeTurn(endpoint, readyIn, 'CH')
end

local function nextGroup()
  local best, bestScore
  for _, group in ipairs(groups) do
    local workspace, score = firstIn(group)
    if workspace and not group.spent and (not best or score < bestScore) then best, bestScore = group, score end
  end
  return best
end

-- Gives false if it stopped early, and should run again.
local function serveWaitingLists()
  for _, endpoint in pairs(loadedEndpoints) do recount(endpoint) end
  for _, group in ipairs(groups) do
    if firstIn(group) then
      for workspace in pairs(loadedShares) do rankWorkspace(group, workspace, 'XX', 'LT') end
    end
  end
  for _, endpoint in pairs(loadedEndpoints) do takeTurn(endpoint, findReady(endpoint), 'LT') end

  for _ = 1, MAX_STEPS do
    local group = workers > 0 and nextGroup()
    if not group then return true end
    local workspace, score = firstIn(group)
    if shareIn(group, workspace) > score / SCORE_PER_SHARE then
      rankWorkspace(group, workspace, 'CH') -- its share has grown since it was ranked
    elseif budgetAllows(group, workspace) then
      serveEndpoint(group, workspace)
    else
      group.spent = true -- if the smallest share may not grow, no other may
    end
  end
  return false
end

-- Loading is enough: every loaded endpoint is looked at again before the waiting lists are served.
local function loadEndpointsWithDueTimers()
  for _, id in ipairs(call('ZRANGEBYSCORE', TIMERS, 0, now, 'LIMIT', 0, LOADED_AT_ONCE)) do
    call('ZREM', TIMERS, id)
    loadEndpoint(id)
  end
end

-- Nothing happens in Redis when a timer or a delayed job falls due, so the script tells the workers when to run it again.
local function msUntilNextTimer()
  local at = math.min(call('ZRANGE', TIMERS, 0, 0, 'WITHSCORES')[2] or math.huge, jobs.nextDueAt() or math.huge)
  return at < math.huge and math.max(at - now, 0) or -1
end
`;
