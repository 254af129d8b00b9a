// The Secret of every CA that OpenStack's services trust.
import { rootCertificates } from 'node:tls';
import {
  type CertificateInfo,
  ConfigMap,
  messageOf,
  readCertificates,
  ReconcileError,
  Secret,
  secretValues,
  updateBundle,
} from 'evenkeel';
import { BUNDLE_KEY } from '../client/resource.ts';
import { ImageConfig, mirrorKinds } from '../neighbours.ts';
import { faulty, ready, type StepResult } from '../step-results.ts';
import type { PlaneContext } from './relations.ts';

export const BUNDLE_NAME = 'combined-ca-bundle';
const INTERNAL_KEY = 'internal-ca-bundle.pem';

type Files = Record<string, string>;

/**
 * The bundle has no owner, and keeps each CA until it expires, so that certificates from an earlier CA still verify.
 */
export async function writeBundle(
  roots: readonly string[],
  extrasName: string | undefined,
  ctx: PlaneContext,
): Promise<StepResult> {
  const extras = extrasName ? await ctx.get(Secret, extrasName) : undefined;
  if (extrasName && !extras) return faulty(`spec.tls.caBundleSecretName: Secret ${extrasName} does not exist`, 10);
  const others = [
    ...checked(secretValues(extras), `Secret ${extrasName}`),
    ...(await mirrorCas(ctx)),
    ...rootCertificates,
  ];

  const existing = await ctx.get(Secret, BUNDLE_NAME);
  const previous = secretValues(existing);
  const files = {
    [INTERNAL_KEY]: updateBundle({ previous: previous[INTERNAL_KEY], add: roots, comments: true }),
    [BUNDLE_KEY]: updateBundle({ previous: previous[BUNDLE_KEY], add: [...roots, ...others], comments: true }),
  };
  // The bundle is about 300 kB, so it is compared here and applied only if it differs.
  const current = Object.entries(files).every(([key, text]) => previous[key] === text);
  if (!current || existing?.metadata.labels?.[BUNDLE_NAME] !== '') {
    const metadata = { name: BUNDLE_NAME, labels: { [BUNDLE_NAME]: '' } };
    await ctx.apply(Secret, { metadata, stringData: files }, { mode: 'share' });
  }
  return ready('The bundle is written');
}

/** As `readCertificates`, with an error that says where the text came from. */
export function certificatesIn(pem: string, source: string): CertificateInfo[] {
  try {
    return readCertificates(pem);
  } catch (error) {
    const message = `${source}: ${messageOf(error)}`;
    throw new ReconcileError({ reason: 'InvalidCertificate', message, permanent: true });
  }
}

/** On an OpenShift cluster that pulls from mirror registries, the CAs of those registries. */
async function mirrorCas(ctx: PlaneContext): Promise<string[]> {
  // A get of a kind that the cluster lacks would ask the API server about that kind several times.
  if (!(await ctx.serves(ImageConfig))) return [];
  const name = (await ctx.get(ImageConfig, 'cluster'))?.spec?.additionalTrustedCA?.name;
  if (!name) return [];
  const mirrors = await Promise.all(mirrorKinds.map((kind) => ctx.list(kind)));
  if (mirrors.flat().length === 0) return [];
  const trusted = await ctx.get(ConfigMap, { name, namespace: 'openshift-config' });
  return checked(trusted?.data ?? {}, `ConfigMap openshift-config/${name}`);
}

function checked(files: Files, source: string): string[] {
  return Object.entries(files)
    .flatMap(([key, pem]) => certificatesIn(pem, `${key} of ${source}`))
    .map(({ pem }) => pem);
}
