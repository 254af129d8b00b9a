-- Where due keys wait. A key is in one lane at most:
--
--   changes    something woke the object
--   timers     its requeue, period or retry has come due
--   backlog    a pass over many objects reached it
--   suspects   workers have died while it ran, so it must run apart (see runs.lua)
--
-- A lane is a ring of flows, which are served one after another, and a flow is a first-in, first-out queue of keys.
-- Each namespace has its own flows, so that a flood in one does not hold up the others.
local control = require('control')
local store = require('store')

local keys, now = store.keys, store.now
local lanes = {}

-- A key only ever moves to a lane of a lower rank.
local RANKS = { suspects = 0, changes = 1, timers = 2, backlog = 3 }
local BY_PRIORITY = { 'changes', 'timers', 'backlog' }
-- Of every eight starts, the backlog has first claim on one and timers on two.
local FIRST_CLAIMS = { [0] = 'backlog', [3] = 'timers', [6] = 'timers' }
local TIMERS_PER_STEP = 200

function lanes.has(key) return redis.call('HEXISTS', keys.queued, key) == 1 end

local function laneOf(flow) return flow:match('^[^/]*') end

local function namespaceOf(flow) return flow:match('^[^/]*/([^/]*)') end

local function leave(key, flow)
  redis.call('ZREM', keys.flow(flow), key)
  if redis.call('EXISTS', keys.flow(flow)) == 0 then redis.call('ZREM', keys.lane(laneOf(flow)), flow) end
end

-- `group` gives some of a namespace's keys a flow of their own. With 'first', the key goes ahead of all the others.
function lanes.add(key, lane, group)
  local earlier = redis.call('HGET', keys.queued, key)
  if earlier and RANKS[laneOf(earlier)] <= RANKS[lane] then return end
  if earlier then leave(key, earlier) end
  local flow = lane .. '/' .. (key:match('^([^/]*)/') or '') .. '/' .. (group or '')
  local place = store.stamp()
  redis.call('HSET', keys.queued, key, flow)
  redis.call('ZADD', keys.flow(flow), place, key)
  redis.call('ZADD', keys.lane(lane), 'NX', group == 'first' and 0 or place, flow)
  -- The run would replace the timer anyway. A key in the backlog keeps it, because the backlog may take longer.
  if lane ~= 'backlog' then redis.call('ZREM', keys.timers, key) end
end

-- Moves timers that have come due into their lane. `onDue` is told the key and the time.
function lanes.collectTimers(onDue)
  local due = redis.call('ZRANGEBYSCORE', keys.timers, '-inf', now, 'WITHSCORES', 'LIMIT', 0, TIMERS_PER_STEP)
  for key, at in store.entries(due) do
    redis.call('ZREM', keys.timers, key)
    onDue(key, tonumber(at))
    lanes.add(key, 'timers')
  end
  local next = redis.call('ZRANGE', keys.timers, 0, 0, 'WITHSCORES')[2]
  if next then store.wakeBy(tonumber(next)) end
end

-- The lane's next flow, apart from those of the namespaces in the set `avoid`.
local function nextFlow(lane, avoid)
  local index = 0
  while true do
    local flow = redis.call('ZRANGE', keys.lane(lane), index, index)[1]
    if not (flow and avoid and avoid[namespaceOf(flow)]) then return flow end
    index = index + 1
  end
end

local function anyFlow(avoid)
  for _, lane in ipairs(BY_PRIORITY) do
    local flow = nextFlow(lane, avoid)
    if flow then return flow end
  end
  return nil
end

local function popFrom(flow)
  if not flow then return nil end
  local key = redis.call('ZPOPMIN', keys.flow(flow))[1]
  local lane = keys.lane(laneOf(flow))
  local left = redis.call('ZCARD', keys.flow(flow))
  if left == 0 then
    redis.call('ZREM', lane, flow)
  elseif not flow:find('/first$') then
    redis.call('ZADD', lane, store.stamp(), flow)
  end
  redis.call('HDEL', keys.queued, key)
  if laneOf(flow) == 'backlog' then redis.call('ZREM', keys.timers, key) end
  return key, left
end

-- Takes out the key that should start next, and tells how many are left in its flow.
function lanes.pop(avoid)
  local starts = control.number('starts') + 1
  local claimant = FIRST_CLAIMS[starts % 8]
  local key, left = popFrom(claimant and nextFlow(claimant, avoid) or anyFlow(avoid))
  if key then control.set('starts', starts) end
  return key, left
end

function lanes.popSuspect() return popFrom(nextFlow('suspects')) end

function lanes.hasKeyOutside(avoid) return anyFlow(avoid) ~= nil end

function lanes.hasSuspects() return nextFlow('suspects') ~= nil end

-- How many keys any worker could take.
function lanes.countOrdinary()
  local count = redis.call('HLEN', keys.queued)
  if count == 0 then return 0 end
  for _, flow in ipairs(redis.call('ZRANGE', keys.lane('suspects'), 0, -1)) do
    count = count - redis.call('ZCARD', keys.flow(flow))
  end
  return count
end

return lanes
