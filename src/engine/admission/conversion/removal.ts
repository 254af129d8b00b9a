// A CRD that calls a webhook which is gone fails reads, and keeps every namespace that holds one of its objects from being
// deleted. So gateways whose install is being removed first make their CRDs do without them.
import { Namespace, ServiceAccount } from '../../../model/resource/builtin.ts';
import { clientConfigOf } from '../../../model/resource/endpoint.ts';
import { hasStatus } from '../../../model/resource/errors.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { Entry } from '../configurations.ts';
import type { Install } from '../install.ts';
import { type CrdRegistration, staleVersionsOf, storageOf } from './crd-registration.ts';

export const REMOVAL_PATH = '/removal';

/**
 * `kubectl delete` removes an install's anchor first and its gateways' account next, and the rights go a moment later.
 * This webhook holds the deletion of an account until a gateway has had its turn. It never refuses one.
 */
export function removalEntries({ endpoint, home }: Install): Entry[] {
  if (!home) return [];
  return [
    {
      name: 'removal.evenkeel.dev',
      clientConfig: clientConfigOf(endpoint, REMOVAL_PATH),
      rules: [
        {
          apiGroups: [''],
          apiVersions: ['v1'],
          resources: [ServiceAccount.plural],
          operations: ['DELETE'],
          scope: '*',
        },
      ],
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': home } },
      failurePolicy: 'Ignore',
      timeoutSeconds: 10,
      sideEffects: 'NoneOnDryRun',
      admissionReviewVersions: ['v1'],
    },
  ];
}

/**
 * The **anchor** is an account with no rights, whose absence shows that a generated install is being removed. Its kind
 * and name put it before the gateways' account in the orders of kustomize and Helm too.
 */
export function anchorOf({ endpoint }: Install): { name: string; namespace: string } | undefined {
  if (!('service' in endpoint)) return undefined;
  return { name: `anchor-of-${endpoint.service.name}`, namespace: endpoint.service.namespace };
}

/** Gateways that somebody deployed by hand have no anchor, and may have no right to look for one. */
export async function hasAnchor(kube: KubeClient, install: Install): Promise<boolean> {
  const anchor = anchorOf(install);
  try {
    return anchor !== undefined && (await kube.get(ServiceAccount, anchor)) !== undefined;
  } catch (error) {
    if (hasStatus(error, 403)) return false;
    throw error;
  }
}

/** Anybody can send a review, so it is only the occasion to ask the API server. `byAnchor` lets a missing anchor count. */
export async function isBeingRemoved(kube: KubeClient, install: Install, byAnchor: boolean): Promise<boolean> {
  if (byAnchor && !(await kube.get(ServiceAccount, anchorOf(install)!))) return true;
  const { home } = install;
  return home !== undefined && Boolean((await kube.get(Namespace, { name: home }))?.metadata.deletionTimestamp);
}

/** Leaves the CRD with its storage version alone, and no webhook. If that would lose data, it returns why it has not. */
export async function retire(
  registration: CrdRegistration,
  report: (message: string) => void,
): Promise<string | undefined> {
  await registration.read();
  const { crd } = registration;
  if (!crd || crd.metadata.deletionTimestamp) return undefined;
  const [{ name }, storage, stale] = [crd.metadata, storageOf(crd), staleVersionsOf(crd)];
  if (stale.length > 0) {
    // With no webhook, the API server would read those objects by the wrong schema, and drop their fields.
    return `${name} still has objects in ${stale.join(', ')}, so it goes on calling this install.`;
  }
  // Managed fields may name the other versions. An apply works only if those stay listed, and can hold the same fields.
  const stored = crd.spec.versions.find((version) => version.storage)!;
  const versions = crd.spec.versions.map((version) =>
    version === stored ? version : { name: version.name, served: false, storage: false, schema: stored.schema },
  );
  await registration.patch({ spec: { versions, conversion: { strategy: 'None', webhook: null } } });
  report(`The install is being removed, so ${name} now serves only ${storage}`);
  return undefined;
}
