import { setTimeout } from 'node:timers/promises';
import { Pod, ServiceAccount } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { builtPath, packagePath } from '../src/package-files.ts';
import { freePort, inParallel, Measured, quiet, type Report, usageOf } from './harness.ts';

const SELECTED = 100;
const ALL = 20_000;

/** The peak memory of `evenkeel run` for a controller of 100 Pods, with those alone and among 20,000. */
export default async function selection(report: Report): Promise<void> {
  await using cleanup = new AsyncDisposableStack();
  const cluster = await startCluster({ controllers: [], controllerManager: false });
  cleanup.defer(() => cluster.stop());
  const namespace = await cluster.namespace();
  await cluster.create(ServiceAccount, { metadata: { name: 'default', namespace } });
  const create = (from: number, to: number, selected: string): Promise<void> =>
    inParallel(to - from, 16, (index) =>
      cluster.create(Pod, {
        metadata: { name: `pod-${from + index}`, namespace, labels: { app: 'web', selected } },
        spec: { containers: [{ name: 'main', image: 'web:1', ports: [{ containerPort: 80 }] }] },
      }),
    );

  let rounds = 0;
  async function peakMiB(finalizes: boolean): Promise<number> {
    const round = String(++rounds);
    const args = [builtPath('evenkeel.js'), 'run', packagePath('bench/selected-pods.ts'), '--port'];
    await cluster.redis.client.flushall();
    const engine = new Measured([...args, String(await freePort())], {
      KUBECONFIG: cluster.controlPlane.kubeconfig,
      REDIS_URL: cluster.valkey.url,
      ROUND: round,
      FINALIZE: finalizes ? 'yes' : '',
    });
    try {
      const pods = (): Promise<{ metadata: { annotations?: Record<string, string> } }[]> =>
        cluster.list(Pod, { labels: { selected: 'yes' }, metadataOnly: true });
      while ((await pods()).some(({ metadata }) => metadata.annotations?.round !== round)) await setTimeout(500);
      await quiet(engine.pid, cluster.controlPlane.apiServerPid);
      return usageOf(engine.pid).peakMiB;
    } finally {
      await engine.stop();
    }
  }

  async function measure(contender: string): Promise<void> {
    for (let round = 0; round < report.rounds; round++) {
      report.add('Memory', 'MiB', await peakMiB(false), contender);
      report.add('Memory, with a finalizer', 'MiB', await peakMiB(true), contender);
    }
  }

  await create(0, SELECTED, 'yes');
  await measure('100 Pods alone');
  await create(SELECTED, ALL, 'no');
  await measure('evenkeel');
}
