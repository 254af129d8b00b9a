-- How many BullMQ jobs to add. A job is added without a key, and takes one when a worker starts it. The script cannot
-- see BullMQ's lists, so it counts the jobs that it has asked for, and workers correct that count when it stands still.
local control = require('control')
local lanes = require('lanes')
local store = require('store')

local jobs = {}

local MAX_WAITING = 32
local STANDSTILL_MS = 400

function jobs.waiting() return control.number('jobs') end

local function setWaiting(count)
  control.set('jobs', math.max(0, count))
  control.set('jobsAt', store.now)
end

function jobs.arrived() setWaiting(jobs.waiting() - 1) end

function jobs.wanted()
  local wanted = control.isOpen() and math.min(lanes.countOrdinary(), MAX_WAITING) - jobs.waiting() or 0
  if wanted <= 0 then return 0 end
  -- Only an arrival shows that jobs are moving, so further requests must not put off the recount.
  if jobs.waiting() == 0 then setWaiting(wanted) else control.set('jobs', jobs.waiting() + wanted) end
  return wanted
end

-- Whoever was to add or start the jobs may have died.
function jobs.inDoubt() return jobs.waiting() > 0 and store.now - control.number('jobsAt') > STANDSTILL_MS end

function jobs.recount(found)
  if jobs.inDoubt() then setWaiting(found.waiting) end
end

return jobs
