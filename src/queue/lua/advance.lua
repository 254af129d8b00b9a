-- Lets time pass for the test kit. Redis's clock cannot be set, so what waits on it is brought forward instead.
local control = require('control')
local store = require('store')

local keys, now = store.keys, store.now

-- Returns how long it is until the next timer, or false if there is none.
return function(step)
  if step.ms > 0 then
    for _, key in ipairs(redis.call('ZRANGE', keys.timers, 0, -1)) do redis.call('ZINCRBY', keys.timers, -step.ms, key) end
    for _, name in ipairs({ 'periodEnd', 'closedUntil' }) do
      if control.get(name) then control.set(name, control.number(name) - step.ms) end
    end
  end
  local next = redis.call('ZRANGE', keys.timers, 0, 0, 'WITHSCORES')[2]
  return next and math.max(0, tonumber(next) - now) or false
end
