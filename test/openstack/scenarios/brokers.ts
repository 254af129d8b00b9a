import { ConfigMap, controllerReference, Event, Pod, readCertificates, Secret } from 'evenkeel';
import { test } from 'vitest';
import { OpenStackClient } from '../../../src/controllers/openstack/client/resource.ts';
import {
  BROKERS_READY,
  INFRASTRUCTURE_READY,
  OpenStackControlPlane,
} from '../../../src/controllers/openstack/control-plane/resource.ts';
import { Certificate, RabbitMq } from '../../../src/controllers/openstack/neighbours.ts';
import { OpenStackVersion } from '../../../src/controllers/openstack/version/resource.ts';
import { decoded } from '../../support/secrets.ts';
import {
  controllerOf,
  FAILED,
  message,
  OK,
  PAUSE,
  RESUME,
  state,
  WAITING,
  WITH_KEYSTONE,
  type World,
} from '../world.ts';

const IMAGE = 'registry.example/rabbitmq:A';
const FOREIGN = { spec: { containerImage: 'theirs' } };
const brokers = (templates: object) => ({ rabbitmq: { templates } });
const recorded = (plane: any) => plane.status.containerImages?.rabbitmqImage;

export function brokerScenarios(world: World) {
  test.concurrent('a broker waits for its certificate, and then gets the template and the release', async ({
    expect,
  }) => {
    const site = await world.site();
    const ns = site.namespace;
    const issue = site.hold(Certificate, 'rabbitmq-svc');
    const override = { service: { metadata: { annotations: { pool: 'internal' } }, spec: { type: 'LoadBalancer' } } };
    await site.createPlane({
      ...WITH_KEYSTONE,
      ...brokers({ rabbitmq: { replicas: 3, override, targetVersion: '3.1' }, zebra: {} }),
    });
    await site.until(BROKERS_READY, WAITING, 'cert-rabbitmq-svc');
    // Neither a later broker nor a later step is held up, and the timer survives them.
    await site.waitFor(OpenStackClient, 'openstackclient');
    await site.ready(RabbitMq, 'zebra');
    for (let pass = 0; pass < 3; pass++) expect(state(await site.rerun(), BROKERS_READY)).toBe(WAITING);
    const untilTimer = async () => (await site.cluster.timer(OpenStackControlPlane, site.plane))! - Date.now();
    await expect.poll(untilTimer).toSatisfy((ms: number) => ms > 1000 && ms <= 5000);
    expect(await site.names(RabbitMq)).toEqual(['zebra']);

    const dnsNames = [
      `rabbitmq-nodes.${ns}.svc`,
      `rabbitmq-nodes.${ns}.svc.cluster.local`,
      ...[0, 1, 2].map((index) => `rabbitmq-server-${index}.rabbitmq-nodes.${ns}`),
      `rabbitmq.${ns}.svc`,
      `rabbitmq.${ns}.svc.cluster.local`,
    ];
    const { spec } = await site.get(Certificate, 'rabbitmq-svc');
    expect(spec).toMatchObject({
      dnsNames,
      duration: '43800h0m0s',
      issuerRef: { name: 'rootca-internal', kind: 'Issuer', group: 'cert-manager.io' },
      subject: { organizations: [`${ns}.cluster.local`] },
      secretTemplate: { labels: { 'service-cert': '', 'backup.openstack.org/restore': 'false' } },
    });
    expect(spec.usages).toHaveLength(6);

    await issue();
    const plane = await site.until(BROKERS_READY, OK);
    const broker = await site.get(RabbitMq, 'rabbitmq');
    expect(controllerOf(broker)).toBe(plane.metadata.uid);
    expect(broker.spec).toMatchObject({
      replicas: 3,
      override,
      containerImage: IMAGE,
      targetVersion: '4.2',
      persistence: { storageClassName: 'standard' },
      tls: { secretName: 'cert-rabbitmq-svc', caSecretName: 'cert-rabbitmq-svc', disableNonTLSListeners: true },
    });
    expect(readCertificates(decoded(await site.get(Secret, 'cert-rabbitmq-svc'), 'tls.crt'))[0]?.hosts).toEqual(
      dnsNames,
    );

    await site.patch(Secret, 'cert-rabbitmq-svc', {
      metadata: { annotations: { 'backup.openstack.org/restore-order': '30' } },
    });
    await site.waitFor(
      Certificate,
      'rabbitmq-svc',
      (found) => found.spec.secretTemplate.labels['backup.openstack.org/restore'] === 'true',
    );
  });

  test.concurrent('a certificate Secret without its key is an error', async ({ expect }) => {
    const site = await world.site();
    site.hold(Certificate, 'rabbitmq-svc');
    await site.create(Secret, 'cert-rabbitmq-svc', { stringData: { 'tls.crt': 'half' } });
    await site.createPlane();
    await site.until(BROKERS_READY, FAILED, 'has no tls.key');
    expect(await site.names(RabbitMq)).toEqual([]);
  });

  test.concurrent('the image is recorded only when every broker is ready for its current spec', async ({ expect }) => {
    const site = await world.site();
    const start = site.hold(RabbitMq, 'b');
    await site.createPlane(brokers({ a: {}, b: {} }));
    const onlyFor = (name: string) => (plane: any) =>
      message(plane, BROKERS_READY) === `Waiting for broker ${name} to be ready`;
    const oneReady = await site.waitFor(OpenStackControlPlane, 'openstack', onlyFor('b'));
    expect([state(oneReady, BROKERS_READY), state(oneReady, INFRASTRUCTURE_READY)]).toEqual([WAITING, WAITING]);
    expect(recorded(oneReady)).toBeUndefined();

    await site.patch(RabbitMq, 'a', PAUSE);
    await site.edit(brokers({ a: { replicas: 3 } }));
    await site.waitFor(RabbitMq, 'a', ({ spec }) => spec.replicas === 3);
    await start();
    expect(recorded(await site.waitFor(OpenStackControlPlane, 'openstack', onlyFor('a')))).toBeUndefined();
    expect(state(await site.get(RabbitMq, 'a'), 'Ready')).toBe(OK);

    await site.patch(RabbitMq, 'a', RESUME);
    expect(recorded(await site.until(BROKERS_READY, OK))).toBe(IMAGE);
    await site.edit({ rabbitmq: { templates: null } });
    for (const name of ['a', 'b']) await site.cluster.delete(RabbitMq, site.at(name));
    expect(recorded(await site.until(BROKERS_READY, OK))).toBeUndefined();
  });

  test.concurrent('a broker that is refused holds up neither the others nor the pruning', async ({ expect }) => {
    const site = await world.readySite(brokers({ old: {}, kept: {} }));
    // A full quota refuses creates, and lets updates through.
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'brokers' } };
    await site.kubectlCreate({ ...quota, spec: { hard: { 'count/rabbitmqs.rabbitmq.openstack.org': '0' } } });
    const probe = () =>
      site.cluster.controlPlane.kubectl(
        ['create', '--dry-run=server', '--validate=false', '-f', '-'],
        JSON.stringify({
          apiVersion: RabbitMq.apiVersion,
          kind: RabbitMq.kind,
          metadata: site.at('probe'),
          ...FOREIGN,
        }),
      );
    await expect.poll(async () => (await probe()).stderr).toContain('quota');

    await site.edit(brokers({ added: {}, kept: { replicas: 3 } }));
    const plane = await site.until(BROKERS_READY, FAILED, 'Broker added: Cannot apply');
    expect(message(plane, BROKERS_READY)).toContain('quota');
    expect(state(plane, 'Ready')).toBe(FAILED);
    expect(await site.names(RabbitMq)).toEqual(['kept', 'old']);
    expect((await site.get(RabbitMq, 'kept')).spec.replicas).toBe(3);

    // Its certificate goes with the template, though the broker never existed.
    await site.edit(brokers({ added: null }));
    await site.gone(Certificate, 'added-svc');

    site.hold(Certificate, 'kept-svc');
    await site.cluster.settled(Certificate, site.at('kept-svc'));
    await site.patch(Secret, 'cert-kept-svc', { data: { 'tls.key': '' } });
    await site.until(BROKERS_READY, FAILED, 'Broker kept');
    await site.edit(brokers({ old: null }));
    await site.gone(RabbitMq, 'old');
  });

  test.concurrent('removing a template removes its broker and Certificate, and nothing else', async ({ expect }) => {
    const site = await world.readySite(brokers({ rabbitmq: {}, 'rabbitmq-cell1': {} }));
    const { spec } = await site.get(Certificate, 'rabbitmq-svc');
    const ownerReferences = [controllerReference(await site.get(OpenStackControlPlane))];
    const certificate = (name: string, host: string) => ({
      ...spec,
      secretName: `cert-${name}`,
      dnsNames: [`${host}.${site.namespace}.svc`],
    });
    await site.create(RabbitMq, 'theirs', FOREIGN);
    const labels = { 'service-cert': '' };
    await site.create(Certificate, 'theirs-svc', {
      metadata: { labels },
      spec: certificate('theirs-svc', 'theirs-nodes'),
    });
    await site.create(Certificate, 'nova-svc', {
      metadata: { labels, ownerReferences },
      spec: certificate('nova-svc', 'nova'),
    });

    await site.edit(brokers({ 'rabbitmq-cell1': null }));
    await site.until('Ready', OK);
    expect(await site.names(RabbitMq)).toEqual(['rabbitmq', 'theirs']);
    expect((await site.names(Certificate)).filter((name) => name.endsWith('-svc'))).toEqual([
      'nova-svc',
      'rabbitmq-svc',
      'theirs-svc',
    ]);
    expect(await site.get(Secret, 'cert-rabbitmq-cell1-svc')).toBeDefined();
  });

  test.concurrent('disabling RabbitMQ removes our brokers, their condition and their image', async ({ expect }) => {
    const site = await world.readySite();
    await site.create(RabbitMq, 'theirs', FOREIGN);
    await site.edit({ rabbitmq: { enabled: false, templates: { theirs: {} } } });
    const plane = await site.until('Ready', OK);
    expect([state(plane, BROKERS_READY), recorded(plane)]).toEqual([undefined, undefined]);
    expect(await site.names(RabbitMq)).toEqual(['theirs']);
    expect(await site.get(Certificate, 'rabbitmq-svc')).toBeUndefined();
  });

  test.concurrent("a broker with no controller is adopted aloud, and another controller's is refused", async ({
    expect,
  }) => {
    const site = await world.site();
    const owner = await site.create(ConfigMap, 'somebody');
    await site.create(RabbitMq, 'taken', { metadata: { ownerReferences: [controllerReference(owner)] }, ...FOREIGN });
    await site.create(RabbitMq, 'stray', FOREIGN);
    const { metadata } = await site.createPlane(brokers({ stray: {}, taken: {} }));
    await site.until(BROKERS_READY, FAILED, 'has another owner');
    await site.waitFor(RabbitMq, 'stray', (broker) => controllerOf(broker) === metadata.uid);
    expect((await site.get(RabbitMq, 'taken')).spec.containerImage).toBe('theirs');
    const events = () => site.cluster.list(Event, { namespace: site.namespace, fields: { reason: 'Adopted' } });
    await expect.poll(events).toMatchObject([{ message: expect.stringContaining('RabbitMq stray') }]);
  });

  test.concurrent("taking over drops the old operator's stale fields, and keeps its neighbour's finalizer", async ({
    expect,
  }) => {
    const site = await world.site();
    const plane = await site.createPlane({}, PAUSE.metadata);
    const finalizers = ['openstack.org/rabbitmq'];
    const metadata = { ...site.at('rabbitmq'), finalizers, ownerReferences: [controllerReference(plane)] };
    const written = { metadata, spec: { containerImage: IMAGE, nodeSelector: { rack: 'gone' } } };
    const old = await site.cluster.kube.with({ manager: 'manager' }).create(RabbitMq, written);
    await site.patch(OpenStackControlPlane, 'openstack', RESUME);
    await site.until('Ready', OK);
    const broker = await site.get(RabbitMq, 'rabbitmq');
    expect(broker.metadata).toMatchObject({ uid: old.metadata.uid, finalizers });
    expect(broker.spec.nodeSelector).toBeUndefined();
  });

  test.concurrent('children inherit the node selector unless they have their own, even an empty one', async ({
    expect,
  }) => {
    const templates = { heir: {}, own: { nodeSelector: { disk: 'ssd' } }, none: { nodeSelector: {} } };
    const site = await world.readySite({ ...WITH_KEYSTONE, nodeSelector: { zone: 'a' }, ...brokers(templates) });
    const selectors = async () => {
      const children = [
        ...Object.keys(templates).map((name) => site.get(RabbitMq, name)),
        site.get(Pod, 'openstackclient'),
      ];
      return (await Promise.all(children)).map(({ spec }) => spec.nodeSelector);
    };
    expect(await selectors()).toEqual([{ zone: 'a' }, { disk: 'ssd' }, {}, { zone: 'a' }]);
    await site.edit({ nodeSelector: { zone: 'b' } });
    await site.until('Ready', OK);
    expect(await selectors()).toEqual([{ zone: 'b' }, { disk: 'ssd' }, {}, { zone: 'b' }]);

    const edited = await site.edit({ nodeSelector: { zone: null } });
    const plane = await site.until('Ready', OK);
    expect(await selectors()).toEqual([undefined, { disk: 'ssd' }, {}, undefined]);
    expect(plane.metadata.generation).toBe(edited.metadata.generation);
    expect(plane.spec.rabbitmq.templates.heir).not.toHaveProperty('nodeSelector');
    await site.assertQuiet(OpenStackControlPlane);
  });

  test.concurrent('a release that names no RabbitMQ version changes that of no broker', async ({ expect }) => {
    const site = await world.readySite();
    await site.cluster.patchStatus(OpenStackVersion, site.plane, { availableServiceDefaults: null });
    await site.cluster.runNow(OpenStackVersion, site.plane);
    await site.waitFor(OpenStackVersion, 'openstack', ({ status }) => !status.serviceDefaults?.rabbitmqVersion);
    await site.edit(brokers({ fresh: {} }));
    await site.until('Ready', OK);
    expect((await site.get(RabbitMq, 'rabbitmq')).spec.targetVersion).toBe('4.2');
    expect((await site.get(RabbitMq, 'fresh')).spec.targetVersion).toBe('3.9');
  });
}
