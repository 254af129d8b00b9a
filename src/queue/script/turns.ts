/**
 * Who runs which key. `running` maps a key to `JOB TOKEN`, and `taken` maps the job to `TURN STARTED_AT KEY`. A key is
 * a job's for as long as the job's lock holds that token. The turn's number tells a command that was sent twice from
 * the next one.
 */
export const turns = /* lua */ `
local RECLAIM_MS = 200

local function holdsLock(job, token) return call('GET', jobs .. job .. ':lock') == token end

local function turnOf(job) return (call('HGET', base .. 'taken', job) or ''):match('^(%d+) %d+ (.*)$') end

local function holdsTurn(holder)
  local turn, key = turnOf(holder.job)
  return tonumber(turn) == holder.turn and holdsLock(holder.job, holder.token)
    and call('HGET', base .. 'running', key) == holder.job .. ' ' .. holder.token
end

local function startTurn(key, holder)
  call('HSET', base .. 'running', key, holder.job .. ' ' .. holder.token)
  call('HSET', base .. 'taken', holder.job, string.format('%d %d ', holder.turn, now) .. key)
end

local function endTurn(key, job)
  call('HDEL', base .. 'running', key)
  if select(2, turnOf(job)) == key then call('HDEL', base .. 'taken', job) end
end

-- Puts a run that will never be recorded at the head of the queue.
local function interrupt(key, job, workerLost)
  noteCause(key, { type = 'interrupted', verify = true }, true)
  if workerLost then call('HINCRBY', memoryOf(key), 'interruptions', 1) end
  endTurn(key, job)
  queueFirst(key)
end

-- A job that asks for a key while it has one has stalled and been given out again, or missed the last reply.
local function reclaimFrom(holder)
  local _, key = turnOf(holder.job)
  local job, token = (key and call('HGET', base .. 'running', key) or ''):match('^(%S+) (.*)$')
  if job == holder.job then interrupt(key, job, token ~= holder.token) end
end

local function reclaimUnlocked()
  if not call('SET', base .. 'reclaimed', 1, 'NX', 'PX', RECLAIM_MS) then return end
  local running = call('HGETALL', base .. 'running')
  for i = 1, #running, 2 do
    local job, token = running[i + 1]:match('^(%S+) (.*)$')
    if not holdsLock(job, token) then interrupt(running[i], job, true) end
  end
end
`;
