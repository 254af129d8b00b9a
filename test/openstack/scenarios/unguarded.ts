import { beforeAll, test } from 'vitest';
import { BROKERS_READY, CA_READY, VERSION_READY } from '../../../src/controllers/openstack/control-plane/resource.ts';
import { Certificate, RabbitMq } from '../../../src/controllers/openstack/neighbours.ts';
import { OpenStackVersion } from '../../../src/controllers/openstack/version/resource.ts';
import { FAILED, message, OK, type Site, state, WAITING, type World } from '../world.ts';

const IMAGES = { customContainerImages: { rabbitmqImage: 'custom' } };

export function unguardedScenarios(world: World) {
  beforeAll(() =>
    world.operate({ OPENSTACK_RELEASE_VERSION: 'C', OPENSTACK_CLUSTER_DOMAIN: 'k8s.example' }, { webhooks: false }),
  );

  async function runningSite() {
    const site = await world.site();
    await site.create(OpenStackVersion, 'openstack', { spec: { targetVersion: '', ...IMAGES } });
    await site.createPlane();
    await site.until('Ready', OK);
    await site.waitFor(OpenStackVersion, 'openstack', ({ status }) => status.deployedVersion);
    return site;
  }
  const specOf = async (site: Site) => (await site.get(RabbitMq, 'rabbitmq')).spec;

  test.concurrent('a missing image, an unknown release and a bad duration are named, and harm no broker', async ({
    expect,
  }) => {
    const site = await runningSite();
    const { uid, generation } = (await site.get(RabbitMq, 'rabbitmq')).metadata;
    await site.cluster.patchStatus(OpenStackVersion, site.plane, { containerImageVersionDefaults: { bare: {} } });
    await site.patch(OpenStackVersion, 'openstack', { spec: { targetVersion: 'bare', customContainerImages: null } });
    await site.until(BROKERS_READY, FAILED, "no rabbitmqImage. Set the OpenStackVersion's spec.targetVersion to C");
    await site.patch(OpenStackVersion, 'openstack', { spec: { targetVersion: 'C', ...IMAGES } });
    await site.edit({ tls: { ingress: { ca: { duration: '10y' } } } });
    await site.until(CA_READY, FAILED, 'spec.tls.ingress.ca.duration: "10y"');
    await site.patch(OpenStackVersion, 'openstack', { spec: { targetVersion: 'Z' } });
    await site.until(VERSION_READY, WAITING, 'No images are known for release "Z"');
    expect((await site.get(RabbitMq, 'rabbitmq')).metadata).toMatchObject({ uid, generation });
  });

  test.concurrent('a bad template is named with its path, and the other brokers go on', async ({ expect }) => {
    const site = await runningSite();
    const before = await specOf(site);
    const templates = { foo_bar: {}, good: {}, rabbitmq: { topologyRef: { name: 'theirs', namespace: 'other' } } };
    await site.edit({ rabbitmq: { templates } });
    await site.ready(RabbitMq, 'good');
    const plane = await site.until(BROKERS_READY, FAILED, 'spec.rabbitmq.templates[foo_bar]: the name must be');
    expect(message(plane, BROKERS_READY)).toContain('spec.rabbitmq.templates[rabbitmq].topologyRef.namespace');
    expect(await site.names(RabbitMq)).toEqual(['good', 'rabbitmq']);
    expect(await specOf(site)).toEqual(before);
    expect((await site.get(Certificate, 'rabbitmq-svc')).spec.dnsNames).toContain(
      `rabbitmq.${site.namespace}.svc.k8s.example`,
    );
  });

  test.concurrent("the version sample waits for its release, and then keeps other services' images", async ({
    expect,
  }) => {
    const site = await world.site();
    const { metadata, spec } = world.versionSample;
    await site.kubectlCreate(world.versionSample);
    await site.waitFor(OpenStackVersion, metadata.name, (version) => state(version, 'Initialized') === WAITING);
    await site.patch(OpenStackVersion, metadata.name, { spec: { targetVersion: 'C' } });
    const { status } = await site.waitFor(
      OpenStackVersion,
      metadata.name,
      (version) => state(version, 'Initialized') === OK,
    );
    expect(status.containerImages.cinderVolumeImages).toEqual(spec.customContainerImages.cinderVolumeImages);
  });
}
