import {
  ClusterRoleBinding,
  CustomResourceDefinition,
  Deployment,
  type KubeObject,
  MutatingWebhookConfiguration,
  Namespace,
  RoleBinding,
  ValidatingWebhookConfiguration,
} from 'evenkeel';
import { Route } from '../kinds.ts';
import { is, type Rendered } from '../sources/rendered.ts';

const COMPONENT_LABEL_PREFIX = 'app.opendatahub.io/';

/** The components that an object is labelled for. */
export function componentsOf({ metadata }: Pick<KubeObject, 'metadata'>): string[] {
  return Object.keys(metadata.labels ?? {})
    .filter((label) => label.startsWith(COMPONENT_LABEL_PREFIX))
    .map((label) => label.slice(COMPONENT_LABEL_PREFIX.length));
}

/** Copies of the objects, moved to `namespace` and labelled as parts of `component`. */
export function place(objects: readonly Rendered[], component: string, namespace: string): Rendered[] {
  const labels = { 'app.kubernetes.io/part-of': component, [COMPONENT_LABEL_PREFIX + component]: 'true' };
  const placed = structuredClone(objects).filter(
    (object) => !is(Namespace, object) || object.metadata.name !== namespace,
  );
  for (const object of placed) {
    repair(object);
    moveTo(namespace, object);
    label(labels, object);
  }
  return placed;
}

/** Fixes two things in the published manifests that only OpenShift's own API server accepts. */
function repair(object: Rendered): void {
  if (object.apiVersion === 'authorization.openshift.io/v1' && object.kind === ClusterRoleBinding.kind) {
    const { roleRef } = object as { roleRef?: { name?: string } };
    Object.assign(object, {
      apiVersion: ClusterRoleBinding.apiVersion,
      roleRef: { apiGroup: ClusterRoleBinding.group, kind: 'ClusterRole', name: roleRef?.name },
    });
  }
  const tls = is(Route, object) ? object.spec?.tls : undefined;
  if (tls?.termination) tls.termination = tls.termination.toLowerCase();
}

/** Sets the namespace on every object. The engine drops it again from those whose kind is cluster-scoped. */
function moveTo(namespace: string, object: Rendered): void {
  for (const holder of [object.metadata, ...namespaceReferences(object)]) if (holder) holder.namespace = namespace;
}

function namespaceReferences(object: Rendered): ({ namespace?: string } | undefined)[] {
  if (is(RoleBinding, object) || is(ClusterRoleBinding, object)) {
    return object.subjects?.filter(({ kind }) => kind === 'ServiceAccount') ?? [];
  }
  if (is(MutatingWebhookConfiguration, object) || is(ValidatingWebhookConfiguration, object)) {
    return object.webhooks?.map(({ clientConfig }) => clientConfig?.service) ?? [];
  }
  return is(CustomResourceDefinition, object) ? [object.spec?.conversion?.webhook?.clientConfig?.service] : [];
}

function label(labels: Record<string, string>, object: Rendered): void {
  object.metadata.labels = { ...object.metadata.labels, ...labels };
  if (!is(Deployment, object) || !object.spec?.template) return;
  const { selector, template } = object.spec;
  object.spec.selector = { ...selector, matchLabels: { ...selector?.matchLabels, ...labels } };
  template.metadata = { ...template.metadata, labels: { ...template.metadata?.labels, ...labels } };
}
