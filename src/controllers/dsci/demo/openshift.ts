// Stand-ins for the OpenShift and OLM APIs that the controller uses.
import { defineController } from 'evenkeel';
import { Addon, CatalogSource, ClusterServiceVersion, Group, Route } from '../kinds.ts';
import { ANYTHING, standInCrd } from '../../../testing/demo/stand-in-crd.ts';

export const APPS_DOMAIN = 'apps.sandbox.example';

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
