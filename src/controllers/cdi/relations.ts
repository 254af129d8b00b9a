// Everything that the controller touches. Its watches and its RBAC come from here.
import {
  allow,
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  type ContextOf,
  CronJob,
  CustomResourceDefinition,
  Deployment,
  ignoreStatus,
  MutatingWebhookConfiguration,
  Namespace,
  PersistentVolumeClaim,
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
  ObjectTransfer,
  operandKinds,
  PriorityClass,
  Route,
  SecurityContextConstraints,
  ServiceMonitor,
  StorageProfile,
  VolumePopulator,
} from './kinds.ts';
import { CDI } from './resource.ts';
import { settings } from './settings.ts';

/** The kinds whose obsolete objects an upgrade deletes. CRDs are not among them, as they hold users' data. */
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

const owns = [
  ...prunedKinds,
  Namespace,
  CustomResourceDefinition,
  SecurityContextConstraints,
  Route,
  VolumePopulator,
  ServiceMonitor,
];
const edits = [StorageProfile, CDIConfig, DataVolume, ObjectTransfer, ignoreStatus(PersistentVolumeClaim)];
const reads = [PriorityClass];
const peeks = [Pod, CronJob, ...operandKinds.filter((kind) => !edits.some(({ id }) => id === kind.id))];

const permissions: PolicyRule[] = [
  // Kubernetes lets an account grant what it holds itself, which is far less than `escalate` would give it.
  ...grantedRules,
  allow('', ['pods'], ['delete']),
  allow(CronJob.group, [CronJob.plural], ['delete']),
  // For the objects that `cdi-deployment` owns.
  allow('apps', ['deployments/finalizers'], ['update']),
  allow(CustomResourceDefinition.group, ['customresourcedefinitions/status'], ['patch']),
  // OpenShift asks for this before a Route's certificates may be set.
  allow(Route.group, ['routes/custom-host'], ['create', 'update']),
];

export const relations = { resource: CDI, owns, edits, reads, peeks, permissions, settings };

export type OwnedKind = (typeof owns)[number];
export type CdiContext = ContextOf<typeof relations>;
