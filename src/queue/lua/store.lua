-- The names of one controller's keys, and Redis's clock. keys.ts has the few that a client needs too.
local store = {}

local base = KEYS[1]

local function named(prefix)
  return function(name) return base .. prefix .. name end
end

store.keys = {
  -- Small values that concern the whole controller. See control.lua.
  control = base .. 'control',
  release = base .. 'release',
  gateway = named('gateway:'),
  members = base .. 'members',
  leases = base .. 'leases',
  doubts = base .. 'doubts',
  activity = base .. 'activity',
  -- What is due. See lanes.lua.
  lane = named('lane:'),
  flow = named('flow:'),
  queued = base .. 'queued',
  timers = base .. 'timers',
  -- What is running, and how it ended. See runs.lua.
  running = base .. 'running',
  runsOf = named('runs:'),
  results = base .. 'results',
  failing = base .. 'failing',
  history = named('history:'),
  histories = base .. 'histories',
  -- What is known of each object. See objects.lua.
  object = named('object:'),
  causes = named('causes:'),
  hint = named('hint:'),
  unconfirmedHints = base .. 'unconfirmed-hints',
  -- Who read what. See subscriptions.lua.
  topics = base .. 'topics',
  selectors = base .. 'selectors',
  readers = named('readers:'),
  fanOut = base .. 'fan-out',
  -- The one key whose name is the same in every layout.
  layout = KEYS[2],
}

store.layout = base:match('(%d+):$')

local time = redis.call('TIME')
local microseconds = time[1] * 1000000 + time[2]

-- Milliseconds since 1970.
store.now = math.floor(microseconds / 1000)

-- About the microseconds since 1970, and later at each call, for putting events in order. A stamp has too many digits for cjson and
-- for `..`, so it is only ever passed to Redis or returned.
function store.stamp()
  microseconds = microseconds + 1
  return microseconds
end

-- How far stamps are ahead of the clock. They go on rising when the clock is set back.
local lead = 0

function store.leadStampsBy(ms)
  lead = ms * 1000
  microseconds = microseconds + lead
end

-- The stamp of a time in milliseconds.
function store.stampAt(ms) return ms * 1000 + lead end

-- How much more this call may do, counted in fields of records. Redis serves nobody else meanwhile.
store.allowance = 10000

-- When the caller should call again, because something falls due.
store.wakeAt = math.huge

function store.wakeBy(at)
  store.wakeAt = math.min(store.wakeAt, at)
end

-- Iterates over a reply of the form name, value, name, value.
function store.entries(reply)
  local index = -1
  return function()
    index = index + 2
    return reply[index], reply[index + 1]
  end
end

function store.readJson(key, field)
  local text = redis.call('HGET', key, field)
  return text and cjson.decode(text) or nil
end

return store
