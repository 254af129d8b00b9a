-- The recent runs of the objects that ran most recently.
local store = require('store')

local keys = store.keys
local history = {}

local RUNS_KEPT, OBJECTS_KEPT = 10, 20000

function history.add(key, record, failingSince)
  local list = keys.history(key)
  if redis.call('LPUSH', list, record) > RUNS_KEPT then
    local oldest = redis.call('RPOP', list)
    -- Retries must not push out the run with which the failures began, because its causes tell what broke the object.
    if failingSince and cjson.decode(oldest).startedAt == failingSince then redis.call('LSET', list, -1, oldest) end
  end
  if redis.call('ZADD', keys.histories, store.now, key) == 1 and redis.call('ZCARD', keys.histories) > OBJECTS_KEPT then
    redis.call('DEL', keys.history(redis.call('ZPOPMIN', keys.histories)[1]))
  end
end

function history.forget(key)
  redis.call('DEL', keys.history(key))
  redis.call('ZREM', keys.histories, key)
end

return history
