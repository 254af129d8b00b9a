import { existsSync, readFileSync } from 'node:fs';
import { Command, Option } from 'commander';
import { DevSession } from '../dev/session.ts';
import { messageOf, SetupError } from '../../model/resource/errors.ts';
import type { DemoContext } from '../../testing/demo/demo.ts';
import { controllersArgument, parsePort } from '../arguments.ts';
import { builtins } from '../builtins.ts';
import { demos } from '../demos.ts';
import { stopRequested } from '../signals.ts';

const DEFAULT_SAMPLES = 'samples';

interface DevFlags {
  builtIn?: boolean;
  samples?: string[];
  clouds?: string;
  cloud?: string;
  port: number;
}

const HELP = `
With no controller named, it runs the "main" module of ./package.json.

Examples:
  evenkeel dev
  evenkeel dev ./my-controller.ts --samples ./my-object.yaml
  evenkeel dev designate --clouds ~/.config/openstack/clouds.yaml --cloud staging`;

export function devCommand(): Command {
  const command = new Command('dev');
  return command
    .description('run controllers in a local sandbox cluster, and reload them when a file is saved')
    .addArgument(controllersArgument().argOptional())
    .option('--built-in', 'run every built-in controller, each with its samples')
    .option(
      '--samples <path>',
      'a YAML file or a folder of them, to apply; repeat it for more (default: ./samples)',
      (path, earlier: string[] | undefined) => [...(earlier ?? []), path],
    )
    .option('--clouds <file>', 'a clouds.yaml: designate syncs a real cloud in place of the simulator')
    .option('--cloud <name>', 'the entry of that file to use')
    .addOption(
      new Option('--port <port>', "the dashboard's port").argParser(parsePort).default(8080, '8080, or any free one'),
    )
    .addHelpText('after', HELP)
    .action(async (names: string[], flags: DevFlags) => {
      await serveDev(names, flags, command.getOptionValueSource('port') === 'default');
    });
}

async function serveDev(given: string[], flags: DevFlags, portIsDefault: boolean): Promise<void> {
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
