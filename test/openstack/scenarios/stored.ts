// The CRD refuses unknown fields, and so would drop from a stored control plane any field that it forgot to name.
import { execFileSync } from 'node:child_process';
import { CustomResourceDefinition, defineKind, parseYaml } from 'evenkeel';
import { test } from 'vitest';
import { OpenStackControlPlane } from '../../../src/controllers/openstack/control-plane/resource.ts';
import { crdOf } from '../../../src/model/resource/crd.ts';
import { RELEASED_COMMIT } from '../../support/released-build.ts';
import type { World } from '../world.ts';

const GROUP = 'stored.example.com';
const Stored = defineKind({ apiVersion: `${GROUP}/v1beta1`, kind: 'OpenStackControlPlane' });

/** Under a group of its own, so that the other scenarios keep their CRD. */
const moved = ({ spec, ...crd }: any) => ({
  ...crd,
  metadata: { name: `${spec.names.plural}.${GROUP}` },
  spec: { ...spec, group: GROUP, names: { ...spec.names, shortNames: [] } },
});
const schemaOf = (crd: any) => crd.spec.versions[0].schema.openAPIV3Schema;

/** A value that has every field of the schema. */
function everyField(schema: any): unknown {
  const { type, properties = {}, additionalProperties, items } = schema;
  if (items) return [everyField(items)];
  if (additionalProperties) return { key: everyField(additionalProperties) };
  if (type !== 'object') return { string: 'text', boolean: true }[type as string] ?? 1;
  return Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, everyField(field)]));
}

export function storedScenarios(world: World) {
  test.concurrent("a control plane that was stored under the last release's CRD opens whole", async ({ expect }) => {
    const { cluster } = world;
    const text = execFileSync('git', ['show', `${RELEASED_COMMIT}:deploy/openstack/crds.yaml`], { encoding: 'utf8' });
    const released = (await parseYaml(text)).find((crd: any) => crd.spec.names.kind === Stored.kind);
    await cluster.controlPlane.installCrds([moved(released)]);

    // On the real CRD, that is every field that openstack-operator has.
    const installed = await cluster.get(CustomResourceDefinition, {
      name: 'openstackcontrolplanes.core.openstack.org',
    });
    const odd = { secret: '', storageClass: '', memcached: null, nova: { future: { field: [1] } }, keystone: { a: 1 } };
    const specs = [everyField(schemaOf(installed).properties.spec), odd, ...world.samples.map(({ spec }) => spec)];
    const namespace = await cluster.namespace();
    const create = (name: string, spec: unknown) => cluster.create(Stored, { metadata: { name, namespace }, spec });
    const stored = await Promise.all(specs.map((spec, index) => create(`plane-${index}`, spec)));
    const probe = await create('probe', { ...odd, unknown: 1 });

    await cluster.patch(CustomResourceDefinition, moved(released), { spec: moved(crdOf(OpenStackControlPlane)).spec });
    await cluster.waitFor(Stored, probe, ({ spec }: any) => !spec.unknown);
    for (const plane of stored) expect((await cluster.get(Stored, plane))!.spec).toEqual(plane.spec);
  });
}
