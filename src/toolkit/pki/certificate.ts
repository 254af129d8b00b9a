import { createPrivateKey, hash, X509Certificate } from 'node:crypto';
import { isIPv6, SocketAddress } from 'node:net';
import { LRUCache } from 'lru-cache';
import { ReconcileError } from '../../model/resource/errors.ts';

/** A certificate and its private key, in PEM. `cert` may go on with the chain. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface CertificateInfo {
  /** This certificate alone, in canonical form: equal certificates have equal text. */
  readonly pem: string;
  /** Empty when the subject has none. */
  readonly commonName: string;
  readonly issuerCommonName: string;
  /** DNS names and IP addresses, in lower case. */
  readonly hosts: readonly string[];
  readonly isCa: boolean;
  readonly notBefore: Date;
  readonly notAfter: Date;
}

/**
 * Every certificate in a PEM text, whatever its comments, indentation and line endings.
 * Throws `InvalidCertificate` at a block that is damaged or of another type, such as a key.
 */
export function readCertificates(pem: string): CertificateInfo[] {
  return splitBlocks(pem).map((block, index) => {
    const certificate = decode(block);
    if (certificate) return certificate;
    const type = /^[A-Z\d ]{1,40}(?=-----)/.exec(block)?.[0] ?? 'CERTIFICATE';
    const fault = type === 'CERTIFICATE' ? 'is a damaged certificate' : `has type ${type}, not CERTIFICATE`;
    throw new ReconcileError({ reason: 'InvalidCertificate', message: `PEM block ${index + 1} ${fault}` });
  });
}

/** The certificates that can still be read from a text that may be damaged. */
export function salvageCertificates(pem: string): CertificateInfo[] {
  return splitBlocks(pem)
    .map(decode)
    .filter((certificate) => certificate !== undefined);
}

/** The pair's certificate, or nothing if either half is damaged or they do not belong together. */
export function readKeyPair({ cert, key }: KeyPair): CertificateInfo | undefined {
  try {
    const certificate = new X509Certificate(cert);
    return certificate.checkPrivateKey(createPrivateKey(key)) ? readCertificates(cert)[0] : undefined;
  } catch {
    return undefined;
  }
}

/** Checks the signature as well as the name, which successive CAs often share. */
export function isIssuedBy(certificate: CertificateInfo, ca: CertificateInfo): boolean {
  const subject = new X509Certificate(certificate.pem);
  const issuer = new X509Certificate(ca.pem);
  return subject.checkIssued(issuer) && subject.verify(issuer.publicKey);
}

/** One spelling for each host, so that what was asked for compares equal with what a certificate holds. */
export function canonicalHost(host: string): string {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  return isIPv6(address) ? new SocketAddress({ address, family: 'ipv6' }).address : host.toLowerCase();
}

function splitBlocks(pem: string): string[] {
  return pem.split('-----BEGIN ').slice(1);
}

/** A bundle with the public roots takes longer to parse than the rest of a run, and is the same in every run. */
const decoded = new LRUCache<string, CertificateInfo>({ max: 1000 });

function decode(block: string): CertificateInfo | undefined {
  const base64 = /^CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/.exec(block)?.[1];
  if (base64 === undefined) return undefined;
  const der = Buffer.from(base64, 'base64');
  // A hash, since a slice of the text as the key would keep the whole bundle in memory.
  const key = hash('sha256', der, 'base64');
  try {
    const certificate = decoded.get(key) ?? describe(new X509Certificate(der));
    decoded.set(key, certificate);
    return certificate;
  } catch {
    return undefined;
  }
}

function describe(certificate: X509Certificate): CertificateInfo {
  const { subject, issuer } = certificate.toLegacyObject();
  // Node escapes any comma inside a name, so this split is safe.
  const names = certificate.subjectAltName?.split(', ') ?? [];
  return {
    pem: certificate.toString(),
    commonName: String(subject?.CN ?? ''),
    issuerCommonName: String(issuer?.CN ?? ''),
    hosts: names.flatMap((name) => /^(?:DNS|IP Address):(.*)/.exec(name)?.[1] ?? []).map(canonicalHost),
    isCa: certificate.ca,
    notBefore: certificate.validFromDate,
    notAfter: certificate.validToDate,
  };
}
