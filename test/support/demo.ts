import type { PrepareDemo } from '../../src/testing/demo/demo.ts';
import { type Stage, startStage } from '../../src/testing/demo/stage.ts';
import { applySample } from '../../src/cli/dev/samples.ts';
import type { Engine } from '../../src/engine/engine.ts';
import type { ClusterOptions } from '../../src/testing/cluster.ts';
import { until } from '../../src/testing/wait.ts';

/** Demos as `npm start` runs them, but inside this process. Resolves once they are ready. */
export async function startDemo(
  prepare: PrepareDemo | PrepareDemo[],
  options: ClusterOptions,
): Promise<Stage & { engine: Engine }> {
  const stage = await startStage({ ...options, demos: [prepare].flat() });
  const { cluster, settings, demos } = stage;
  try {
    const engine = await cluster.run({ env: settings, webhooks: true });
    for (const sample of demos.flatMap(({ samples }) => samples)) await applySample(cluster.kube, sample);
    const problems = (): string[] => cluster.logs.filter((line) => /"level":"(error|warn)"/.test(line)).slice(-5);
    await until(
      async () => (await Promise.all(demos.map((demo) => demo.isReady(cluster)))).every(Boolean),
      () => `The demo is not ready.\n${problems().join('')}`,
      { timeoutMs: 150_000 },
    );
    return { ...stage, engine };
  } catch (error) {
    await stage.stop();
    throw error;
  }
}
