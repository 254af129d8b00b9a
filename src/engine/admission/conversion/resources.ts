import type { Controller } from '../../../model/controller/controller.ts';
import { isVersioned, type Versioned } from '../../../model/resource/versions/versions.ts';

/** The resources whose CRDs these controllers install and whose conversions their gateways serve, each once. */
export function versionedResources(controllers: readonly Controller[]): Versioned[] {
  const resources = controllers.flatMap(({ resource, owns }) => [resource, ...owns]).filter(isVersioned);
  return [...new Map(resources.map((resource) => [resource.id, resource])).values()];
}
