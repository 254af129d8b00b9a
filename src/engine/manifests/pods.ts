// What every pod of an install has.
import type { V1Container, V1DeploymentSpec, V1PodSpec, V1PodTemplateSpec } from '@kubernetes/client-node';
import { Deployment, PodDisruptionBudget, StatefulSet } from '../../model/resource/builtin.ts';
import type { Wire } from '../../model/resource/wire.ts';
import { entriesOf, ifSet, textIf, when } from './deferred.ts';
import { type InstallObject, labelsOf, type Layout, nameOf, objectOf, type Part, selectorOf } from './layout.ts';
import type { Placement } from './values.ts';

export type Container = Wire<V1Container>;
export type PodSpec = Wire<V1PodSpec>;

/** The image that holds the controllers. */
export function imageOf({ values: { image } }: Layout): Pick<Container, 'image' | 'imagePullPolicy'> {
  return {
    image: `${image.repository}${textIf(image.tag, `:${image.tag}`)}${textIf(image.digest, `@${image.digest}`)}`,
    imagePullPolicy: ifSet(image.pullPolicy),
  };
}

export function placed({ nodeSelector, tolerations, affinity }: Placement): Partial<PodSpec> {
  return { nodeSelector: ifSet(nodeSelector), tolerations: ifSet(tolerations), affinity: ifSet(affinity) };
}

/** Replicas prefer different nodes. The zone is no second key, as the scheduler would then pass over nodes that have none. */
export function spread(layout: Layout, part: Part, { topologySpreadConstraints: chosen }: Placement): Partial<PodSpec> {
  const labelSelector = { matchLabels: selectorOf(layout, part) };
  const preferred = [
    { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway', labelSelector },
  ];
  return { topologySpreadConstraints: when(chosen, chosen as typeof preferred, preferred) };
}

/** It meets the `restricted` level. */
export function podTemplate(
  layout: Layout,
  part: Part,
  { initContainers, containers, securityContext, ...pod }: PodSpec,
): Wire<V1PodTemplateSpec> {
  const { podLabels, podAnnotations, imagePullSecrets, priorityClassName } = layout.values;
  const confined = (container: Container): Container => ({
    ...container,
    securityContext: {
      ...container.securityContext,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
  });
  return {
    metadata: { labels: { ...labelsOf(layout, part), ...entriesOf(podLabels) }, annotations: ifSet(podAnnotations) },
    spec: {
      ...pod,
      imagePullSecrets: ifSet(imagePullSecrets),
      priorityClassName: ifSet(priorityClassName),
      enableServiceLinks: false,
      securityContext: { ...securityContext, runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      initContainers: initContainers?.map(confined),
      containers: containers.map(confined),
    },
  };
}

export function deployment(
  layout: Layout,
  part: Part,
  rollout: Pick<V1DeploymentSpec, 'replicas' | 'strategy'>,
  pod: PodSpec,
): InstallObject {
  const selector = { matchLabels: selectorOf(layout, part) };
  return objectOf(layout, part, Deployment, {
    spec: { ...rollout, selector, template: podTemplate(layout, part, pod) },
  });
}

export function statefulSet(layout: Layout, part: Part, replicas: number, pod: PodSpec): InstallObject {
  return objectOf(layout, part, StatefulSet, {
    spec: {
      replicas,
      serviceName: nameOf(part, layout),
      // With the default, a pod that never gets ready would not be replaced by the upgrade or rollback that mends it.
      podManagementPolicy: 'Parallel',
      selector: { matchLabels: selectorOf(layout, part) },
      template: podTemplate(layout, part, pod),
    },
  });
}

export function disruptionBudget(layout: Layout, part: Part): InstallObject {
  const selector = { matchLabels: selectorOf(layout, part) };
  const spec = { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector };
  return objectOf(layout, part, PodDisruptionBudget, { spec });
}
