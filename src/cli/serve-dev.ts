import { existsSync, readFileSync } from 'node:fs';
import type { DemoContext } from '../testing/demo/demo.ts';
import { demos } from './demos.ts';
import { DevSession } from '../dev/session.ts';
import { messageOf, SetupError } from '../resource/errors.ts';
import { builtins } from './builtins.ts';
import type { DevFlags } from './dev.ts';
import { stopRequested } from './signals.ts';

const DEFAULT_SAMPLES = 'samples';

/** The work of `dev`. */
export async function serveDev(given: string[], flags: DevFlags, portIsDefault: boolean): Promise<void> {
  const stopped = stopRequested();
  const names = [...new Set([...(flags.builtIn ? Object.keys(builtins) : []), ...given])];
  if (names.length === 0) names.push(mainModule());
  const hasModules = names.some((name) => !Object.hasOwn(builtins, name));
  const loading = Object.entries(demos).flatMap(([name, load]) => (names.includes(name) ? [load()] : []));
  const session = new DevSession({
    names,
    demos: (await Promise.all(loading)).map((module) => module.default),
    samples: flags.samples ?? (hasModules && existsSync(DEFAULT_SAMPLES) ? [DEFAULT_SAMPLES] : []),
    cloud: cloudOf(flags, names),
    port: flags.port,
    anyPort: portIsDefault,
  });
  try {
    await Promise.race([stopped, session.start()]);
    await stopped;
  } finally {
    await session.stop();
  }
}

function mainModule(): string {
  const remedy = 'Name a controller, as in "evenkeel dev ./controller.ts", or set "main" in package.json.';
  try {
    const { main } = JSON.parse(new TextDecoder().decode(readFileSync('package.json'))) as { main?: unknown };
    if (typeof main === 'string') return main;
  } catch (error) {
    throw new SetupError(`package.json cannot be read (${messageOf(error)}). ${remedy}`);
  }
  throw new SetupError(`There is nothing to run. ${remedy}`);
}

function cloudOf({ clouds, cloud }: DevFlags, names: readonly string[]): DemoContext['cloud'] {
  if (clouds === undefined && cloud === undefined) return undefined;
  if (!clouds || !cloud) throw new SetupError('A real cloud needs both --clouds FILE and --cloud NAME.');
  if (!names.includes('designate')) throw new SetupError('--clouds is for the designate controller. Name it too.');
  return { file: clouds, name: cloud };
}
