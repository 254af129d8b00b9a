import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Controller, declaredKinds } from '../../model/controller/controller.ts';
import { type Crd, crdOf } from '../../model/resource/crd.ts';
import type { Endpoint } from '../../model/resource/endpoint.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { crdNameOf } from '../../model/resource/kind.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import { isResource, type Resource } from '../../model/resource/resource.ts';
import { versionedCrdOf } from '../../model/resource/versions/crd.ts';
import { isVersioned } from '../../model/resource/versions/versions.ts';

/** There is no such Service. The first gateway with webhooks puts its own address in its place. */
const NO_GATEWAY: Endpoint = { service: { namespace: 'kube-system', name: 'evenkeel-absent' } };

/**
 * The CRDs of the resources that these controllers reconcile or own, each once. Refuses definitions that disagree.
 * `endpoint` is where those with older versions are converted.
 */
export function crdsOf(controllers: readonly Controller[], endpoint: Endpoint = NO_GATEWAY): Crd[] {
  const resources = new Set(controllers.flatMap(({ resource, owns }) => [resource, ...owns]).filter(isResource));
  const byName = new Map<string, { resource: Resource; crd: Crd }>();
  for (const resource of resources) {
    const crd = toWire(isVersioned(resource) ? versionedCrdOf(resource, endpoint) : crdOf(resource));
    const first = byName.get(crd.metadata.name);
    if (!first) byName.set(crd.metadata.name, { resource, crd });
    else if (!isDeepStrictEqual(first.crd, crd)) throw disagreement(first.resource, resource);
  }
  for (const used of controllers.flatMap((controller) => declaredKinds(controller)).filter(isResource)) {
    const served = byName.get(crdNameOf(used))?.resource;
    if (served && !used.versions.some((version) => served.versions.includes(version))) throw disagreement(served, used);
  }
  return [...byName.values()].map(({ crd }) => crd);
}

/** Tells whether two builds of the controllers have the same CRDs. */
export function digestOfCrds(controllers: readonly Controller[]): string {
  const text = JSON.stringify(crdsOf(controllers), (_key, each: unknown) =>
    typeof each === 'bigint' ? String(each) : each,
  );
  return createHash('sha256').update(text).digest('hex');
}

function disagreement(one: Resource, other: Resource): SetupError {
  return new SetupError(
    `${one.kind} (${one.apiVersion}) and ${other.kind} (${other.apiVersion}) are different definitions of the CRD ` +
      `${crdNameOf(one)}, which can hold only one. Define it once. Versions of one shape go in otherVersions, and others in withOlderVersions.`,
  );
}

/** Of CRDs that share a name, the last one counts. */
export function lastOfEachName(crds: readonly object[]): object[] {
  return [...new Map(crds.map((crd) => [(crd as Crd).metadata.name, crd])).values()];
}
