import { Command, Option } from 'commander';
import { controllersArgument, parsePort } from './arguments.ts';

export interface DevFlags {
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
      const { serveDev } = await import('./serve-dev.ts');
      await serveDev(names, flags, command.getOptionValueSource('port') === 'default');
    });
}
