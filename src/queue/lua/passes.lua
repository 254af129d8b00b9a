-- Passes over all of a controller's objects, which take one page at a time.
local control = require('control')
local objects = require('objects')
local requests = require('requests')
local store = require('store')

local now = store.now
local passes = {}

-- As in controller-runtime. It repairs nothing that the guarantees cover, only what a handler forgot to ask for.
local RESYNC_MS = 10 * 60 * 60 * 1000
local RESYNC_SPREAD_MS = 60 * 60 * 1000
local RESYNC_PAGE_EVERY_MS = 1000

-- Requests the objects of one page for which `isDue` holds, and returns the next cursor.
local function step(cursor, count, type, isDue)
  local page = redis.call('HSCAN', store.keys.results, cursor, 'COUNT', count)
  for key, summary in store.entries(page[2]) do
    -- A run that is under way is judged when it ends.
    if isDue(key, cjson.decode(summary)) and not objects.isRunning(key) then requests.request(key, { type = type }) end
  end
  return page[1]
end

local function ranOtherCode(_, summary) return summary.version ~= control.get('version') end

local function ranLongAgo(key, summary)
  if summary.isTask then return false end
  local overdueMs = now - summary.at - RESYNC_MS
  return overdueMs > 0 and overdueMs > tonumber(redis.sha1hex(key):sub(1, 7), 16) % RESYNC_SPREAD_MS
end

function passes.continue()
  local cursor = control.get('rolloutCursor')
  if cursor then
    cursor = step(cursor, 500, 'rollout', ranOtherCode)
    control.set('rolloutCursor', cursor ~= '0' and cursor or nil)
  elseif now - control.number('resyncPageAt') >= RESYNC_PAGE_EVERY_MS then
    control.set('resyncPageAt', now)
    control.set('resyncCursor', step(control.get('resyncCursor') or '0', 50, 'resync', ranLongAgo))
  end
end

return passes
