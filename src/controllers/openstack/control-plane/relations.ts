import {
  allow,
  ConfigMap,
  type ContextOf,
  CustomResourceDefinition,
  ignoreStatus,
  Secret,
  StatefulSet,
} from 'evenkeel';
import { OpenStackClient } from '../client/resource.ts';
import { Certificate, ImageConfig, Issuer, mirrorKinds, RabbitMq, RabbitmqCluster, Topology } from '../neighbours.ts';
import { settings } from '../settings.ts';
import { OpenStackVersion } from '../version/resource.ts';
import { OpenStackControlPlane } from './resource.ts';

export const relations = {
  resource: OpenStackControlPlane,
  // Only a certificate's Secret is used, so changes to the status of Issuers and Certificates are ignored.
  owns: [OpenStackVersion, ignoreStatus(Issuer), ignoreStatus(Certificate), Secret, RabbitMq, OpenStackClient],
  edits: [ignoreStatus(RabbitmqCluster), ConfigMap],
  reads: [Topology],
  peeks: [CustomResourceDefinition, StatefulSet, ImageConfig, ...mirrorKinds],
  // Where owner references are enforced, as on OpenShift, only one who may delete an object may change its owners.
  permissions: [
    allow(RabbitmqCluster.group, [RabbitmqCluster.plural], ['delete']),
    allow(ConfigMap.group, [ConfigMap.plural], ['delete']),
  ],
  settings,
};

export type PlaneContext = ContextOf<typeof relations>;
export type OwnedKind = (typeof relations.owns)[number];
