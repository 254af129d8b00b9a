import { isDeepStrictEqual } from 'node:util';
import { type Controller, declaredKinds } from '../../model/controller/controller.ts';
import { type Crd, crdOf } from '../../model/resource/crd.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { crdNameOf } from '../../model/resource/kind.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import { isResource, type Resource } from '../../model/resource/resource.ts';

/** The CRDs of the resources that these controllers reconcile or own, each once. Refuses definitions that disagree. */
export function crdsOf(controllers: readonly Controller[]): Crd[] {
  const resources = new Set(controllers.flatMap(({ resource, owns }) => [resource, ...owns]).filter(isResource));
  const byName = new Map<string, { resource: Resource; crd: Crd }>();
  for (const resource of resources) {
    const crd = toWire(crdOf(resource));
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

function disagreement(one: Resource, other: Resource): SetupError {
  return new SetupError(
    `${one.kind} (${one.apiVersion}) and ${other.kind} (${other.apiVersion}) are different definitions of the CRD ` +
      `${crdNameOf(one)}, which can hold only one. Define it once. Versions of one shape go in otherVersions.`,
  );
}

/** Of CRDs that share a name, the last one counts. */
export function lastOfEachName(crds: readonly object[]): object[] {
  return [...new Map(crds.map((crd) => [(crd as Crd).metadata.name, crd])).values()];
}
