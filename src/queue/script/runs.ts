/** The start and end of a run. Both are fenced by the job's lock, so a worker that lost it changes nothing. */
export const runs = /* lua */ `
local RUNS_KEPT, HISTORIES_KEPT = 10, 20000

local function holds(lease)
  return call('GET', jobs .. lease.job .. ':lock') == lease.token
end

-- Returns nothing if the job is spare: whatever asked for it has been served, or is offered again after a pause.
function ops.begin(run)
  if not holds(run) or isPaused() then return end
  local key, holder = run.key, run.job .. ' ' .. run.token
  local previous = call('HGET', base .. 'running', key)
  if not previous and not isQueued(key) then return end
  -- First, because a full Redis refuses only a script's first write.
  call('HSET', base .. 'running', key, holder)
  call('PEXPIRE', jobs .. run.job .. ':lock', run.leaseMs)
  for _, lane in ipairs({ 'offered', 'changes', 'backlog', 'timers' }) do call('ZREM', base .. lane, key) end
  if previous then
    noteCause(key, { type = 'interrupted', verify = true })
    if previous ~= holder then call('HINCRBY', memoryOf(key), 'interruptions', 1) end
  end
  takeHint(key)
  local causes = call('HVALS', base .. 'causes:' .. key)
  call('DEL', base .. 'causes:' .. key)
  return { causes, call('HGET', base .. 'results', key), call('HGETALL', memoryOf(key)) }
end

function ops.subscribe(subscription)
  if not holds(subscription) then return 0 end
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

function ops.finish(run)
  local key, causes = run.key, base .. 'causes:' .. run.key
  if not holds(run) or call('HGET', base .. 'running', key) ~= run.job .. ' ' .. run.token then return 0 end
  if run.gone then forgetObject(key) else recordRun(run) end
  call('HDEL', base .. 'running', key)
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
  return 1
end
`;
