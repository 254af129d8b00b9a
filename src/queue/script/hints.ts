/**
 * Word from admission that an object is about to change. It may never, and anybody can forge the word. So a hint only
 * leaves a note of who asked for the next run to pick up, and sets a short timer if it is the sole reason for one.
 * Such timers come out of a small allowance, which is paid back when the watch confirms the change.
 */
export const hints = /* lua */ `
local HINT_DELAY_MS, HINT_KEPT_MS = 2000, 60000
local UNCONFIRMED_HINTS, ALLOWANCE_MS = 30, 60000
local unconfirmed = base .. 'unconfirmed'

local function wantsTimer(hint)
  local key = hint.key
  if isRunning(key) or isQueued(key) or call('SISMEMBER', base .. 'failing', key) == 1 then return false end
  if (tonumber(call('ZSCORE', base .. 'timers', key)) or math.huge) <= now + HINT_DELAY_MS then return false end
  if not hint.replaces then return not hasRun(key) end
  local known = call('HGET', memoryOf(key), KNOWN .. hint.ref)
  return known and not newer(known:match('^%S+'), hint.replaces)
end

function ops.hint(hint)
  local note = base .. 'hint:' .. hint.key
  local earlier = call('GET', note)
  local timed = earlier and cjson.decode(earlier).timed
  local timer = wantsTimer(hint) and (tonumber(call('GET', unconfirmed)) or 0) < UNCONFIRMED_HINTS
  call('SET', note, cjson.encode({ ref = hint.ref, by = hint.by, timed = timed or timer }), 'PX', HINT_KEPT_MS)
  if not timer then return end
  call('SET', unconfirmed, 0, 'NX', 'PX', ALLOWANCE_MS)
  call('INCR', unconfirmed)
  call('ZADD', base .. 'timers', now + HINT_DELAY_MS, hint.key)
end

-- At the start of a run: the note becomes a cause if it explains the run.
local function takeHint(key)
  local note = call('GET', base .. 'hint:' .. key)
  if not note then return end
  call('DEL', base .. 'hint:' .. key)
  note = cjson.decode(note)
  local confirmed = call('HEXISTS', base .. 'causes:' .. key, note.ref) == 1
  if confirmed and note.timed and (tonumber(call('GET', unconfirmed)) or 0) > 0 then call('DECR', unconfirmed) end
  if confirmed or note.timed then noteCause(key, { type = 'admission', by = note.by }) end
end
`;
