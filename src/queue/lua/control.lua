-- What decides whether a controller's runs may start: its pause, its current release and its rate limit.
local store = require('store')
local versions = require('versions')

local keys, now = store.keys, store.now
local control = {}

-- A pause's version is soon forgotten, because restoring etcd can set versions back.
local PAUSE_VERSION_MS = 5000
-- The stamps of a call lie within this much of its start.
local LONGEST_CALL_MS = 1000

local values = {}
for name, value in store.entries(redis.call('HGETALL', keys.control)) do values[name] = value end

function control.get(name) return values[name] end

function control.number(name) return tonumber(values[name]) or 0 end

function control.set(name, value)
  values[name] = value
  if value then redis.call('HSET', keys.control, name, value) else redis.call('HDEL', keys.control, name) end
end

-- Call it before anything takes a stamp or writes.
function control.noteTime()
  local setBackMs = control.number('updatedAt') - now
  -- A full Redis refuses only a script's first write. It must refuse this one, so that no run starts that cannot be recorded.
  control.set('updatedAt', now)
  if setBackMs > 0 then
    control.set('stampLeadMs', control.number('stampLeadMs') + setBackMs + LONGEST_CALL_MS)
    for _, name in ipairs({ 'sweptAt', 'jobsAt', 'resyncPageAt', 'pauseAt' }) do control.set(name, nil) end
  end
  store.leadStampsBy(control.number('stampLeadMs'))
end

-- The record of a pause is in the API server. Gateways repeat it here, and one that has seen less than another is ignored.
function control.pause(state)
  local known = now - control.number('pauseAt') < PAUSE_VERSION_MS and values.pauseVersion
  if known and versions.isNewer(known, state.version) then return end
  control.set('pauseVersion', state.version)
  control.set('pauseAt', now)
  control.set('paused', state.paused and 1 or nil)
end

-- Replaces the record of releases if it is still `expected`, and returns what is stored. releases.ts has the rules.
function control.setRelease(change)
  local stored = redis.call('GET', keys.release)
  if stored ~= (change.expected or false) then return stored end
  redis.call('SET', keys.release, change.record)
  if values.version ~= change.version then
    control.set('version', change.version)
    control.set('rolloutCursor', '0')
  end
  return change.record
end

function control.isOpen()
  if values.paused then return false end
  local closedUntil = control.number('closedUntil')
  if closedUntil > now then store.wakeBy(closedUntil) end
  return closedUntil <= now
end

-- Counts a start against a limit of `max` starts in each period.
function control.countStart(rateLimit)
  local inPeriod = control.number('periodEnd') > now
  if not inPeriod then control.set('periodEnd', now + rateLimit.perMs) end
  control.set('periodStarts', inPeriod and control.number('periodStarts') + 1 or 1)
  if values.periodStarts >= rateLimit.max then control.set('closedUntil', values.periodEnd) end
end

return control
