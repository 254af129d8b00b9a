// The options of apply, prune and list that decide what becomes of objects that are already there.
import { ConfigMap, type Context, defineController, defineResource } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, test } from 'vitest';
import { z } from 'zod';

const Script = defineResource({ apiVersion: 'test.example.com/v1', kind: 'Script', spec: z.object({}) });
const handlers = new Map<string, (ctx: Context) => Promise<unknown>>();
const controller = defineController({
  resource: Script,
  owns: [ConfigMap],
  async reconcile({ metadata }, ctx) {
    await handlers.get(metadata.namespace!)!(ctx as Context);
  },
});

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers: controller, controllerManager: false });
  await cluster.run();
});
afterAll(() => cluster?.stop());

async function start(namespace: string, handler: (ctx: Context) => Promise<unknown>) {
  handlers.set(namespace, handler);
  return cluster.ready(Script, await cluster.create(Script, { metadata: { name: 'script', namespace }, spec: {} }));
}

test.concurrent('ifForeign: share edits a stranger without adopting it, and owns what it creates', async ({
  expect,
}) => {
  const metadata = { name: 'map', namespace: await cluster.namespace() };
  await cluster.create(ConfigMap, { metadata, data: { theirs: 'a' } });
  await start(metadata.namespace, (ctx) =>
    ctx.apply(ConfigMap, { metadata, data: { ours: 'b' } }, { ifForeign: 'share' }),
  );
  const shared = (await cluster.get(ConfigMap, metadata))!;
  expect([shared.data, shared.metadata.ownerReferences]).toEqual([{ theirs: 'a', ours: 'b' }, undefined]);

  await cluster.delete(ConfigMap, metadata);
  expect((await cluster.waitFor(ConfigMap, metadata)).metadata.ownerReferences).toMatchObject([{ name: 'script' }]);
});

test.concurrent('createOnly keeps an edit and repairs a deletion', async ({ expect }) => {
  const metadata = { name: 'map', namespace: await cluster.namespace() };
  const script = await start(metadata.namespace, (ctx) =>
    ctx.apply(ConfigMap, { metadata, data: { value: crypto.randomUUID() } }, { createOnly: true }),
  );
  await cluster.patch(ConfigMap, metadata, { data: { value: 'edited' } });
  await cluster.assertQuiet(Script, script);
  expect((await cluster.get(ConfigMap, metadata))!.data).toEqual({ value: 'edited' });

  await cluster.delete(ConfigMap, metadata);
  expect((await cluster.waitFor(ConfigMap, metadata)).data!.value).toHaveLength(36);
});

test.concurrent('prune keeps what spare asks for, and a list can ask for a missing label', async ({ expect }) => {
  const namespace = await cluster.namespace();
  const script = await start(namespace, async (ctx) => {
    await ctx.apply(ConfigMap, { metadata: { name: 'plain' } });
    await ctx.apply(ConfigMap, { metadata: { name: 'pinned', labels: { pinned: '' } } });
  });
  let unpinned: string[] = [];
  handlers.set(namespace, async (ctx) => {
    unpinned = (await ctx.list(ConfigMap, { labels: { pinned: false } })).map(({ metadata }) => metadata.name);
    await ctx.prune(ConfigMap, { keep: [], spare: ({ metadata }) => metadata.labels?.pinned !== undefined });
  });
  await cluster.runNow(Script, script);
  expect((await cluster.list(ConfigMap, { namespace })).map(({ metadata }) => metadata.name)).toEqual(['pinned']);

  await cluster.create(ConfigMap, { metadata: { name: 'late', namespace } });
  await expect.poll(() => unpinned).toEqual(['late']);
});
