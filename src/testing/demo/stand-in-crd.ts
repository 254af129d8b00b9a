import { crdNameOf, type Kind } from 'evenkeel';

export const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** A CRD that stores whatever it is given, except that it checks `properties`. */
export function standInCrd({ group, kind, plural, scope, versions }: Kind, properties?: object): object {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    // Groups under k8s.io are refused without the annotation.
    metadata: {
      name: crdNameOf({ plural, group }),
      annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' },
    },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [
        { name: versions[0], served: true, storage: true, schema: { openAPIV3Schema: { ...ANYTHING, properties } } },
      ],
    },
  };
}
