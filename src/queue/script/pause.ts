/**
 * A paused controller keeps taking requests and starts none. The record is in the API server; gateways repeat it here,
 * and one that has seen less than another is ignored. A version is soon forgotten, as a restore can set versions back.
 */
export const pause = /* lua */ `
local PAUSE_VERSION_MS = 5000

local paused = call('EXISTS', base .. 'paused') == 1

function ops.pause(state)
  local known = call('GET', base .. 'pause-version')
  if known and newer(known, state.version) then return end
  call('SET', base .. 'pause-version', state.version, 'PX', PAUSE_VERSION_MS)
  paused = state.paused
  if paused then call('SET', base .. 'paused', 1) else call('DEL', base .. 'paused') end
end
`;
