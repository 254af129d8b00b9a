-- A hint says that a request to change an object was admitted. The change may never be stored, and anybody can forge a
-- review. So a hint only leaves a note of who asked, for the next run to pick up, and sets a short timer if no run is
-- coming anyway. Such timers come out of a small allowance, which is paid back when the watch confirms the change.
local lanes = require('lanes')
local objects = require('objects')
local store = require('store')
local versions = require('versions')

local keys, now = store.keys, store.now
local hints = {}

local DELAY_MS, KEPT_MS = 2000, 60000
local ALLOWANCE, ALLOWANCE_MS = 30, 60000

local function unconfirmed() return tonumber(redis.call('GET', keys.unconfirmedHints)) or 0 end

local function wantsTimer(hint)
  local key = hint.key
  if objects.isRunning(key) or lanes.has(key) or objects.isFailing(key) then return false end
  if (tonumber(redis.call('ZSCORE', keys.timers, key)) or math.huge) <= now + DELAY_MS then return false end
  if not hint.replaces then return not objects.hasRun(key) end
  local known = objects.known(key, hint.ref)
  return known ~= nil and known.version ~= nil and not versions.isNewer(known.version, hint.replaces)
end

function hints.add(hint)
  local earlier = redis.call('GET', keys.hint(hint.key))
  local timer = wantsTimer(hint) and unconfirmed() < ALLOWANCE
  local note = { ref = hint.ref, by = hint.by, timed = timer or (earlier and cjson.decode(earlier).timed) }
  redis.call('SET', keys.hint(hint.key), cjson.encode(note), 'PX', KEPT_MS)
  if not timer then return end
  redis.call('SET', keys.unconfirmedHints, 0, 'NX', 'PX', ALLOWANCE_MS)
  redis.call('INCR', keys.unconfirmedHints)
  redis.call('ZADD', keys.timers, now + DELAY_MS, hint.key)
end

-- At the start of a run: the note as a cause, if it explains the run.
function hints.take(key)
  local text = redis.call('GETDEL', keys.hint(key))
  if not text then return nil end
  local note = cjson.decode(text)
  local confirmed = redis.call('HEXISTS', keys.causes(key), note.ref) == 1
  if confirmed and note.timed and unconfirmed() > 0 then redis.call('DECR', keys.unconfirmedHints) end
  if confirmed or note.timed then return cjson.encode({ type = 'admission', by = note.by, at = now }) end
  return nil
end

return hints
