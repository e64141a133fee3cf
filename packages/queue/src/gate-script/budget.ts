/**
 * The budget is what the live workers can carry together, in slots and in payload bytes.
 *
 * What a slot really costs is the time for which it is taken. A thousand hanging endpoints could hold every slot for a
 * whole timeout, while a healthy one needs a few for a moment. So two rules keep room free:
 *
 * - Slow endpoints together leave an eighth of the budget alone. Half of that is open to an untried endpoint's first
 *   request, and the rest is for endpoints that answer quickly.
 * - The more a workspace holds, the more must be free before it gets another slot. A heavy workspace therefore stops
 *   growing while a light one still can.
 */
export const BUDGET = `
local RESERVED_PER_WORKER = 192 -- enough to keep a worker busy, few enough for a newcomer to be next
local LEAST_RESERVED_PER_WORKER = 48
-- Such jobs often have to connect first, so a quick endpoint must not find many of them ahead of it.
local SLOW_RESERVED_PER_WORKER = 32
local KIB_PER_WORKER = 64 * 1024
local KEPT_FROM = { quick = 0, untried = 1 / 16, slow = 1 / 8 }

if request.heartbeat then call('ZADD', WORKERS, expiry, request.heartbeat) end
if request.retire then call('ZREM', WORKERS, request.retire) end
if request.heartbeat then call('ZREMRANGEBYSCORE', WORKERS, 0, now) end
local workers, capacity = 0, 0
for _, worker in ipairs(call('ZRANGEBYSCORE', WORKERS, now, '+inf')) do
  workers, capacity = workers + 1, capacity + tonumber(string.match(worker, '%d+$'))
end

-- Each doubling of a share needs another 64th of the budget to be free, up to an eighth.
local function roomNeededBy(share)
  return math.min(math.log(1 + share / math.max(workers, 1)) / math.log(2) / 64, 1 / 8)
end

-- Small payloads are bounded by the slots alone, so that large ones cannot keep them waiting.
local function partLeftBy(slots, kib, group)
  return 1 - math.max(slots / capacity, group.large and kib / (workers * KIB_PER_WORKER) or 0)
end

local function slowEndpointsLeaveRoom(group, shares, inAll)
  return partLeftBy(inAll(slowTotal.slots, 'slowSlots'), inAll(slowTotal.kib, 'slowKib'), group)
    > KEPT_FROM[group.speed] + roomNeededBy(shares.slow)
end

-- What a workspace is ranked by in a group. Its slow endpoints do not count against its quick ones, unless they have
-- grown past their bound, as endpoints do that answer once and then hang.
local function shareIn(group, workspace)
  local shares = sharesOf(workspace)
  if group.speed ~= 'quick' then return shares.slow end
  local apart = shares.slow == 0 or slowEndpointsLeaveRoom(group, shares, asReported)
  return apart and shares.quick or shares.quick + shares.slow
end

local function hasRoom(group, workspace, inAll)
  local left = partLeftBy(inAll(total.reserved + total.acquired, 'slots'), inAll(total.kib, 'kib'), group)
  return left > roomNeededBy(shareIn(group, workspace)) and slowEndpointsLeaveRoom(group, sharesOf(workspace), inAll)
end

-- Reserved jobs reach a worker as one group, and each step of a newcomer's delivery waits for a step of that group. So
-- the more a workspace holds, the sooner it has to stop, and one that fills a worker does so in small groups.
-- A group of large payloads is smaller too.
-- Each shard's jobs travel apart from the others', so a shard may always reserve its equal part.
local function mayReserve(group, workspace)
  local most = math.max(workers * RESERVED_PER_WORKER - shareIn(group, workspace), workers * LEAST_RESERVED_PER_WORKER)
  local reserved = total.reserved + total.bulk
  return math.min(asReported(reserved, 'reserved'), ifAllWereAlike(reserved)) < most
    and (group.speed == 'quick' or ifAllWereAlike(slowTotal.reserved) < workers * SLOW_RESERVED_PER_WORKER)
end

local function budgetAllows(group, workspace)
  if not mayReserve(group, workspace) then return false end
  if hasRoom(group, workspace, asReported) then
    return elsewhere[group.speed] == 0 or hasRoom(group, workspace, ifAllWereAlike)
  end
  if hasRoom(group, workspace, ifAllWereAlike) then starved[group.speed] = 1 end
  return false
end
`;
