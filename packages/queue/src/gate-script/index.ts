import { BUDGET } from './budget.ts';
import { ENDPOINTS } from './endpoints.ts';
import { KEYS_AND_TIME } from './keys.ts';
import { MEMORY } from './memory.ts';
import { RATE_LIMIT } from './rate-limit.ts';
import { REFILLS } from './refills.ts';
import { SHARES } from './shares.ts';
import { SLOTS } from './slots.ts';
import { TURNS } from './turns.ts';
import { USAGE } from './usage.ts';
import { WAITING_LISTS } from './waiting-lists.ts';

const MAIN = `
local function each(list) return ipairs(list or {}) end

-- What frees room comes first, so that the same run can hand it out again.
for _, limits in each(request.limits) do setLimits(unpack(limits)) end
for _, speed in each(request.speed) do setSpeed(unpack(speed)) end
for _, entry in each(request.cancelReservation) do removeSlot('reserved', entry) end
for _, slot in each(request.renew) do renewSlot(slot) end
for _, slot in each(request.started) do recordStart(slot) end
for _, slot in each(request.release) do releaseSlot(slot) end
for _, job in each(request.remove) do removeJob(job) end
for _, entry in each(request.removeUnlessListed) do removeUnlessListed(entry) end
if request.heartbeat then
  freeExpiredSlots()
  if mustEvict() then evictJobs() end
end

local granted, made = {}, {}
for _, slot in each(request.acquire) do
  if acquireSlot(slot) then granted[#granted + 1] = slot end
end
for index, offered in each(request.offer) do made[index] = offer(unpack(offered)) and '1' or '0' end
for _, id in each(request.bookmarkStart) do bookmarkStart(id) end
for _, refill in each(request.finishRefill) do finishRefill(unpack(refill)) end

listJobsFallenDue()
loadEndpointsWithDueTimers()
local reservedBefore = total.reserved
local finished = serveWaitingLists()
setUnplacedAside()
for _, endpoint in pairs(loadedEndpoints) do scheduleRefill(endpoint) end
local leases = request.leaseRefills and leaseRefills() or {}
if total.reserved > reservedBefore then jobs.wakeWorker() end
saveEndpoints()
saveShares()
return { granted, table.concat(made), leases, finished and msUntilNextTimer() or 0, #dueRefills(1), reportUsage(), jobsBefore }
`;

/**
 * The gate decides when a delivery may be sent. It keeps each endpoint within its own limits, shares the workers among
 * workspaces, and keeps Redis from filling up. It is one script for each shard, so that all workers see the same state. Each part uses
 * only the parts before it.
 *
 * Without the gate, one endpoint's backlog would fill BullMQ's single queue, and all others would wait behind it.
 * So an *entry* for each job joins its endpoint's *waiting list*. When the endpoint has room, the gate *reserves* a
 * *slot* for the first entry and hands its job to the workers. The worker that gets the job *acquires* the slot for the
 * attempt, and then releases it. Slots expire, so a dead worker keeps none.
 *
 * ARGV: the prefix of the gate's keys; the merged requests as JSON. gate-request.ts describes those, and gate.ts the result.
 */
export const GATE_SCRIPT = [
  KEYS_AND_TIME,
  ENDPOINTS,
  RATE_LIMIT,
  SHARES,
  USAGE,
  BUDGET,
  SLOTS,
  MEMORY,
  REFILLS,
  WAITING_LISTS,
  TURNS,
  MAIN,
].join('');
