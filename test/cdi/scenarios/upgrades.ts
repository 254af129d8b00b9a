import {
  ConfigMap,
  controllerReference,
  CustomResourceDefinition,
  defineKind,
  Deployment,
  Secret,
  Service,
} from 'evenkeel';
import { expect, test } from 'vitest';
import { Route } from '../../../src/controllers/cdi/kinds.ts';
import { age, assertTrusted, bundleOf, renewed } from '../chains.ts';
import { at, CREATED_BY, summary, UPDATED_BY, type World } from '../world.ts';

const NEXT = { OPERATOR_VERSION: 'v1.100.0', CONTROLLER_IMAGE: 'example.com/cdi-controller:next' };

export function upgradeScenarios(world: World) {
  const controllerImage = async () =>
    (await world.get(Deployment, at('cdi-deployment'))).spec.template.spec.containers[0].image;

  test('a wrong checksum or an incomplete source is named, and changes nothing', async () => {
    const before = [await world.crds(), await world.generations()];
    await world.run({ CDI_CRD_SHA256: '0'.repeat(64), APISERVER_IMAGE: 'example.com/other' });
    expect(await world.degraded('OperandCRDSourceInvalid')).toContain('CDI_CRD_SHA256');

    const [dropped, ...others] = structuredClone(world.operandCrds);
    for (const { metadata } of others) metadata.labels = { edited: 'true' };
    await world.run({ CDI_CRD_SOURCE: await world.folderOf(others) });
    await expect.poll(() => world.degraded('OperandCRDSourceInvalid')).toContain(`lacks ${dropped.metadata.name}`);
    expect([await world.crds(), await world.generations()]).toEqual(before);
  });

  test('an upgrade holds while only old pods run, and then removes what is owned and no longer wanted', async () => {
    const { cluster } = world;
    const labels = { [CREATED_BY]: 'v1.60.0' };
    const ownerReferences = [controllerReference(await world.cdi())];
    const spec = { ports: [{ port: 80 }] };
    const leftovers = [Service, Secret, ConfigMap];
    for (const kind of leftovers) {
      await cluster.create<any>(kind, { metadata: { ...at('leftover'), labels, ownerReferences }, spec });
    }
    await cluster.create(Service, { metadata: { ...at('unowned'), labels }, spec });
    await cluster.create(Secret, { metadata: { ...at('cdi-api-signing-key'), ownerReferences } });
    await cluster.create(ConfigMap, { metadata: at('cdi-insecure-registries') });
    // A paused Deployment goes on reporting its old pod as ready.
    await cluster.patch(Deployment, at('cdi-deployment'), { spec: { paused: true } });

    await world.run(NEXT);
    await expect.poll(controllerImage).toBe(NEXT.CONTROLLER_IMAGE);
    const stale = await cluster.waitFor(
      Deployment,
      at('cdi-deployment'),
      ({ metadata, status }) => status?.observedGeneration === metadata.generation,
    );
    expect(stale.status).toMatchObject({ replicas: 1, readyReplicas: 1 });
    await world.runNow();
    const cdi = await world.cdi();
    expect(cdi.status).toMatchObject({ phase: 'Upgrading', targetVersion: 'v1.100.0', observedVersion: 'v1.66.0' });
    expect(summary(cdi)).toBe('Available,Progressing');
    expect(await world.get(Service, at('leftover'))).toBeDefined();

    await cluster.patch(Deployment, at('cdi-deployment'), { spec: { paused: null } });
    expect((await world.deployed()).status.observedVersion).toBe('v1.100.0');
    for (const kind of leftovers) await world.gone(kind, at('leftover'));
    for (const [kind, name] of [
      [Service, 'unowned'],
      [ConfigMap, 'cdi-insecure-registries'],
      [Secret, 'cdi-api-signing-key'],
      [Secret, 'cdi-metrics-reader-token'],
    ] as const) {
      expect((await world.get(kind, at(name))).metadata.deletionTimestamp).toBeUndefined();
    }
    await expect.poll(() => world.events()).toContain('Normal DeleteResourceSuccess Deleted Secret leftover');
    expect((await world.get(Deployment, at('cdi-deployment'))).metadata.labels).toMatchObject({
      [CREATED_BY]: 'v1.66.0',
      [UPDATED_BY]: 'v1.100.0',
    });
  });

  test('a downgrade is refused: images and versions stay, and certificates still rotate', async () => {
    await world.run();
    expect(await world.degraded('DowngradeRefused')).toContain('v1.100.0');
    expect(await renewed(world, await age(world, { signer: 25, target: 20 }))).toHaveLength(7);
    await assertTrusted(world);
    expect((await world.get(Route, at('cdi-uploadproxy'))).spec.tls.destinationCACertificate).toBe(
      await bundleOf(world, 'cdi-uploadproxy-signer'),
    );
    expect(await controllerImage()).toBe(NEXT.CONTROLLER_IMAGE);
    const cdi = await world.cdi();
    expect([cdi.status.phase, summary(cdi)]).toEqual(['Deployed', 'Available,Degraded']);
    expect(cdi.status).toMatchObject({
      operatorVersion: 'v1.100.0',
      targetVersion: 'v1.100.0',
      observedVersion: 'v1.100.0',
    });
  });

  test("an older install of upstream's is taken over: its fields, its selector and its stored versions", async () => {
    const { cluster } = world;
    const operator = cluster.kube.with({ manager: 'cdi-operator' });
    await world.halt();
    const ownerReferences = [controllerReference(await world.cdi())];
    const annotations = { 'operator.cdi.kubevirt.io/lastAppliedConfiguration': '{}' };
    await operator.patch(Service, at('cdi-api'), { metadata: { annotations } });

    const { spec } = await world.get(Deployment, at('cdi-deployment'));
    await cluster.delete(Deployment, at('cdi-deployment'));
    spec.selector.matchLabels = { app: 'containerized-data-importer', 'prometheus.cdi.kubevirt.io': 'true' };
    await operator.create(Deployment, { metadata: { ...at('cdi-deployment'), ownerReferences }, spec } as any);

    const name = 'datasources.cdi.kubevirt.io';
    const crd = structuredClone(world.operandCrds.find(({ metadata }) => metadata.name === name));
    await cluster.delete(CustomResourceDefinition, { name });
    await world.gone(CustomResourceDefinition, { name });
    crd.spec.versions[0].name = 'v1alpha1';
    crd.metadata = { name, labels: { [CREATED_BY]: 'v1.20.0' }, ownerReferences };
    await operator.create(CustomResourceDefinition, crd);
    const sourceIn = (version: string) => defineKind({ apiVersion: `cdi.kubevirt.io/${version}`, kind: 'DataSource' });
    await expect.poll(() => cluster.kube.resolve(sourceIn('v1alpha1'))).toBeDefined();
    const stored = await cluster.create(sourceIn('v1alpha1'), { metadata: at('fedora'), spec: { source: {} } });

    await world.run(NEXT);
    const migrated = await cluster.waitFor(
      CustomResourceDefinition,
      { name },
      ({ spec: { versions } }) => versions.map((version) => version.name).join() === 'v1beta1',
    );
    expect([migrated.status?.storedVersions, migrated.metadata.ownerReferences]).toEqual([['v1beta1'], undefined]);
    const rewritten = await cluster.waitFor(sourceIn('v1beta1'), stored);
    expect(rewritten.metadata.uid).toBe(stored.metadata.uid);
    expect(rewritten.metadata.resourceVersion).not.toBe(stored.metadata.resourceVersion);

    await world.deployed();
    expect(Object.keys((await world.get(Service, at('cdi-api'))).metadata.annotations!)).toEqual([
      'evenkeel.dev/origin',
    ]);
    expect((await world.get(Deployment, at('cdi-deployment'))).spec.selector).toEqual({
      matchLabels: { 'cdi.kubevirt.io': 'cdi-deployment' },
    });
  });
}
