import { isDeepStrictEqual } from 'node:util';
import type { Controller } from '../../model/controller/controller.ts';
import { crdsOf, lastOfEachName } from '../../engine/manifests/crds.ts';
import type { SimulatedKubelet } from '../sandbox/kubelet.ts';
import { createScratchFolder } from '../../toolkit/programs/scratch-folder.ts';
import { type ClusterOptions, startCluster, type TestCluster } from '../cluster.ts';
import type { Demo, DemoContext, PrepareDemo } from './demo.ts';

export interface StageOptions extends ClusterOptions, Pick<DemoContext, 'cloud'> {
  demos: readonly PrepareDemo[];
  /** The CRDs of controllers that run elsewhere. A demo's CRD of the same name wins. */
  projectCrds?: readonly object[];
}

/** A sandbox with everything that the demos simulate. The controllers themselves are not running yet. */
export interface Stage {
  cluster: TestCluster;
  kubelet: SimulatedKubelet;
  demos: Demo[];
  settings: Record<string, string>;
  /** Takes new `projectCrds`, and installs those that differ. */
  updateCrds(projectCrds: readonly object[]): Promise<void>;
  stop(): Promise<void>;
}

export async function startStage(given: StageOptions): Promise<Stage> {
  const { demos: preparers, cloud, crds = [], projectCrds = [], ...options } = given;
  await using cleanup = new AsyncDisposableStack();
  // A stack of its own stays usable by the demos after `cleanup` has been moved.
  const resources = cleanup.use(new AsyncDisposableStack());
  const demos: Demo[] = [];
  for (const prepare of preparers) {
    const folder = resources.adopt(await createScratchFolder(), (made) => made.remove());
    demos.push(await prepare({ directory: folder.path, cleanup: resources, cloud }));
  }
  const settings = Object.fromEntries(demos.flatMap((demo) => Object.entries(demo.settings ?? {})));
  const standIns: Controller[] = demos.flatMap((demo) => demo.standIns ?? []);
  const allCrds = (project: readonly object[]): object[] =>
    lastOfEachName([...crdsOf(standIns), ...project, ...demos.flatMap((demo) => demo.crds ?? []), ...crds]);
  let installed = allCrds(projectCrds);
  const cluster = cleanup.adopt(await startCluster({ ...options, crds: installed }), (started) => started.stop());
  const kubelet = cluster.kubelet();
  if (standIns.length > 0) {
    await cluster.run({
      controllers: standIns,
      env: settings,
      // They play operators that have rights of their own.
      kubeconfig: cluster.controlPlane.kubeconfig,
      redis: { url: cluster.valkey.url, prefix: 'stand-ins' },
    });
  }

  async function updateCrds(project: readonly object[]): Promise<void> {
    const wanted = allCrds(project);
    const changed = wanted.filter((crd) => !installed.some((old) => isDeepStrictEqual(old, crd)));
    // If one is refused, the others may or may not have gone in.
    installed = wanted.filter((crd) => !changed.includes(crd));
    if (changed.length > 0) await cluster.controlPlane.installCrds(changed);
    installed = wanted;
  }

  const running = cleanup.move();
  return { cluster, kubelet, demos, settings, updateCrds, stop: () => running.disposeAsync() };
}
