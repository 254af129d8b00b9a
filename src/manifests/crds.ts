import type { Controller } from '../authoring/controller.ts';
import { type Crd, crdOf } from '../resource/crd.ts';
import { toWire } from '../resource/merge-patch.ts';
import { isResource } from '../resource/resource.ts';

/** The CRDs of the resources that these controllers reconcile or own, each once. */
export function crdsOf(controllers: readonly Controller[]): Crd[] {
  const resources = controllers.flatMap(({ resource, owns }) => [resource, ...owns]).filter(isResource);
  return [...new Map(resources.map((resource) => [resource.id, resource])).values()].map((resource) =>
    toWire(crdOf(resource)),
  );
}

/** Of CRDs that share a name, the last one counts. */
export function lastOfEachName(crds: readonly object[]): object[] {
  return [...new Map(crds.map((crd) => [(crd as Crd).metadata.name, crd])).values()];
}
