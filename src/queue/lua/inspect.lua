-- The script that reads a controller's queue. It writes nothing, so it works on a full Redis too. inspector.ts calls it,
-- and the `decode` functions of codec.ts read its replies.
local control = require('control')
local dispatch = require('dispatch')
local lanes = require('lanes')
local members = require('members')
local objects = require('objects')
local store = require('store')

local keys, now = store.keys, store.now
local operations = {}

local PAGE = 2000

function operations.status()
  local dueTimers = redis.call('ZCOUNT', keys.timers, '-inf', now)
  return {
    now,
    redis.call('HLEN', keys.queued) + dueTimers,
    redis.call('HLEN', keys.running),
    redis.call('ZCARD', keys.timers) - dueTimers,
    redis.call('SCARD', keys.failing),
    control.get('paused') ~= nil,
    (members.list()),
    redis.call('GET', keys.release),
  }
end

function operations.state(key)
  return {
    redis.call('HGET', keys.running, key),
    lanes.has(key),
    redis.call('ZSCORE', keys.timers, key),
    redis.call('HGET', keys.results, key),
  }
end

function operations.record(key)
  local object = objects.load(key)
  return { operations.state(key), objects.observed(object), object.delivered or false }
end

function operations.causes(key) return redis.call('HVALS', keys.causes(key)) end

function operations.history(key) return redis.call('LRANGE', keys.history(key), 0, -1) end

function operations.activity(afterId) return redis.call('XRANGE', keys.activity, '(' .. afterId, '+') end

local SCANS = { queued = 'HSCAN', running = 'HSCAN', results = 'HSCAN', timers = 'ZSCAN', failing = 'SSCAN' }

function operations.scan(page) return redis.call(SCANS[page.of], keys[page.of], page.cursor, 'COUNT', PAGE) end

return dispatch(operations)
