import { ConfigMap, controllerReference, Namespace } from 'evenkeel';
import { expect, onTestFinished, test } from 'vitest';
import controller from '../../src/controllers/cdi/index.ts';
import { DataVolume } from '../../src/controllers/cdi/kinds.ts';
import prepareDemo from '../../src/controllers/cdi/demo/index.ts';
import { startDemo } from '../support/demo.ts';

test('the sample reaches Deployed, and its APIService and webhooks hold nothing up', async () => {
  const stage = await startDemo(prepareDemo, { controllers: controller });
  onTestFinished(() => stage.stop());
  const { cluster } = stage;
  const discovery = () => cluster.controlPlane.kubectl(['api-resources']);
  await expect.poll(discovery).toMatchObject({ stderr: '', stdout: expect.stringContaining('datavolumes') });

  // The API server calls two webhooks for this, and checks their certificate against our bundle.
  const namespace = await cluster.namespace();
  await cluster.create(DataVolume, { metadata: { name: 'disk', namespace }, spec: {} });

  const owner = await cluster.create(ConfigMap, { metadata: { name: 'owner', namespace } });
  const metadata = { name: 'child', namespace, ownerReferences: [controllerReference(owner)] };
  const child = await cluster.create(ConfigMap, { metadata });
  await cluster.delete(ConfigMap, owner);
  await cluster.gone(ConfigMap, child);

  await cluster.delete(Namespace, { name: namespace });
  await cluster.gone(Namespace, { name: namespace }, { timeoutMs: 90_000 });
});
