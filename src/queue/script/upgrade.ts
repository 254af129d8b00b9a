/**
 * Version 0.1.0 moved keys out of their lanes into `offered`, where each waited for a job of its own. While one of its
 * workers lives, that worker may start them at any moment, so no other may. Afterwards they go back to a lane.
 */
export const upgrade = /* lua */ `
local function isOffered(key) return call('ZSCORE', base .. 'offered', key) end

local function takeBackOffered()
  if call('EXISTS', base .. 'offered') == 0 then return end
  call('ZUNIONSTORE', base .. 'changes', 2, base .. 'changes', base .. 'offered', 'WEIGHTS', 1, 0)
  call('DEL', base .. 'offered')
end
`;
