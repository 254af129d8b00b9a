/** In a worker's heartbeat. Those of version 0.1.0 state none. */
export const QUEUE_FORMAT = 2;

/**
 * Version 0.1.0 made a job for each key, and its workers start their job's key even if another job is running it. So
 * ours wait until those have gone. Its gateways move keys from the lanes to `offered`, from where they are taken back.
 */
export const upgrade = /* lua */ `
local function hasOlderWorkers()
  local entries = call('HGETALL', base .. 'members')
  for i = 1, #entries, 2 do
    if entries[i]:find('^worker ') and not entries[i + 1]:find('"queueFormat":', 1, true) then return true end
  end
  return false
end

local function takeBackOffered()
  if call('EXISTS', base .. 'offered') == 0 then return end
  call('ZUNIONSTORE', base .. 'changes', 2, base .. 'changes', base .. 'offered', 'WEIGHTS', 1, 0)
  call('DEL', base .. 'offered')
end
`;
