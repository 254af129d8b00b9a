import { memoryFields } from '../records.ts';

/** How changes become requests, and which of them are only the echo of a run's own writes. */
export const requests = /* lua */ `
local KNOWN, CHILD, SUBSCRIPTION = '${memoryFields.known}', '${memoryFields.child}', '${memoryFields.subscription}'

local function memoryOf(key) return base .. 'object:' .. key end
local function isRunning(key) return call('HEXISTS', base .. 'running', key) == 1 end
local function hasRun(key) return call('HEXISTS', base .. 'results', key) == 1 end

-- Whether the last run has neither seen nor made this change. If so, what it knew of that object is void.
local function isNews(key, cause)
  local known = cause.version and call('HGET', memoryOf(key), KNOWN .. cause.ref)
  if not known then return true end
  local deleted = known:match('^-(.*)')
  if deleted and deleted == cause.deleted then return false end
  if not deleted and not cause.deleted and not newer(cause.version, known:match('^%S+')) then return false end
  call('HDEL', memoryOf(key), KNOWN .. cause.ref)
  return true
end

local function request(key, cause)
  -- An event can arrive before the reply to the write that made it, so during a run nothing is judged.
  if isRunning(key) then return noteCause(key, cause, true) end
  local isNew = not hasRun(key)
  if (isNew and cause.deleted) or not isNews(key, cause) then return end
  noteCause(key, cause)
  queueChange(key, isNew)
end

local function readersOf(topic)
  return call('ZRANGEBYLEX', base .. 'readers', '[' .. topic .. '%', '(' .. topic .. '&')
end

local function satisfies(labels, selector)
  for term in selector:gmatch('[^,]+') do
    if not labels:find(term, 1, true) then return false end
  end
  return true
end

local function wakeReaders(change, wake)
  for _, entry in ipairs(readersOf(change.ref)) do wake(entry:match('%%(.*)%%'), 'read') end
  local kind = change.audience.kind
  if not call('ZRANGEBYLEX', base .. 'readers', '[' .. kind .. '@', '(' .. kind .. 'A', 'LIMIT', 0, 1)[1] then return end
  for _, labels in ipairs(change.audience.labels) do
    local terms = { '' }
    for term in labels:gmatch('[^,]+') do terms[#terms + 1] = term end
    for _, term in ipairs(terms) do
      for _, namespace in ipairs({ change.audience.namespace, '*' }) do
        for _, entry in ipairs(readersOf(kind .. '@' .. namespace .. '@' .. term)) do
          local key, selector = entry:match('%%(.*)%%(.*)')
          if satisfies(labels, selector) then wake(key, 'read') end
        end
      end
    end
  end
end

function ops.change(change)
  local woken = {}
  local function wake(key, type)
    if woken[key] then return end
    woken[key] = true
    request(key, { type = type, ref = change.ref, version = change.version, deleted = change.deleted, by = change.by, trace = change.trace })
  end
  if change.edited then wake(change.key, 'edit') elseif change.key then woken[change.key] = true end
  if change.formerOwner then
    call('HDEL', memoryOf(change.formerOwner), CHILD .. change.ref)
    wake(change.formerOwner, 'child')
  end
  if change.owner then
    call('HSET', memoryOf(change.owner), CHILD .. change.ref, '')
    wake(change.owner, 'child')
  end
  if change.audience and call('EXISTS', base .. 'readers') == 1 then wakeReaders(change, wake) end
end

function ops.request(wanted) request(wanted.key, wanted.cause) end

-- Queues an object as backlog, after checking its memory against what the gateway sees. Those that changed while
-- nobody watched go to the front, then those that have never run.
function ops.resync(seen)
  local key, memory = seen.key, memoryOf(seen.key)
  local running, changed = isRunning(key), seen.unobserved == 'behind'
  local fields = call('HGETALL', memory)
  for i = 1, #fields, 2 do
    local sort, ref, value = fields[i]:sub(1, 2), fields[i]:sub(3), fields[i + 1]
    if sort == CHILD and not seen.children[ref] then
      call('HDEL', memory, fields[i])
    elseif sort == KNOWN and ref == seen.ref then
      changed = changed or value ~= seen.version
    elseif sort == KNOWN and value:find(' ') and value:match('^%S+') ~= seen.children[ref] then
      call('HDEL', memory, fields[i])
      changed = true
    end
  end
  for ref in pairs(seen.children) do call('HSET', memory, CHILD .. ref, '') end
  noteCause(key, { type = 'resync', verify = running or nil }, running)
  if running then return end
  queueBacklog(key, (changed and 0) or (seen.unobserved == 'never' and not hasRun(key) and 1) or now)
end

-- Returns the gateway's previous count. If that is not the one it sent last, Redis has lost writes.
function ops.count(counter)
  local key = base .. 'gateway:' .. counter.id
  local previous = call('GET', key)
  call('SET', key, counter.count, 'EX', 600)
  return tonumber(previous) or 0
end
`;
