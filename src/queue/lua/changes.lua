-- What a gateway tells the queue: watch events, and what it found changed while nobody watched.
local control = require('control')
local lanes = require('lanes')
local objects = require('objects')
local requests = require('requests')
local store = require('store')
local subscriptions = require('subscriptions')

local keys = store.keys
local changes = {}

local COUNT_KEPT_S = 600
-- Time for every process to reconnect, and to put back what it remembers.
local SETTLING_MS = 2000

local function causeOf(change, type)
  return {
    type = type,
    ref = change.ref,
    version = change.version,
    deleted = change.deleted,
    statusOnly = change.statusOnly,
    pause = change.pause,
    deleting = change.deleting,
    by = change.by,
    trace = change.trace,
  }
end

-- A change that wakes nobody moves the delivered version only from the one before it. Otherwise it would hide an
-- earlier change that was missed.
local function passQuietly(key, field, change)
  if change.previous and objects.get(key, field) == change.previous then objects.set(key, field, change.version) end
end

-- An owner outside the selection is told only if it may have run, as the gateway's view of the selection can lag.
local function listens(owner, change)
  for _, key in ipairs(change.unselected or {}) do
    if key == owner then return objects.hasRun(owner) or objects.isRunning(owner) end
  end
  return owner ~= nil
end

local function tellOwners(change)
  local field = objects.field('child', change.ref)
  if listens(change.formerOwner, change) then
    objects.set(change.formerOwner, field, nil)
    requests.request(change.formerOwner, causeOf(change, 'child'))
  end
  if not listens(change.owner, change) or change.owner == change.key then return end
  if change.ignored then return passQuietly(change.owner, field, change) end
  objects.set(change.owner, field, change.version)
  requests.request(change.owner, causeOf(change, 'child'))
end

function changes.change(change)
  if change.statusWakes then
    -- It is no edit, which would reset the backoff and end a fight between two writers of the status.
    requests.request(change.key, causeOf(change, 'read'))
    passQuietly(change.key, 'delivered', change)
  elseif change.key and change.statusOnly then
    passQuietly(change.key, 'delivered', change)
  elseif change.key then
    requests.request(change.key, causeOf(change, 'edit'))
    if not change.deleted then objects.set(change.key, 'delivered', change.version) end
  end
  tellOwners(change)
  if not change.ignored then subscriptions.publish(change, causeOf(change)) end
end

-- Changes may have been missed, so no reply from before now serves a run. Returns what the last whole resync watched.
function changes.beginResync()
  control.set('resyncedAt', store.stamp())
  return control.get('watches')
end

function changes.endResync(resync) control.set('watches', resync.watches) end

-- Takes a `Correction` of records.ts.
function changes.correct(correction)
  local key, run = correction.key, correction.run
  objects.set(key, 'delivered', correction.version)
  for ref, version in pairs(correction.children) do objects.set(key, objects.field('child', ref), version or nil) end
  for _, ref in ipairs(correction.outdated) do objects.set(key, objects.field('known', ref), nil) end
  if not run then return end
  local running = objects.isRunning(key)
  -- A run that is under way will store what it knows, which may be what was just found to be outdated.
  local cause = { type = 'resync', verify = correction.verify or running or nil }
  objects.noteCause(key, cause, running, tonumber(control.get('resyncedAt')))
  if not running then lanes.add(key, run == 'missed' and 'changes' or 'backlog', run) end
end

-- Returns the gateway's previous count. If that is not the one which it sent last, Redis has lost writes.
function changes.count(counter)
  local previous = tonumber(redis.call('SET', keys.gateway(counter.id), counter.number, 'EX', COUNT_KEPT_S, 'GET')) or 0
  -- The record of releases may be lost too. A worker that has only just started could be an old one, and not know it.
  if counter.expected and previous < counter.expected then control.set('closedUntil', store.now + SETTLING_MS) end
  return previous
end

return changes
