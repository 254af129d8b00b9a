// Other operators' kinds, with just the fields that are used here.
import { defineKind, type Kind, type Scope } from 'evenkeel';
import type { Condition } from './conditions.ts';

function foreign<const Name extends string, Body>(
  apiVersion: string,
  kind: Name,
  plural: string,
  scope?: Scope,
): Kind<Name, Body> {
  return defineKind<Name, Body>({ apiVersion, kind, plural, scope });
}

export interface CertificateSpec {
  secretName: string;
  secretTemplate?: { labels?: Record<string, string> };
  issuerRef: { name: string; kind?: string; group?: string };
  commonName?: string;
  isCA?: boolean;
  privateKey?: { algorithm: string; size: number };
  subject?: { organizations?: string[] };
  dnsNames?: string[];
  usages?: string[];
  duration?: string;
  renewBefore?: string;
}

interface Progress {
  observedGeneration?: number;
  conditions?: Condition[];
}

type IssuerBody = { spec: { selfSigned?: object; ca?: { secretName: string } } };
type RabbitMqBody = {
  spec: {
    containerImage: string;
    targetVersion?: string;
    replicas?: number;
    persistence?: { storage?: string | number; storageClassName?: string };
    [field: string]: unknown;
  };
  status?: Progress & { currentVersion?: string };
};
type RabbitmqClusterBody = { spec?: { image?: string } & Pick<RabbitMqBody['spec'], 'replicas' | 'persistence'> };

export const Certificate: Kind<'Certificate', { spec: CertificateSpec }> = foreign(
  'cert-manager.io/v1',
  'Certificate',
  'certificates',
);
export const Issuer: Kind<'Issuer', IssuerBody> = foreign('cert-manager.io/v1', 'Issuer', 'issuers');

export const RabbitMq: Kind<'RabbitMq', RabbitMqBody> = foreign(
  'rabbitmq.openstack.org/v1beta1',
  'RabbitMq',
  'rabbitmqs',
);
/** The kind that ran a broker before the RabbitMq kind existed. */
export const RabbitmqCluster: Kind<'RabbitmqCluster', RabbitmqClusterBody> = foreign(
  'rabbitmq.com/v1beta1',
  'RabbitmqCluster',
  'rabbitmqclusters',
);

export const KeystoneAPI: Kind<'KeystoneAPI', { status?: Progress }> = foreign(
  'keystone.openstack.org/v1beta1',
  'KeystoneAPI',
  'keystoneapis',
);
export const Topology = foreign('topology.openstack.org/v1beta1', 'Topology', 'topologies');
export const MetricStorage: Kind<'MetricStorage', { spec?: { prometheusTls?: { secretName?: string } } }> = foreign(
  'telemetry.openstack.org/v1beta1',
  'MetricStorage',
  'metricstorages',
);

export const ImageConfig: Kind<'Image', { spec?: { additionalTrustedCA?: { name?: string } } }> = foreign(
  'config.openshift.io/v1',
  'Image',
  'images',
  'Cluster',
);
/** The two ways in which an OpenShift cluster names mirror registries. */
export const mirrorKinds = [
  foreign('config.openshift.io/v1', 'ImageDigestMirrorSet', 'imagedigestmirrorsets', 'Cluster'),
  foreign('operator.openshift.io/v1alpha1', 'ImageContentSourcePolicy', 'imagecontentsourcepolicies', 'Cluster'),
] as const;
