-- A worker's right to its runs. worker-lease.ts has the worker's side of it.
--
-- A lease is in doubt once it has run out, or once the worker's connection has closed, which shows because that
-- connection listens on a channel. A worker that does not renew within the grace that follows is taken for dead. The
-- grace also lets all workers come back after an outage of Redis, before any of them is given up.
local store = require('store')

local keys, now = store.keys, store.now
local leases = {}

-- A user without rights to channels is refused, and then only time ends a lease.
local function hasListener(channel)
  local reply = redis.pcall('PUBSUB', 'NUMSUB', channel)
  if reply.err then return nil end
  return reply[2] > 0
end

-- Returns whether the worker still had its lease.
function leases.renew(renewal)
  -- A full Redis refuses only a script's first write, and never a delete. So leases hold while it is full.
  redis.call('HDEL', keys.doubts, renewal.worker)
  local lease = { renewedAt = now, leaseMs = renewal.leaseMs, graceMs = renewal.graceMs }
  if renewal.channel and hasListener(renewal.channel) then lease.channel = renewal.channel end
  local isNew = redis.call('HSET', keys.leases, renewal.worker, cjson.encode(lease)) == 1
  -- Workers of two layouts cannot see each other's runs, so the layout that came first keeps the controller while it has any.
  local layout = redis.call('GET', keys.layout)
  if (layout or store.layout) == store.layout and redis.call('PTTL', keys.layout) < lease.leaseMs then
    redis.call('SET', keys.layout, store.layout, 'PX', lease.leaseMs)
  end
  return not isNew
end

function leases.drop(worker)
  redis.call('HDEL', keys.leases, worker)
  redis.call('HDEL', keys.doubts, worker)
  if redis.call('EXISTS', keys.leases) == 0 and redis.call('GET', keys.layout) == store.layout then
    redis.call('DEL', keys.layout)
  end
end

function leases.anyInDoubt() return redis.call('EXISTS', keys.doubts) == 1 end

-- The workers that are taken for dead as of now.
function leases.ended()
  local ended = {}
  for worker, text in store.entries(redis.call('HGETALL', keys.leases)) do
    local lease = cjson.decode(text)
    if now > lease.renewedAt + lease.leaseMs or (lease.channel and hasListener(lease.channel) == false) then
      redis.call('HSETNX', keys.doubts, worker, now)
      local endsAt = tonumber(redis.call('HGET', keys.doubts, worker)) + lease.graceMs
      if now >= endsAt then ended[#ended + 1] = worker else store.wakeBy(endsAt) end
    end
  end
  return ended
end

-- When the worker last renewed its lease, unless that lease is in doubt.
function leases.renewedAt(worker)
  local lease = redis.call('HEXISTS', keys.doubts, worker) == 0 and store.readJson(keys.leases, worker)
  return lease and lease.renewedAt or nil
end

return leases
