// What an install lives through: orphaning, a restore, a take-over, and deletes that were not meant or not allowed.
import {
  ConfigMap,
  controllerReference,
  CronJob,
  CustomResourceDefinition,
  Deployment,
  findCondition,
  Namespace,
  PersistentVolumeClaim,
  Secret,
  ValidatingWebhookConfiguration,
} from 'evenkeel';
import { beforeEach, describe, expect, test } from 'vitest';
import controller, { CDI } from '../../../src/controllers/cdi/index.ts';
import {
  APIService,
  CDIConfig,
  DataVolume,
  ObjectTransfer,
  StorageProfile,
} from '../../../src/controllers/cdi/kinds.ts';
import { crdsOf } from '../../../src/engine/manifests/crds.ts';
import { type Backup, changesSince, restore, stripped } from '../../support/restore.ts';
import { age, renewed } from '../chains.ts';
import { at, CREATED_BY, PATIENCE, summary, type World } from '../world.ts';

const METRICS_TOKEN = 'cdi-metrics-reader-token';
const uploads = { name: 'v1beta1.upload.cdi.kubevirt.io' };
const disk = { name: 'disk', namespace: 'default' };
const madeBy = (name: string) => ({ 'app.kubernetes.io/managed-by': name });

export function recoveryScenarios(world: World) {
  const withoutResource = (backup: Backup) => backup.filter(({ kind }) => kind !== CDI);

  /** Creates what CDI's own pods would, and as they would. */
  async function addPodsObjects() {
    const ownerReferences = [controllerReference(await world.cdi())];
    await world.cluster.delete(Secret, at('cdi-api-signing-key'));
    await world.cluster.delete(CDIConfig, { name: 'config' });
    await world.cluster.create(Secret, {
      metadata: { ...at('cdi-api-signing-key'), labels: madeBy('cdi-apiserver'), ownerReferences },
      stringData: { id_rsa: 'signs tokens' },
    });
    const metadata = { name: 'config', labels: madeBy('cdi-controller'), ownerReferences };
    await world.cluster.create(CDIConfig, { metadata, spec: {} });
    await world.runNow();
  }

  describe('recovery', () => {
    beforeEach(() => world.install(), 240_000);

    test("the CRD of ObjectTransfer is deprecated, as upstream's operator has it", async () => {
      const deprecated = (await world.crds()).filter(({ spec }) => spec.versions.every((one) => one.deprecated));
      expect(deprecated.map(({ spec }) => spec.names.kind)).toEqual(['ObjectTransfer']);
    });

    test("a take-over restarts no pod, though upstream's operator labels them with its version", async () => {
      await world.halt();
      const operator = world.cluster.kube.with({ manager: 'cdi-operator' });
      const spec = { template: { metadata: { labels: { [CREATED_BY]: 'v1.65.0' } } } };
      for (const { metadata } of await world.deployments()) await operator.patch(Deployment, metadata, { spec });
      const templates = async () => (await world.deployments()).map((deployment) => deployment.spec.template);
      const before = await templates();
      await world.run();
      await world.runNow();
      expect(await templates()).toEqual(before);
      await world.deployed();
    });

    test('the status is stored at once when our CRD is forced over one that has no status subresource', async () => {
      const { cluster } = world;
      const crd = { name: 'cdis.cdi.kubevirt.io' };
      const { spec: original } = await world.get(CustomResourceDefinition, crd);
      const serve = async (versions: any[]) => {
        await cluster.patch(CustomResourceDefinition, crd, { spec: { versions } });
        const statusOf = () => cluster.kube.patch(CDI, world, {}, 'status').then(Boolean, () => false);
        // Discovery, which the controller goes by, follows the CRD by itself.
        const isListed = async () => (await cluster.kube.resolve(CDI, { fresh: true }))?.hasStatus;
        for (const probe of [statusOf, isListed])
          await expect.poll(probe).toBe(Boolean(versions[0].subresources?.status));
      };
      await world.halt();
      await serve(original.versions.map((version) => ({ ...version, subresources: {} })));
      await world.run();
      await world.runNow();

      await serve((crdsOf([controller])[0] as any).spec.versions);
      await world.edit({ certConfig: { ca: { duration: 'soon' } } });
      await world.runNow();
      expect(findCondition<any>(await world.cdi(), 'Degraded').reason).toBe('InvalidSpec');
      await world.edit({ certConfig: null });
      await world.deployed();
      await world.halt();
      await serve(original.versions);
      await world.run();
    });

    test.each(['cdi', 'renamed'])('after an orphaning delete, a resource called %s takes all back', async (name) => {
      const before = withoutResource(await world.backUp());
      await world.cluster.delete(CDI, world, 'Orphan');
      await world.gone(CDI, world);
      world.name = name;
      const { metadata } = await world.create(name);
      await world.deployed();
      expect(await changesSince(world.cluster, before)).toEqual([]);
      for (const object of [await world.get(ConfigMap, at('cdi-config')), ...(await world.deployments())]) {
        expect(object.metadata.ownerReferences).toMatchObject([{ uid: metadata.uid }]);
      }
      await world.assertQuiet();
    });

    test('a backup comes back with nothing recreated, rotated, upgraded or lost', async () => {
      await addPodsObjects();
      await world.addVolume(disk);
      await world.cluster.create(StorageProfile, { metadata: { name: 'edited' }, spec: { cloneStrategy: 'copy' } });
      const backup = await world.empty();
      const restored = await restore(world.cluster, backup);
      expect(restored.length).toBeGreaterThan(65);
      await world.run();
      expect((await world.deployed()).status.observedVersion).toBe('v1.66.0');
      await world.assertQuiet();
      // Kubernetes itself deletes a token whose ServiceAccount has a new UID.
      const lasting = restored.filter(({ object }) => object.metadata.name !== METRICS_TOKEN);
      expect(await changesSince(world.cluster, lasting)).toEqual([]);
    });

    test('a blocked foreground delete keeps every key, and the uninstall then leaves nothing of CDI', async () => {
      const { cluster } = world;
      if (!(await world.get(DataVolume, disk))) await world.addVolume(disk);
      await addPodsObjects();
      const keys = (await world.backUp()).filter(
        ({ kind, object }) => kind === Secret || kind === CDIConfig || object.metadata.name.endsWith('-bundle'),
      );
      const { uid } = (await world.get(Deployment, at('cdi-deployment'))).metadata;
      await cluster.delete(CDI, world, 'Foreground');
      await cluster.waitFor(Deployment, at('cdi-deployment'), ({ metadata }) => metadata.uid !== uid, PATIENCE);
      const kept = keys.filter(({ object }) => object.metadata.name !== METRICS_TOKEN);
      expect(await changesSince(cluster, kept)).toEqual([]);

      // CDI gives no owner to what it makes while the marker is away.
      const labels = madeBy('cdi-controller');
      await cluster.create(StorageProfile, { metadata: { name: 'ownerless', labels }, spec: {} });
      await cluster.create(StorageProfile, { metadata: { name: 'tuned', labels }, spec: { cloneStrategy: 'copy' } });
      const pod = { restartPolicy: 'Never', containers: [{ name: 'poller', image: 'example.com/poller' }] };
      const schedule = { schedule: '@daily', suspend: true, jobTemplate: { spec: { template: { spec: pod } } } };
      await cluster.create(CronJob, { metadata: { ...at('poller'), labels }, spec: schedule });
      await cluster.create(Secret, { metadata: at('mine') });
      await cluster.delete(DataVolume, disk);
      await world.gone(CDI, world);
      for (const { kind, object } of kept) await world.gone(kind, object.metadata);
      await world.gone(StorageProfile, { name: 'ownerless' });
      await world.gone(CronJob, at('poller'));
      expect(await world.get(StorageProfile, { name: 'tuned' })).toBeDefined();
      expect(await world.get(Secret, at('mine'))).toBeDefined();
    });

    if (!world.isRepeat) {
      test('with cdi-apiserver down for long, CDI is not Available, and its APIService is withdrawn', async () => {
        const { cluster } = world;
        const recover = world.kubelet.hold(({ metadata }) => metadata.name.startsWith('cdi-apiserver'));
        using _recovery = { [Symbol.dispose]: recover };
        const isDown = (deployment) => findCondition<any>(deployment, 'Available')?.status === 'False';
        const { status } = await cluster.waitFor(Deployment, at('cdi-apiserver'), isDown);
        await world.runNow();
        expect(await world.get(APIService, uploads)).toBeDefined();

        const conditions = status!.conditions!.map((one) => ({ ...one, lastTransitionTime: '2020-01-01T00:00:00Z' }));
        await cluster.kube.patch(Deployment, at('cdi-apiserver'), { status: { conditions } }, 'status');
        expect(await world.degraded('DeploymentDown')).toContain('cdi-apiserver');
        expect([summary(await world.cdi()), await world.get(APIService, uploads)]).toEqual(['Degraded', undefined]);
        recover();
        await world.deployed();
        expect(await world.get(APIService, uploads)).toBeDefined();
      });
    }

    if (!world.isRepeat) {
      test("deleting CDI's namespace finishes, holds up no other, and is followed by a new install", async () => {
        const { cluster } = world;
        const other = { name: await cluster.namespace() };
        await cluster.create(ConfigMap, { metadata: { ...at('slow'), finalizers: ['example.com/hold'] } });
        const { uid } = (await world.get(Namespace, { name: 'cdi' })).metadata;
        await cluster.delete(Namespace, { name: 'cdi' });
        await cluster.delete(Namespace, other);
        try {
          await world.gone(Namespace, other);
          await world.degraded('NamespaceTerminating');
          expect(summary(await world.cdi())).toBe('Degraded');
          expect(await cluster.list(ValidatingWebhookConfiguration)).toEqual([]);
        } finally {
          await cluster.patch(ConfigMap, at('slow'), { metadata: { finalizers: null } });
        }
        await cluster.waitFor(Namespace, { name: 'cdi' }, ({ metadata }) => metadata.uid !== uid, PATIENCE);
        await world.deployed();
        expect(await world.get(APIService, uploads)).toBeDefined();
      });
    }

    test("RemoveWorkloads is not held by CDI's finalizers, so a new install finds its way clear", async () => {
      const { cluster } = world;
      const volume = await world.addVolume({ ...disk, finalizers: ['cdi.kubevirt.io/dataVolumeFinalizer'] });
      const claim = await cluster.create(PersistentVolumeClaim, {
        metadata: {
          ...disk,
          finalizers: ['cdi.kubevirt.io/clonePopulator'],
          ownerReferences: [controllerReference(volume)],
        },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      });
      await world.halt();
      const webhook = { name: 'objecttransfer-api-validate' };
      await cluster.delete(ValidatingWebhookConfiguration, webhook);
      const transfer = {
        metadata: { name: 'pending', finalizers: ['cdi.kubevirt.io/objectTransfer'] },
        spec: { source: { kind: 'PersistentVolumeClaim', ...disk }, target: { name: 'moved' } },
      };
      await expect.poll(() => cluster.create(ObjectTransfer, transfer)).toBeDefined();
      await world.run();
      await world.change({ uninstallStrategy: 'RemoveWorkloads' });
      await cluster.waitFor(ValidatingWebhookConfiguration, webhook);

      await cluster.delete(CDI, world);
      await world.gone(CDI, world);
      await expect
        .poll(async () => (await world.crds()).filter(Boolean).map(({ metadata }) => metadata.name))
        .toEqual([]);
      expect((await world.get(PersistentVolumeClaim, claim.metadata))?.metadata.finalizers ?? []).not.toContain(
        'cdi.kubevirt.io/clonePopulator',
      );
      await world.create();
      await world.deployed();
    });

    test('an install that has lost its status is not downgraded, rotates its certificates, and can be removed', async () => {
      const { cluster } = world;
      await world.halt();
      const resource = stripped(await world.cdi());
      await cluster.patch(CDI, world, { metadata: { finalizers: null } });
      await cluster.delete(CDI, world, 'Orphan');
      await world.gone(CDI, world);
      const generations = await world.generations();
      await cluster.create(CDI, resource);
      await world.run({ OPERATOR_VERSION: 'v1.60.0', CONTROLLER_IMAGE: 'example.com/cdi-controller:old' });
      expect(await world.degraded('DowngradeRefused')).toContain('v1.66.0 is installed');
      expect(await renewed(world, await age(world, { signer: 25, target: 20 }))).toHaveLength(7);
      const { caBundle } = (await world.get(APIService, uploads)).spec;
      expect(atob(caBundle)).toBe(
        (await world.get(ConfigMap, at('cdi-apiserver-signer-bundle'))).data['ca-bundle.crt'],
      );
      expect(await world.generations()).toEqual(generations);

      await cluster.delete(CDI, world);
      await world.gone(CDI, world);
      await world.gone(APIService, uploads);
      await expect.poll(() => cluster.list(Deployment)).toEqual([]);
    });
  });
}
