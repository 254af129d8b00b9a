// Other projects' kinds that an install creates or depends on.
import type { V1APIService } from '@kubernetes/client-node';
import { defineKind, type Wire } from 'evenkeel';
import { z } from 'zod';

export const CDI_GROUP = 'cdi.kubevirt.io';
export const FORKLIFT_GROUP = 'forklift.cdi.kubevirt.io';
export const UPLOAD_GROUP = 'upload.cdi.kubevirt.io';

export const APIService = defineKind<'APIService', Pick<Wire<V1APIService>, 'spec' | 'status'>>({
  apiVersion: 'apiregistration.k8s.io/v1',
  kind: 'APIService',
  plural: 'apiservices',
  scope: 'Cluster',
});

export const PriorityClass = defineKind({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  scope: 'Cluster',
});

export const SecurityContextConstraints = defineKind({
  apiVersion: 'security.openshift.io/v1',
  kind: 'SecurityContextConstraints',
  plural: 'securitycontextconstraints',
  scope: 'Cluster',
  schema: z.looseObject({ users: z.array(z.string()).nullish() }),
});

export const Route = defineKind({
  apiVersion: 'route.openshift.io/v1',
  kind: 'Route',
  schema: z.object({
    spec: z.looseObject({ tls: z.looseObject({ destinationCACertificate: z.string().optional() }).optional() }),
  }),
});

export const VolumePopulator = defineKind({
  apiVersion: 'populator.storage.k8s.io/v1beta1',
  kind: 'VolumePopulator',
  scope: 'Cluster',
});

export const ServiceMonitor = defineKind({ apiVersion: 'monitoring.coreos.com/v1', kind: 'ServiceMonitor' });

const apiVersion = `${CDI_GROUP}/v1beta1`;

export const DataVolume = defineKind({ apiVersion, kind: 'DataVolume' });
export const CDIConfig = defineKind<'CDIConfig', { spec?: Record<string, unknown> }>({
  apiVersion,
  kind: 'CDIConfig',
  scope: 'Cluster',
});

export const ObjectTransfer = defineKind({ apiVersion, kind: 'ObjectTransfer', scope: 'Cluster' });
export const StorageProfile = defineKind({ apiVersion, kind: 'StorageProfile', scope: 'Cluster' });

/** The kinds that a volume populator can fill a PersistentVolumeClaim from. */
export const populatorSources = [
  defineKind({ apiVersion, kind: 'VolumeImportSource' }),
  defineKind({ apiVersion, kind: 'VolumeUploadSource' }),
  defineKind({ apiVersion, kind: 'VolumeCloneSource' }),
  defineKind({ apiVersion: `${FORKLIFT_GROUP}/v1beta1`, kind: 'OvirtVolumePopulator' }),
  defineKind({ apiVersion: `${FORKLIFT_GROUP}/v1beta1`, kind: 'OpenstackVolumePopulator' }),
];

/** The eleven kinds that CDI's own pods serve. */
export const operandKinds = [
  DataVolume,
  CDIConfig,
  defineKind({ apiVersion, kind: 'DataSource' }),
  defineKind({ apiVersion, kind: 'DataImportCron' }),
  StorageProfile,
  ObjectTransfer,
  ...populatorSources,
];

export type OperandKind = (typeof operandKinds)[number];
