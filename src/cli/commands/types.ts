import { Command } from 'commander';
import { type ObjectInFile, readObjects } from '../../engine/manifests/object-files.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { clusterCrds } from '../typegen/cluster-crds.ts';
import { kindsModule } from '../typegen/kinds-module.ts';
import { withCluster } from '../with-cluster.ts';

const HELP = `
Examples:
  evenkeel types ./crds > src/kinds.ts
  evenkeel types --cluster cert-manager.io routes.route.openshift.io > src/kinds.ts`;

export function typesCommand(): Command {
  return new Command('types')
    .description("print typed kinds for other people's CRDs")
    .argument('[sources...]', 'YAML or JSON files, folders of them, or - for standard input')
    .option('--cluster', 'read the cluster of KUBECONFIG; sources are then CRD names or API groups (default: all)')
    .addHelpText('after', HELP)
    .action(async (sources: string[], flags: { cluster?: boolean }) => {
      const objects = await (flags.cluster ? fromCluster(sources) : fromFiles(sources));
      // Nobody asked for any one of a whole cluster's CRDs, so none may stand in the way of the others.
      const leaveOut = ({ message }: Error): void => console.error(`${message} It is left out.`);
      process.stdout.write(kindsModule(objects, sources.length === 0 ? leaveOut : undefined));
    });
}

async function fromFiles(paths: string[]): Promise<ObjectInFile[]> {
  if (paths.length === 0) throw new SetupError('Give the files that hold the CRDs, or --cluster.');
  return readObjects(paths);
}

async function fromCluster(names: string[]): Promise<ObjectInFile[]> {
  return withCluster((kube) => clusterCrds(kube, names));
}
