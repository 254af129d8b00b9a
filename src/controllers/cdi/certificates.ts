import {
  ConfigMap,
  ensureCa,
  ensureCertificate,
  type Ensured,
  type KeyPair,
  type ObjectName,
  Secret,
  secretValues,
  updateBundle,
} from 'evenkeel';
import {
  API_SIGNER,
  BUNDLE_KEY,
  bundleConfigMap,
  certificateSecret,
  type Chain,
  chains,
  defaultRotations,
  formatRotation,
  parseRotation,
  type Purpose,
  type Rotation,
  ROTATION_ANNOTATION,
  type Rotations,
  UPLOAD_PROXY_SIGNER,
} from './desired/chains.ts';
import type { Pass } from './pass.ts';

/**
 * The CA bundles, in PEM. A bundle is `undefined` if its certificate chain failed, and objects that hold a copy of it
 * must then be left as they are.
 */
export interface Bundles {
  api: string | undefined;
  uploadProxy: string | undefined;
}

/**
 * A foreground delete collects whatever the resource owns, even while it is blocked, and uploads that are under way
 * would not trust new keys. So the keys and bundles have no owner reference, and the uninstall deletes them.
 */
const kept = { retain: true } as const;
const style = { keyType: 'rsa', backdate: '1s' } as const;

/** Issues and renews all certificates. Without `rotations`, each keeps the lifetime that it was last issued with. */
export async function ensureCertificates(pass: Pass, rotations?: Rotations): Promise<Bundles> {
  const bundles = new Map<string, string | undefined>();
  await Promise.all(
    chains(pass.ctx.settings.CDI_NAMESPACE).map(async (chain) =>
      bundles.set(chain.signer.name, await pass.steps.attempt(() => ensureChain(pass, chain, rotations))),
    ),
  );
  return { api: bundles.get(API_SIGNER), uploadProxy: bundles.get(UPLOAD_PROXY_SIGNER) };
}

/**
 * Writes the signing CA, then the bundle, then the certificate, so that no certificate is signed by a CA that the
 * bundle lacks.
 */
async function ensureChain(pass: Pass, chain: Chain, rotations: Rotations | undefined): Promise<string> {
  const { signer, target } = chain;
  const previous = (await pass.find(ConfigMap, chain.bundle))?.data?.[BUNDLE_KEY];

  const commonName = `${signer.namespace}_${signer.name}@${Math.floor(Date.now() / 1000)}`;
  const ca = await ensureSecret(pass, signer, 'ca', rotations, (current, rotation) =>
    ensureCa(current, { ...style, ...rotation, commonName }),
  );

  const bundle = updateBundle({ previous, add: [ca.cert] });
  await pass.apply(bundleConfigMap(chain.bundle, bundle), kept);
  if (!target) return bundle;

  const { secret, usage, ...identity } = target;
  await ensureSecret(pass, secret, usage, rotations, async (current, rotation) => {
    const pair = await ensureCertificate(
      current,
      { ca, bundle },
      { ...style, ...rotation, ...identity, usages: [usage] },
    );
    return pair.renewed && usage === 'server' ? { ...pair, cert: pair.cert + ca.cert } : pair;
  });
  return bundle;
}

async function ensureSecret(
  pass: Pass,
  name: ObjectName,
  purpose: Purpose,
  rotations: Rotations | undefined,
  ensure: (current: KeyPair | undefined, rotation: Rotation) => Promise<Ensured>,
): Promise<KeyPair> {
  const secret = await pass.find(Secret, name);
  const { 'tls.crt': cert = '', 'tls.key': key = '' } = secretValues(secret);
  const issuedUnder = secret?.metadata.annotations?.[ROTATION_ANNOTATION];
  const rotation = rotations?.[purpose] ?? parseRotation(issuedUnder) ?? defaultRotations[purpose];

  const pair = await ensure(issuedUnder === formatRotation(rotation) ? { cert, key } : undefined, rotation);
  await pass.apply(certificateSecret(name, pair, rotation), kept);
  pass.runAgainIn(pair.renewAt.getTime() - Date.now());
  return pair;
}
