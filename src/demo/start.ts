import { applySample } from '../dev/samples.ts';
import type { Engine } from '../runtime/engine.ts';
import type { ClusterOptions } from '../testing/cluster.ts';
import { until } from '../testing/wait.ts';
import type { PrepareDemo } from './demo.ts';
import { type Stage, startStage } from './stage.ts';

/** For tests: one demo as `npm start` runs it, but inside this process. Resolves once the demo is ready. */
export async function startDemo(prepare: PrepareDemo, options: ClusterOptions): Promise<Stage & { engine: Engine }> {
  const stage = await startStage({ ...options, demos: [prepare] });
  const { cluster, settings } = stage;
  const demo = stage.demos[0]!;
  try {
    const engine = await cluster.run({ env: settings, webhooks: true });
    for (const sample of demo.samples) await applySample(cluster.kube, sample);
    const problems = (): string[] => cluster.logs.filter((line) => /"level":"(error|warn)"/.test(line)).slice(-5);
    await until(
      () => demo.isReady(cluster),
      () => `The demo is not ready.\n${problems().join('')}`,
      { timeoutMs: 150_000 },
    );
    return { ...stage, engine };
  } catch (error) {
    await stage.stop();
    throw error;
  }
}
