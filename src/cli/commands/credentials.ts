import { Command } from 'commander';
import { CREDENTIALS_SECRET, ensureCredentials } from '../../engine/manifests/credentials.ts';
import { homeNamespace } from '../../engine/home-namespace.ts';
import { withCluster } from '../with-cluster.ts';

export function credentialsCommand(): Command {
  return new Command('credentials')
    .description("make an install's tokens and Valkey password where they are missing; gateway pods run it first")
    .addHelpText(
      'after',
      '\nThey go in the Secret "evenkeel" in EVENKEEL_NAMESPACE. No value is ever printed or replaced.',
    )
    .action(async () => {
      const namespace = homeNamespace(process.env, process.env.KUBECONFIG);
      const made = await withCluster((kube) => ensureCredentials(kube, namespace));
      const outcome = made.length > 0 ? `has a new ${made.join(', ')}` : 'is complete';
      console.log(`The Secret ${namespace}/${CREDENTIALS_SECRET} ${outcome}.`);
    });
}
