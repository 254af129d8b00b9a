import { createPrivateKey, KeyObject, type webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import type * as X509 from '@peculiar/x509';
import { type Duration, toMilliseconds } from '../../model/resource/duration.ts';
import { canonicalHost, type KeyPair } from './certificate.ts';

export interface CaRequest {
  commonName: string;
  /** Kubernetes reads a client certificate's organizations as the user's groups. */
  organizations?: readonly string[];
  /** Counted from `now`. */
  lifetime: Duration;
  /** ECDSA P-256 (the default) or RSA 2048. Signatures use SHA-256. */
  keyType?: 'ec' | 'rsa';
  /** How long before `now` it becomes valid, for peers whose clocks are behind. Default 5 minutes. */
  backdate?: Duration;
  now?: Date;
}

export interface CertificateRequest extends CaRequest {
  /** DNS names and IP addresses. */
  hosts?: readonly string[];
  usages: readonly ('server' | 'client')[];
}

export const defaultBackdate: Duration = '5m';

const algorithms = {
  ec: { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  rsa: { name: 'RSASSA-PKCS1-v1_5', modulusLength: 2048, publicExponent: Uint8Array.of(1, 0, 1), hash: 'SHA-256' },
};

/** A self-signed certificate authority with a new key. */
export async function issueCa(request: CaRequest): Promise<KeyPair> {
  const x509 = await loadX509();
  const { keys, subject, notBefore, notAfter, keyUsages } = await prepare(x509, request);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: subject,
    keys,
    notBefore,
    notAfter,
    signingAlgorithm: algorithms[request.keyType ?? 'ec'],
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(keyUsages | x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return toPem(certificate, keys.privateKey);
}

/** A certificate with a new key, signed by `ca`. It never outlives the CA. */
export async function issueCertificate(ca: KeyPair, request: CertificateRequest): Promise<KeyPair> {
  const x509 = await loadX509();
  const issuer = new x509.X509Certificate(ca.cert);
  const { keys, subject, notBefore, notAfter, keyUsages } = await prepare(x509, request);
  const signingKey = importSigningKey(ca.key);
  const names = (request.hosts ?? [])
    .map(canonicalHost)
    .map((value) => ({ type: isIP(value) ? x509.IP : x509.DNS, value }) as const);
  // Copied, not computed: other software derives the identifier of its CAs in other ways.
  const issuerKeyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey,
    signingAlgorithm: { name: signingKey.algorithm.name, hash: 'SHA-256' },
    notBefore,
    notAfter: notAfter < issuer.notAfter ? notAfter : issuer.notAfter,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(keyUsages, true),
      new x509.ExtendedKeyUsageExtension(request.usages.map((usage) => x509.ExtendedKeyUsage[`${usage}Auth`])),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
      ...(names.length ? [new x509.SubjectAlternativeNameExtension(names)] : []),
    ],
  });
  return toPem(certificate, keys.privateKey);
}

/** Loaded on first use, because most processes never issue a certificate. */
async function loadX509(): Promise<typeof X509> {
  await import('reflect-metadata');
  return import('@peculiar/x509');
}

interface Prepared {
  keys: webcrypto.CryptoKeyPair;
  subject: X509.Name;
  notBefore: Date;
  notAfter: Date;
  keyUsages: number;
}

async function prepare(x509: typeof X509, request: CaRequest): Promise<Prepared> {
  const {
    commonName,
    organizations = [],
    lifetime,
    keyType = 'ec',
    backdate = defaultBackdate,
    now = new Date(),
  } = request;
  const { digitalSignature, keyEncipherment } = x509.KeyUsageFlags;
  return {
    notBefore: new Date(now.getTime() - toMilliseconds(backdate, 'backdate')),
    notAfter: new Date(now.getTime() + toMilliseconds(lifetime, 'lifetime')),
    // Typed values, since the library reads escapes and hex in plain strings.
    subject: new x509.Name([
      ...organizations.map((utf8String) => ({ O: [{ utf8String }] })),
      { CN: [{ utf8String: commonName }] },
    ]),
    keyUsages: keyType === 'rsa' ? digitalSignature | keyEncipherment : digitalSignature,
    keys: await crypto.subtle.generateKey(algorithms[keyType], true, ['sign', 'verify']),
  };
}

function importSigningKey(pem: string): webcrypto.CryptoKey {
  const key = createPrivateKey(pem);
  const { kty, crv } = key.export({ format: 'jwk' });
  return key.toCryptoKey(kty === 'RSA' ? algorithms.rsa : { name: 'ECDSA', namedCurve: String(crv) }, false, ['sign']);
}

function toPem(certificate: X509.X509Certificate, privateKey: webcrypto.CryptoKey): KeyPair {
  return {
    cert: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
