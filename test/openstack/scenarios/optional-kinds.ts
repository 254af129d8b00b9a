import { ConfigMap, controllerReference, Namespace, Pod, Secret } from 'evenkeel';
import { beforeAll, test } from 'vitest';
import { OpenStackControlPlane, TOPOLOGY_READY } from '../../../src/controllers/openstack/control-plane/resource.ts';
import {
  ImageConfig,
  MetricStorage,
  mirrorKinds,
  RabbitMq,
  RabbitmqCluster,
  Topology,
} from '../../../src/controllers/openstack/neighbours.ts';
import { issueCa } from '../../../src/toolkit/pki/issue.ts';
import { decoded } from '../../support/secrets.ts';
import { FAILED, OK, PAUSE, RESUME, WITH_KEYSTONE, type World } from '../world.ts';

export function optionalKindScenarios(world: World) {
  beforeAll(() => world.install([RabbitmqCluster, Topology, MetricStorage, ImageConfig, mirrorKinds[0]]));

  test.concurrent('legacy objects lose their reference to the control plane, and no other', async ({ expect }) => {
    const site = await world.site();
    const plane = await site.createPlane({}, PAUSE.metadata);
    const { metadata } = await site.create(ConfigMap, 'somebody');
    const other = { apiVersion: 'v1', kind: 'ConfigMap', name: 'somebody', uid: metadata.uid };
    const owned = { metadata: { ownerReferences: [controllerReference(plane), other] } };
    await site.create(RabbitmqCluster, 'rabbitmq', { ...owned, spec: {} });
    await site.create(ConfigMap, 'rabbitmq-config-data', owned);
    await site.patch(OpenStackControlPlane, 'openstack', RESUME);
    await site.until('Ready', OK);
    expect((await site.get(RabbitmqCluster, 'rabbitmq')).metadata.ownerReferences).toEqual([other]);
    expect((await site.get(ConfigMap, 'rabbitmq-config-data')).metadata.ownerReferences).toEqual([other]);
  });

  test.concurrent('a broker that is only a RabbitmqCluster keeps its version, image and size', async ({ expect }) => {
    const site = await world.site();
    const size = { replicas: 3, persistence: { storage: '50Gi' } };
    await site.create(RabbitmqCluster, 'rabbitmq', { spec: { image: 'theirs', ...size } });
    await site.addStatefulSet('rabbitmq-server');
    await site.createPlane();
    const { spec } = await site.waitFor(RabbitMq, 'rabbitmq');
    expect(spec).toMatchObject({ containerImage: 'theirs', targetVersion: '3.9', ...size });
  });

  test.concurrent('a broker that is only a RabbitmqCluster may have mirrored queues', async ({ expect }) => {
    const site = await world.site();
    await site.create(RabbitmqCluster, 'a', { spec: { image: 'theirs' } });
    const created = site.createPlane({ rabbitmq: { templates: { a: { queueType: 'Mirrored' } } } }, PAUSE.metadata);
    await expect(created).resolves.toBeDefined();
  });

  test.concurrent('a topology must exist, and brokers inherit it', async ({ expect }) => {
    const site = await world.site();
    await site.createPlane({ topologyRef: { name: 'spread' } });
    await site.until(TOPOLOGY_READY, FAILED, 'Topology spread does not exist');
    await site.create(Topology, 'spread');
    await site.rerun();
    await site.until('Ready', OK);
    expect((await site.get(RabbitMq, 'rabbitmq')).spec.topologyRef).toEqual({ name: 'spread' });
  });

  test.concurrent("the client is told Prometheus's CA when that speaks TLS", async ({ expect }) => {
    const site = await world.site();
    await site.create(MetricStorage, 'metric-storage', { spec: { prometheusTls: { secretName: 'cert' } } });
    await site.addKeystone();
    await site.createPlane(WITH_KEYSTONE);
    const { spec } = await site.waitFor(Pod, 'openstackclient');
    expect(spec.containers[0].env).toContainEqual({
      name: 'PROMETHEUS_CA_CERT',
      value: '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
    });
  });

  test.concurrent("OpenShift's registry CAs join the bundle once there is a mirror", async ({ expect }) => {
    const { cluster } = world;
    const { cert } = await issueCa({ commonName: 'the mirror', lifetime: '1d' });
    await cluster.create(Namespace, { metadata: { name: 'openshift-config' } });
    await cluster.create(ConfigMap, {
      metadata: { name: 'cas', namespace: 'openshift-config' },
      data: { mirror: cert },
    });
    await cluster.create(ImageConfig, {
      metadata: { name: 'cluster' },
      spec: { additionalTrustedCA: { name: 'cas' } },
    });
    const site = await world.readySite();
    const bundle = async () => decoded(await site.get(Secret, 'combined-ca-bundle'), 'tls-ca-bundle.pem');
    expect((await bundle()).includes('# the mirror')).toBe(false);
    await cluster.create(mirrorKinds[0], { metadata: { name: 'mirror' } });
    await site.rerun();
    expect((await bundle()).includes('# the mirror')).toBe(true);
    // It is cluster-wide, and later scenarios have no use for it.
    await cluster.delete(ImageConfig, { name: 'cluster' });
  });
}
