/**
 * How much of the workers each workspace uses, in two shares: one for its quick endpoints, and one for the rest.
 *
 * An endpoint's slots all count by its present speed, so they move to the slow share together when it starts to hang.
 * Each endpoint remembers what it was last counted as, and only the difference is applied.
 */
export const SHARES = `
local KIB_PER_SLOT = 32 -- a large payload counts as several slots
local loadedShares = {}

-- With no slot in use, any sum that is left comes from keys that Redis has evicted.
if request.heartbeat and total.reserved + total.acquired == 0 and call('DEL', SHARES, PAYLOADS) > 0 then total.kib = 0 end

local function loadNumbers(field, ...)
  local nextNumber, numbers = string.gmatch(call('HGET', SHARES, field) or '', '%S+'), {}
  for _, name in ipairs({ ... }) do numbers[name] = tonumber(nextNumber() or 0) end
  return numbers
end
-- The field with no name holds the totals of all slow endpoints.
local slowTotal = loadNumbers('', 'slots', 'kib', 'reserved')

local function sharesOf(workspace)
  loadedShares[workspace] = loadedShares[workspace] or loadNumbers(workspace, 'quick', 'slow')
  return loadedShares[workspace]
end

local function weigh(slots, kib)
  return slots + math.floor(kib / KIB_PER_SLOT)
end

local function addTo(numbers, name, change)
  numbers[name], numbers.changed = math.max(numbers[name] + change, 0), true
end

local function addToShares(counted, sign)
  local speed, slots, kib, reserved, workspace = string.match(counted, '^(%S+) (%d+) (%d+) (%d+) (.*)')
  if not speed then return end
  addTo(sharesOf(workspace), speed, sign * weigh(slots, kib))
  if speed == 'quick' then return end
  addTo(slowTotal, 'slots', sign * slots)
  addTo(slowTotal, 'kib', sign * kib)
  addTo(slowTotal, 'reserved', sign * reserved)
end

local function recount(endpoint)
  local speed, slots = endpoint.speed == 'quick' and 'quick' or 'slow', slotsOf(endpoint)
  local reserved = speed == 'slow' and endpoint.reserved or 0
  local counted = slots > 0 and table.concat({ speed, slots, endpoint.kib, reserved, endpoint.workspace }, ' ') or ''
  if counted == endpoint.counted then return end
  addToShares(endpoint.counted, -1)
  addToShares(counted, 1)
  endpoint.counted = counted
end

local function saveShares()
  local function save(field, changed, ...)
    if not changed then return end
    if math.max(...) == 0 then call('HDEL', SHARES, field) else call('HSET', SHARES, field, table.concat({ ... }, ' ')) end
  end
  for workspace, shares in pairs(loadedShares) do save(workspace, shares.changed, shares.quick, shares.slow) end
  save('', slowTotal.changed, slowTotal.slots, slowTotal.kib, slowTotal.reserved)
end
`;
