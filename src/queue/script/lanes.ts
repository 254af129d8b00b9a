/**
 * Where requests wait. The next key is chosen only when a worker is free to run it, from one of three sorted sets:
 *
 *   changes   taken in turn by namespace
 *   timers    one per object, by due time
 *   backlog   start-up, resync and rollout passes
 *
 * A key that leaves them is in `running` until its run is recorded, so a process that dies repeats work but loses none.
 */
export const lanes = /* lua */ `
local MAX_CAUSES = 16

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

local function isQueued(key) return call('ZSCORE', base .. 'changes', key) end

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
  call('ZADD', base .. 'changes', turn, key)
end

local function queueFirst(key)
  local head = call('ZRANGE', base .. 'changes', 0, 0, 'WITHSCORES')[2]
  call('ZADD', base .. 'changes', (tonumber(head) or 1) - 1, key)
end

local function queueBacklog(key, rank)
  if not isQueued(key) then call('ZADD', base .. 'backlog', 'LT', rank or now, key) end
end

-- Of every eight starts that are contested, the backlog gets one and timers get two.
local SHARES = { [0] = 'backlog', [3] = 'timers', [6] = 'timers' }

local function dueByLane()
  local due = {
    changes = call('ZCARD', base .. 'changes'),
    timers = call('ZCOUNT', base .. 'timers', '-inf', now),
    backlog = call('ZCARD', base .. 'backlog'),
  }
  return due, due.changes + due.timers + due.backlog
end

-- Takes the key that should start next out of every lane.
local function popKey()
  local due, total = dueByLane()
  if total == 0 then return end
  local lane = (due.changes > 0 and 'changes') or (due.timers > 0 and 'timers') or 'backlog'
  if due[lane] < total then
    local share = SHARES[call('INCR', base .. 'starts') % 8]
    if share and due[share] > 0 then lane = share end
  end
  local key, score = unpack(call('ZPOPMIN', base .. lane))
  if lane == 'timers' then
    noteCause(key, { type = call('SISMEMBER', base .. 'failing', key) == 1 and 'retry' or 'timer', at = tonumber(score) })
  else
    call('ZREM', base .. 'timers', key)
  end
  for other, count in pairs(due) do
    if count > 0 and other ~= lane and other ~= 'timers' then call('ZREM', base .. other, key) end
  end
  if lane == 'changes' and due.changes == 1 then call('DEL', base .. 'turns') end
  return key
end
`;
