// Everyday mistakes, none of which may cost a broker or its messages.
import { Event, StatefulSet } from 'evenkeel';
import { test } from 'vitest';
import { BROKERS_READY, OpenStackControlPlane } from '../../../src/controllers/openstack/control-plane/resource.ts';
import { controlPlaneSample } from '../../../src/controllers/openstack/demo/samples.ts';
import { Certificate, RabbitMq } from '../../../src/controllers/openstack/neighbours.ts';
import { OpenStackVersion } from '../../../src/controllers/openstack/version/resource.ts';
import { controllerOf, FAILED, message, OK, PATIENCE, type Site, state, type World } from '../world.ts';

const brokers = (templates: object | null) => ({ rabbitmq: { templates } });
const AT_3_9 = { containerImage: 'theirs', targetVersion: '3.9', replicas: 3 };

const eventsOf = (site: Site, reason: string) => async () =>
  (await site.cluster.list(Event, { namespace: site.namespace, fields: { reason } })).map((e) => e.message).join('\n');

function kubectlApply(site: Site, spec: object, validate: 'strict' | 'false') {
  const file = { ...controlPlaneSample, metadata: site.plane, spec: { secret: 's', storageClass: 'c', ...spec } };
  return site.cluster.controlPlane.kubectl(['apply', `--validate=${validate}`, '-f', '-'], JSON.stringify(file));
}

/** These run with webhooks on. */
export function slipScenarios(world: World) {
  test.concurrent('slip: a broker that exists keeps its version, its image and its size', async ({ expect }) => {
    const site = await world.site();
    await site.create(RabbitMq, 'rabbitmq', { spec: AT_3_9 });
    const { metadata } = await site.createPlane(brokers({ rabbitmq: { targetVersion: '3.9', replicas: 1 } }));
    const { spec } = await site.waitFor(RabbitMq, 'rabbitmq', (broker) => controllerOf(broker) === metadata.uid);
    expect(spec).toMatchObject(AT_3_9);
    await site.until('Ready', FAILED, 'keeps its 3 replicas');
    expect((await site.get(Certificate, 'rabbitmq-svc')).spec.dnsNames.join()).toContain('rabbitmq-server-2');

    // The broker runs 3.9, so it may have mirrored queues, whatever the release runs.
    await site.edit(brokers({ rabbitmq: { replicas: 3, queueType: 'Mirrored' } }));
    const plane = await site.until('Ready', OK);
    expect(message(plane, 'BrokersHeld')).toMatch(/rabbitmq stays at RabbitMQ 3\.9/);
    expect((await site.get(RabbitMq, 'rabbitmq')).spec).toMatchObject(AT_3_9);
    await site.waitFor(OpenStackVersion, 'openstack', ({ status }) => status.deployedVersion === 'A');
  });

  test.concurrent("slip: a broker's version is that of its image, which cannot change it outside an update", async ({
    expect,
  }) => {
    const site = await world.site();
    const image = (tag: string) => ({ spec: { customContainerImages: { rabbitmqImage: `rabbitmq:${tag}` } } });
    await site.create(OpenStackVersion, 'openstack', image('3.13.6'));
    await site.createPlane();
    expect((await site.waitFor(RabbitMq, 'rabbitmq')).spec.targetVersion).toBe('3.13');
    await site.patch(OpenStackVersion, 'openstack', image('3.13.7'));
    await site.waitFor(RabbitMq, 'rabbitmq', ({ spec }) => spec.containerImage === 'rabbitmq:3.13.7');
    await site.patch(OpenStackVersion, 'openstack', image('4.1.0'));
    await site.until('BrokersHeld', OK, 'rabbitmq:4.1.0');
    const { spec } = await site.get(RabbitMq, 'rabbitmq');
    expect(spec).toMatchObject({ containerImage: 'rabbitmq:3.13.7', targetVersion: '3.13' });
  });

  test.concurrent('slip: no RabbitMq is made over a StatefulSet that was restored without it', async ({ expect }) => {
    const site = await world.site();
    await site.addStatefulSet('rabbitmq-server');
    await site.createPlane();
    await site.until(BROKERS_READY, FAILED, 'kubectl delete statefulset rabbitmq-server');
    expect(await site.names(RabbitMq)).toEqual([]);

    await site.cluster.delete(StatefulSet, site.at('rabbitmq-server'));
    await site.rerun();
    await site.waitFor(RabbitMq, 'rabbitmq');
  });

  test.concurrent('slip: mirrored queues are refused for the version that the broker would get', async ({ expect }) => {
    for (const targetVersion of [undefined, '3.9']) {
      const created = (await world.site()).createPlane(brokers({ a: { queueType: 'Mirrored', targetVersion } }));
      await expect(created).rejects.toThrow('templates[a].queueType');
    }
  });
}

/** These run with webhooks off, on release C, for which no image is set. */
export function unguardedSlipScenarios(world: World) {
  const IMAGES = { spec: { targetVersion: 'C', customContainerImages: { rabbitmqImage: 'rabbitmq:4.2' } } };
  async function siteWith(templates: object) {
    const site = await world.site();
    await site.create(OpenStackVersion, 'openstack', IMAGES);
    await kubectlApply(site, brokers(templates), 'false');
    await site.until('Ready', OK);
    return site;
  }
  const uids = async (site: Site) =>
    (await site.cluster.list(RabbitMq, { namespace: site.namespace })).map(({ metadata }) => metadata.uid);

  test.concurrent('slip: the CRD refuses an unknown section or broker field', async ({ expect }) => {
    const site = await world.site();
    const typos = {
      rabbitMq: { rabbitMq: { templates: { a: {} } } },
      template: { rabbitmq: { template: { a: {} } } },
      persistance: brokers({ a: { persistance: { storage: '50Gi' } } }),
      size: brokers({ a: { persistence: { size: '50Gi' } } }),
      podlevel: { tls: { podlevel: { enabled: false } } },
    };
    for (const [typo, spec] of Object.entries(typos)) {
      expect((await kubectlApply(site, spec, 'strict')).stderr).toMatch(new RegExp(`unknown field "spec.*\\.${typo}"`));
    }
  });

  test.concurrent('slip: a typo that is dropped in silence keeps the brokers, until they are disabled', async ({
    expect,
  }) => {
    const templates = { a: {}, b: {} };
    const site = await siteWith(templates);
    const before = await uids(site);
    for (const spec of [{ rabbitMq: { templates } }, { rabbitmq: { template: templates } }, brokers({})]) {
      await kubectlApply(site, spec, 'false');
      const plane = await site.rerun();
      expect(await uids(site)).toEqual(before);
      expect(state(plane, 'Ready')).toBe(FAILED);
      expect(message(plane, 'Ready')).toContain(
        `kubectl delete rabbitmqs.rabbitmq.openstack.org a -n ${site.namespace}`,
      );
      expect(await site.names(Certificate)).toEqual(expect.arrayContaining(['a-svc', 'b-svc']));
    }
    await expect.poll(eventsOf(site, 'BrokerKept')).toContain('Broker b');

    // Once the templates are back, removing one deletes its broker as ever.
    await site.edit(brokers(templates));
    await site.until('Ready', OK);
    expect(await uids(site)).toEqual(before);
    await site.edit(brokers({ b: null }));
    await site.gone(RabbitMq, 'b');
    await site.edit({ rabbitmq: { enabled: false, templates: null } });
    await site.gone(RabbitMq, 'a');
    await expect.poll(eventsOf(site, 'BrokerDeleted')).toMatch(/broker a.*enabled is false/);
    await expect.poll(eventsOf(site, 'BrokerDeleted')).toMatch(/broker b.*template was removed/);
  });

  test.concurrent('slip: a misspelt name keeps the old broker, until that is confirmed', async ({ expect }) => {
    const site = await siteWith({ cell1: {}, other: {} });
    await site.edit(brokers({ cell1: null, celll: {} }));
    await site.ready(RabbitMq, 'celll');
    await site.rerun();
    expect(await site.names(RabbitMq)).toEqual(['cell1', 'celll', 'other']);
    await site.until(BROKERS_READY, FAILED, 'Broker cell1 has no template');
    await site.assertQuiet(OpenStackControlPlane);

    // The correction is a swap too.
    await site.edit(brokers({ cell1: {}, celll: null }));
    await site.until(BROKERS_READY, FAILED, 'Broker celll has no template');
    await site.cluster.delete(RabbitMq, site.at('celll'));
    await site.until('Ready', OK);
    await site.gone(Certificate, 'celll-svc');
    expect(await site.names(RabbitMq)).toEqual(['cell1', 'other']);
  });

  test.concurrent('slip: a dropped field shrinks no broker, and mirrored queues reach no RabbitMQ 4', async ({
    expect,
  }) => {
    const site = await siteWith({ a: { replicas: 3, persistence: { storage: '50Gi' } } });
    await kubectlApply(site, brokers({ a: { replica: 3, persistance: { storage: '50Gi' } } }), 'false');
    await site.rerun();
    expect.soft((await site.get(RabbitMq, 'a')).spec).toMatchObject({ replicas: 3, persistence: { storage: '50Gi' } });
    await site.edit(brokers({ a: { replicas: 3, queueType: 'Mirrored' } }));
    expect(message(await site.rerun(), BROKERS_READY)).toContain('templates[a].queueType');
    expect((await site.get(RabbitMq, 'a')).spec.queueType).toBeUndefined();
  });

  test.concurrent('slip: an install with no image set makes a broker', async ({ expect }) => {
    const site = await world.site();
    await site.createPlane();
    const settled = (plane: any) => [OK, FAILED].includes(state(plane, 'Ready')!);
    expect(message(await site.waitFor(OpenStackControlPlane, 'openstack', settled), 'Ready')).toBe('Setup complete');
    expect((await site.get(RabbitMq, 'rabbitmq')).spec).toMatchObject({
      containerImage: 'quay.io/podified-antelope-centos9/openstack-rabbitmq:current-podified',
      targetVersion: '4.2',
    });
  });

  test.concurrent('slip: a release that had no images, and was never deployed, gives way to the one on offer', async ({
    expect,
  }) => {
    const site = await world.site();
    await site.create(OpenStackVersion, 'openstack', { spec: { targetVersion: '0.0.1' } });
    await site.cluster.settled(OpenStackVersion, site.plane, PATIENCE);
    await site.cluster.patchStatus(OpenStackVersion, site.plane, { containerImageVersionDefaults: { '0.0.1': {} } });
    await site.cluster.runNow(OpenStackVersion, site.plane);
    await site.createPlane();
    await site.until('Ready', OK);
    expect((await site.get(OpenStackVersion)).spec.targetVersion).toBe('C');
    // The run that adopts the OpenStackVersion must not take its release for a broken one.
    expect(JSON.stringify(await site.cluster.runs(OpenStackControlPlane, site.plane))).not.toContain('ImageMissing');
  });
}
