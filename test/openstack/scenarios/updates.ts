import { Pod } from 'evenkeel';
import { beforeAll, test } from 'vitest';
import { OpenStackClient } from '../../../src/controllers/openstack/client/resource.ts';
import {
  BROKERS_READY,
  CA_READY,
  OpenStackControlPlane,
  VERSION_READY,
} from '../../../src/controllers/openstack/control-plane/resource.ts';
import { Issuer, RabbitMq } from '../../../src/controllers/openstack/neighbours.ts';
import { OpenStackVersion, SKIP_IMAGE_CHECK } from '../../../src/controllers/openstack/version/resource.ts';
import { releaseSettings } from '../../../src/controllers/openstack/demo/samples.ts';
import { FAILED, OK, type Site, state, UNKNOWN, WAITING, WITH_KEYSTONE, type World } from '../world.ts';

const versionOf = (site: Site, test: (version: any) => unknown) => site.waitFor(OpenStackVersion, 'openstack', test);
const deployed = (site: Site, release: string) => versionOf(site, ({ status }) => status?.deployedVersion === release);
const offered = (site: Site) => versionOf(site, ({ status }) => status.availableVersion === 'B');
const retarget = (site: Site, metadata = {}) =>
  site.patch(OpenStackVersion, 'openstack', { metadata, spec: { targetVersion: 'B' } });
const stages = (version: any) => ['MinorUpdateRabbitMQ', 'MinorUpdateControlplane'].map((type) => state(version, type));

export function updateScenarios(world: World) {
  let sites: Record<'whole' | 'disabled' | 'empty' | 'custom' | 'lost', Site>;

  beforeAll(async () => {
    const [whole, disabled, empty, custom, lost] = await Promise.all([
      world.readySite(WITH_KEYSTONE),
      world.readySite({ rabbitmq: { enabled: false, templates: { rabbitmq: {} } } }),
      world.readySite({ rabbitmq: {} }),
      world.readySite(),
      world.readySite(),
    ]);
    sites = { whole, disabled, empty, custom, lost };
    await Promise.all(Object.values(sites).map((site) => deployed(site, 'A')));
    await world.operate(releaseSettings('B', '4.2'));
  });

  test.concurrent('nothing moves until the target does, and then the brokers go before the client', async ({
    expect,
  }) => {
    const site = sites.whole;
    const releases = async () => {
      const children = [await site.get(RabbitMq, 'rabbitmq'), await site.get(OpenStackClient, 'openstackclient')];
      return children.map(({ spec }) => spec.containerImage.split(':')[1]);
    };
    expect(state(await offered(site), 'MinorUpdateAvailable')).toBe(OK);
    await site.rerun();
    expect(await releases()).toEqual(['A', 'A']);

    const startBroker = site.hold(RabbitMq, 'rabbitmq');
    await retarget(site);
    await site.until(BROKERS_READY, WAITING);
    expect((await site.rerun()).status.deployedVersion).toBe('A');
    expect(await releases()).toEqual(['B', 'A']);
    expect(stages(await site.get(OpenStackVersion))).toEqual([WAITING, UNKNOWN]);

    // The brokers' certificates follow the spec during an update, so their CAs must too.
    expect(state(await site.get(OpenStackControlPlane), CA_READY)).toBe(OK);
    await site.cluster.delete(Issuer, site.at('rootca-internal'));
    await site.waitFor(Issuer, 'rootca-internal');

    const startPod = world.kubelet.hold(
      ({ metadata, spec }) => metadata.namespace === site.namespace && spec!.containers[0]!.image!.endsWith('B'),
    );
    await startBroker();
    await site.waitFor(Pod, 'openstackclient', ({ spec }) => spec.containers[0].image.endsWith('B'));
    await site.waitFor(OpenStackControlPlane, 'openstack', ({ status }) => status.deployedVersion === 'B');
    await site.cluster.runNow(OpenStackVersion, site.plane);
    const almost = await site.get(OpenStackVersion);
    expect([...stages(almost), almost.status.deployedVersion]).toEqual([OK, WAITING, 'A']);

    startPod();
    const { status } = await deployed(site, 'B');
    expect(status.conditions.map(({ type }: any) => type)).toEqual(['Ready', 'Initialized']);
    expect(Object.keys(status.containerImageVersionDefaults)).toEqual(['A', 'B']);
    await site.assertQuiet(OpenStackVersion);
  });

  test.concurrent('a target that is left out, or a version that is lost, starts no update', async ({ expect }) => {
    const site = sites.lost;
    await site.patch(OpenStackVersion, 'openstack', { spec: { targetVersion: null } });
    expect((await site.get(OpenStackVersion)).spec.targetVersion).toBe('A');

    await site.cluster.delete(OpenStackVersion, site.plane);
    await site.patch(OpenStackVersion, 'openstack', { metadata: { finalizers: null } });
    await site.until(VERSION_READY, FAILED, 'updates release A to B');
    expect(await site.names(OpenStackVersion)).toEqual([]);
    expect((await site.get(RabbitMq, 'rabbitmq')).spec.containerImage).toMatch(/:A$/);

    await site.create(OpenStackVersion, 'openstack', { spec: {} });
    await deployed(site, 'B');
  });

  test.concurrent.for(['disabled', 'empty'] as const)(
    'an update completes with RabbitMQ %s, and no client',
    async (name, { expect }) => {
      const site = sites[name];
      await offered(site);
      await retarget(site);
      await deployed(site, 'B');
      expect((await site.get(OpenStackControlPlane)).status.deployedVersion).toBe('B');
    },
  );

  test.concurrent('custom images roll out at once, and must change with the target unless that is waived', async ({
    expect,
  }) => {
    const site = sites.custom;
    await site.patch(OpenStackVersion, 'openstack', { spec: { customContainerImages: { rabbitmqImage: 'patched' } } });
    await site.waitFor(RabbitMq, 'rabbitmq', ({ spec }) => spec.containerImage === 'patched');
    await expect(retarget(site)).rejects.toMatchObject({
      status: 403,
      message: expect.stringContaining(SKIP_IMAGE_CHECK),
    });

    await retarget(site, { annotations: { [SKIP_IMAGE_CHECK]: '' } });
    const { metadata, status } = await deployed(site, 'B');
    expect(Object.keys(metadata.annotations)).not.toContain(SKIP_IMAGE_CHECK);
    expect(status.trackedCustomImages).toEqual({ A: { rabbitmqImage: 'patched' }, B: { rabbitmqImage: 'patched' } });
  });
}
