// The step that makes the certificate authorities, and then the bundle that trusts them.
import { isDeepStrictEqual } from 'node:util';
import { secretValues, timestamp } from 'evenkeel';
import { Certificate, Issuer } from '../neighbours.ts';
import { blocked, combine, faulty, isReady, ready, type StepResult } from '../step-results.ts';
import {
  authoritiesOf,
  type Authority,
  caCertificateOf,
  caIssuerOf,
  isBuiltInCertificate,
  isBuiltInIssuer,
  markIssuer,
  selfSignedIssuer,
} from './authorities.ts';
import { BUNDLE_NAME, certificatesIn, writeBundle } from './bundle.ts';
import { applyChild, isNotOwned } from './children.ts';
import type { Inventory, Issuers } from './inventory.ts';
import type { PlaneContext } from './relations.ts';
import type { Plane } from './resource.ts';

type Root = { name: string; expires: string; pem: string };

export async function ensureTrust({ spec }: Plane, inventory: Inventory, ctx: PlaneContext): Promise<StepResult> {
  const authorities = authoritiesOf(spec);
  const isBorrowed = await ensureSelfSigned(inventory, ctx);
  await applyBuiltIns(authorities, inventory, ctx);
  const issuers = await inventory.issuers();
  await markIssuers(authorities, issuers, ctx);

  const found = await Promise.all(authorities.map((authority) => readRoot(authority, inventory)));
  const issued = combine(found, 'The CAs are issued');
  if (!isReady(issued)) return issued;

  const roots = found.flatMap(({ root }) => root ?? []);
  const pems = roots.map(({ pem }) => pem);
  const written = await writeBundle(pems, spec.tls.caBundleSecretName, ctx);
  if (!isReady(written)) return written;

  ctx.status.tls = { caList: roots.map(({ name, expires }) => ({ name, expires })), caBundleSecretName: BUNDLE_NAME };
  const note = isBorrowed
    ? `. Issuer ${selfSignedIssuer.metadata.name} is used as found, as it is somebody else's`
    : '';
  const lastsSeconds = Math.max(0, Math.min(...roots.map(({ expires }) => Date.parse(expires))) - Date.now()) / 1000;
  return { ...ready(`The CAs and their bundle are ready${note}`), lastsSeconds };
}

/** Says whether the Issuer is somebody else's. Its name is a common one, and any self-signed Issuer will do. */
async function ensureSelfSigned(inventory: Inventory, ctx: PlaneContext): Promise<boolean> {
  try {
    await applyChild(ctx, Issuer, selfSignedIssuer, () => false);
    return false;
  } catch (error) {
    if (isNotOwned(error) && (await inventory.issuers()).get(selfSignedIssuer.metadata.name)?.spec.selfSigned)
      return true;
    throw error;
  }
}

async function applyBuiltIns(
  authorities: readonly Authority[],
  inventory: Inventory,
  ctx: PlaneContext,
): Promise<void> {
  const issuers = await inventory.issuers();
  for (const authority of authorities.filter(({ custom }) => !custom)) {
    const applyCertificate = (): Promise<boolean> =>
      applyChild(ctx, Certificate, caCertificateOf(authority), isBuiltInCertificate);
    // The half that exists goes first. If it is a user's, the other half would write to their Secret, or sign with it.
    const exists = issuers.has(authority.issuer);
    if (!exists) await applyCertificate();
    if (await applyChild(ctx, Issuer, caIssuerOf(authority), (found) => isBuiltInIssuer(found, authority))) {
      inventory.forgetIssuers();
    }
    if (exists) await applyCertificate();
  }
}

async function markIssuers(authorities: readonly Authority[], issuers: Issuers, ctx: PlaneContext): Promise<void> {
  // A mistyped custom issuer must not take the label from the one that works.
  const usable = authorities.filter(({ issuer, custom }) => !custom || issuers.get(issuer)?.spec.ca);
  for (const [name, issuer] of issuers) {
    const marked = structuredClone(issuer.metadata);
    markIssuer(marked, usable);
    if (isDeepStrictEqual(marked, issuer.metadata)) continue;
    await ctx.update(Issuer, name, ({ metadata }) => markIssuer(metadata, usable));
  }
}

async function readRoot(
  { issuer: name, custom }: Authority,
  inventory: Inventory,
): Promise<StepResult & { root?: Root }> {
  const issuers = await inventory.issuers();
  if (custom && !issuers.has(name)) return faulty(`Custom Issuer ${name} does not exist`, 10);
  const secretName = custom ? issuers.get(name)?.spec.ca?.secretName : name;
  if (!secretName) return faulty(`Custom Issuer ${name} is not a CA issuer: it has no spec.ca.secretName`, 10);

  const pem = secretValues(await inventory.caSecret(secretName))['ca.crt'];
  if (!pem) return blocked(`Waiting for ca.crt in Secret ${secretName}`, 5);
  const source = `ca.crt of Secret ${secretName}`;
  const certificates = certificatesIn(pem, source);
  if (!certificates[0]) return faulty(`${source} holds no certificate`, 10);
  // The bundle drops what has expired, so nothing would trust this CA.
  const certificate = certificates.find(({ notAfter }) => notAfter > new Date());
  if (!certificate) return faulty(`${source} expired at ${timestamp(certificates[0].notAfter)}. Renew the CA`, 10);
  return { ...ready(`${name} is issued`), root: { name, pem, expires: timestamp(certificate.notAfter) } };
}
