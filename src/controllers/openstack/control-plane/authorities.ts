// What should exist for the four certificate authorities.
import { formatGoDuration, type Manifest, type ObjectOf, parseGoDuration, ReconcileError } from 'evenkeel';
import type { CertificateSpec, Issuer } from '../neighbours.ts';
import { type AuthoritySettings, CA_DURATION, type PlaneSpec } from './resource.ts';

type IssuerObject = ObjectOf<typeof Issuer>;
type IssuerManifest = Manifest<Pick<IssuerObject, 'spec'>>;
type Role = 'public' | 'internal' | 'libvirt' | 'ovn';

export interface Lifetime {
  duration: string;
  renewBefore: string | undefined;
}

export interface Authority {
  /** The Issuer that signs for it. A built-in one shares this name with its Certificate and Secret. */
  issuer: string;
  custom: boolean;
  /** The label by which other operators find that Issuer. */
  label: string;
  ca: Lifetime;
  cert: Lifetime;
}

export const BACKUP = 'backup.openstack.org';
export const CA_CERT = 'ca-cert';
const ROLES: readonly Role[] = ['public', 'internal', 'libvirt', 'ovn'];

export const selfSignedIssuer: IssuerManifest = { metadata: { name: 'selfsigned-issuer' }, spec: { selfSigned: {} } };

/** Throws, with the field's path, at a duration that cannot be read. */
export function authoritiesOf(spec: PlaneSpec): Authority[] {
  return ROLES.map((role) => authorityOf(spec, role));
}

export function authorityOf({ tls }: PlaneSpec, role: Role): Authority {
  const { ca, cert } = role === 'public' ? tls.ingress : tls.podLevel[role];
  const path = role === 'public' ? 'spec.tls.ingress' : `spec.tls.podLevel.${role}`;
  return {
    issuer: ca.customIssuer || `rootca-${role}`,
    custom: Boolean(ca.customIssuer),
    label: `osp-rootca-issuer-${role}`,
    ca: lifetimeOf(ca, CA_DURATION, `${path}.ca`),
    cert: lifetimeOf(cert, '8760h', `${path}.cert`),
  };
}

export function caCertificateOf({ issuer: name, ca }: Authority): Manifest<{ spec: CertificateSpec }> {
  return {
    metadata: { name },
    spec: {
      isCA: true,
      commonName: name,
      secretName: name,
      secretTemplate: { labels: { [CA_CERT]: '', ...restoreLabels('10') } },
      privateKey: { algorithm: 'RSA', size: 3072 },
      issuerRef: issuerRef(selfSignedIssuer.metadata.name),
      ...ca,
    },
  };
}

export function caIssuerOf({ issuer: name, label, cert }: Authority): IssuerManifest {
  return {
    metadata: { name, labels: { [label]: '' }, annotations: lifetimeAnnotations(cert) },
    spec: { ca: { secretName: name } },
  };
}

/** Whether an operator made it for a built-in CA. After a restore that drops owners, only the label tells. */
export function isBuiltInCertificate({ spec }: { spec: CertificateSpec }): boolean {
  return CA_CERT in (spec.secretTemplate?.labels ?? {});
}

/**
 * The same for an Issuer. Its label is not enough, as people set that by hand. One that has served as a custom issuer
 * has the annotation too, but is marked for restoring.
 */
export function isBuiltInIssuer(
  { metadata: { labels = {}, annotations = {} } }: IssuerObject,
  { label }: Authority,
): boolean {
  return label in labels && 'cert-duration' in annotations && !(`${BACKUP}/restore-order` in labels);
}

export function issuerRef(name: string): CertificateSpec['issuerRef'] {
  return { name, kind: 'Issuer', group: 'cert-manager.io' };
}

/** Edits an Issuer's metadata so that it has the label of each authority that it signs for, and of no other. */
export function markIssuer(metadata: IssuerObject['metadata'], authorities: readonly Authority[]): void {
  for (const { issuer, label } of authorities) {
    if (issuer === metadata.name) metadata.labels = { ...metadata.labels, [label]: '' };
    else delete metadata.labels?.[label];
  }
  // One Issuer can sign for several authorities, but has room for one lifetime.
  const served = authorities.filter(({ issuer }) => issuer === metadata.name);
  if (!served[0] || served.some(({ custom }) => !custom)) return;
  metadata.labels = { ...metadata.labels, ...restoreLabels('20') };
  delete metadata.annotations?.['cert-renewbefore'];
  metadata.annotations = { ...metadata.annotations, ...lifetimeAnnotations(served[0].cert) };
}

function lifetimeAnnotations({ duration, renewBefore }: Lifetime): Record<string, string> {
  return { 'cert-duration': duration, ...(renewBefore && { 'cert-renewbefore': renewBefore }) };
}

function restoreLabels(order: string): Record<string, string> {
  return {
    [`${BACKUP}/backup`]: 'true',
    [`${BACKUP}/restore`]: 'true',
    [`${BACKUP}/restore-order`]: order,
    [`${BACKUP}/category`]: 'controlplane',
  };
}

function lifetimeOf({ duration, renewBefore }: AuthoritySettings['cert'], fallback: string, path: string): Lifetime {
  return {
    duration: canonical(duration || fallback, `${path}.duration`),
    renewBefore: renewBefore ? canonical(renewBefore, `${path}.renewBefore`) : undefined,
  };
}

/** Formats a duration as Go does, so that taking over from an operator written in Go changes no Certificate. */
function canonical(duration: string, field: string): string {
  const milliseconds = parseGoDuration(duration);
  if (milliseconds !== undefined && milliseconds > 0) return formatGoDuration(milliseconds);
  const message = `${field}: "${duration}" is not a positive duration. Write it in h, m or s, such as 43800h`;
  throw new ReconcileError({ reason: 'InvalidDuration', message, field, permanent: true });
}
