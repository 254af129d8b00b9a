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
  markIssuer,
  selfSignedIssuer,
} from './authorities.ts';
import { BUNDLE_NAME, certificatesIn, writeBundle } from './bundle.ts';
import { applyChild } from './children.ts';
import type { Inventory, Issuers } from './inventory.ts';
import type { PlaneContext } from './relations.ts';
import type { Plane } from './resource.ts';

type Root = { name: string; expires: string; pem: string };

export async function ensureTrust({ spec }: Plane, inventory: Inventory, ctx: PlaneContext): Promise<StepResult> {
  const authorities = authoritiesOf(spec);
  await applyBuiltIns(authorities, ctx);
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
  return ready('The CAs and their bundle are ready');
}

async function applyBuiltIns(authorities: readonly Authority[], ctx: PlaneContext): Promise<void> {
  await applyChild(ctx, Issuer, selfSignedIssuer);
  for (const authority of authorities.filter(({ custom }) => !custom)) {
    await applyChild(ctx, Certificate, caCertificateOf(authority));
    await applyChild(ctx, Issuer, caIssuerOf(authority));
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
  const [certificate] = certificatesIn(pem, `ca.crt of Secret ${secretName}`);
  if (!certificate) return faulty(`ca.crt of Secret ${secretName} holds no certificate`, 10);
  return { ...ready(`${name} is issued`), root: { name, pem, expires: timestamp(certificate.notAfter) } };
}
