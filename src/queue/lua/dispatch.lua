-- Runs each operation in ARGV, given as a name and a JSON argument. One that fails does not keep the others from running.
local store = require('store')

return function(operations)
  local function run(name, argument) return operations[name](cjson.decode(argument)) end

  local results = {}
  for name, argument in store.entries(ARGV) do
    local succeeded, result = pcall(run, name, argument)
    if not succeeded then result = redis.error_reply(type(result) == 'table' and result.err or result) end
    results[#results + 1] = result or false
  end
  return results
end
