-- Who read what. A topic is one object or one list: topics.ts has the names.
--
-- Each topic has a stamp of its last change, and a sorted set of its readers, scored by when each began to listen. A
-- change only marks the topic. The readers that were listening by then are woken afterwards, a bounded number in each
-- call. One that is sure to run stops listening until that run begins, so a burst of changes wakes it once.
local requests = require('requests')
local store = require('store')

local keys = store.keys
local subscriptions = {}

local NOT_LISTENING = '+inf'
-- A topic with no more readers than this is served at once, so that each change to it can be judged by the echo rule.
local FEW_READERS = 16
-- About 5 ms of work.
local wakesLeft = 300

local function isList(topic) return not topic:find('/', 1, true) end

-- Returns the stamp of the topic's last change. For a new topic that is now, because earlier changes left no trace.
function subscriptions.listen(key, topic)
  local stamp = store.stamp()
  redis.call('ZADD', keys.readers(topic), stamp, key)
  local changedAt = redis.call('HGET', keys.topics, topic)
  if changedAt then return tonumber(changedAt) end
  redis.call('HSET', keys.topics, topic, stamp)
  if isList(topic) then redis.call('ZADD', keys.selectors, 0, topic) end
  return stamp
end

function subscriptions.cancel(key, topic)
  redis.call('ZREM', keys.readers(topic), key)
  if redis.call('EXISTS', keys.readers(topic)) == 1 then return end
  redis.call('HDEL', keys.topics, topic)
  redis.call('ZREM', keys.selectors, topic)
end

-- Returns whether it reached the last of the readers that were listening at `changedAt`.
local function wake(topic, mark, changedAt, limit)
  local readers = redis.call('ZRANGEBYSCORE', keys.readers(topic), '-inf', changedAt, 'LIMIT', 0, limit)
  for _, key in ipairs(readers) do
    local cause = { type = 'read' }
    for name, value in pairs(mark.cause) do cause[name] = value end
    local sure = key ~= mark.except and requests.request(key, cause, changedAt)
    redis.call('ZADD', keys.readers(topic), sure and NOT_LISTENING or store.stamp(), key)
  end
  wakesLeft = wakesLeft - #readers
  return #readers < limit
end

local function markTopic(topic, mark)
  local changedAt = store.stamp()
  redis.call('HSET', keys.topics, topic, changedAt)
  local listening = redis.call('ZCOUNT', keys.readers(topic), '-inf', changedAt)
  if listening == 0 then return end
  local earlier = store.readJson(keys.fanOut, topic)
  if not earlier and listening <= math.min(FEW_READERS, wakesLeft) then
    wake(topic, mark, changedAt, FEW_READERS)
    return
  end
  local cause = mark.cause
  if earlier and not (earlier.cause.ref == cause.ref and earlier.cause.version == cause.version) then
    -- The mark now stands for several changes. Without a version, it is never taken for an echo.
    mark = { cause = { ref = cause.ref, by = cause.by, trace = cause.trace, statusOnly = cause.statusOnly and earlier.cause.statusOnly } }
  end
  redis.call('HSET', keys.fanOut, topic, cjson.encode(mark))
end

local function firstSelectorFrom(prefix)
  return redis.call('ZRANGEBYLEX', keys.selectors, '[' .. prefix, '(' .. prefix .. '\255', 'LIMIT', 0, 1)[1]
end

-- A list's topic ends in its selector's tokens, in order. So the topics that a set of tokens satisfies are found by
-- adding one token at a time, for as long as some topic starts that way.
local function findSelectors(prefix, tokens, from, found)
  local first = firstSelectorFrom(prefix)
  if not first then return end
  if first == prefix then found[prefix] = true end
  for index = from, #tokens do findSelectors(prefix .. tokens[index], tokens, index + 1, found) end
end

-- Marks every topic that the change concerns. The changed object is not woken as a reader of itself.
function subscriptions.publish(change, cause)
  local mark, selectable = { cause = cause, except = change.key }, change.selectable
  if redis.call('HEXISTS', keys.topics, change.ref) == 1 then markTopic(change.ref, mark) end
  if not selectable or not firstSelectorFrom(selectable.kind .. '@') then return end
  local found = {}
  for _, labels in ipairs(selectable.labels) do
    local tokens = {}
    for token in labels:gmatch('[^,]+,') do tokens[#tokens + 1] = token end
    findSelectors(selectable.kind .. '@*@', tokens, 1, found)
    if selectable.namespace then findSelectors(selectable.kind .. '@' .. selectable.namespace .. '@', tokens, 1, found) end
  end
  for topic in pairs(found) do markTopic(topic, mark) end
end

-- Wakes some readers of marked topics, and returns whether any are left.
function subscriptions.fanOut()
  while wakesLeft > 0 do
    -- At random, so that a topic with many readers does not hold up the others.
    local topic, mark = unpack(redis.call('HRANDFIELD', keys.fanOut, 1, 'WITHVALUES'))
    if not topic then return false end
    local changedAt = tonumber(redis.call('HGET', keys.topics, topic)) or 0
    if wake(topic, cjson.decode(mark), changedAt, wakesLeft) then redis.call('HDEL', keys.fanOut, topic) end
    wakesLeft = wakesLeft - 1
  end
  return true
end

return subscriptions
