import { Deployment } from 'evenkeel';
import { expect, onTestFinished, test } from 'vitest';
import controllers from '../../src/controllers/dsci/index.ts';
import prepare from '../../src/demo/dsci/index.ts';
import { startDemo } from '../../src/demo/start.ts';

test('the sample becomes Ready, with its monitoring running', async () => {
  const { cluster, stop } = await startDemo(prepare, { controllers });
  onTestFinished(stop);
  for (const name of ['prometheus', 'blackbox-exporter']) {
    const target = { name, namespace: 'opendatahub-monitoring' };
    await expect.poll(async () => (await cluster.get(Deployment, target))?.status?.readyReplicas).toBe(1);
  }
});
