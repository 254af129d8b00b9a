-- The script through which gateways and workers change a controller's queue. work-queue.ts calls it.
local advance = require('advance')
local changes = require('changes')
local control = require('control')
local dispatch = require('dispatch')
local hints = require('hints')
local jobs = require('jobs')
local lanes = require('lanes')
local leases = require('leases')
local members = require('members')
local passes = require('passes')
local requests = require('requests')
local runs = require('runs')
local store = require('store')
local subscriptions = require('subscriptions')

local keys, now = store.keys, store.now

local SWEEP_MS = 200
local ACTIVITY_KEPT_MS = 10 * 60 * 1000

local function sweep()
  local isDue = now - control.number('sweptAt') >= SWEEP_MS
  if not isDue and not leases.anyInDoubt() then return end
  for _, worker in ipairs(leases.ended()) do
    runs.interruptAll(worker, true)
    leases.drop(worker)
  end
  if not isDue then return end
  control.set('sweptAt', now)
  members.removeDead()
  passes.continue()
end

-- Returns the form that `decodeHeartbeat` in codec.ts reads.
local function heartbeat(beat)
  members.note(beat, beat.text)
  local layout = redis.call('GET', keys.layout)
  return {
    redis.call('GET', keys.release),
    layout ~= store.layout and layout,
    beat.held and runs.compare(beat.id, beat.held) or {},
    jobs.inDoubt(),
    control.isOpen() and lanes.hasSuspects(),
    beat.avoid ~= nil and lanes.hasKeyOutside(runs.setOf(beat.avoid)),
  }
end

local function leave(member)
  members.remove(member)
  if member.role ~= 'worker' then return end
  runs.interruptAll(member.id, false)
  leases.drop(member.id)
end

local function addActivity(entry)
  redis.call('XADD', keys.activity, 'MINID', '~', now - ACTIVITY_KEPT_MS, '*', 'tally', entry.tally)
  redis.call('PEXPIRE', keys.activity, ACTIVITY_KEPT_MS)
end

control.noteTime()
requests.collectTimers()
local results = dispatch({
  addActivity = addActivity,
  advance = advance,
  begin = runs.begin,
  beginResync = changes.beginResync,
  change = changes.change,
  correct = changes.correct,
  count = changes.count,
  endResync = changes.endResync,
  finish = runs.finish,
  heartbeat = heartbeat,
  hint = hints.add,
  leave = leave,
  pause = control.pause,
  recount = jobs.recount,
  request = function(request) requests.request(request.key, request.cause) end,
  setRelease = control.setRelease,
  subscribe = runs.subscribe,
})
sweep()
local unfinished = subscriptions.fanOut()
requests.collectTimers()
local jobsWanted = jobs.wanted()
local wakeInMs = store.wakeAt < math.huge and math.max(0, store.wakeAt - now)
-- The form of `UpdateReply` in codec.ts.
return { results, store.stamp(), now, jobsWanted, jobs.waiting(), wakeInMs, unfinished }
