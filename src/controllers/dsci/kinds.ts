// Other projects' kinds, with the few fields that are used here.
import { defineKind } from 'evenkeel';

export const Route = defineKind<'Route', { spec: { host?: string; tls?: { termination?: string } } }>({
  apiVersion: 'route.openshift.io/v1',
  kind: 'Route',
});

export const Group = defineKind<'Group', { users: string[] }>({
  apiVersion: 'user.openshift.io/v1',
  kind: 'Group',
  scope: 'Cluster',
});

export const Addon = defineKind({
  apiVersion: 'addons.managed.openshift.io/v1alpha1',
  kind: 'Addon',
  scope: 'Cluster',
});

export const CatalogSource = defineKind({ apiVersion: 'operators.coreos.com/v1alpha1', kind: 'CatalogSource' });

export const ClusterServiceVersion = defineKind<'ClusterServiceVersion', { spec?: { displayName?: string } }>({
  apiVersion: 'operators.coreos.com/v1alpha1',
  kind: 'ClusterServiceVersion',
});

export const DataScienceCluster = defineKind({
  apiVersion: 'datasciencecluster.opendatahub.io/v2',
  otherVersions: ['v1', 'v1alpha1'],
  kind: 'DataScienceCluster',
  scope: 'Cluster',
});
