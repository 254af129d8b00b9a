/** The start and end of a run. Both are fenced by the job's lock, so a worker that lost it changes nothing. */
export const runs = /* lua */ `
local RUNS_KEPT, HISTORIES_KEPT = 10, 20000

-- Gives the job the next key. Returns nothing if none is due, or if the job is another worker's by now.
function ops.begin(holder)
  if holder.turn == 1 then jobArrived() end
  if not holdsLock(holder.job, holder.token) then return end
  -- First, because a full Redis refuses only a script's first write, and must not start a run that it cannot record.
  call('SET', jobs .. holder.job .. ':lock', holder.token, 'PX', holder.leaseMs)
  reclaimFrom(holder)
  takeBackOffered()
  local key = not paused and popKey()
  if not key then return end
  startTurn(key, holder)
  takeHint(key)
  local causes = call('HVALS', base .. 'causes:' .. key)
  call('DEL', base .. 'causes:' .. key)
  return { key, causes, call('HGET', base .. 'results', key), call('HGETALL', memoryOf(key)) }
end

function ops.subscribe(subscription)
  if not holdsTurn(subscription) then return 0 end
  call('HSET', memoryOf(subscription.key), SUBSCRIPTION .. subscription.entry, '')
  call('ZADD', base .. 'readers', 0, subscription.entry)
  return 1
end

local function forgetFields(key, fields)
  for _, field in ipairs(fields) do
    if field:sub(1, 2) == SUBSCRIPTION then call('ZREM', base .. 'readers', field:sub(3)) end
    call('HDEL', memoryOf(key), field)
  end
end

local function forgetObject(key)
  forgetFields(key, call('HKEYS', memoryOf(key)))
  call('DEL', base .. 'history:' .. key)
  call('ZREM', base .. 'histories', key)
  call('HDEL', base .. 'results', key)
  call('SREM', base .. 'failing', key)
end

-- Retries must not push out the run with which the failures began, as its causes tell what broke the object.
local function trimHistory(history, run)
  local oldest = call('RPOP', history)
  if run.failing and (cjson.decode(run.summary).failures or 0) > RUNS_KEPT then call('LSET', history, -1, oldest) end
end

local function recordRun(run)
  local key = run.key
  call('HSET', base .. 'results', key, run.summary)
  call(run.failing and 'SADD' or 'SREM', base .. 'failing', key)
  forgetFields(key, run.forget)
  for field, value in pairs(run.remember) do call('HSET', memoryOf(key), field, value) end
  if run.timerMs then call('ZADD', base .. 'timers', now + run.timerMs, key) end

  if call('LPUSH', base .. 'history:' .. key, run.record) > RUNS_KEPT then trimHistory(base .. 'history:' .. key, run) end
  if call('ZADD', base .. 'histories', now, key) == 1 and call('ZCARD', base .. 'histories') > HISTORIES_KEPT then
    call('DEL', base .. 'history:' .. call('ZPOPMIN', base .. 'histories')[1])
  end
  if call('HGET', base .. 'rollout', 'version') ~= run.version then call('DEL', base .. 'rollout') end
end

local function finish(run)
  local key, causes = run.key, base .. 'causes:' .. run.key
  if run.gone then forgetObject(key) else recordRun(run) end
  endTurn(key, run.job)
  if run.again then noteCause(key, run.again) end

  local pending = call('HGETALL', causes)
  for i = 1, #pending, 2 do
    local cause = cjson.decode(pending[i + 1])
    local stale = run.gone and (cause.deleted or cause.type == 'read')
    if stale or not isNews(key, cause) then
      call('HDEL', causes, pending[i])
    elseif cause.type == 'resync' then
      queueBacklog(key)
    else
      queueChange(key)
    end
  end
end

function ops.finish(run)
  if holdsTurn(run) then finish(run) end
  if run.next then return ops.begin(run.next) end
end
`;
