import assert from 'node:assert/strict';
import { Zone } from '../../src/controllers/designate/resources.ts';
import {
  cloudSamples,
  SIMULATED_CLOUD,
  startDemoCloud,
  zoneSample,
} from '../../src/controllers/designate/demo/index.ts';
import { applySample } from '../../src/cli/dev/samples.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { findCondition } from '../../src/model/resource/conditions.ts';
import { until } from '../../src/testing/wait.ts';

/** Gives a running `designate` a simulated cloud, and waits for its three zones and one that is declared. */
export async function assertDesignateSyncs(kube: KubeClient, explain: () => string) {
  const cloud = await startDemoCloud();
  try {
    for (const sample of [...cloudSamples({ 'clouds.yaml': cloud.cloudsYaml }, SIMULATED_CLOUD), zoneSample()]) {
      await applySample(kube, sample);
    }
    const ready = async () => (await kube.list(Zone)).filter((zone) => findCondition(zone, 'Ready')?.status === 'True');
    await until(async () => (await ready()).length >= 4, explain, { timeoutMs: 120_000 });
    assert.equal((await kube.list(Zone)).length, 4);
  } finally {
    await cloud.stop();
  }
}
