-- Runs each operation in ARGV, given as a name and a JSON argument. One that fails does not keep the others from running.
-- It stops when the call has done its share of work, and the caller sends those that have no result again.
local store = require('store')

-- Decoding and storing this much of an argument takes about as long as reading one field.
local BYTES_PER_FIELD = 100

return function(operations)
  local function run(name, argument) return operations[name](cjson.decode(argument)) end

  local results = {}
  for name, argument in store.entries(ARGV) do
    local succeeded, result = pcall(run, name, argument)
    if not succeeded then result = redis.error_reply(type(result) == 'table' and result.err or result) end
    results[#results + 1] = result or false
    store.allowance = store.allowance - #argument / BYTES_PER_FIELD
    if store.allowance <= 0 then break end
  end
  return results
end
