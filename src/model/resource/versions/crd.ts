import { type Crd, crdOf } from '../crd.ts';
import { clientConfigOf, type Endpoint } from '../endpoint.ts';
import { crdNameOf } from '../kind.ts';
import type { Versioned } from './versions.ts';

export function conversionPath(resource: Versioned): string {
  return `/convert/${crdNameOf(resource)}`;
}

/**
 * A CRD with each version's own schema. It calls the webhook from the start, although no gateway may answer yet: until
 * then the API server would otherwise store the fields of one version under the name of another.
 */
export function versionedCrdOf(resource: Versioned, endpoint: Endpoint): Crd {
  const { current, older, storage } = resource.conversion;
  const crd = crdOf(current);
  const olderVersions = older.flatMap(({ resource: version, served = true, deprecated }) =>
    crdOf(version).spec.versions.map((entry) => ({
      ...entry,
      served,
      deprecated: deprecated ? true : undefined,
      deprecationWarning: typeof deprecated === 'string' ? deprecated : undefined,
    })),
  );
  const versions = [...crd.spec.versions, ...olderVersions].map((entry) => ({
    ...entry,
    storage: entry.name === storage,
  }));
  const clientConfig = clientConfigOf(endpoint, conversionPath(resource));
  const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
  return { ...crd, spec: { ...crd.spec, versions, conversion } };
}
