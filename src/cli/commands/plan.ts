import { Command, Option } from 'commander';
import { holdBackRequests } from '../plan/hold-back.ts';
import { exitCodeOf, makePlan } from '../plan/plan.ts';
import { planText } from '../plan/print.ts';
import { toJson } from '../../model/resource/json.ts';
import { createLogger } from '../../engine/logger.ts';
import { controllersArgument, namespaceOption } from '../arguments.ts';
import { loadControllers } from '../load.ts';
import { withCluster } from '../with-cluster.ts';

const HELP = `
It reads KUBECONFIG and the controllers' settings as "run" does, and needs no Redis.

Exit code:
  0  nothing would change
  1  no plan could be made
  2  something would change
  3  a run failed, so the plan may be incomplete, or a new CRD is not safe to install

Example:
  evenkeel plan designate ./my-controller.ts --namespace team-a`;

export function planCommand(): Command {
  return new Command('plan')
    .description('show what the controllers would change in the cluster, and change nothing')
    .addArgument(controllersArgument())
    .addOption(namespaceOption('plan only these namespaces'))
    .addOption(new Option('-o, --output <format>').choices(['diff', 'json']).default('diff'))
    .addHelpText('after', HELP)
    .action(async (names: string[], flags: { namespace?: string[]; output: 'diff' | 'json' }) => {
      // The hold is never ended, as the controllers' code can send requests from when it loads until the process exits.
      await holdBackRequests();
      // A stopped request that its handler does not await must not end the plan, which lists it.
      process.on('unhandledRejection', () => {});
      const { controllers } = await loadControllers(names);
      const log = await createLogger({ level: 'silent' });
      const plan = await withCluster((kube) =>
        makePlan({ controllers, kube, env: process.env, namespaces: flags.namespace, log }),
      );
      process.stdout.write(flags.output === 'json' ? `${toJson(plan, 2)}\n` : await planText(plan));
      process.exitCode = exitCodeOf(plan);
    });
}
