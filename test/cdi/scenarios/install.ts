import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  controllerReference,
  CustomResourceDefinition,
  Deployment,
  MutatingWebhookConfiguration,
  Namespace,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  ValidatingWebhookConfiguration,
} from 'evenkeel';
import { expect, test } from 'vitest';
import { CDI } from '../../../src/controllers/cdi/index.ts';
import { APIService, CDIConfig } from '../../../src/controllers/cdi/kinds.ts';
import { at, CREATED_BY, DEPLOYMENTS, PATIENCE, summary, UPDATED_BY, type World } from '../world.ts';

const AUTHORITY = 'cdi.kubevirt.io/configAuthority';
const SIGNERS = ['apiserver', 'uploadproxy', 'uploadserver', 'uploadserver-client'].map((name) => `cdi-${name}-signer`);
const BOUND = ['cdi-apiserver', 'cdi-uploadproxy', 'cdi-cronjob', 'cdi-metrics-reader'];
const USERS_ROLES = ['admin', 'edit', 'view', 'clone-sourcer', 'config-reader'].map(
  (name) => `cdi.kubevirt.io:${name}`,
);
const INSTALL = [
  [ServiceAccount, [...BOUND, 'cdi-sa']],
  [ClusterRole, [...BOUND, 'cdi', 'cdi-pprof-reader', ...USERS_ROLES]],
  [ClusterRoleBinding, [...BOUND, 'cdi-sa', 'cdi.kubevirt.io:config-reader']],
  [Role, DEPLOYMENTS],
  [RoleBinding, DEPLOYMENTS],
  [Service, ['cdi-api', 'cdi-uploadproxy', 'cdi-prometheus-metrics']],
  [Deployment, DEPLOYMENTS],
  [Secret, [...SIGNERS, 'cdi-apiserver-server-cert', 'cdi-uploadproxy-server-cert', 'cdi-uploadserver-client-cert']],
  [ConfigMap, SIGNERS.map((name) => `${name}-bundle`)],
  [APIService, ['v1beta1.upload.cdi.kubevirt.io']],
  [MutatingWebhookConfiguration, ['cdi-api-datavolume-mutate']],
  [
    ValidatingWebhookConfiguration,
    ['cdi-api-datavolume', 'cdi-api-dataimportcron', 'cdi-api-populator', 'objecttransfer-api', 'cdi-api'].map(
      (name) => `${name}-validate`,
    ),
  ],
] as const;

export function installScenarios(world: World) {
  test('foreign objects hold a first install, by name and without polling, until they go', async () => {
    const { cluster } = world;
    for (const name of ['cdi', 'cdi-cronjob']) await cluster.create(ClusterRole, { metadata: { name } });
    await world.run({ CDI_CRD_SOURCE: '' });
    await world.create('cdi', {}, {});
    expect(await world.degraded('OrphansExist')).toMatch(/: ClusterRole cdi, ClusterRole cdi-cronjob$/);
    await cluster.settled(CDI, world);
    const [lastRun] = await cluster.runs(CDI, world);
    expect((await world.timer()) - lastRun!.startedAt).toBeGreaterThan(50_000);
    expect((await world.cdi()).metadata.finalizers).toBeUndefined();
    expect(await world.get(Namespace, { name: 'cdi' })).toBeUndefined();

    await cluster.delete(ClusterRole, { name: 'cdi-cronjob' });
    await expect.poll(() => world.degraded('OrphansExist')).toMatch(/: ClusterRole cdi$/);
    await cluster.delete(ClusterRole, { name: 'cdi' });
    await world.until(({ status }) => status.phase === 'Deploying');
    expect((await world.get(Namespace, { name: 'cdi' })).metadata.labels).toMatchObject({ 'cdi.kubevirt.io': '' });
  });

  test('without its CRDs nothing starts; applied by hand, they resume the install', async () => {
    const message = await world.degraded('OperandCRDsMissing');
    for (const { metadata } of world.operandCrds) expect(message).toContain(metadata.name);
    expect(await world.cluster.list(Deployment)).toEqual([]);
    expect(await world.cluster.list(ValidatingWebhookConfiguration)).toEqual([]);
    for (const crd of world.operandCrds) await world.cluster.create(CustomResourceDefinition, crd);
    await world.deployed();
  });

  test('a resource with no config takes over that of the CDIConfig, which also switches the claims webhook', async () => {
    const { cluster } = world;
    const webhook = { name: 'cdi-api-pvc-mutate' };
    expect((await world.cdi()).metadata.annotations?.[AUTHORITY]).toBeUndefined();
    const config = await cluster.create(CDIConfig, { metadata: { name: 'config' }, spec: { preallocation: true } });
    const { spec } = await world.until(({ metadata }) => metadata.annotations?.[AUTHORITY] === '');
    expect(spec.config).toEqual({ preallocation: true });
    expect((await cluster.waitFor(MutatingWebhookConfiguration, webhook)).webhooks).toMatchObject([
      { objectSelector: { matchLabels: { 'cdi.kubevirt.io/applyStorageProfile': 'true' } }, timeoutSeconds: 10 },
    ]);
    await cluster.patch(CDIConfig, config, { spec: { webhookPvcRendering: 'Disabled' } });
    await world.gone(MutatingWebhookConfiguration, webhook);
  });

  test('CRDs that somebody else applied are left as found, by a source and by RemoveWorkloads', async () => {
    const found = await world.crds();
    await world.run();
    await world.change({ uninstallStrategy: 'RemoveWorkloads' });
    await world.cluster.delete(CDI, world);
    await world.gone(CDI, world);
    expect(await world.crds()).toEqual(found);

    await Promise.all(found.map((crd) => world.cluster.delete(CustomResourceDefinition, crd)));
    await expect.poll(async () => (await world.crds()).filter(Boolean)).toEqual([]);
    const labels = { [CREATED_BY]: true as const };
    for (const [kind] of INSTALL) await expect.poll(() => world.cluster.list(kind, { labels })).toEqual([]);
    await world.gone(ConfigMap, at('cdi-config'));
  });

  let release: () => void;
  test('the sample yields every object, owned and labelled, even after a crash just past the marker', async () => {
    const { cluster } = world;
    await world.halt();
    release = world.kubelet.hold();
    const inherited = { 'app.kubernetes.io/part-of': 'virt', 'app.kubernetes.io/version': '4.2' };
    const ownerReferences = [controllerReference(await world.create('cdi', { labels: inherited }))];
    await cluster.create(ConfigMap, { metadata: { ...at('cdi-config'), ownerReferences } });
    await world.run();

    const cdi = await world.until(({ status }) => status?.conditions[1].message?.includes('cdi-deployment'));
    expect([cdi.status.phase, summary(cdi)]).toEqual(['Deploying', 'Progressing']);
    expect(cdi.metadata).toMatchObject({ finalizers: ['operator.cdi.kubevirt.io'], annotations: { [AUTHORITY]: '' } });
    expect((await world.get(ConfigMap, at('cdi-config'))).metadata).toMatchObject({
      ownerReferences,
      labels: { 'operator.cdi.kubevirt.io': '', 'app.kubernetes.io/managed-by': 'cdi-operator' },
    });
    for (const [kind, names] of INSTALL) {
      const objects = await cluster.list(kind, { labels: { [CREATED_BY]: 'v1.66.0', ...inherited } });
      expect(new Set(objects.map(({ metadata }) => metadata.name))).toEqual(new Set(names));
      const labels = /APIService|Webhook/.test(kind.kind)
        ? { 'cdi.kubevirt.io': 'cdi-api' }
        : { app: 'containerized-data-importer', 'app.kubernetes.io/component': 'storage' };
      for (const { metadata } of objects) {
        expect(metadata.labels).toMatchObject(labels);
        expect(metadata.ownerReferences).toEqual(kind === Secret || kind === ConfigMap ? undefined : ownerReferences);
        expect(metadata.labels).not.toHaveProperty([UPDATED_BY]);
      }
    }
    for (const { spec } of await world.deployments()) expect(spec.template.metadata.labels).toMatchObject(inherited);
    for (const { metadata } of await world.crds()) {
      expect([metadata.labels[CREATED_BY], metadata.ownerReferences]).toEqual(['v1.66.0', undefined]);
    }
  });

  test('with its Deployments ready it is Deployed, and further runs write nothing', async () => {
    release();
    const { status } = await world.deployed();
    expect(status).toMatchObject({ operatorVersion: 'v1.66.0', targetVersion: 'v1.66.0', observedVersion: 'v1.66.0' });
    expect(status.conditions[0]).toMatchObject({ reason: 'DeployCompleted', lastHeartbeatTime: expect.any(String) });
    expect((await world.cluster.kube.require(CDI)).hasStatus).toBe(!world.upstream);
    await world.assertQuiet();
    expect(await world.events()).toEqual(
      expect.arrayContaining([
        'Normal DeployStarted Installing CDI v1.66.0',
        'Normal CreateResourceSuccess Created Service cdi-api',
        'Normal DeployCompleted CDI v1.66.0 is running',
      ]),
    );
  });

  test('drift is repaired, the marker too, while a foreign label and a namespace selector stay', async () => {
    const { cluster } = world;
    const [role, webhook] = [{ name: 'cdi' }, { name: 'cdi-api-validate' }];
    const { rules } = await world.get(ClusterRole, role);
    const { status } = await world.cdi();
    await cluster.delete(ConfigMap, at('cdi-config'));
    await cluster.waitFor(ConfigMap, at('cdi-config'));
    await cluster.delete(Service, at('cdi-api'));
    await cluster.waitFor(Service, at('cdi-api'));
    await cluster.patch(ClusterRole, role, { metadata: { labels: { team: 'storage' } }, rules: rules.slice(1) });
    await expect
      .poll(() => world.get(ClusterRole, role))
      .toMatchObject({ rules, metadata: { labels: { team: 'storage', [UPDATED_BY]: 'v1.66.0' } } });

    const namespaceSelector = { matchLabels: { managed: 'false' } };
    const { webhooks } = await world.get(ValidatingWebhookConfiguration, webhook);
    await cluster.patch(ValidatingWebhookConfiguration, webhook, {
      webhooks: [{ ...webhooks[0], namespaceSelector, timeoutSeconds: 3 }],
    });
    await expect
      .poll(() => world.get(ValidatingWebhookConfiguration, webhook))
      .toMatchObject({ webhooks: [{ namespaceSelector, timeoutSeconds: 30 }] });
    expect((await world.cdi()).status).toEqual(status);

    const { spec } = await world.get(Deployment, at('cdi-uploadproxy'));
    const edited = structuredClone(spec.template);
    edited.spec.containers[0].image = 'example.com/other';
    await cluster.patch(Deployment, at('cdi-uploadproxy'), { spec: { template: edited } });
    await expect.poll(() => world.get(Deployment, at('cdi-uploadproxy'))).toMatchObject({ spec });
    await world.deployed();
  });

  test('a write that keeps meeting conflicts is retried, and is not reported as a failure', async () => {
    // A run's Events are sent after its status.
    await world.cluster.settled(CDI, world, PATIENCE);
    const [{ status }, earlier] = [await world.cdi(), await world.events()];
    // More than one apply retries by itself, so that whole runs end with the conflict.
    let conflicts = 20;
    world.proxy.intercept = ({ verb, resource }, reply) =>
      verb === 'patch' &&
      resource === 'services' &&
      conflicts-- > 0 &&
      reply
        .writeHead(409)
        .end(JSON.stringify({ kind: 'Status', code: 409, reason: 'Conflict', message: 'it has changed' }));
    await world.cluster.delete(Service, at('cdi-api'));
    await world.cluster.waitFor(Service, at('cdi-api'));
    world.proxy.intercept = undefined;
    await world.assertQuiet();
    expect(conflicts).toBeLessThan(0);
    expect((await world.events()).filter((event) => event.startsWith('Warning') && !earlier.includes(event))).toEqual(
      [],
    );
    expect((await world.cdi()).status).toEqual(status);
  });

  test('a Deployment that loses readiness is named in Degraded until it recovers', async () => {
    const recover = world.kubelet.hold(({ metadata }) => metadata.name.startsWith('cdi-apiserver'));
    await expect.poll(() => world.degraded('DeploymentNotReady')).toBe('Waiting for cdi-apiserver');
    const cdi = await world.cdi();
    expect([cdi.status.phase, summary(cdi)]).toEqual(['Deployed', 'Available,Degraded']);
    recover();
    await world.deployed();
  });

  test('a second resource is an Error, and deleting it harms nothing', async () => {
    const before = await world.deployments();
    await world.create('extra', {}, { uninstallStrategy: 'RemoveWorkloads' });
    expect(await world.degraded('ConfigError', 'extra')).toContain('"cdi"');
    const extra = await world.cluster.settled(CDI, { name: 'extra' }, PATIENCE);
    expect([extra.status?.phase, extra.metadata.finalizers]).toEqual(['Error', undefined]);
    await world.cluster.delete(CDI, extra);
    await world.gone(CDI, extra.metadata);
    await world.assertQuiet();
    expect((await world.deployments()).map(({ metadata }) => metadata.uid)).toEqual(
      before.map(({ metadata }) => metadata.uid),
    );
  });
}
