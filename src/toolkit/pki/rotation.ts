import { type Duration, toMilliseconds } from '../../model/resource/duration.ts';
import {
  canonicalHost,
  type CertificateInfo,
  isIssuedBy,
  type KeyPair,
  readKeyPair,
  salvageCertificates,
} from './certificate.ts';
import { type CaRequest, type CertificateRequest, defaultBackdate, issueCa, issueCertificate } from './issue.ts';

export type RenewalReason = 'Missing' | 'Damaged' | 'NotYetValid' | 'Due' | 'Untrusted' | 'NamesChanged';

/** Replace it now, for this reason; or keep it, and look again at this time. */
export type RenewalCheck = { renew: RenewalReason } | { renew?: undefined; renewAt: Date };

export interface RotationPolicy extends Pick<CaRequest, 'backdate' | 'now'> {
  /** The age at which to renew. Whatever it says, renewal is due at 80% of the certificate's validity. */
  refreshAfter?: Duration;
}

export interface Trust {
  /** The CA that signs new certificates. */
  ca: KeyPair;
  /** Every CA that peers trust: see `updateBundle`. */
  bundle: string;
}

export interface Ensured extends KeyPair {
  /** Why this pair is new. Absent when the current one was kept. */
  renewed?: RenewalReason;
  renewAt: Date;
}

type Stored = Partial<Record<keyof KeyPair, string | undefined>> | undefined;

const USABLE_SHARE_OF_VALIDITY = 0.8;
/** A routine renewal waits until the CA is this share of the refresh age old, so that peers trust the CA first. */
const TRUST_SPREAD_SHARE = 0.1;
/** Replicas whose clocks differ by less than this do not replace each other's certificates. */
const CLOCK_SKEW_MS = 5 * 60_000;

/** Whether a CA is still good. */
export function checkCa(current: Stored, policy: RotationPolicy = {}): RenewalCheck {
  return check(current, policy, (certificate) =>
    certificate.isCa ? { renewAt: renewalTime(certificate, policy) } : { renew: 'Damaged' },
  );
}

/** Whether a certificate is still good. One from an earlier CA is, for as long as that CA is in the bundle. */
export function checkCertificate(
  current: Stored,
  { ca, bundle }: Trust,
  policy: RotationPolicy & Pick<CertificateRequest, 'hosts'> = {},
): RenewalCheck {
  const { hosts = [], now = new Date() } = policy;
  return check(current, policy, (certificate) => {
    const trusted = salvageCertificates(bundle).some((root) => root.notAfter > now && isIssuedBy(certificate, root));
    if (!trusted) return { renew: 'Untrusted' };
    const difference = new Set(hosts.map(canonicalHost)).symmetricDifference(new Set(certificate.hosts));
    if (difference.size) return { renew: 'NamesChanged' };
    return { renewAt: renewalTime(certificate, policy, salvageCertificates(ca.cert)[0]) };
  });
}

/** The current CA if it is still good, else a new one. Publish it in the bundle before using what it signs. */
export function ensureCa(current: Stored, request: CaRequest & RotationPolicy): Promise<Ensured> {
  return ensure(
    current,
    (pair) => checkCa(pair, request),
    () => issueCa(request),
  );
}

/** The current certificate if it is still good, else a new one from `trust.ca`. */
export function ensureCertificate(
  current: Stored,
  trust: Trust,
  request: CertificateRequest & RotationPolicy,
): Promise<Ensured> {
  return ensure(
    current,
    (pair) => checkCertificate(pair, trust, request),
    () => issueCertificate(trust.ca, request),
  );
}

async function ensure(
  current: Stored,
  judge: (pair: KeyPair) => RenewalCheck,
  issue: () => Promise<KeyPair>,
): Promise<Ensured> {
  const kept = { cert: current?.cert ?? '', key: current?.key ?? '' };
  const verdict = judge(kept);
  if (!verdict.renew) return { ...kept, renewAt: verdict.renewAt };
  const fresh = await issue();
  const next = judge(fresh);
  // Returning it would have the caller store a useless certificate, and issue another on every run.
  if (next.renew) {
    throw new Error(
      `A new certificate would need renewing at once (${next.renew}). Check that its CA is current and in the ` +
        'bundle, and that its lifetime and refresh age are at least a few seconds.',
    );
  }
  return { ...fresh, renewed: verdict.renew, renewAt: next.renewAt };
}

function check(
  current: Stored,
  { now = new Date() }: RotationPolicy,
  judge: (certificate: CertificateInfo) => RenewalCheck,
): RenewalCheck {
  if (!current?.cert || !current.key) return { renew: 'Missing' };
  const certificate = readKeyPair({ cert: current.cert, key: current.key });
  if (!certificate) return { renew: 'Damaged' };
  if (certificate.notBefore.getTime() > now.getTime() + CLOCK_SKEW_MS) return { renew: 'NotYetValid' };
  const verdict = judge(certificate);
  return !verdict.renew && verdict.renewAt <= now ? { renew: 'Due' } : verdict;
}

function renewalTime(certificate: CertificateInfo, policy: RotationPolicy, ca?: CertificateInfo): Date {
  const { refreshAfter, backdate = defaultBackdate } = policy;
  const issuedAt = ({ notBefore }: CertificateInfo): number =>
    notBefore.getTime() + toMilliseconds(backdate, 'backdate');
  const end = certificate.notAfter.getTime();
  const start = Math.min(issuedAt(certificate), end);
  const latest = start + (end - start) * USABLE_SHARE_OF_VALIDITY;
  if (refreshAfter === undefined) return new Date(latest);
  const refreshMs = toMilliseconds(refreshAfter, 'refreshAfter');
  const trustedFrom = ca ? issuedAt(ca) + refreshMs * TRUST_SPREAD_SHARE : 0;
  return new Date(Math.min(latest, Math.max(start + refreshMs, trustedFrom)));
}
