import { Command } from 'commander';
import { CREDENTIALS_SECRET, ensureCredentials } from '../../engine/manifests/credentials.ts';
import { homeNamespace } from '../../engine/home-namespace.ts';
import { parseObjectName } from '../arguments.ts';
import { withCluster } from '../with-cluster.ts';

export function credentialsCommand(): Command {
  return new Command('credentials')
    .description("make an install's tokens and Valkey password where they are missing; gateway pods run it first")
    .argument('[secret]', 'the Secret in EVENKEEL_NAMESPACE that holds them', parseObjectName, CREDENTIALS_SECRET)
    .addHelpText('after', '\nNo value is ever printed or replaced.')
    .action(async (secret: string) => {
      const namespace = homeNamespace(process.env, process.env.KUBECONFIG);
      const made = await withCluster((kube) => ensureCredentials(kube, namespace, secret));
      const outcome = made.length > 0 ? `has a new ${made.join(', ')}` : 'is complete';
      console.log(`The Secret ${namespace}/${secret} ${outcome}.`);
    });
}
