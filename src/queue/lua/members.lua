-- The gateways and workers that serve a controller.
local leases = require('leases')
local store = require('store')

local keys, now = store.keys, store.now
local members = {}

local SILENT_MS = 5000

local function fieldOf(member) return member.role .. ' ' .. member.id end

function members.note(member, text)
  redis.call('HSET', keys.members, fieldOf(member), cjson.encode({ seenAt = now, id = member.id, role = member.role, text = text }))
end

function members.remove(member) redis.call('HDEL', keys.members, fieldOf(member)) end

-- A worker that is busy computing sends no heartbeat, but its lease is still renewed.
local function isAlive(entry)
  local seenAt = entry.role == 'worker' and (leases.renewedAt(entry.id) or 0) or entry.seenAt
  return now - seenAt <= SILENT_MS
end

-- The text of each member that is alive, and the entries of the others.
function members.list()
  local alive, dead = {}, {}
  for _, text in ipairs(redis.call('HVALS', keys.members)) do
    local entry = cjson.decode(text)
    if isAlive(entry) then alive[#alive + 1] = entry.text else dead[#dead + 1] = entry end
  end
  return alive, dead
end

function members.removeDead()
  for _, entry in ipairs(select(2, members.list())) do
    if now - entry.seenAt > SILENT_MS then members.remove(entry) end
  end
end

return members
