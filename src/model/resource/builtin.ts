import type * as k8s from '@kubernetes/client-node';
import { defineKind, type Kind, type Scope } from './kind.ts';

type WireName<Field> = Field extends '_default' ? 'default' : Field extends '_from' ? 'from' : Field;

/** client-node's models differ from the wire: times are `Date`s, and `default` and `from` have an underscore. */
export type Wire<Model> = Model extends Date
  ? string
  : Model extends readonly (infer Item)[]
    ? Wire<Item>[]
    : Model extends object
      ? { [Field in keyof Model as WireName<Field>]: Wire<Model[Field]> }
      : Model;

type BuiltIn<Name extends string, Model> = Kind<Name, Omit<Wire<Model>, 'apiVersion' | 'kind' | 'metadata'>>;

function builtIn<const Name extends string, Body>(apiVersion: string, kind: Name, scope?: Scope): Kind<Name, Body> {
  return defineKind<Name, Body>({ apiVersion, kind, scope });
}

const RBAC = 'rbac.authorization.k8s.io/v1';
const ADMISSION = 'admissionregistration.k8s.io/v1';

export const ConfigMap: BuiltIn<'ConfigMap', k8s.V1ConfigMap> = builtIn('v1', 'ConfigMap');
export const Secret: BuiltIn<'Secret', k8s.V1Secret> = builtIn('v1', 'Secret');
export const Service: BuiltIn<'Service', k8s.V1Service> = builtIn('v1', 'Service');
export const ServiceAccount: BuiltIn<'ServiceAccount', k8s.V1ServiceAccount> = builtIn('v1', 'ServiceAccount');
export const Pod: BuiltIn<'Pod', k8s.V1Pod> = builtIn('v1', 'Pod');
export const Event: BuiltIn<'Event', k8s.CoreV1Event> = builtIn('v1', 'Event');
export const Namespace: BuiltIn<'Namespace', k8s.V1Namespace> = builtIn('v1', 'Namespace', 'Cluster');
export const PersistentVolumeClaim: BuiltIn<'PersistentVolumeClaim', k8s.V1PersistentVolumeClaim> = builtIn(
  'v1',
  'PersistentVolumeClaim',
);
export const Deployment: BuiltIn<'Deployment', k8s.V1Deployment> = builtIn('apps/v1', 'Deployment');
export const StatefulSet: BuiltIn<'StatefulSet', k8s.V1StatefulSet> = builtIn('apps/v1', 'StatefulSet');
export const DaemonSet: BuiltIn<'DaemonSet', k8s.V1DaemonSet> = builtIn('apps/v1', 'DaemonSet');
export const Job: BuiltIn<'Job', k8s.V1Job> = builtIn('batch/v1', 'Job');
export const CronJob: BuiltIn<'CronJob', k8s.V1CronJob> = builtIn('batch/v1', 'CronJob');
export const Ingress: BuiltIn<'Ingress', k8s.V1Ingress> = builtIn('networking.k8s.io/v1', 'Ingress');
export const NetworkPolicy: BuiltIn<'NetworkPolicy', k8s.V1NetworkPolicy> = builtIn(
  'networking.k8s.io/v1',
  'NetworkPolicy',
);
export const Role: BuiltIn<'Role', k8s.V1Role> = builtIn(RBAC, 'Role');
export const RoleBinding: BuiltIn<'RoleBinding', k8s.V1RoleBinding> = builtIn(RBAC, 'RoleBinding');
export const ClusterRole: BuiltIn<'ClusterRole', k8s.V1ClusterRole> = builtIn(RBAC, 'ClusterRole', 'Cluster');
export const ClusterRoleBinding: BuiltIn<'ClusterRoleBinding', k8s.V1ClusterRoleBinding> = builtIn(
  RBAC,
  'ClusterRoleBinding',
  'Cluster',
);
export const CustomResourceDefinition: BuiltIn<'CustomResourceDefinition', k8s.V1CustomResourceDefinition> = builtIn(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'Cluster',
);
export const MutatingWebhookConfiguration: BuiltIn<'MutatingWebhookConfiguration', k8s.V1MutatingWebhookConfiguration> =
  builtIn(ADMISSION, 'MutatingWebhookConfiguration', 'Cluster');
export const ValidatingWebhookConfiguration: BuiltIn<
  'ValidatingWebhookConfiguration',
  k8s.V1ValidatingWebhookConfiguration
> = builtIn(ADMISSION, 'ValidatingWebhookConfiguration', 'Cluster');
