// What should exist for one broker.
import type { Manifest, ObjectOf, Secret } from 'evenkeel';
import type { Certificate, CertificateSpec } from '../neighbours.ts';
import { authorityOf, BACKUP, issuerRef } from './authorities.ts';
import type { Running, Software } from './broker-plan.ts';
import { type BrokerTemplate, nodeSelectorFor, type Plane } from './resource.ts';

export interface Broker {
  name: string;
  template: BrokerTemplate;
  plane: Plane;
}

export const SERVICE_CERT = 'service-cert';

export function certificateNameOf(broker: string): string {
  return `${broker}-svc`;
}

export function secretNameOf(broker: string): string {
  return `cert-${certificateNameOf(broker)}`;
}

export function rabbitMqOf(
  { name, template, plane: { spec } }: Broker,
  { containerImage, targetVersion }: Software,
): Manifest<Pick<Running, 'spec'>> {
  const secretName = secretNameOf(name);
  return {
    metadata: { name },
    spec: {
      ...template,
      nodeSelector: nodeSelectorFor(template, spec),
      topologyRef: template.topologyRef ?? spec.topologyRef,
      persistence: { storageClassName: spec.storageClass, ...template.persistence },
      ...(spec.tls.podLevel.enabled && { tls: { secretName, caSecretName: secretName, disableNonTLSListeners: true } }),
      containerImage,
      targetVersion,
    },
  };
}

export function certificateOf(
  { name, template, plane }: Broker,
  clusterDomain: string,
  secret: ObjectOf<typeof Secret> | undefined,
): Manifest<{ spec: CertificateSpec }> {
  const { namespace } = plane.metadata;
  const { issuer, cert } = authorityOf(plane.spec, 'internal');
  const services = [`${name}.${namespace}.svc`, nodesServiceOf(name, namespace)];
  const pods = Array.from({ length: template.replicas }, (_, i) => `${name}-server-${i}.${name}-nodes.${namespace}`);
  return {
    metadata: { name: certificateNameOf(name), labels: { [SERVICE_CERT]: '' } },
    spec: {
      secretName: secretNameOf(name),
      secretTemplate: { labels: { [SERVICE_CERT]: '', ...backupLabels(secret?.metadata.annotations) } },
      issuerRef: issuerRef(issuer),
      subject: { organizations: [`${namespace}.${clusterDomain}`] },
      dnsNames: [...services, ...services.map((service) => `${service}.${clusterDomain}`), ...pods].toSorted(),
      usages: [
        'key encipherment',
        'data encipherment',
        'digital signature',
        'server auth',
        'client auth',
        'content commitment',
      ],
      ...cert,
    },
  };
}

/**
 * The broker that a Certificate is for, if any. The name alone does not tell: a control plane that was taken over
 * also owns `keystone-public-svc` and its like, which must stay.
 */
export function brokerOf({ metadata, spec }: ObjectOf<typeof Certificate>): string | undefined {
  const broker = /^(.+)-svc$/.exec(metadata.name)?.[1];
  return broker && spec.dnsNames?.includes(nodesServiceOf(broker, metadata.namespace)) ? broker : undefined;
}

function nodesServiceOf(broker: string, namespace: string | undefined): string {
  return `${broker}-nodes.${namespace}.svc`;
}

/** A service's Secret is issued anew rather than restored, unless its annotations ask otherwise. */
function backupLabels(annotations: Record<string, string> = {}): Record<string, string> {
  const labels: Record<string, string> = { [`${BACKUP}/restore`]: 'false' };
  for (const key of ['backup', 'restore', 'restore-order'].map((word) => `${BACKUP}/${word}`)) {
    if (annotations[key]) labels[key] = annotations[key].toLowerCase();
  }
  return labels[`${BACKUP}/restore-order`] ? { ...labels, [`${BACKUP}/restore`]: 'true' } : labels;
}
