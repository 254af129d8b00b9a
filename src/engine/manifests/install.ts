import type { Controller } from '../../model/controller/controller.ts';
import { Namespace } from '../../model/resource/builtin.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import { webhookConfigurations } from '../admission/configurations.ts';
import { type InstallObject, labelsOf, type Layout } from './layout.ts';
import { networkPolicies, services } from './network.ts';
import { accounts } from './rbac.ts';
import { valkeyDeployment } from './valkey.ts';
import { disruptionBudget, gatewayDeployment, workerDeployment } from './workloads.ts';

/** Everything but the CRDs, in an order that one `kubectl apply` accepts. The same input gives the same output. */
export function engineObjects(layout: Layout): InstallObject[] {
  return toWire([
    namespace(layout),
    ...accounts(layout),
    ...networkPolicies(layout),
    ...services(layout),
    ...(layout.redisSecret ? [] : [valkeyDeployment(layout)]),
    gatewayDeployment(layout),
    disruptionBudget(layout),
    workerDeployment(layout),
    ...webhooks(layout),
  ]);
}

/** What the person who applies the YAML should know, and could not see in it. */
export function caveatsOf(controllers: readonly Controller[]): string[] {
  return controllers
    .filter(({ anyKind, permissions }) => anyKind && !permissions?.length)
    .map(
      ({ name }) => `${name} has "anyKind" and no "permissions", so it gets rights only to the kinds that it lists.`,
    );
}

function namespace(layout: Layout): InstallObject {
  // Enforcement looks only at pods. The warning shows at once when a Deployment is patched out of bounds.
  const security = {
    'pod-security.kubernetes.io/enforce': 'restricted',
    'pod-security.kubernetes.io/warn': 'restricted',
  };
  const { apiVersion, kind } = Namespace;
  return { apiVersion, kind, metadata: { name: layout.home, labels: { ...labelsOf(layout), ...security } } };
}

/**
 * Gateways would register these by themselves. In the YAML, they keep objects from slipping in before the first gateway
 * is up, and they go when the install is deleted.
 */
function webhooks(layout: Layout): InstallObject[] {
  if (!layout.webhooks) return [];
  return webhookConfigurations(layout.controllers, layout.webhooks)
    .filter((configuration) => configuration.webhooks.length > 0)
    .map(({ apiVersion, kind, metadata, webhooks: entries }) => ({
      apiVersion,
      kind,
      metadata: { ...metadata, labels: labelsOf(layout) },
      webhooks: entries,
    }));
}
