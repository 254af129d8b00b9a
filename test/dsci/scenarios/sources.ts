// Where manifests come from, and what a bad source does.
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ConfigMap, CustomResourceDefinition, defineKind, Deployment, Namespace, RoleBinding } from 'evenkeel';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DSCInitialization } from '../../../src/controllers/dsci/resource.ts';
import { directoryOf, writeTree } from '../../../src/controllers/dsci/demo/tree.ts';
import { standInCrd } from '../../../src/testing/demo/stand-in-crd.ts';
import { headerOf, scratch, startFileServer, tarballOf, under } from '../archives.ts';
import { statesOf, verdictOf, type World } from './world.ts';

const ADMIN_BINDING = 'dedicated-admins-mgmt-rolebinding';
const marker = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });

export function sourceScenarios(world: World) {
  const { tree, versions } = world.flavour;

  /** Makes a fresh folder the temporary one, and gives a function that lists all below its parent. */
  async function watchDisk() {
    const parent = await scratch();
    await mkdir(join(parent, 'tmp'));
    vi.stubEnv('TMPDIR', join(parent, 'tmp'));
    onTestFinished(() => void vi.unstubAllEnvs());
    return () => readdir(parent, { recursive: true });
  }

  // The real v2 schema has no field for a URI.
  if (versions.includes('v1alpha1')) {
    test('a tarball replaces the local tree, is fetched once, and leaves nothing when the URI changes', async () => {
      using files = await startFileServer();
      const onDisk = await watchDisk();
      const first = files.serve(
        await tarballOf(under('org-repo-1f2e3d', await directoryOf('osd-configs', [marker('first')]))),
      );
      await world.runAs('ManagedRHOAI', { DSCI_MANIFEST_HOSTS: files.host });
      await world.create({ uri: first }, {}, 'v1alpha1');
      await world.phase('Ready');
      expect(await world.get(ConfigMap, 'first', world.app)).toBeDefined();
      expect(await world.get(RoleBinding, ADMIN_BINDING, world.app)).toBeUndefined();
      await world.assertQuiet();
      expect(files.downloadsOf(first)).toBe(1);

      // A file that stayed behind would win over this layout.
      const older = await tarballOf(under('other', await directoryOf('osd-configs/base', [marker('second')])));
      const moved = files.serve(older);
      await world.edit({ uri: files.serve((response) => response.writeHead(302, { location: moved }).end()) });
      await world.cluster.gone(ConfigMap, { name: 'first', namespace: world.app });
      expect(await world.get(ConfigMap, 'second', world.app)).toBeDefined();
      await expect.poll(onDisk).toEqual(['tmp']);
    });

    test('a new resource shows the starting status while its first pass is under way', async () => {
      using files = await startFileServer();
      const uri = files.serve(() => {});
      await world.run({ DSCI_MANIFEST_HOSTS: files.host });
      await world.create({ uri });
      const dsci = await world.phase('Progressing');
      expect([verdictOf(dsci).reason, statesOf(dsci)]).toEqual(['ReconcileInit', 'Unknown False True False Unknown']);
    });

    test('a bad download gives Error and the event, and leaves the disk and the installation alone', async () => {
      using files = await startFileServer();
      using unlisted = await startFileServer();
      const onDisk = await watchDisk();
      const whole = await tarballOf([
        { name: 'top/link', type: 'symlink', linkname: '..' },
        { name: 'top/link/through' },
        ...under('top', tree),
      ]);
      await world.runAs('ManagedRHOAI', { DSCI_MANIFEST_HOSTS: files.host });
      await world.create({ uri: files.serve(whole) });
      await world.phase('Ready');
      const installed = await world.get(RoleBinding, ADMIN_BINDING, world.app);

      const forbidden = unlisted.serve(whole);
      const cases = {
        'answered 404': `${files.origin}/absent`,
        'incorrect header check': files.serve(Buffer.from('<html>Sign in</html>')),
        [`${unlisted.host} is not listed`]: files.serve((response) =>
          response.writeHead(302, { location: forbidden }).end(),
        ),
        'unexpected end of file': files.serve(whole.subarray(0, -20)),
        'more than 500 MiB': files.serve(gzipSync(await headerOf('top/big', 501 * 2 ** 20))),
        'top/../../escaped leads outside': files.serve(
          await tarballOf([...under('top', tree), { name: 'top/../../escaped' }]),
        ),
        'not listed in DSCI_MANIFEST_HOSTS': forbidden,
      };
      async function expectError(text: string, uri: string) {
        await world.edit({ uri });
        const { status } = await world.phase('Error', text);
        expect(status!.errorMessage).toMatch(/^Fetching the manifests: .*127\.0\.0\.1/);
        await expect.poll(() => world.warnings()).toContain(`DSCInitializationReconcileError ${status!.errorMessage}`);
      }
      for (const [text, uri] of Object.entries(cases)) await expectError(text, uri);

      const timeout = AbortSignal.timeout.bind(AbortSignal);
      const early = vi.spyOn(AbortSignal, 'timeout').mockImplementation((ms) => timeout(ms === 60_000 ? 200 : ms));
      onTestFinished(() => early.mockRestore());
      await expectError(
        '60 s',
        files.serve((response) => response.write(whole.subarray(0, 100))),
      );

      await expect.poll(onDisk).toEqual(['tmp']);
      expect(unlisted.downloadsOf(forbidden)).toBe(0);
      expect(await world.get(RoleBinding, ADMIN_BINDING, world.app)).toEqual(installed);
    });
  }

  test('rendering falls back to default, moves and labels what it finds, and refuses remote and outside paths', async () => {
    const { app } = world;
    const labels = { 'app.kubernetes.io/part-of': 'osd', 'app.opendatahub.io/osd': 'true', app: 'web' };
    const metadata = { name: 'web', namespace: 'elsewhere' };
    const group = { apiGroup: RoleBinding.group, kind: 'Group', name: 'staff' };
    const pod = { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image: 'web' }] } };
    const root = await world.writeTree(
      await directoryOf('osd-configs/default', [
        { apiVersion: 'v1', kind: 'Namespace', metadata: { name: app } },
        {
          apiVersion: 'apps/v1',
          kind: 'Deployment',
          metadata,
          spec: { selector: { matchLabels: { app: 'web' } }, template: pod },
        },
        {
          apiVersion: RoleBinding.apiVersion,
          kind: 'RoleBinding',
          metadata,
          roleRef: { apiGroup: RoleBinding.group, kind: 'ClusterRole', name: 'view' },
          subjects: [{ kind: 'ServiceAccount', ...metadata }, group],
        },
      ]),
    );
    await world.runAs('ManagedRHOAI', { DSCI_MANIFESTS_DIR: root });
    await world.create();
    await world.phase('Ready');
    const { spec } = await world.get(Deployment, 'web', app);
    expect([spec.selector.matchLabels, spec.template.metadata.labels]).toEqual([labels, labels]);
    expect((await world.get(RoleBinding, 'web', app)).subjects).toEqual([
      { kind: 'ServiceAccount', name: 'web', namespace: app },
      group,
    ]);
    expect((await world.get(Namespace, app)).metadata.labels).not.toHaveProperty(['app.opendatahub.io/osd']);

    using files = await startFileServer();
    const remote = files.serve(Buffer.from(JSON.stringify(marker('remote'))));
    // A pass that is under way would have checked the tree before it is rewritten. Kubernetes starts one more, when it
    // gives the Deployment its first annotation.
    await world.cluster.waitFor(
      Deployment,
      { name: 'web', namespace: app },
      ({ status }) => status?.observedGeneration,
    );
    await world.cluster.idle(DSCInitialization);
    for (const [base, problem] of [
      [remote, 'is not allowed'],
      ['../../..', 'is outside the tree'],
    ] as const) {
      await writeTree(root, await directoryOf('osd-configs/default', [marker('new')], [base]));
      await world.pass();
      await world.phase('Error', `${base} ${problem}`);
    }
    expect(files.downloadsOf(remote)).toBe(0);
    expect(await world.get(Deployment, 'web', app)).toBeDefined();
  });

  test('a missing tree or file is named, and nothing of the tree is applied', async () => {
    await world.runAs('ManagedRHOAI', { DSCI_MANIFESTS_DIR: '' });
    await world.create({ mon: world.mon });
    await world.phase('Error', 'no kustomization in osd-configs, or in osd-configs/base. Set DSCI_MANIFESTS_DIR');

    const root = await world.writeTree(tree);
    const lost = (await readdir(join(root, 'monitoring/alertmanager'))).find((name) => name !== 'kustomization.yaml')!;
    await rm(join(root, 'monitoring/alertmanager', lost));
    await world.runAs('ManagedRHOAI', { DSCI_MANIFESTS_DIR: root });
    await world.phase('Error', `monitoring/alertmanager/kustomization.yaml: ${lost} does not exist`);
    expect(await world.get(RoleBinding, ADMIN_BINDING, world.app)).toBeUndefined();
  });

  test('a dashboard configuration keeps its edits, and goes once the tree drops it', async () => {
    const { cluster, app } = world;
    const reference = { apiVersion: 'opendatahub.io/v1alpha', kind: 'OdhDashboardConfig', name: 'dashboard' };
    const { name, ...type } = reference;
    const Config = defineKind(type);
    await cluster.create(CustomResourceDefinition, standInCrd(Config) as any);
    await expect.poll(() => cluster.kube.resolve(Config)).toBeDefined();
    const root = await world.writeTree(
      await directoryOf('osd-configs', [{ ...type, metadata: { name }, spec: { size: 1 } }]),
    );
    // As the admin, since the declared rights do not cover this kind.
    await world.run(
      { DSCI_PLATFORM: 'ManagedRHOAI', DSCI_MANIFESTS_DIR: root },
      { kubeconfig: cluster.controlPlane.kubeconfig },
    );
    await world.create();
    expect((await world.phase('Ready')).status!.relatedObjects).toEqual([reference]);
    await cluster.patch(Config, { name, namespace: app }, { spec: { size: 2 } });
    await world.assertQuiet();
    expect((await world.get(Config, name, app)).spec).toEqual({ size: 2 });

    await writeTree(root, await directoryOf('osd-configs', [marker('other')]));
    await world.pass();
    expect(await world.get(Config, name, app)).toBeUndefined();
    expect((await world.phase('Ready')).status).not.toHaveProperty('relatedObjects');
  });
}
