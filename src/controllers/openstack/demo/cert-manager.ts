// Stands in for cert-manager's self-signed and CA issuers. The certificates are real, with ECDSA keys whatever is asked.
import {
  defineController,
  ignoreStatus,
  done,
  ensureCa,
  ensureCertificate,
  type KeyPair,
  type ObjectOf,
  parseGoDuration,
  Secret,
  secretValues,
  waiting,
} from 'evenkeel';
import { Certificate, Issuer } from './kinds.ts';

export const issuerStandIn = defineController({ resource: Issuer, reconcile: () => done() });

export const certificateStandIn = defineController({
  resource: ignoreStatus(Certificate),
  owns: [Secret],
  reads: [Issuer],
  async reconcile({ metadata, spec }, ctx) {
    const issuer = await ctx.get(Issuer, spec.issuerRef.name);
    const ca = issuer?.spec.ca && keyPairIn(await ctx.get(Secret, issuer.spec.ca.secretName));
    if (!ca && !issuer?.spec.selfSigned) return waiting({ reason: 'IssuerNotReady' });

    const current = keyPairIn(await ctx.get(Secret, spec.secretName));
    const request = {
      commonName: spec.commonName ?? metadata.name,
      organizations: spec.subject?.organizations ?? [],
      hosts: spec.dnsNames ?? [],
      usages: ['server', 'client'] as const,
      lifetime: parseGoDuration(spec.duration ?? '') ?? ('90d' as const),
    };
    const { cert, key, renewAt } = await (ca
      ? ensureCertificate(current, { ca, bundle: ca.cert }, request)
      : ensureCa(current, request));

    const secret = {
      metadata: { name: spec.secretName, labels: spec.secretTemplate?.labels },
      type: 'kubernetes.io/tls',
      stringData: { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca?.cert ?? cert },
    };
    // As with cert-manager, the Secret outlives its Certificate.
    await ctx.apply(Secret, secret, { mode: 'share' });
    return done({ reason: 'Ready', requeueAfter: Math.max(0, renewAt.getTime() - Date.now()) });
  },
});

function keyPairIn(secret: ObjectOf<typeof Secret> | undefined): KeyPair | undefined {
  const { 'tls.crt': cert, 'tls.key': key } = secretValues(secret);
  return cert && key ? { cert, key } : undefined;
}
