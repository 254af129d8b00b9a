import { hints } from './hints.ts';
import { jobs } from './jobs.ts';
import { lanes } from './lanes.ts';
import { members } from './members.ts';
import { pause } from './pause.ts';
import { requests } from './requests.ts';
import { runs } from './runs.ts';
import { turns } from './turns.ts';
import { upgrade } from './upgrade.ts';

/**
 * Runs a batch of operations on one controller's state, atomically. Returns their results, how many jobs to add,
 * and the milliseconds until the next timer (-1 for none).
 */
export const ledgerScript = /* lua */ `
local base, jobs = KEYS[1], KEYS[2]
local call = redis.call
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local ops = {}

-- Versions of one kind are ordered as numbers. An aggregated API may use other strings, of which any change counts.
local function newer(version, than)
  if not (version:match('^%d+$') and than:match('^%d+$')) then return version ~= than end
  return #version > #than or (#version == #than and version > than)
end
${pause}${upgrade}${lanes}${jobs}${requests}${hints}${turns}${runs}${members}
local results = {}
for i, op in ipairs(cjson.decode(ARGV[1])) do results[i] = ops[op[1]](op[2]) or false end
local nextTimer = call('ZRANGEBYSCORE', base .. 'timers', '(' .. string.format('%d', now), '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2]
return { results, jobsWanted(), nextTimer and nextTimer - now or -1 }
`;
