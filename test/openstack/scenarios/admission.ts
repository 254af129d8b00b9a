import { test } from 'vitest';
import { OpenStackVersion } from '../../../src/controllers/openstack/version/resource.ts';
import { controlPlaneSample } from '../../../src/controllers/openstack/demo/samples.ts';
import { PAUSE, WITH_KEYSTONE, type World } from '../world.ts';

const brokers = (templates: object | null) => ({ rabbitmq: { templates } });
const refusal = (status: number, words: string) => (error: any) =>
  error.status === status && error.message.includes(words);
const PATH = 'spec.rabbitmq.templates';

const INVALID: [words: string, spec: object][] = [
  [`${PATH}[foo_bar]`, brokers({ foo_bar: {} })],
  ['longer than 52', brokers({ ['a'.repeat(53)]: {} })],
  [`${PATH}[a].replicas`, brokers({ a: { replicas: 2_000_000_000 } })],
  ['queueType', brokers({ a: { queueType: 'Classic' } })],
  [`${PATH}[a].queueType`, brokers({ a: { queueType: 'Mirrored', targetVersion: '4.2' } })],
  [`${PATH}[a].topologyRef.namespace`, brokers({ a: { topologyRef: { name: 't', namespace: 'other' } } })],
  [
    `${PATH}[a].override.statefulSet.spec.replica`,
    brokers({ a: { override: { statefulSet: { spec: { replica: 1 } } } } }),
  ],
  ['spec.topologyRef.namespace', { topologyRef: { name: 't', namespace: 'other' } }],
  ['spec.messagingBus.user', { messagingBus: { cluster: 'rabbitmq', user: 'shared' } }],
  ['spec.notificationsBus.user', { notificationsBus: { cluster: 'rabbitmq', user: 'shared' } }],
  ['spec.tls.podLevel.ovn.ca.duration', { tls: { podLevel: { ovn: { ca: { duration: '10y' } } } } }],
  ['keystone needs rabbitmq', { ...WITH_KEYSTONE, rabbitmq: { enabled: false } }],
  ['keystone needs galera, memcached', { keystone: {} }],
  ['glance needs keystone', { glance: {} }],
  ['ceilometer needs keystone', { telemetry: { template: { ceilometer: {} } } }],
];

export function admissionScenarios(world: World) {
  test.concurrent('a bad spec is refused with its path, when new and as an edit', async ({ expect }) => {
    const site = await world.site();
    for (const [words, spec] of INVALID)
      await expect(site.createPlane(spec), words).rejects.toSatisfy(refusal(422, words));
    await site.createPlane(brokers({ ['a'.repeat(52)]: {} }), PAUSE.metadata);
    for (const [words, spec] of INVALID) await expect(site.edit(spec), words).rejects.toSatisfy(refusal(422, words));
  });

  test.concurrent('a broker cannot shrink or go back a version, but may go', async ({ expect }) => {
    const site = await world.site();
    await site.createPlane(brokers({ a: { replicas: 3, targetVersion: '4.10' } }), PAUSE.metadata);
    await expect(site.edit(brokers({ a: { replicas: 1 } }))).rejects.toSatisfy(refusal(422, `${PATH}[a].replicas`));
    await expect(site.edit(brokers({ a: { targetVersion: '4.2' } }))).rejects.toSatisfy(refusal(422, 'downgraded'));
    expect((await site.edit(brokers(null))).spec.rabbitmq).toEqual({ enabled: true });
    await site.edit(brokers({ constructor: { replicas: 0 } }));
  });

  test.concurrent('a namespace has one control plane and one version, of one name', async ({ expect }) => {
    const site = await world.site();
    const createVersion = (name: string, targetVersion = 'A') =>
      site.create(OpenStackVersion, name, { spec: { targetVersion } });
    await expect(createVersion('cloud', 'Z')).rejects.toSatisfy(refusal(403, 'available'));
    await createVersion('cloud');
    await expect(createVersion('second')).rejects.toSatisfy(refusal(403, 'already has OpenStackVersion cloud'));
    await expect(site.createPlane()).rejects.toSatisfy(refusal(422, 'metadata.name'));
    await site.createPlane({}, { name: 'cloud', ...PAUSE.metadata });
    await expect(site.createPlane()).rejects.toSatisfy(refusal(403, 'already has OpenStackControlPlane cloud'));
    const retarget = site.patch(OpenStackVersion, 'cloud', { spec: { targetVersion: 'constructor' } });
    await expect(retarget).rejects.toSatisfy(refusal(403, 'is not known'));
  });

  test.concurrent('old spellings are moved or draw a warning', async ({ expect }) => {
    const site = await world.site();
    const { stderr } = await site.kubectlCreate({
      ...controlPlaneSample,
      metadata: { name: 'openstack', ...PAUSE.metadata },
      spec: {
        ...brokers({ a: { override: { statefulSet: { spec: { replicas: 1 } } } } }),
        notificationsBusInstance: 'a',
      },
    });
    expect(stderr).toMatch(/Warning: .*override.statefulSet is deprecated/);
    const { spec } = await site.edit({ notificationsBusInstance: 'ignored' });
    expect(spec).toMatchObject({ notificationsBus: { cluster: 'a' }, secret: '', storageClass: '' });
    expect(spec).not.toHaveProperty('notificationsBusInstance');
  });
}
