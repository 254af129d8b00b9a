import type { Controller } from '../../../model/controller/controller.ts';
import { allow, type PolicyRule } from '../../../model/controller/permissions.ts';
import { CustomResourceDefinition, Namespace, ServiceAccount } from '../../../model/resource/builtin.ts';
import { crdNameOf } from '../../../model/resource/kind.ts';
import type { Install } from '../install.ts';
import { anchorOf } from './removal.ts';
import { versionedResources } from './resources.ts';

/** What a gateway needs to keep the CA in the CRDs, to migrate objects, and to see that its install is being removed. */
export function conversionRules(controllers: readonly Controller[], home: string): PolicyRule[] {
  const crds = CustomResourceDefinition;
  return versionedResources(controllers).flatMap((resource) => [
    { ...allow(crds.group, [crds.plural], ['get', 'patch']), resourceNames: [crdNameOf(resource)] },
    { ...allow(crds.group, [`${crds.plural}/status`], ['patch']), resourceNames: [crdNameOf(resource)] },
    ...removalRules(controllers, home),
    allow(resource.group, [resource.plural], ['list', 'patch']),
    allow(resource.group, [`${resource.plural}/status`], ['patch']),
  ]);
}

/** `home` is the gateways' own namespace, whose deletion is the removal of the install. */
export function removalRules(controllers: readonly Controller[], home: string | undefined): PolicyRule[] {
  if (!home || versionedResources(controllers).length === 0) return [];
  return [{ ...allow('', [Namespace.plural], ['get']), resourceNames: [home] }];
}

/** These are for the gateways' own namespace. */
export function anchorRules(controllers: readonly Controller[], install: Install): PolicyRule[] {
  const anchor = anchorOf(install);
  if (!anchor || versionedResources(controllers).length === 0) return [];
  return [{ ...allow('', [ServiceAccount.plural], ['get']), resourceNames: [anchor.name] }];
}
