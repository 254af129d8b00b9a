/**
 * How many BullMQ jobs to add. A job names no key: it calls a worker, which takes keys for as long as any are due.
 * One job too many finds nothing to do, though a rate limit counts it. One too few is made up for by a heartbeat.
 */
export const jobs = /* lua */ `
local MAX_WAITING_JOBS = 32
-- Jobs that were asked for and have yet to take a key. It expires, as whoever was to add or start them may have died.
local promised, PROMISE_MS = base .. 'promised', 1000

local function jobArrived()
  if (tonumber(call('GET', promised)) or 0) > 0 then call('DECR', promised) end
end

local function jobsWanted()
  if paused then return 0 end
  local _, due = dueByLane()
  if due == 0 then return 0 end
  local coming = math.max(tonumber(call('GET', promised)) or 0, call('LLEN', jobs .. 'wait'))
  local wanted = math.min(due, MAX_WAITING_JOBS) - coming
  if wanted <= 0 then return 0 end
  call('SET', promised, 0, 'NX', 'PX', PROMISE_MS)
  call('INCRBY', promised, wanted)
  return wanted
end
`;
