/**
 * The script's input, its clock and its keys.
 *
 * An entry is "<endpoint id> <payload KiB> <job id>". An acquired slot is its entry, a space and a token of the worker's.
 */
export const KEYS_AND_TIME = `
local call = redis.call
local prefix, request = ARGV[1], cjson.decode(ARGV[2])

local RESERVED = prefix .. 'reserved'     -- entries with a reserved slot, by expiry
local ACQUIRED = prefix .. 'acquired'     -- acquired slots, by expiry
local TIMERS = prefix .. 'timers'         -- endpoints that wait for their rate limit, by when they may go on
local WORKERS = prefix .. 'workers'       -- "<worker id> <concurrency>", by expiry
local PAYLOADS = prefix .. 'payloads'     -- "<KiB in all slots> <how many more jobs the reserved ones count as>"
local ENDPOINT = prefix .. 'endpoint:'    -- with an endpoint's id: its limits and counts
local WAITING_LIST = prefix .. 'waiting:' -- with an endpoint's id: its entries, by due time
local STARTS = prefix .. 'starts:'        -- with an endpoint's id: its latest slots, by when their requests started
local TURNS = prefix .. 'turns:'          -- with a group: its workspaces; with a workspace too: that one's endpoints
local SHARES = prefix .. 'shares'         -- how much of the workers each workspace uses
local REFILLS = prefix .. 'refills'       -- endpoints whose waiting list needs more from Postgres, by when
local EVICTING = prefix .. 'evicting'     -- exists while jobs are being removed to make room
local ELSEWHERE = prefix .. 'elsewhere'   -- what the other shards use of the workers

jobs.runEvenIfFull()

-- Redis's clock is the one that all workers share. Workers renew what they hold every second.
local EXPIRY_MS = 8000
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local expiry = string.format('%.0f', now + EXPIRY_MS)
`;
