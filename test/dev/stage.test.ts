import { ConfigMap, defineController, defineResource, Deployment, Job, Pod } from 'evenkeel';
import { afterAll, beforeAll, test } from 'vitest';
import { z } from 'zod';
import widgets, { Widget } from '../../examples/widget.ts';
import type { Stage } from '../../src/testing/demo/stage.ts';
import { startDemo } from '../support/demo.ts';

const Greeter = defineResource({ apiVersion: 'demo.example.com/v1', kind: 'Greeter', spec: z.object({}) });
const standIn = defineController({
  resource: Greeter,
  owns: [Widget],
  settings: z.object({ GREETING: z.string() }),
  async reconcile({ metadata }, ctx) {
    await ctx.apply(Widget, { metadata: { name: metadata.name }, spec: { value: ctx.settings.GREETING } });
  },
});
const hello = { name: 'hello', namespace: 'default' };
const containers = [{ name: 'main', image: 'example.invalid/app' }];

let stage: Stage;
beforeAll(async () => {
  stage = await startDemo(
    () => ({
      standIns: [standIn],
      settings: { GREETING: 'ahoy' },
      samples: [{ apiVersion: Greeter.apiVersion, kind: 'Greeter', metadata: { name: 'hello' }, spec: {} }],
      isReady: async (cluster) => (await cluster.get(ConfigMap, hello)) !== undefined,
      hints: [],
    }),
    { controllers: widgets },
  );
});
afterAll(() => stage?.stop());

test.concurrent('a demo runs its stand-ins, with its settings, on its samples', async ({ expect }) => {
  expect((await stage.cluster.get(ConfigMap, hello))?.data).toEqual({ value: 'ahoy' });
});

test.concurrent('a Deployment is available unless its pods are held', async ({ expect }) => {
  const { cluster, kubelet } = stage;
  const namespace = await cluster.namespace();
  const labels = { app: 'web' };
  const web = await cluster.create(Deployment, {
    metadata: { name: 'web', namespace },
    spec: { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  });
  await cluster.waitFor(Deployment, web, ({ status }) => status?.availableReplicas === 2);
  const [pod] = await cluster.list(Pod, { namespace });
  expect(pod?.status?.message).toMatch(/Simulated/);
  const release = kubelet.hold(({ metadata }) => metadata.uid === pod?.metadata.uid);
  await cluster.waitFor(Deployment, web, ({ status }) => status?.availableReplicas === 1);
  release();
  await cluster.waitFor(Deployment, web, ({ status }) => status?.availableReplicas === 2);
});

test.concurrent('a Job completes, and a pod on a node finishes deleting', async ({ expect }) => {
  const { cluster } = stage;
  const metadata = { name: 'once', namespace: 'default' };
  await cluster.create(Job, { metadata, spec: { template: { spec: { containers, restartPolicy: 'Never' } } } });
  await cluster.waitFor(Job, metadata, ({ status }) => status?.completionTime);
  await cluster.create(Pod, { metadata, spec: { containers, nodeName: 'somewhere' } });
  await cluster.delete(Pod, metadata);
  await expect.poll(() => cluster.get(Pod, metadata)).toBeUndefined();
});
