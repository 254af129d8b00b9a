// Everything that the controller touches. Its watches and its RBAC come from here.
import {
  allow,
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  type Context,
  CustomResourceDefinition,
  Deployment,
  MutatingWebhookConfiguration,
  Namespace,
  Pod,
  type PolicyRule,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  ValidatingWebhookConfiguration,
} from 'evenkeel';
import { grantedRules } from './desired/roles.ts';
import {
  APIService,
  CDIConfig,
  DataVolume,
  operandKinds,
  PriorityClass,
  Route,
  SecurityContextConstraints,
  ServiceMonitor,
  VolumePopulator,
} from './kinds.ts';
import type { CDI } from './resource.ts';
import type { Settings } from './settings.ts';

/** What an upgrade clears of leftovers. CRDs are not among them, as they hold users' data. */
export const prunedKinds = [
  ServiceAccount,
  ClusterRole,
  ClusterRoleBinding,
  Role,
  RoleBinding,
  Secret,
  ConfigMap,
  Service,
  Deployment,
  APIService,
  ValidatingWebhookConfiguration,
  MutatingWebhookConfiguration,
];

export const owns = [
  ...prunedKinds,
  Namespace,
  CustomResourceDefinition,
  SecurityContextConstraints,
  Route,
  VolumePopulator,
  ServiceMonitor,
];
export const reads = [PriorityClass, CDIConfig, DataVolume];
export const peeks = [Pod, ...operandKinds.filter((kind) => kind !== CDIConfig && kind !== DataVolume)];

export const permissions: PolicyRule[] = [
  // Kubernetes lets an account grant what it holds itself, which is far less than `escalate` would give it.
  ...grantedRules,
  allow('', ['pods'], ['delete']),
  // For the objects that `cdi-deployment` owns.
  allow('apps', ['deployments/finalizers'], ['update']),
  allow(CustomResourceDefinition.group, ['customresourcedefinitions/status'], ['patch']),
  // OpenShift asks for this before a Route's certificates may be set.
  allow(Route.group, ['routes/custom-host'], ['create', 'update']),
];

export type OwnedKind = (typeof owns)[number];
export type CdiContext = Context<typeof CDI, OwnedKind, never, (typeof reads | typeof peeks)[number], Settings>;
