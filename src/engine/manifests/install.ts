import type { Controller } from '../../model/controller/controller.ts';
import { Namespace } from '../../model/resource/builtin.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import { certManager, keda, prometheus } from './extras.ts';
import { type InstallObject, labelsOf, type Layout } from './layout.ts';
import { networkPolicies, services } from './network.ts';
import { accounts } from './rbac.ts';
import { sentinels } from './sentinel.ts';
import { singleValkey } from './valkey.ts';
import { webhooks } from './webhooks.ts';
import { gateways, smallPod, workers } from './workloads.ts';

/** Argo CD and Flux leave such an object in the cluster when it goes from their source, or the source itself goes. */
export const NEVER_PRUNED = {
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};

/** What every install is made of, in an order that one `kubectl apply` accepts. A chart has a template for each. */
export function engineParts(layout: Layout): Record<string, InstallObject[]> {
  return {
    accounts: accounts(layout),
    network: [...networkPolicies(layout), ...services(layout)],
    valkey: singleValkey(layout),
    sentinel: sentinels(layout),
    gateway: gateways(layout),
    worker: workers(layout),
    small: smallPod(layout),
    webhooks: webhooks(layout),
  };
}

/** What an install has for other projects' operators, if it is asked to. */
export async function extraParts(layout: Layout): Promise<Record<string, InstallObject[]>> {
  return { keda: keda(layout), 'cert-manager': certManager(layout), prometheus: await prometheus(layout) };
}

/** The same input gives the same output. */
export function engineObjects(layout: Layout): InstallObject[] {
  return toWire(Object.values(engineParts(layout)).flat());
}

/** What the person who applies the YAML should know, and could not see in it. */
export function caveatsOf(controllers: readonly Controller[]): string[] {
  return controllers
    .filter(({ anyKind, permissions }) => anyKind && !permissions?.length)
    .map(
      ({ name }) => `${name} has "anyKind" and no "permissions", so it gets rights only to the kinds that it lists.`,
    );
}

/** Only for a namespace that is named after the install. One that the operator names may be anybody's. */
export function ownNamespace(layout: Layout): InstallObject {
  // Enforcement looks only at pods. The warning shows at once when a Deployment is patched out of bounds.
  const security = {
    'pod-security.kubernetes.io/enforce': 'restricted',
    'pod-security.kubernetes.io/warn': 'restricted',
  };
  const { apiVersion, kind } = Namespace;
  const labels = { ...labelsOf(layout), ...security };
  return { apiVersion, kind, metadata: { name: layout.home, labels, annotations: NEVER_PRUNED } };
}
