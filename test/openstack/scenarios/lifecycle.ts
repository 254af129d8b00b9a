import { findCondition, type Kind, Pod, Role, RoleBinding, Secret, ServiceAccount, timestamp } from 'evenkeel';
import { test } from 'vitest';
import { OpenStackClient } from '../../../src/controllers/openstack/client/resource.ts';
import {
  INFRASTRUCTURE_READY,
  OpenStackControlPlane,
  STAGE_ANNOTATION,
} from '../../../src/controllers/openstack/control-plane/resource.ts';
import { Certificate, Issuer, RabbitMq } from '../../../src/controllers/openstack/neighbours.ts';
import { OpenStackVersion } from '../../../src/controllers/openstack/version/resource.ts';
import { controllerOf, message, OK, PATIENCE, state, WAITING, WITH_KEYSTONE, type World } from '../world.ts';

const CHILDREN: Kind[] = [OpenStackVersion, OpenStackClient, RabbitMq, Certificate, Issuer, Pod, Role, RoleBinding];

export function lifecycleScenarios(world: World) {
  test.concurrent('the samples apply unchanged, and say which services are not deployed', async ({ expect }) => {
    expect(world.samples).not.toEqual([]);
    for (const sample of world.samples) {
      const site = await world.site();
      const { name } = sample.metadata;
      await site.addKeystone();
      const { exitCode, stderr } = await site.kubectlCreate(sample);
      expect(exitCode, stderr).toBe(0);
      expect(stderr).toMatch(/Warning: .*glance.*nova/);

      const plane: any = await site.cluster.ready(OpenStackControlPlane, site.at(name), PATIENCE);
      expect(plane.metadata.labels).toEqual({ 'core.openstack.org/openstackcontrolplane': '' });
      expect(plane.metadata.finalizers).toEqual(['openstack.org/openstackcontrolplane']);
      const version = await site.get(OpenStackVersion, name);
      expect([controllerOf(version), state(version, 'Initialized')]).toEqual([plane.metadata.uid, OK]);
      expect(await site.names(RabbitMq)).toEqual(Object.keys(sample.spec.rabbitmq.templates));

      expect(state(plane, 'UnmanagedServices')).toBe(OK);
      for (const type of ['UnmanagedServices', 'Ready']) {
        expect(message(plane, type)).toMatch(/glance.*nova/);
        expect(message(plane, type)).not.toMatch(/heat|horizon|rabbitmq/);
      }
      const { nova, glance } = sample.spec;
      // The real CRD adds its defaults.
      expect(plane.spec)[world.upstream ? 'toMatchObject' : 'toEqual']({ ...plane.spec, nova, glance });
      await site.assertQuiet(OpenStackControlPlane, name);
    }
  });

  test.concurrent('a settled control plane is Ready, and further passes store nothing', async ({ expect }) => {
    const site = await world.readySite(WITH_KEYSTONE);
    await site.waitFor(OpenStackVersion, 'openstack', ({ status }) => status.deployedVersion === 'A');
    const plane = await site.get(OpenStackControlPlane);
    const [first, ...others] = plane.status.conditions.map(({ type }: any) => type);
    expect([first, others]).toEqual(['Ready', others.toSorted()]);
    expect(plane.status).toMatchObject({
      deployedVersion: 'A',
      containerImages: {
        rabbitmqImage: 'registry.example/rabbitmq:A',
        openstackClientImage: 'registry.example/openstackclient:A',
      },
    });

    const { namespace } = site;
    const versions = async () => {
      const kinds = [OpenStackControlPlane, ...CHILDREN, Secret, ServiceAccount];
      const objects = await Promise.all(kinds.map((kind) => site.cluster.list<Kind>(kind, { namespace })));
      return objects.flat().map(({ kind, metadata }) => `${kind}/${metadata.name}@${metadata.resourceVersion}`);
    };
    for (const kind of [Issuer, Certificate]) for (const name of await site.names(kind)) await site.ready(kind, name);
    const before = await versions();
    // Timestamps are in whole seconds, so a renewed one shows only in a later second.
    await expect.poll(() => timestamp() > findCondition<any>(plane, 'Ready').lastTransitionTime).toBe(true);
    await site.assertQuiet(OpenStackControlPlane);
    await site.assertQuiet(OpenStackVersion);
    await site.assertQuiet(OpenStackClient, 'openstackclient');
    expect(await versions()).toEqual(before);
  });

  test.concurrent('an infrastructure-only control plane stops before the client', async ({ expect }) => {
    const site = await world.site();
    await site.addKeystone();
    await site.createPlane(WITH_KEYSTONE, { annotations: { [STAGE_ANNOTATION]: 'infrastructure-only' } });
    const plane = await site.until(INFRASTRUCTURE_READY, OK);
    expect([state(plane, 'Ready'), plane.status.deployedVersion]).toEqual([WAITING, undefined]);
    expect(await site.names(OpenStackClient)).toEqual([]);
    await site.patch(OpenStackControlPlane, 'openstack', { metadata: { annotations: null } });
    await site.until('Ready', OK);
  });

  test.concurrent('deleting a control plane takes all that it owns, and leaves the bundle', async ({ expect }) => {
    const site = await world.readySite(WITH_KEYSTONE);
    await site.cluster.delete(OpenStackControlPlane, site.plane);
    await site.gone(OpenStackControlPlane, 'openstack');
    const left = async () => (await Promise.all(CHILDREN.map((kind) => site.names(kind)))).flat();
    await expect.poll(left, { interval: 500, timeout: PATIENCE.timeoutMs }).toEqual([]);
    // Its last run forgets the history. The whole queue may never be idle, as other scenarios share it.
    await expect.poll(() => site.cluster.runs(OpenStackControlPlane, site.plane)).toEqual([]);
    expect(await site.names(OpenStackVersion)).toEqual([]);
    expect(await site.get(Secret, 'combined-ca-bundle')).toBeDefined();
  });

  test.concurrent('a version on its own can be deleted', async ({ expect }) => {
    const site = await world.site();
    await site.create(OpenStackVersion, 'openstack', { spec: {} });
    const version = await site.cluster.ready(OpenStackVersion, site.plane, PATIENCE);
    expect(version).toMatchObject({
      metadata: { finalizers: ['openstack.org/openstackversion'] },
      spec: { targetVersion: 'A' },
    });
    await site.cluster.delete(OpenStackVersion, site.plane);
    await site.gone(OpenStackVersion, 'openstack');
  });

  test.concurrent('a version that was there first is adopted, and works on while its deletion waits', async ({
    expect,
  }) => {
    const site = await world.site();
    const spec = { targetVersion: 'A', customContainerImages: { rabbitmqImage: 'first' } };
    await site.create(OpenStackVersion, 'openstack', { spec });
    const plane = await site.createPlane();
    await site.until('Ready', OK);
    const version = await site.get(OpenStackVersion);
    expect([controllerOf(version), version.spec]).toEqual([plane.metadata.uid, spec]);

    await site.cluster.delete(OpenStackVersion, site.plane);
    await site.patch(OpenStackVersion, 'openstack', { spec: { customContainerImages: { rabbitmqImage: 'second' } } });
    await site.waitFor(RabbitMq, 'rabbitmq', (broker) => broker.spec.containerImage === 'second');
    await site.cluster.delete(OpenStackControlPlane, site.plane, 'Foreground');
    await site.gone(OpenStackVersion, 'openstack');
  });
}
