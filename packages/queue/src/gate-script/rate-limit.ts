/** An endpoint's rate limit, as a sliding window over the slots that it was granted. A rate of 0 means no limit. */
export const RATE_LIMIT = `
local RATE_WINDOW_MS = 1030 -- a little over a second, as a request starts a moment after its grant

-- Whether one more request may start, besides those that are about to.
local function rateAllows(endpoint, aboutToStart)
  if endpoint.rate == 0 then return true end
  call('ZREMRANGEBYSCORE', endpoint.starts, 0, now - RATE_WINDOW_MS)
  return call('ZCARD', endpoint.starts) + aboutToStart < endpoint.rate
end

local function recordStart(endpoint, slot)
  if endpoint.rate == 0 then return end
  call('ZADD', endpoint.starts, now, slot)
  call('PEXPIRE', endpoint.starts, 2 * RATE_WINDOW_MS)
end

local function setRateTimer(endpoint)
  local oldest = call('ZRANGE', endpoint.starts, 0, 0, 'WITHSCORES')[2]
  if oldest then call('ZADD', TIMERS, oldest + RATE_WINDOW_MS, endpoint.id) end
end
`;
