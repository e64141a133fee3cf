/**
 * A slot is the right to one request in flight. It is reserved while its job travels to a worker, and then acquired.
 * Counts change only when a set does, so a request that is repeated, or comes after an expiry, does no harm.
 */
export const SLOTS = `
local SLOT_SETS = { reserved = RESERVED, acquired = ACQUIRED }

-- This also renews a slot, so one that Redis has lost comes back with its worker's next heartbeat.
local function addSlot(state, member)
  loadEndpoint(string.match(member, '^%S+')).lastSlotAt = now
  if call('ZADD', SLOT_SETS[state], expiry, member) == 1 then countSlot(state, member, 1) end
end

-- Gives whether there was one.
local function removeSlot(state, member)
  if call('ZREM', SLOT_SETS[state], member) == 0 then return false end
  countSlot(state, member, -1)
  return true
end

local function freeExpiredSlots()
  for state, key in pairs(SLOT_SETS) do
    for _, member in ipairs(call('ZRANGEBYSCORE', key, 0, now)) do removeSlot(state, member) end
  end
end

-- A job that BullMQ started by itself, such as a stalled one, has no reservation, and goes to its waiting list first.
-- The limits are checked again, because they may have been lowered since the slot was reserved.
local function acquireSlot(slot)
  local entry, id = string.match(slot, '^((%S+) %S+ %S+)')
  local endpoint = loadEndpoint(id)
  if not removeSlot('reserved', entry) then return false end
  if endpoint.acquired >= endpoint.maxConcurrency or not rateAllows(endpoint, 0) then return false end
  addSlot('acquired', slot)
  expectStart(endpoint, slot)
  return true
end

local function renewSlot(slot)
  addSlot('acquired', slot)
  keepExpectingStart(slot)
end

-- If its request's start has not been told, there will be none later than this.
local function releaseSlot(slot)
  if removeSlot('acquired', slot) then recordStart(slot) end
end
`;
