import { Command, Option } from 'commander';
import { crdsOf } from '../manifests/crds.ts';
import { toYaml } from '../resource/yaml.ts';
import { controllersArgument } from './arguments.ts';
import { loadControllers } from './load.ts';

export function manifestsCommand(): Command {
  return new Command('manifests')
    .description('print the YAML that installs these controllers')
    .addArgument(controllersArgument())
    .addOption(new Option('--only <part>', 'print just this part').choices(['crds']).makeOptionMandatory())
    .addHelpText('after', '\nExample:\n  evenkeel manifests designate --only crds | kubectl apply --server-side -f -')
    .action(async (names: string[]) => {
      const { controllers } = await loadControllers(names);
      process.stdout.write(await toYaml(crdsOf(controllers)));
    });
}
