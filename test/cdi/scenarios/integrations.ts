import { CustomResourceDefinition, Deployment, Role, RoleBinding, Secret } from 'evenkeel';
import { expect, test } from 'vitest';
import {
  Route,
  SecurityContextConstraints,
  ServiceMonitor,
  VolumePopulator,
} from '../../../src/controllers/cdi/kinds.ts';
import { bundleOf } from '../chains.ts';
import { at, PATIENCE, type World } from '../world.ts';

export function integrationScenarios(world: World) {
  const scc = { name: 'containerized-data-importer' };

  test('OpenShift, populator and Prometheus objects appear when their APIs do, with no restart', async () => {
    const { cluster } = world;
    expect(await world.get(Role, at('cdi-monitoring'))).toBeUndefined();
    for (const crd of world.optionalCrds) await cluster.create(CustomResourceDefinition, crd);

    expect(await cluster.waitFor(SecurityContextConstraints, scc, undefined, PATIENCE)).toMatchObject({
      users: ['system:serviceaccount:cdi:cdi-sa', 'system:serviceaccount:cdi:cdi-cronjob'],
      runAsUser: { type: 'MustRunAsNonRoot' },
    });
    await expect.poll(() => cluster.list(VolumePopulator)).toHaveLength(5);
    expect((await world.get(VolumePopulator, { name: 'ovirtvolumepopulator' })).sourceKind).toEqual({
      group: 'forklift.cdi.kubevirt.io',
      kind: 'OvirtVolumePopulator',
    });
    const { uid } = (await world.get(Deployment, at('cdi-deployment'))).metadata;
    for (const [kind, name] of [
      [Route, 'cdi-uploadproxy'],
      [ServiceMonitor, 'service-monitor-cdi'],
      [Secret, 'cdi-metrics-reader-token'],
      [Role, 'cdi-monitoring'],
      [RoleBinding, 'cdi-monitoring'],
    ] as const) {
      expect((await cluster.waitFor(kind, at(name))).metadata.ownerReferences).toMatchObject([{ uid }]);
    }
    expect((await world.get(Route, at('cdi-uploadproxy'))).spec.tls).toMatchObject({
      termination: 'reencrypt',
      destinationCACertificate: await bundleOf(world, 'cdi-uploadproxy-signer'),
    });
    await world.deployed();
    await world.assertQuiet();
  });

  test("their drift is repaired, other users of the constraints stay, and users' Routes get the CA if they ask", async () => {
    const { cluster } = world;
    await cluster.delete(ServiceMonitor, at('service-monitor-cdi'));
    await cluster.waitFor(ServiceMonitor, at('service-monitor-cdi'));
    await cluster.patch(SecurityContextConstraints, scc, { users: ['alice'], allowHostPID: true });
    await expect
      .poll(() => world.get(SecurityContextConstraints, scc))
      .toMatchObject({ users: ['alice', expect.any(String), expect.any(String)], allowHostPID: false });

    const spec = { to: { kind: 'Service', name: 'cdi-uploadproxy' }, tls: { termination: 'reencrypt' } };
    const annotations = { 'operator.cdi.kubevirt.io/injectUploadProxyCert': 'true' };
    const silent = await cluster.create(Route, { metadata: at('silent'), spec });
    await cluster.create(Route, { metadata: { ...at('asking'), annotations }, spec });
    await expect
      .poll(async () => (await world.get(Route, at('asking'))).spec.tls.destinationCACertificate)
      .toBe(await bundleOf(world, 'cdi-uploadproxy-signer'));
    expect(await world.get(Route, at('silent'))).toEqual(silent);
  });

  test('an API group that is down is reported, and the rest is still looked after', async () => {
    {
      using _outage = world.failing(({ url }) => url.pathname.startsWith('/apis/route.openshift.io'));
      await world.cluster.delete(Role, at('cdi-apiserver'));
      await world.cluster.waitFor(Role, at('cdi-apiserver'));
      expect(await world.degraded('ApplyFailed')).toContain('route.openshift.io');
    }
    await world.runNow();
    await world.deployed();
  });
}
