// What the controller works on. Its watches and the types of its contexts come from here.
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  type ContextOf,
  Deployment,
  ignoreStatus,
  type Kind,
  Namespace,
  NetworkPolicy,
  PersistentVolumeClaim,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from 'evenkeel';
import { Addon, CatalogSource, ClusterServiceVersion, DataScienceCluster, Group, Route } from './kinds.ts';
import { DSCInitialization } from './resource.ts';
import { settings } from './settings.ts';

/** These kinds are watched. Objects that are no longer wanted are deleted in this order. */
export const REMOVABLE_KINDS: readonly Kind[] = [
  ignoreStatus(Route),
  ignoreStatus(Service),
  ignoreStatus(Deployment),
  NetworkPolicy,
  RoleBinding,
  ClusterRoleBinding,
  Role,
  ClusterRole,
  ConfigMap,
  Secret,
  ServiceAccount,
];

export const relations = {
  resource: DSCInitialization,
  owns: [...REMOVABLE_KINDS, ignoreStatus(PersistentVolumeClaim)],
  edits: [ignoreStatus(Namespace)],
  reads: [ignoreStatus(DSCInitialization)],
  peeks: [Addon, CatalogSource, ClusterServiceVersion, Group, DataScienceCluster],
  anyKind: true,
  settings,
};

export type DsciContext = ContextOf<typeof relations>;
