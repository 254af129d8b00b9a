-- The echo rule. A run's writes come back as watch events. Running again for each would double the work, and ignoring
-- the wrong one would lose a change.
--
-- Promised: a change is called an echo only if the object's last run made it, or saw the object at that version or a
-- later one. Anything else, and anything unknown, is news.
--
-- Assumed of the worker (observations.ts): it records the version at which a run first saw each object, and moves that
-- forward only for a write that was conditional on the same version, so that nobody else's change can lie in between.
--
-- Assumed of the caller: a change is not judged while the object runs, because an event can arrive before the reply to
-- the write that caused it.
local objects = require('objects')
local versions = require('versions')

local echo = {}

local function isEcho(known, cause)
  if known.deleted or cause.deleted then return known.deleted == cause.deleted end
  return not versions.isNewer(cause.version, known.version)
end

-- News voids what the last run knew of that object, so the next run does not take a child for unchanged.
function echo.isNews(key, cause)
  local known = cause.version and objects.known(key, cause.ref)
  if not known then return true end
  if isEcho(known, cause) then return false end
  objects.set(key, objects.field('known', cause.ref), nil)
  return true
end

return echo
