import type { Controller } from '../authoring/controller.ts';
import { crdsOf } from '../manifests/crds.ts';
import { createScratchFolder } from '../sandbox/scratch-folder.ts';
import type { SimulatedKubelet } from '../sandbox/kubelet.ts';
import { type ClusterOptions, startCluster, type TestCluster } from '../testing/cluster.ts';
import type { Demo, DemoContext, PrepareDemo } from './demo.ts';

export interface StageOptions extends ClusterOptions, Pick<DemoContext, 'cloud'> {
  demos: readonly PrepareDemo[];
}

/** A sandbox with everything that the demos simulate. The controllers themselves are not running yet. */
export interface Stage {
  cluster: TestCluster;
  kubelet: SimulatedKubelet;
  demos: Demo[];
  settings: Record<string, string>;
  stop(): Promise<void>;
}

export async function startStage({ demos: preparers, cloud, crds = [], ...options }: StageOptions): Promise<Stage> {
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
  const allCrds = [...crdsOf(standIns), ...demos.flatMap((demo) => demo.crds ?? []), ...crds];
  const cluster = cleanup.adopt(await startCluster({ ...options, crds: allCrds }), (started) => started.stop());
  const kubelet = cluster.kubelet();
  if (standIns.length > 0) {
    await cluster.run({
      controllers: standIns,
      env: settings,
      redis: { url: cluster.valkey.url, prefix: 'stand-ins' },
    });
  }
  const running = cleanup.move();
  return { cluster, kubelet, demos, settings, stop: () => running.disposeAsync() };
}
