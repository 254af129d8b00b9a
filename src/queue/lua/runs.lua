-- The start and end of a run. A key stays among its worker's runs until the run is recorded, so a process that dies
-- repeats work and loses none. Each call names its run by worker, job and sequence number, which fences off a worker
-- that has lost its lease, and tells a command that was sent twice from the next one.
--
-- An object whose runs went down with their worker twice in a row is a suspect. A worker runs one suspect at a time,
-- so if it dies again, that one is the culprit and the others are cleared. They are cleared too when suspects have run
-- for minutes with no crash, as there may be no culprit, and slow handlers would take hours one by one.
local control = require('control')
local echo = require('echo')
local history = require('history')
local hints = require('hints')
local jobs = require('jobs')
local lanes = require('lanes')
local objects = require('objects')
local requests = require('requests')
local store = require('store')
local subscriptions = require('subscriptions')

local keys, now = store.keys, store.now
local runs = {}

local SUSPECT_INTERRUPTIONS = 2
local TRIALS_MS = 5 * 60 * 1000

local function runOf(worker, job) return store.readJson(keys.runsOf(worker), job) end

local function heldBy(id)
  local run = runOf(id.worker, id.job)
  return run and run.sequence == id.sequence and run or nil
end

local function release(worker, job, key)
  redis.call('HDEL', keys.runsOf(worker), job)
  redis.call('HDEL', keys.running, key)
end

local function interruptionsOf(key) return tonumber(objects.get(key, 'interruptions')) or 0 end

local function clearSuspects()
  control.set('triedMs', nil)
  for key in lanes.popSuspect do
    objects.set(key, 'interruptions', SUSPECT_INTERRUPTIONS - 1)
    lanes.add(key, 'changes', 'first')
  end
end

-- A suspect has run apart, and its worker lives.
local function noteTrial(key)
  local triedMs = control.number('triedMs') + now - tonumber(redis.call('HGET', keys.running, key))
  if triedMs < TRIALS_MS and lanes.hasSuspects() then control.set('triedMs', triedMs) else clearSuspects() end
end

-- Puts a run that will never be recorded at the head of the queue.
local function interrupt(worker, job, run, died)
  local key = run.key
  release(worker, job, key)
  objects.noteCause(key, { type = 'interrupted', verify = true }, true)
  lanes.add(key, 'changes', 'first')
  if not died then return end
  -- The others are cleared only the first time. Later, they may be culprits too, which are waiting to try again.
  if run.apart and interruptionsOf(key) == SUSPECT_INTERRUPTIONS then clearSuspects() end
  objects.set(key, 'interruptions', interruptionsOf(key) + 1)
  objects.set(key, 'blamed', job)
  objects.set(key, 'culprit', run.apart and 1 or nil)
end

-- Interrupts the worker's runs, except those of the jobs in `kept`.
function runs.interruptAll(worker, died, kept)
  for job, run in store.entries(redis.call('HGETALL', keys.runsOf(worker))) do
    if not (kept and kept[job]) then interrupt(worker, job, cjson.decode(run), died) end
  end
end

-- A failover can lose the record of a run's start, or of its end. `held` has the sequence number of each of the
-- worker's jobs, or 0 while it has no run. Returns the jobs whose run Redis does not know.
function runs.compare(worker, held)
  runs.interruptAll(worker, false, held)
  local unknown = {}
  for job, sequence in pairs(held) do
    local run = sequence > 0 and runOf(worker, job)
    if sequence > 0 and not (run and run.sequence >= sequence) then unknown[#unknown + 1] = job end
  end
  return unknown
end

function runs.setOf(list)
  if not list then return nil end
  local set = {}
  for _, name in ipairs(list) do set[name] = true end
  return set
end

local function mayStart(id)
  return control.isOpen()
    and control.get('version') == id.version
    and redis.call('HEXISTS', keys.leases, id.worker) == 1
    and redis.call('GET', keys.layout) == store.layout
end

local function nextKey(wish)
  if wish.suspect then
    local key = lanes.popSuspect()
    return key, key and objects.load(key)
  end
  local avoid = runs.setOf(wish.avoid)
  while true do
    local key, due = lanes.pop(avoid)
    local object = key and objects.load(key)
    -- A culprit's next run only reports it, which is safe beside others.
    if not key or object.culprit or (tonumber(object.interruptions) or 0) < SUSPECT_INTERRUPTIONS then
      return key, object, due
    end
    lanes.add(key, 'suspects')
  end
end

-- Gives a job the next key, in the form that `decodeRunState` in codec.ts reads. Returns nothing if none may start.
function runs.begin(wish)
  local id = wish.id
  if id.sequence == 1 and not wish.suspect then jobs.arrived() end
  -- A job that asks for a key while it has one has missed the last reply.
  local missed = runOf(id.worker, id.job)
  if missed then interrupt(id.worker, id.job, missed, false) end
  if not mayStart(id) then return nil end
  local key, object, due = nextKey(wish)
  if not key then return nil end

  if wish.rateLimit then control.countStart(wish.rateLimit) end
  redis.call('HSET', keys.running, key, now)
  redis.call('HSET', keys.runsOf(id.worker), id.job, cjson.encode({ key = key, sequence = id.sequence, apart = wish.suspect }))
  local requestedAt = tonumber(object.requestedAt) or store.stamp()
  local freshAfter = math.max(requestedAt, control.number('resyncedAt'))
  for topic in store.entries(object.topic) do freshAfter = math.max(freshAfter, subscriptions.listen(key, topic)) end
  local causes = redis.call('HVALS', keys.causes(key))
  causes[#causes + 1] = hints.take(key)
  redis.call('DEL', keys.causes(key))
  local last = redis.call('HGET', keys.results, key)
  local interruptions = tonumber(object.interruptions) or 0
  local culprit = object.culprit or false
  return { key, causes, last, objects.observed(object), requestedAt, freshAfter, due or 0, interruptions, culprit }
end

-- Returns the stamp of the topic's last change, or nothing if the run is not this worker's any more.
function runs.subscribe(subscription)
  local held = heldBy(subscription.id)
  if not held then return nil end
  objects.set(held.key, objects.field('topic', subscription.topic), '')
  return subscriptions.listen(held.key, subscription.topic)
end

local function forget(key, run)
  for topic in store.entries(objects.load(key).topic) do subscriptions.cancel(key, topic) end
  redis.call('DEL', keys.object(key))
  control.set('forgotAt', store.stamp())
  redis.call('HDEL', keys.results, key)
  redis.call('SREM', keys.failing, key)
  if run.lingers then history.add(key, run.record) else history.forget(key) end
end

local function record(key, run)
  redis.call('HSET', keys.results, key, run.summary)
  redis.call(run.failing and 'SADD' or 'SREM', keys.failing, key)
  for sort, fields in pairs(run.observed) do
    for name, value in pairs(fields) do
      objects.set(key, objects.field(sort, name), value or nil)
      if sort == 'topic' and not value then subscriptions.cancel(key, name) end
    end
  end
  redis.call('HDEL', keys.object(key), 'hold', 'blamed', 'culprit', run.suspended and 'culprit' or 'interruptions')
  if run.hold then
    run.hold.at = now + run.hold.forMs
    objects.set(key, 'hold', cjson.encode(run.hold))
  end
  if run.timerMs then redis.call('ZADD', keys.timers, now + run.timerMs, key) end
  history.add(key, run.record, run.failingSince)
  -- The next run must see this one's writes.
  objects.set(key, 'requestedAt', store.stamp())
  if run.id.version ~= control.get('version') then objects.noteCause(key, { type = 'rollout' }) end
end

-- Judges what arrived during the run. If the object was found to be gone, so is its interest in what it read.
local function judgeCauses(key, gone)
  for field, text in store.entries(redis.call('HGETALL', keys.causes(key))) do
    local cause = cjson.decode(text)
    if gone and cause.deleted and cause.type == 'edit' then history.forget(key) end
    if (gone and (cause.deleted or cause.type == 'read')) or not echo.isNews(key, cause) then
      redis.call('HDEL', keys.causes(key), field)
    else
      -- The object may have entered the selection again, and `forget` has dropped what it was told of its children.
      if gone and cause.type == 'child' then objects.set(key, objects.field('child', cause.ref), cause.version) end
      requests.queue(key, cause)
    end
  end
end

-- A failover can keep the record of a run's start and lose a later subscription, and with it any change to that topic.
local function checkSubscriptions(key, topics)
  for _, topic in ipairs(topics) do
    if not objects.get(key, objects.field('topic', topic)) then return objects.noteCause(key, { type = 'interrupted' }) end
  end
end

-- The end of a run whose key has been taken from its worker.
local function endLate(id, key)
  local current = runOf(id.worker, id.job)
  -- The job has gone on to its next run, so this end was only sent twice.
  if current and current.sequence > id.sequence then return end
  if objects.get(key, 'blamed') == id.job then
    -- The worker was only cut off or frozen, which is not the object's doing.
    objects.set(key, 'interruptions', interruptionsOf(key) - 1)
    redis.call('HDEL', keys.object(key), 'blamed', 'culprit')
  end
  -- It may have written a status after its successor read the object, and an object's own status wakes nobody.
  requests.request(key, { type = 'interrupted', verify = true })
end

function runs.finish(run)
  local id, key = run.id, run.key
  local held = heldBy(id)
  if held then
    if held.apart then noteTrial(key) end
    if run.subscribed and not run.gone then checkSubscriptions(key, run.subscribed) end
    if run.gone then forget(key, run) else record(key, run) end
    release(id.worker, id.job, key)
    if run.again then objects.noteCause(key, run.again) end
    judgeCauses(key, run.gone)
  else
    endLate(id, key)
  end
  return run.next and runs.begin(run.next)
end

return runs
