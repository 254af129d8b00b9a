export const MEMBER_TTL_MS = 5000;

/** Who is alive, as `ROLE ID` to `SEEN_AT VERSION DETAIL`, and the pass that follows a rollout. */
export const members = /* lua */ `
local MEMBER_TTL_MS = ${MEMBER_TTL_MS}

local function allWorkersRun(version)
  local agreed = true
  local entries = call('HGETALL', base .. 'members')
  for i = 1, #entries, 2 do
    local seenAt, theirs = entries[i + 1]:match('^(%d+) (%S+)')
    if now - tonumber(seenAt) > MEMBER_TTL_MS then
      call('HDEL', base .. 'members', entries[i])
    elseif entries[i]:find('^worker ') and theirs ~= version then
      agreed = false
    end
  end
  return agreed
end

-- One page of the search for objects that other code ran last. A run by other code starts the search afresh.
local function continueRollout(version)
  local progress = call('HMGET', base .. 'rollout', 'version', 'cursor')
  local cursor = progress[1] == version and progress[2] or '0'
  if cursor == 'done' then return end
  local page = call('HSCAN', base .. 'results', cursor, 'COUNT', 1000)
  for i = 1, #page[2], 2 do
    local key = page[2][i]
    if cjson.decode(page[2][i + 1]).version ~= version and not isRunning(key) then
      noteCause(key, { type = 'rollout' })
      queueBacklog(key)
    end
  end
  call('HSET', base .. 'rollout', 'version', version, 'cursor', page[1] == '0' and 'done' or page[1])
end

function ops.heartbeat(member)
  call('HSET', base .. 'members', member.role .. ' ' .. member.id, string.format('%d %s %s', now, member.version, member.detail))
  reclaimUnlocked()
  if allWorkersRun(member.version) and member.role == 'worker' then continueRollout(member.version) end
  return not hasOlderWorkers()
end

function ops.leave(member)
  call('HDEL', base .. 'members', member.role .. ' ' .. member.id)
end
`;
