import { readFileSync } from 'node:fs';
import { packagePath } from '../package-files.ts';
import type { RedisConnection } from './connection.ts';
import type { KeySpace } from './keys.ts';

/** The files in lua/ that are called. The others are modules, which these require. */
export type ScriptName = 'update' | 'inspect' | 'renew';

type Command = (...parts: string[]) => Promise<unknown>;

/** Redis has no `require`. This stands in for it, so that each file keeps its own locals. */
const LOADER = `local loaders, loaded = {}, {}
local function require(name)
  loaded[name] = loaded[name] or loaders[name]()
  return loaded[name]
end`;

/** A script together with the modules that it needs, as one text. */
export function sourceOf(script: string): string {
  const needed = new Set([script]);
  const parts = [LOADER];
  for (const name of needed) {
    const source = readFileSync(packagePath(`src/queue/lua/${name}.lua`), 'utf8');
    for (const [, module] of source.matchAll(/\brequire\('(\w+)'\)/g)) needed.add(module!);
    parts.push(`loaders.${name} = function()\n${source}end`);
  }
  return [...parts, `return loaders.${script}()`].join('\n');
}

export async function runScript(
  redis: RedisConnection,
  script: ScriptName,
  { base, layout }: KeySpace,
  parameters: string[],
): Promise<unknown> {
  if (!redis.isOpen) await redis.opened;
  const name = `evenkeel-${script}`;
  const commands = redis.client as unknown as Record<string, Command | undefined>;
  if (!commands[name]) redis.client.defineCommand(name, { numberOfKeys: 2, lua: sourceOf(script) });
  return commands[name]!(base, layout, ...parameters);
}
