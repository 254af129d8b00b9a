/**
 * Where requests wait. BullMQ holds only a short window of run jobs, which are never delayed or prioritized, so merging
 * a change into one cannot make the change late. Everything else waits in one of three sorted sets:
 *
 *   changes   taken in turn by namespace
 *   timers    one per object, by due time
 *   backlog   start-up, resync and rollout passes
 *
 * A key that leaves them is in `offered` until its run begins and in `running` until it ends. So at every moment some
 * set holds it, and a process that dies between two steps repeats work but loses none.
 */
export const lanes = /* lua */ `
local REOFFER_MS = 2000
local MAX_CAUSES = 16
local offers, urgent = {}, {}

local function noteCause(key, cause, running)
  -- A request from an object must not merge with a change to it, which may prove to be an echo.
  local causes, field = base .. 'causes:' .. key, cause.version and cause.ref or cause.type .. (cause.ref or '')
  local earlier = call('HGET', causes, field)
  if earlier then
    earlier = cjson.decode(earlier)
    if earlier.version and cause.version and not newer(cause.version, earlier.version) then return end
    cause.at, cause.verify = earlier.at, cause.verify or earlier.verify
    if earlier.type == 'edit' then cause.type = 'edit' end
  elseif not running and cause.ref and cause.type ~= 'edit' and call('HLEN', causes) >= MAX_CAUSES then
    return -- The run is already certain, and these only explain it.
  end
  cause.at = cause.at or now
  call('HSET', causes, field, cjson.encode(cause))
end

local function isQueued(key)
  return call('ZSCORE', base .. 'offered', key) or call('ZSCORE', base .. 'changes', key)
end

-- Fair queuing: a flow's next turn is one after its last, or after the head of the lane if that is later.
-- New objects are a flow of their own, so a flood of them does not hold up an edit in the same namespace either.
local function queueChange(key, isNew)
  if isQueued(key) then return end
  call('ZREM', base .. 'backlog', key)
  -- The run would drop its timer anyway. Until then, one that came due would count the object twice.
  call('ZREM', base .. 'timers', key)
  local flow = (key:match('^(.*)/') or '') .. (isNew and '+' or '')
  local head = call('ZRANGE', base .. 'changes', 0, 0, 'WITHSCORES')[2]
  if not head then call('DEL', base .. 'turns') end
  local last = tonumber(call('HGET', base .. 'turns', flow)) or 0
  local turn = math.max(tonumber(head) or 0, last) + 1
  call('HSET', base .. 'turns', flow, turn)
  -- A flow with nothing waiting passes the window too, which others have filled. It cannot again until the lane moves.
  if head and last < tonumber(head) and not isPaused() and call('ZCARD', base .. 'offered') < 3 * window then
    call('ZADD', base .. 'offered', now, key)
    urgent[#urgent + 1] = key
  else
    call('ZADD', base .. 'changes', turn, key)
  end
end

local function queueBacklog(key, rank)
  if not isQueued(key) then call('ZADD', base .. 'backlog', 'LT', rank or now, key) end
end

-- Of every eight starts that are contested, the backlog gets one and timers get two.
local SHARES = { [0] = 'backlog', [3] = 'timers', [6] = 'timers' }

local function offer()
  if isPaused() then return end
  local offered = call('ZCARD', base .. 'offered')
  local left = {
    changes = call('ZCARD', base .. 'changes'),
    timers = call('ZCOUNT', base .. 'timers', '-inf', now),
    backlog = call('ZCARD', base .. 'backlog'),
  }
  -- Changes may use twice the window, so that they need not wait for backlog to make room.
  while offered < (left.changes > 0 and 2 * window or window) do
    local lane = (left.changes > 0 and 'changes') or (left.timers > 0 and 'timers') or (left.backlog > 0 and 'backlog')
    if not lane then break end
    if left[lane] < left.changes + left.timers + left.backlog then
      local share = SHARES[call('INCR', base .. 'starts') % 8]
      if share and left[share] > 0 then lane = share end
    end
    left[lane] = left[lane] - 1
    local entry = call('ZPOPMIN', base .. lane)
    local key = entry[1]
    if lane == 'timers' then
      noteCause(key, { type = call('SISMEMBER', base .. 'failing', key) == 1 and 'retry' or 'timer', at = tonumber(entry[2]) })
    end
    if call('ZADD', base .. 'offered', 'NX', now, key) == 1 then
      offered = offered + 1
      offers[#offers + 1] = key
    end
  end
  if left.changes == 0 then call('DEL', base .. 'turns') end
end

-- Offers again what may have lost its job. BullMQ merges the offer if the job is still there.
local function reoffer()
  if isPaused() then return end
  for _, key in ipairs(call('ZRANGEBYSCORE', base .. 'offered', '-inf', now - REOFFER_MS)) do
    call('ZADD', base .. 'offered', now, key)
    offers[#offers + 1] = key
  end
  if not call('SET', base .. 'checked', 1, 'NX', 'PX', REOFFER_MS) then return end
  local running = call('HGETALL', base .. 'running')
  for i = 1, #running, 2 do
    local job, token = running[i + 1]:match('^(%S+) (.*)$')
    if call('GET', jobs .. job .. ':lock') ~= token then offers[#offers + 1] = running[i] end
  end
end
`;
