-- The script that reads a controller's queue. It writes nothing, so it works on a full Redis too. inspector.ts calls it,
-- and the `decode` functions of codec.ts read its replies.
local control = require('control')
local dispatch = require('dispatch')
local lanes = require('lanes')
local members = require('members')
local objects = require('objects')
local store = require('store')

local keys, now = store.keys, store.now
local operations = {}

local PAGE = 2000

function operations.status()
  local dueTimers = redis.call('ZCOUNT', keys.timers, '-inf', now)
  return {
    now,
    redis.call('HLEN', keys.queued) + dueTimers,
    redis.call('HLEN', keys.running),
    redis.call('ZCARD', keys.timers) - dueTimers,
    redis.call('SCARD', keys.failing),
    control.get('paused') ~= nil,
    (members.list()),
    redis.call('GET', keys.release),
  }
end

function operations.state(key)
  return {
    redis.call('HGET', keys.running, key),
    lanes.has(key),
    redis.call('ZSCORE', keys.timers, key),
    redis.call('HGET', keys.results, key),
  }
end

function operations.record(key)
  local object = objects.load(key)
  return { operations.state(key), objects.observed(object), object.delivered or false }
end

function operations.causes(key) return redis.call('HVALS', keys.causes(key)) end

function operations.history(key) return redis.call('LRANGE', keys.history(key), 0, -1) end

function operations.activity(afterId) return redis.call('XRANGE', keys.activity, '(' .. afterId, '+') end

local SCANS = { queued = 'HSCAN', running = 'HSCAN', results = 'HSCAN', failing = 'SSCAN' }

function operations.scan(page) return redis.call(SCANS[page.of], keys[page.of], page.cursor, 'COUNT', PAGE) end

-- As `scan`, without the values of a hash.
function operations.scanKeys(page)
  local reply, names = operations.scan(page), {}
  for key in store.entries(reply[2]) do names[#names + 1] = key end
  return { reply[1], names }
end

-- Timers leave from the front, so pages go from the back and miss none that stays.
function operations.scanDueTimers(page)
  local due = redis.call('ZCOUNT', keys.timers, '-inf', page.now)
  local left = page.cursor == '0' and due or math.min(due, tonumber(page.cursor))
  local from = math.max(0, left - PAGE)
  return { tostring(from), left > 0 and redis.call('ZRANGE', keys.timers, from, left - 1) or {} }
end

local function lastRuns(names, results)
  return { names, results, #names > 0 and redis.call('ZMSCORE', keys.timers, unpack(names)) or {} }
end

function operations.lastRunsOf(names)
  return lastRuns(names, #names > 0 and redis.call('HMGET', keys.results, unpack(names)) or {})
end

function operations.scanLastRuns(page)
  local reply, names, results = redis.call('HSCAN', keys.results, page.cursor, 'COUNT', PAGE), {}, {}
  for key, result in store.entries(reply[2]) do names[#names + 1], results[#results + 1] = key, result end
  return { reply[1], lastRuns(names, results) }
end

-- The index of histories has the time of each object's last run, and drops the oldest. So it is complete since any
-- moment that it has an entry from before. Otherwise this returns nothing.
function operations.runsSince(since)
  if redis.call('ZCOUNT', keys.histories, '-inf', since - 1) == 0 then return nil end
  local names = redis.call('ZRANGEBYSCORE', keys.histories, since, '+inf', 'LIMIT', 0, PAGE)
  local hasMore = #names == PAGE
  local reached = hasMore and tonumber(redis.call('ZSCORE', keys.histories, names[PAGE])) or now
  return { operations.lastRunsOf(names), reached, hasMore, redis.call('HLEN', keys.results) }
end

return dispatch(operations)
