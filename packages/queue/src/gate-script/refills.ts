/**
 * What did not fit in an endpoint's window waits in Postgres alone. The endpoint's bookmark says where: every pending
 * delivery that was refused a job is at or after it, in order of due time and id. When the entries ahead of the
 * bookmark run low, a process leases a refill, reads on from there, offers what it finds, and finishes the refill.
 *
 * Deliveries are refused while that process reads, and it may die. So a lease moves the bookmark aside,
 * and new refusals start a new one. A lease that is not finished in time is merged back.
 */
export const REFILLS = `
local LOOKAHEAD_MS = 2000 -- a retry is fetched this long before it is due
local LEASE_MS, LEASED_ENDPOINTS, LEASED_ROWS = 10000, 50, 2000

-- The caller's clock gave dueAt and waitMs. Lists go by Redis's clock, so that a difference between the two does no harm.
local function scoreOf(dueAt, waitMs)
  return waitMs > 0 and now + waitMs or math.min(dueAt, now)
end

local function readBookmark(bookmark)
  local dueAt, score, id = string.match(bookmark, '^(%d+) (%d+) (%S*)')
  return tonumber(dueAt), tonumber(score), id
end

local function moveBookmarkBack(endpoint, dueAt, score, id)
  local oldDueAt, _, oldId = readBookmark(endpoint.bookmark)
  if not oldDueAt or dueAt < oldDueAt or (dueAt == oldDueAt and id < oldId) then
    endpoint.bookmark = string.format('%.0f %.0f %s', dueAt, score, id)
  end
end

local function bookmarkStart(id)
  moveBookmarkBack(loadEndpoint(id), 0, 0, '')
end

local function entriesUpTo(endpoint, score)
  return call('ZCOUNT', endpoint.waitingList, '-inf', score)
end

local function scheduleRefill(endpoint)
  local _, score = readBookmark(endpoint.bookmark)
  if not score or endpoint.lease ~= '' then return end
  if entriesUpTo(endpoint, score) <= windowOf(endpoint) / 2 then
    -- A backlog's own age must not put it ahead of other endpoints' refills.
    call('ZADD', REFILLS, 'LT', math.max(score - LOOKAHEAD_MS, now), endpoint.id)
  end
end

local function dueRefills(limit)
  local ids = call('ZRANGEBYSCORE', REFILLS, 0, now, 'LIMIT', 0, limit)
  return #ids > 0 and partOfMemoryUsed() < 1 and ids or {}
end

-- Gives for each: the endpoint, the lease, the due time and id to read from, and how many rows to read.
local function leaseRefills()
  local leases, rows = {}, 0
  for _, id in ipairs(dueRefills(LEASED_ENDPOINTS)) do
    if rows >= LEASED_ROWS then break end
    local endpoint = loadEndpoint(id)
    if endpoint.lease ~= '' then moveBookmarkBack(endpoint, readBookmark(endpoint.lease)) end
    local dueAt, score, fromId = readBookmark(endpoint.bookmark)
    if dueAt then
      -- One row more than fits, so that its refusal leaves the next bookmark.
      local count = math.max(windowOf(endpoint) - entriesUpTo(endpoint, score), 1) + 1
      endpoint.lease, endpoint.bookmark = endpoint.bookmark .. ' ' .. now, ''
      leases[#leases + 1], rows = { id, endpoint.lease, dueAt, fromId, count }, rows + count
      call('ZADD', REFILLS, now + LEASE_MS, id)
    else
      call('ZREM', REFILLS, id)
    end
  end
  return leases
end

-- The rest starts at a due time, its wait and an id, unless the reader came to the end.
local function finishRefill(id, lease, rest)
  local endpoint = loadEndpoint(id)
  if endpoint.lease ~= lease then return end
  endpoint.lease = ''
  call('ZREM', REFILLS, id)
  if rest ~= cjson.null then moveBookmarkBack(endpoint, rest[1], scoreOf(rest[1], rest[2]), rest[3]) end
end
`;
