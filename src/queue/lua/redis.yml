# What Redis adds to Lua 5.1, for the linter.
base: lua51
globals:
  KEYS: { any: true }
  ARGV: { any: true }
  cjson.decode: { args: [{ type: string }] }
  cjson.encode: { args: [{ type: any }] }
  redis.call: { args: [{ type: string }, { type: '...', required: false }] }
  redis.pcall: { args: [{ type: string }, { type: '...', required: false }] }
  redis.error_reply: { args: [{ type: string }] }
  redis.sha1hex: { args: [{ type: string }] }
