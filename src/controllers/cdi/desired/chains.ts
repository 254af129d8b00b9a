// The four certificate chains, and how they are stored.
import {
  type CertificateRequest,
  ConfigMap,
  formatGoDuration,
  type KeyPair,
  type ObjectName,
  parseGoDuration,
  readCertificates,
  Secret,
  timestamp,
} from 'evenkeel';
import { invalidSpec } from '../blocked.ts';
import type { CdiSpec } from '../resource.ts';
import { type Desired, named, want } from './object.ts';

export const BUNDLE_KEY = 'ca-bundle.crt';
export const API_SIGNER = 'cdi-apiserver-signer';
export const UPLOAD_PROXY_SIGNER = 'cdi-uploadproxy-signer';
/** Records the lifetime and renewal time that a certificate was issued with. */
export const ROTATION_ANNOTATION = 'operator.cdi.kubevirt.io/certConfig';
const TYPE_LABEL = 'auth.openshift.io/managed-certificate-type';

export interface Target extends Pick<CertificateRequest, 'commonName' | 'hosts'> {
  secret: ObjectName;
  usage: 'server' | 'client';
}

export interface Chain {
  signer: ObjectName;
  bundle: ObjectName;
  target: Target | undefined;
}

export function chains(namespace: string): Chain[] {
  const chain = (name: string, target?: Target): Chain => ({
    signer: { name, namespace },
    bundle: { name: `${name}-bundle`, namespace },
    target,
  });
  const server = (name: string, service: string): Target => ({
    secret: { name, namespace },
    usage: 'server',
    commonName: service,
    hosts: [service, `${service}.${namespace}`, `${service}.${namespace}.svc`],
  });
  return [
    chain(API_SIGNER, server('cdi-apiserver-server-cert', 'cdi-api')),
    chain(UPLOAD_PROXY_SIGNER, server('cdi-uploadproxy-server-cert', 'cdi-uploadproxy')),
    // This chain has only a CA. CDI uses it to sign a certificate for each upload.
    chain('cdi-uploadserver-signer'),
    chain('cdi-uploadserver-client-signer', {
      secret: { name: 'cdi-uploadserver-client-cert', namespace },
      usage: 'client',
      // The upload server accepts only clients with this common name.
      commonName: 'client.upload-server.cdi.kubevirt.io',
    }),
  ];
}

/** In milliseconds. */
export interface Rotation {
  lifetime: number;
  refreshAfter: number;
}

export type Purpose = 'ca' | 'server' | 'client';
export type Rotations = Record<Purpose, Rotation>;

const HOUR = 3_600_000;
/**
 * There is a minimum because certificate times are whole seconds, and each renewal reaches every pod that mounts the
 * Secret.
 */
const SHORTEST_REFRESH_MS = 10_000;

export const defaultRotations: Rotations = {
  ca: { lifetime: 48 * HOUR, refreshAfter: 24 * HOUR },
  server: { lifetime: 24 * HOUR, refreshAfter: 12 * HOUR },
  client: { lifetime: 24 * HOUR, refreshAfter: 12 * HOUR },
};

/** Reads the lifetimes and renewal times from `spec.certConfig`. Throws `InvalidSpec` if they cannot be used. */
export function rotationsOf({ certConfig = {} }: CdiSpec): Rotations {
  function rotationOf(purpose: Purpose): Rotation {
    const path = `spec.certConfig.${purpose}`;
    const read = (field: 'duration' | 'renewBefore'): number | undefined => {
      const text = certConfig[purpose]?.[field];
      if (text === undefined) return undefined;
      const milliseconds = parseGoDuration(text) ?? 0;
      if (milliseconds > 0) return milliseconds;
      throw invalidSpec(`${path}.${field}`, `"${text}" is not a positive duration, such as 48h or 1h30m`);
    };
    const lifetime = read('duration') ?? defaultRotations[purpose].lifetime;
    const renewBefore = read('renewBefore');
    // A bundle keeps each CA until it expires, so renewing a long-lived one daily would fill the ConfigMap.
    const byDefault = Math.max(defaultRotations[purpose].refreshAfter, Math.floor(lifetime / 2));
    const refreshAfter = renewBefore === undefined ? byDefault : lifetime - renewBefore;
    const shortest = formatGoDuration(SHORTEST_REFRESH_MS);
    if (lifetime < SHORTEST_REFRESH_MS) throw invalidSpec(`${path}.duration`, `it must be at least ${shortest}`);
    if (refreshAfter < SHORTEST_REFRESH_MS) {
      const problem = `it must be at least ${shortest} below the duration, ${formatGoDuration(lifetime)}`;
      throw invalidSpec(`${path}.renewBefore`, problem);
    }
    return { lifetime, refreshAfter };
  }
  return { ca: rotationOf('ca'), server: rotationOf('server'), client: rotationOf('client') };
}

export function formatRotation({ lifetime, refreshAfter }: Rotation): string {
  return JSON.stringify({ lifetime: formatGoDuration(lifetime), refresh: formatGoDuration(refreshAfter) });
}

export function parseRotation(text = ''): Rotation | undefined {
  const [, ...durations] = /^\{"lifetime":"(.*)","refresh":"(.*)"\}$/.exec(text) ?? [];
  const [lifetime = 0, refreshAfter = 0] = durations.map((duration) => parseGoDuration(duration));
  return Math.min(lifetime, refreshAfter) >= SHORTEST_REFRESH_MS ? { lifetime, refreshAfter } : undefined;
}

export function certificateSecret({ name, namespace }: ObjectName, pair: KeyPair, rotation: Rotation): Desired {
  const { isCa, notBefore, notAfter, issuerCommonName, hosts } = readCertificates(pair.cert)[0]!;
  return want(Secret, {
    metadata: {
      ...named(name, namespace, { [TYPE_LABEL]: isCa ? 'signer' : 'target' }),
      annotations: {
        'auth.openshift.io/certificate-not-before': timestamp(notBefore),
        'auth.openshift.io/certificate-not-after': timestamp(notAfter),
        'auth.openshift.io/certificate-issuer': issuerCommonName,
        ...(hosts.length > 0 && { 'auth.openshift.io/certificate-hostnames': hosts.join(',') }),
        [ROTATION_ANNOTATION]: formatRotation(rotation),
      },
    },
    type: 'kubernetes.io/tls',
    stringData: { 'tls.crt': pair.cert, 'tls.key': pair.key },
  });
}

export function bundleConfigMap({ name, namespace }: ObjectName, pem: string): Desired {
  return want(ConfigMap, {
    metadata: named(name, namespace, { [TYPE_LABEL]: 'ca-bundle' }),
    data: { [BUNDLE_KEY]: pem },
  });
}
