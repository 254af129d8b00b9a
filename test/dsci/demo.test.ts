import { Deployment } from 'evenkeel';
import { expect, onTestFinished, test } from 'vitest';
import controllers from '../../src/controllers/dsci/index.ts';
import prepare from '../../src/controllers/dsci/demo/index.ts';
import { startDemo } from '../support/demo.ts';

test('the sample becomes Ready, with its monitoring running', async () => {
  const stage = await startDemo(prepare, { controllers });
  onTestFinished(() => stage.stop());
  for (const name of ['prometheus', 'blackbox-exporter']) {
    const target = { name, namespace: 'opendatahub-monitoring' };
    await expect.poll(async () => (await stage.cluster.get(Deployment, target))?.status?.readyReplicas).toBe(1);
  }
});
