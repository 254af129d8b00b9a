import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { applyOver } from '../../kube/apply-over.ts';
import type { KubeClient } from '../../kube/client.ts';
import { updateBundle } from '../../toolkit/pki/bundle.ts';
import {
  isIssuedBy,
  type KeyPair,
  readCertificates,
  readKeyPair,
  salvageCertificates,
} from '../../toolkit/pki/certificate.ts';
import { defaultBackdate } from '../../toolkit/pki/issue.ts';
import { ensureCa, ensureCertificate } from '../../toolkit/pki/rotation.ts';
import { Secret } from '../../model/resource/builtin.ts';
import { toMilliseconds } from '../../model/resource/duration.ts';
import { messageOf, SetupError } from '../../model/resource/errors.ts';
import type { ObjectOf } from '../../model/resource/kind.ts';
import { MANAGED_BY } from '../../model/resource/ownership.ts';
import { secretValues } from '../../model/resource/secret.ts';
import { hostOf, type Install } from './install.ts';
import { isOurs } from './registration.ts';

export interface Identity extends KeyPair {
  /** What the API server should trust. `undefined` leaves that to somebody else. */
  bundle: string | undefined;
}

/** `registered` is the bundle that the API server trusts now, on which other replicas may still depend. */
export type IdentitySource = (registered: string) => Promise<Identity>;

const CA = { commonName: 'evenkeel webhook CA', lifetime: '3650d' } as const;
const SERVING = { commonName: 'evenkeel webhooks', usages: ['server'], lifetime: '365d' } as const;
/** How long earlier CAs stay trusted after the certificate has moved to a new one. Replicas follow within seconds. */
const OVERLAP_MS = 10 * 60_000;

/** A CA and a certificate that all replicas share. Any of them renews what is due, and the first write wins. */
export function sharedSecret(kube: KubeClient, install: Install): IdentitySource {
  const metadata = { name: install.name, namespace: install.secretNamespace, labels: MANAGED_BY };
  const withOthers = othersCas();
  return async (registered) => {
    const secret: ObjectOf<typeof Secret> | undefined = await kube.get(Secret, metadata);
    if (secret && !isOurs(secret)) {
      throw new SetupError(
        `The Secret ${metadata.namespace}/${metadata.name} is not evenkeel's. Choose another name with --webhook-name.`,
      );
    }
    const stored = secretValues(secret);
    const wanted = await renewed(stored, registered, hostOf(install.endpoint));
    if (Object.entries(wanted).some(([key, value]) => stored[key] !== value)) {
      const data = Object.entries(wanted).map(([key, value]) => [key, Buffer.from(value).toString('base64')]);
      await applyOver(kube, Secret, secret, { metadata, type: 'kubernetes.io/tls', data: Object.fromEntries(data) });
    }
    return { cert: wanted['tls.crt'], key: wanted['tls.key'], bundle: withOthers(wanted['ca.crt'], registered) };
  };
}

/**
 * Adds to the Secret's bundle the registered CAs that are not from it, each for the overlap. Gateways with certificate
 * files depend on those, in a rollout to or from them. A CA that has left the registration is never put back, so gateways
 * that first saw it at different times do not fight.
 */
function othersCas(): (own: string, registered: string) => string {
  let keptUntil = new Map<string, number>();
  return (own, registered) => {
    const now = performance.now();
    const others = salvageCertificates(registered)
      .map(({ pem }) => [pem, keptUntil.get(pem) ?? now + OVERLAP_MS] as const)
      .filter(([, until]) => until > now);
    // A CA that leaves the Secret has had its overlap there.
    keptUntil = new Map([...others, ...salvageCertificates(own).map(({ pem }) => [pem, now] as const)]);
    return updateBundle({ previous: own, add: others.map(([pem]) => pem) });
  };
}

type SecretData = Record<'ca.crt' | 'signer.crt' | 'signer.key' | 'tls.crt' | 'tls.key', string>;

/** What the Secret should hold at `now`, which is what it holds already unless something is due or damaged. */
export async function renewed(
  stored: Partial<SecretData>,
  registered: string,
  host: string,
  now = new Date(),
): Promise<SecretData> {
  const ca = await ensureCa({ cert: stored['signer.crt'], key: stored['signer.key'] }, { ...CA, now });
  const bundle = updateBundle({ previous: stored['ca.crt'] ?? registered, add: [ca.cert], now });
  const current = ca.renewed ? undefined : { cert: stored['tls.crt'], key: stored['tls.key'] };
  // Replicas may be given different URLs, and each needs its own host in the one certificate.
  const known = readKeyPair({ cert: stored['tls.crt'] ?? '', key: stored['tls.key'] ?? '' })?.hosts ?? [];
  const serving = await ensureCertificate(
    current,
    { ca, bundle },
    { ...SERVING, hosts: [...new Set([...known, host])], now },
  );

  const certificate = readCertificates(serving.cert)[0]!;
  const ageMs = now.getTime() - certificate.notBefore.getTime() - toMilliseconds(defaultBackdate, 'backdate');
  const movedOn = ageMs > OVERLAP_MS && isIssuedBy(certificate, readCertificates(ca.cert)[0]!);
  return {
    'ca.crt': movedOn ? ca.cert : bundle,
    'signer.crt': ca.cert,
    'signer.key': ca.key,
    'tls.crt': serving.cert,
    'tls.key': serving.key,
  };
}

/** `tls.crt`, `tls.key` and perhaps `ca.crt`, as in a mounted Secret of cert-manager's. */
export function certificateFiles(folder: string): IdentitySource {
  const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
  return async (registered) => {
    try {
      const [cert, key, ca] = [await read('tls.crt'), await read('tls.key'), await read('ca.crt').catch(ifMissing)];
      if (!readKeyPair({ cert, key })) throw new Error('tls.key is not the key of a certificate in tls.crt');
      if (!ca?.trim()) return { cert, key, bundle: undefined };
      // Replicas get new files at different times, so a CA stays until it expires.
      const bundle = updateBundle({ previous: registered, add: [ca] });
      if (!vouchesFor(bundle, cert)) throw new Error('no current CA in ca.crt signed tls.crt');
      return { cert, key, bundle };
    } catch (error) {
      throw new SetupError(
        `Cannot use the certificate in ${folder} (${messageOf(error)}). --webhook-cert-dir needs tls.crt and tls.key, in PEM.`,
      );
    }
  };
}

function vouchesFor(bundle: string, chain: string): boolean {
  const cas = readCertificates(bundle);
  return readCertificates(chain).some((link) => cas.some((ca) => ca.pem === link.pem || isIssuedBy(link, ca)));
}

function ifMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
  throw error;
}
