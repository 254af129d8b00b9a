// Stand-ins for the OpenShift and OLM APIs that the controller uses.
import { defineController, type Kind } from 'evenkeel';
import { Addon, CatalogSource, ClusterServiceVersion, Group, Route } from '../../controllers/dsci/kinds.ts';

export const APPS_DOMAIN = 'apps.sandbox.example';

const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** A CRD that stores whatever it is given, except that it checks `properties`. */
export function standInCrd({ group, kind, plural, scope, versions }: Kind, properties?: object): object {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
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

const tls = {
  ...ANYTHING,
  properties: { termination: { type: 'string', enum: ['edge', 'passthrough', 'reencrypt'] } },
};

export const openShiftCrds = [
  standInCrd(Route, { spec: { ...ANYTHING, properties: { tls } } }),
  ...[Group, Addon, CatalogSource, ClusterServiceVersion].map((kind) => standInCrd(kind)),
];

/** Gives each Route a host, as OpenShift does. No traffic is routed. */
export const router = defineController({
  name: 'router',
  resource: Route,
  async reconcile({ metadata: { name, namespace } }, ctx) {
    await ctx.update(Route, name, ({ spec }) => {
      spec.host ||= `${name}-${namespace}.${APPS_DOMAIN}`;
    });
  },
});
