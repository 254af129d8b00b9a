-- How a cause becomes a place in a lane.
local echo = require('echo')
local history = require('history')
local lanes = require('lanes')
local objects = require('objects')
local store = require('store')

local keys = store.keys
local requests = {}

local BACKLOG_CAUSES = { resync = true, rollout = true }

-- Until when a change must wait, if it is the next blow in a fight that the object is backing off from.
local function heldUntil(key, cause)
  local hold = (cause.type == 'child' or cause.type == 'read') and store.readJson(keys.object(key), 'hold')
  if not hold or hold.at <= store.now then return nil end
  if hold.siblings and cause.type == 'read' and cause.statusOnly then return hold.at end
  -- A cause without a version stands for several changes, and its ref names only the last.
  if not cause.version then return nil end
  local kind = cause.ref:match('^[^/]*')
  for _, held in ipairs(hold.refs) do
    if held == cause.ref or held == kind then return hold.at end
  end
  return nil
end

-- Queues an object whose cause has been noted. Returns false if it has to wait.
function requests.queue(key, cause, group)
  local held = heldUntil(key, cause)
  if not held then
    lanes.add(key, BACKLOG_CAUSES[cause.type] and 'backlog' or 'changes', group)
  elseif not lanes.has(key) then
    redis.call('ZADD', keys.timers, 'LT', held, key)
  end
  return not held
end

-- Returns whether a run is now sure to start soon after this moment. `requestedAt` is for a request that was made earlier.
function requests.request(key, cause, requestedAt)
  if objects.isRunning(key) then
    objects.noteCause(key, cause, true)
    return cause.version == nil
  end
  local isNew = not objects.hasRun(key)
  if isNew and cause.deleted and not lanes.has(key) then
    -- Its history was kept while the finalizers of others held it.
    if cause.type == 'edit' then history.forget(key) end
    return false
  end
  if not echo.isNews(key, cause) then return false end
  objects.noteCause(key, cause, false, requestedAt)
  -- New objects have a flow of their own, so that a flood of them does not hold up an edit in the same namespace.
  return requests.queue(key, cause, isNew and 'new' or nil)
end

-- A timer counts as requested at the moment when it was due.
function requests.collectTimers()
  lanes.collectTimers(function(key, at)
    objects.noteCause(key, { type = objects.isFailing(key) and 'retry' or 'timer', at = at }, false, store.stampAt(at))
  end)
end

return requests
