/**
 * An endpoint's rate limit, as a sliding window over its requests' starts. A rate of 0 means no limit.
 *
 * A request starts some time after its slot was granted, and a busy worker's would bunch up if the grants were counted.
 * So a slot counts from its grant until a second after the worker has said that the request has started.
 */
export const RATE_LIMIT = `
local RATE_WINDOW_MS = 1030 -- a little over a second, as requests take unequal times to reach the endpoint

-- Whether one more request may start, besides those that are about to.
local function rateAllows(endpoint, aboutToStart)
  if endpoint.rate == 0 then return true end
  call('ZREMRANGEBYSCORE', endpoint.starts, 0, now - RATE_WINDOW_MS)
  return call('ZCARD', endpoint.starts) + aboutToStart < endpoint.rate
end

local function expectStart(endpoint, slot)
  if endpoint.rate == 0 then return end
  call('ZADD', endpoint.starts, expiry, slot)
  call('PEXPIRE', endpoint.starts, EXPIRY_MS + RATE_WINDOW_MS)
end

-- A request may wait for longer than a slot lasts unrenewed, as for a Postgres that is down.
local function keepExpectingStart(slot)
  local endpoint = loadEndpoint(string.match(slot, '^%S+'))
  if endpoint.rate > 0 and (tonumber(call('ZSCORE', endpoint.starts, slot)) or 0) > now then expectStart(endpoint, slot) end
end

local function recordStart(slot)
  local endpoint = loadEndpoint(string.match(slot, '^%S+'))
  if endpoint.rate > 0 then call('ZADD', endpoint.starts, 'XX', 'LT', now, slot) end
end

local function setRateTimer(endpoint)
  local oldest = call('ZRANGE', endpoint.starts, 0, 0, 'WITHSCORES')[2]
  if oldest then call('ZADD', TIMERS, oldest + RATE_WINDOW_MS, endpoint.id) end
end
`;
