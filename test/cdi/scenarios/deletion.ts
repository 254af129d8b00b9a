import { ConfigMap, controllerReference, CustomResourceDefinition, Deployment, Pod, Service } from 'evenkeel';
import { expect, test } from 'vitest';
import { CDI } from '../../../src/controllers/cdi/index.ts';
import { DataVolume, StorageProfile } from '../../../src/controllers/cdi/kinds.ts';
import { at, PATIENCE, type World } from '../world.ts';

const disk = { name: 'disk', namespace: 'default' };

export function deletionScenarios(world: World) {
  async function assertKept() {
    expect((await world.get(DataVolume, disk)).metadata.deletionTimestamp).toBeUndefined();
    for (const { metadata } of await world.crds()) expect(metadata.deletionTimestamp).toBeUndefined();
  }

  test('with no strategy and the webhook down, a DataVolume stops the delete, and CDI is kept running', async () => {
    await world.addVolume(disk);
    await world.addVolume({
      name: 'golden',
      namespace: 'default',
      labels: { 'cdi.kubevirt.io/dataImportCron': 'nightly' },
    });
    await world.cluster.delete(CDI, world);
    expect(await world.degraded('UninstallBlocked')).toMatch(/^DataVolumes exist: default\/disk\. /);
    expect((await world.cdi()).status.phase).toBe('Deployed');
    await world.cluster.delete(Service, at('cdi-api'));
    await world.cluster.waitFor(Service, at('cdi-api'));
    await assertKept();
  });

  test('once the DataVolume goes, workers go too, CRDs stay, and a waiting extra takes over', async () => {
    const { cluster } = world;
    const namespace = await cluster.namespace();
    const named = (name: string) => ({ name, namespace, labels: { 'cdi.kubevirt.io': name } });
    const workers = ['importer', 'cdi-upload-server', 'cdi-clone-source'];
    for (const name of [...workers, 'unrelated']) {
      const spec = { containers: [{ name, image: 'example.com/worker' }] };
      await expect.poll(() => cluster.create(Pod, { metadata: named(name), spec })).toBeDefined();
      await cluster.create(Service, { metadata: named(name), spec: { ports: [{ port: 443 }] } });
    }
    await world.create('heir', {}, { ...world.otherSpec, uninstallStrategy: 'BlockUninstallIfWorkloadsExist' });
    await world.degraded('ConfigError', 'heir');
    await cluster.patch(Deployment, at('cdi-deployment'), { metadata: { finalizers: ['example.com/hold'] } });

    await cluster.delete(DataVolume, disk);
    await cluster.waitFor(Deployment, at('cdi-deployment'), ({ metadata }) => metadata.deletionTimestamp);
    expect((await world.cdi()).status.phase).toBe('Deleting');
    await cluster.patch(Deployment, at('cdi-deployment'), { metadata: { finalizers: null } });
    await world.gone(CDI, world);
    for (const kind of [Pod, Service]) {
      expect((await cluster.list(kind, { namespace })).map(({ metadata }) => metadata.name)).toEqual(['unrelated']);
    }
    expect(await world.get(DataVolume, { name: 'golden', namespace: 'default' })).toBeDefined();

    world.name = 'heir';
    const { metadata, spec } = await world.deployed();
    expect(spec).toMatchObject(world.otherSpec);
    expect((await world.get(ConfigMap, at('cdi-config'))).metadata.ownerReferences).toMatchObject([
      { uid: metadata.uid },
    ]);
  });

  test("a DataVolume and an edited StorageProfile survive a foreground delete, even where upstream's operator had given its CRD an owner", async () => {
    const { cluster } = world;
    const crd = { name: 'datavolumes.cdi.kubevirt.io' };
    await world.addVolume(disk);
    const ownerReferences = [controllerReference(await world.cdi())];
    await cluster.patch(CustomResourceDefinition, crd, { metadata: { ownerReferences } });
    await cluster.waitFor(CustomResourceDefinition, crd, ({ metadata }) => !metadata.ownerReferences);

    const [edited, plain] = [{ name: 'edited' }, { name: 'plain' }];
    for (const name of [edited, plain])
      await cluster.create(StorageProfile, { metadata: { ...name, ownerReferences }, spec: {} });
    await cluster.patch(StorageProfile, edited, { spec: { cloneStrategy: 'copy' } });
    await cluster.waitFor(StorageProfile, edited, ({ metadata }) => !metadata.ownerReferences?.length);
    expect((await world.get(StorageProfile, plain)).metadata.ownerReferences).toHaveLength(1);

    const { uid } = (await world.get(Deployment, at('cdi-deployment'))).metadata;
    await cluster.delete(CDI, world, 'Foreground');
    await world.degraded('UninstallBlocked');
    await cluster.waitFor(Deployment, at('cdi-deployment'), ({ metadata }) => metadata.uid !== uid, PATIENCE);
    await cluster.waitFor(ConfigMap, at('cdi-config'));
    expect((await world.cdi()).metadata.finalizers).toEqual(['operator.cdi.kubevirt.io']);
    await assertKept();
    expect((await world.get(StorageProfile, edited)).spec).toEqual({ cloneStrategy: 'copy' });
  });

  test('RemoveWorkloads lets the delete finish, and takes the CRDs along', async () => {
    await world.edit({ uninstallStrategy: 'RemoveWorkloads' });
    await world.gone(CDI, world);
    await expect.poll(async () => (await world.crds()).filter(Boolean)).toEqual([]);
    await expect.poll(() => world.cluster.list(Deployment)).toEqual([]);
  });

  test('an orphaning delete leaves everything in place, whatever the strategy', async () => {
    await world.create(world.name, {}, { uninstallStrategy: 'RemoveWorkloads' });
    await world.deployed();
    // The engine sees the delete only when the garbage collector is done, and has no marker to go by.
    await world.halt();
    const markers = await world.cluster.list(ConfigMap, { fields: { 'metadata.name': 'cdi-config' } });
    expect(markers).toHaveLength(1);
    await world.cluster.delete(ConfigMap, markers[0]!);
    await world.cluster.delete(CDI, world, 'Orphan');
    await world.cluster.waitFor(CDI, world, ({ metadata }) => !metadata.finalizers!.includes('orphan'));
    await world.run();
    await world.gone(CDI, world);
    for (const { metadata } of [...(await world.deployments()), ...(await world.crds())]) {
      expect([metadata.deletionTimestamp, metadata.ownerReferences]).toEqual([undefined, undefined]);
    }
  });

  test('a resource that has lost the marker is taken off an unlabelled CRD, while it waits and when it goes', async () => {
    const { cluster } = world;
    const crd = { name: 'datavolumes.cdi.kubevirt.io' };
    const settings = { CDI_NAMESPACE: await cluster.namespace() };
    await world.halt();
    await cluster.create(ConfigMap, { metadata: { name: 'cdi-config', namespace: settings.CDI_NAMESPACE } });
    const stranded = await world.create(world.name, { finalizers: ['operator.cdi.kubevirt.io'] }, {});
    const owned = { metadata: { labels: null, ownerReferences: [controllerReference(stranded)] } };

    await cluster.patch(CustomResourceDefinition, crd, owned);
    await world.run(settings);
    await world.degraded('OrphansExist');
    expect((await world.get(CustomResourceDefinition, crd)).metadata.ownerReferences).toBeUndefined();

    await world.halt();
    await cluster.patch(CustomResourceDefinition, crd, owned);
    await cluster.delete(CDI, world);
    await world.run(settings);
    await world.gone(CDI, world);
    const { metadata } = await world.get(CustomResourceDefinition, crd);
    expect([metadata.deletionTimestamp, metadata.ownerReferences]).toEqual([undefined, undefined]);
  });
}
