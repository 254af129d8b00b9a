-- What is kept of each reconciled object between its runs. Its hash has these fields:
--
--   known REF       what its last run saw of an object, itself included: a `Known` of records.ts
--   child REF       the version of an object that it owns, as last delivered by a gateway
--   topic TOPIC     a subscription, with what a list held: a `Listed` of records.ts
--   delivered       its own version, as last delivered by a gateway
--   requestedAt     the stamp of its latest request, or of the end of its last run if that is later
--   interruptions   how many of its runs in a row went down with their worker
--   blamed          the job of the latest such run
--   culprit         set if that run was kept apart from the other suspects
--   hold            while it is in a fight, which changes must wait and until when
local control = require('control')
local store = require('store')
local versions = require('versions')

local keys = store.keys
local objects = {}

local MAX_CAUSES = 16

function objects.isRunning(key) return redis.call('HEXISTS', keys.running, key) == 1 end

function objects.hasRun(key) return redis.call('HEXISTS', keys.results, key) == 1 end

function objects.isFailing(key) return redis.call('SISMEMBER', keys.failing, key) == 1 end

function objects.get(key, field) return redis.call('HGET', keys.object(key), field) end

function objects.set(key, field, value)
  if value then redis.call('HSET', keys.object(key), field, value) else redis.call('HDEL', keys.object(key), field) end
end

-- For the fields that are about another object or a topic. `sort` is 'known', 'child' or 'topic'.
function objects.field(sort, name) return sort .. ' ' .. name end

function objects.known(key, ref) return store.readJson(keys.object(key), objects.field('known', ref)) end

-- The whole hash. Under each sort is a list of the form name, value, name, value.
function objects.load(key)
  local object = { known = {}, child = {}, topic = {} }
  local fields = redis.call('HGETALL', keys.object(key))
  store.allowance = store.allowance - #fields / 2
  for field, value in store.entries(fields) do
    local sort, name = field:match('^(%a+) (.*)$')
    if sort then
      table.insert(object[sort], name)
      table.insert(object[sort], value)
    else
      object[field] = value
    end
  end
  return object
end

-- The form that `decodeObserved` in codec.ts reads.
function objects.observed(object) return { object.known, object.child, object.topic } end

-- Notes why the object must run. During a run, every cause is kept, because each is judged when the run ends.
-- Objects that were all requested at one earlier moment can share the replies that have been sent since then.
function objects.noteCause(key, cause, running, requestedAt)
  -- An object with no record may have had a run that found it gone, and must not come back from an older reply.
  local before = requestedAt and (tonumber(objects.get(key, 'requestedAt')) or control.number('forgotAt')) or 0
  objects.set(key, 'requestedAt', math.max(before, requestedAt or store.stamp()))
  local causes = keys.causes(key)
  -- A request from an object must not merge with a change to it, which may prove to be an echo.
  local field = cause.version and cause.ref or cause.type .. (cause.ref or '')
  local earlier = store.readJson(causes, field)
  if earlier then
    if earlier.version and cause.version and not versions.isNewer(cause.version, earlier.version) then return end
    cause.at, cause.verify = earlier.at, cause.verify or earlier.verify
    cause.statusOnly = cause.statusOnly and earlier.statusOnly
    -- A later pause or change of status must not pass for the edit, or hide it.
    if earlier.type == 'edit' and (cause.type ~= 'edit' or (cause.pause and not earlier.pause)) then
      cause.type, cause.by, cause.pause, cause.deleting = 'edit', earlier.by, earlier.pause, earlier.deleting
    end
  elseif not running and cause.ref and cause.type ~= 'edit' and redis.call('HLEN', causes) >= MAX_CAUSES then
    -- The run is already certain, and further causes would only explain it.
    return
  end
  cause.at = cause.at or store.now
  redis.call('HSET', causes, field, cjson.encode(cause))
end

return objects
