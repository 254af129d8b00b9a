import { crdNameOf, type Kind } from 'evenkeel';
import { operandKinds } from '../../controllers/cdi/kinds.ts';

/** A CRD with the right names, which stores whatever it is given. */
export function standInCrd(kind: Kind): object {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    // Groups under k8s.io are refused without the annotation.
    metadata: { name: crdNameOf(kind), annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' } },
    spec: {
      group: kind.group,
      scope: kind.scope,
      names: { kind: kind.kind, plural: kind.plural },
      versions: [{ name: kind.versions[0], served: true, storage: true, schema }],
    },
  };
}

export const operandCrds = operandKinds.map(standInCrd);
