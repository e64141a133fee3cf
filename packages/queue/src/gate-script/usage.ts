/**
 * All shards draw on the same workers, and a script sees only its own shard. So each run reports what this shard uses,
 * and workers, which hear from every shard, pass on the sum of the others. Each heartbeat stores it for other processes.
 *
 * A shard that holds much would hand each freed slot out again before any other heard of it. So a shard also reports,
 * for each speed, that it is starved: it was refused although it has less than an equal part. The others then keep to
 * theirs.
 */
export const USAGE = `
local USAGE_FIELDS = { 'slots', 'kib', 'reserved', 'slowSlots', 'slowKib', 'quick', 'untried', 'slow' }
local elsewhere, starved = {}, {}
do
  local numbers = request.elsewhere
  if numbers then
    if request.heartbeat then call('SET', ELSEWHERE, cjson.encode(numbers), 'PX', EXPIRY_MS) end
  elseif request.shards > 1 then
    numbers = cjson.decode(call('GET', ELSEWHERE) or '[]')
  end
  for index, name in ipairs(USAGE_FIELDS) do elsewhere[name] = numbers and numbers[index] or 0 end
end

-- Two ways to get from this shard's number to that of all shards.
local function asReported(own, name) return own + elsewhere[name] end
local function ifAllWereAlike(own) return own * request.shards end

local function reportUsage()
  if request.shards == 1 then return {} end
  return { total.reserved + total.acquired, total.kib, total.reserved + total.bulk, slowTotal.slots, slowTotal.kib,
    starved.quick or 0, starved.untried or 0, starved.slow or 0 }
end
`;
