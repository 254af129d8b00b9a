import { ConfigMap, defineController, defineResource, Secret, Service } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { afterAll, test } from 'vitest';
import { z } from 'zod';

const Chore = defineResource({ apiVersion: 'example.com/v1', kind: 'Chore', spec: z.object({}) });
const chores = defineController({
  resource: Chore,
  owns: [ConfigMap],
  edits: [Service],
  anyKind: true,
  async reconcile({ metadata: { name } }, ctx) {
    if (name === 'undeclared') await ctx.apply(Secret, { metadata: { name } });
    if (name === 'status')
      await ctx.update(Service, name, ({ status }) => (status!.loadBalancer = { ingress: [{ hostname: 'lb.test' }] }));
    if (name === 'under') {
      await ctx.apply(ConfigMap, { metadata: { name: 'parent' } });
      await ctx.apply(ConfigMap, { metadata: { name } }, { under: await ctx.get(ConfigMap, 'parent') });
    }
  },
});

const cluster = await startCluster({ controllers: chores, controllerManager: false });
afterAll(() => cluster.stop());
const [namespace, unlimited] = [await cluster.namespace(), await cluster.namespace()];
await cluster.run({ namespaces: [namespace, 'not-made-yet'] });
const create = (name: string, where = namespace) =>
  cluster.create(Chore, { metadata: { name, namespace: where }, spec: {} });

test.concurrent('a right that an install would lack is lacking in a test', async () => {
  await cluster.ready(Chore, await create('undeclared'), { reason: 'Forbidden' });
});

test.concurrent("with the administrator's kubeconfig, nothing is lacking", async () => {
  const redis = { url: cluster.valkey.url, prefix: 'unlimited' };
  await cluster.run({ namespaces: [unlimited], redis, kubeconfig: cluster.controlPlane.kubeconfig });
  await cluster.ready(Chore, await create('undeclared', unlimited));
});

test.concurrent('a child can be applied under another', async ({ expect }) => {
  const chore = await cluster.ready(Chore, await create('under'));
  expect((await cluster.get(ConfigMap, chore))?.metadata.ownerReferences).toMatchObject([{ name: 'parent' }]);
});

test.concurrent('the status of a kind in edits can be updated', async ({ expect }) => {
  const metadata = { name: 'status', namespace };
  await cluster.create(Service, { metadata, spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } });
  await cluster.ready(Chore, await create('status'));
  expect((await cluster.get(Service, metadata))?.status?.loadBalancer?.ingress).toEqual([{ hostname: 'lb.test' }]);
});
