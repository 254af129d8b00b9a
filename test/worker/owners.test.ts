// Owners other than the object itself: one of its children, and an earlier owner that retained something.
import { ConfigMap, Namespace, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, test } from 'vitest';
import controller, { play, Script } from '../support/scripted.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers: controller, controllerManager: false });
  await cluster.run();
});
afterAll(() => cluster?.stop());

test.concurrent('an object under a child is owned by that child, and its drift is repaired', async ({ expect }) => {
  const { object, at } = await play(cluster, async (_script, ctx) => {
    await ctx.apply(Secret, { metadata: { name: 'parent' } });
    const under = await ctx.get(Secret, 'parent');
    await ctx.apply(ConfigMap, { metadata: { name: 'child' }, data: { a: 'b' } }, { under });
  });
  await cluster.ready(Script, object);
  await cluster.assertQuiet(Script, object);
  await cluster.patch(ConfigMap, at('child'), { data: { a: 'edited' } });
  const { metadata } = await cluster.waitFor(ConfigMap, at('child'), ({ data }) => data?.a === 'b');
  expect(metadata.ownerReferences).toMatchObject([{ kind: 'Secret', name: 'parent' }]);
});

test.concurrent("nothing goes under somebody else's object", async ({ expect }) => {
  const { object, at } = await play(
    cluster,
    async (_script, ctx) =>
      ctx.apply(ConfigMap, { metadata: { name: 'child' } }, { under: await ctx.get(Secret, 'stranger') }),
    { before: (namespace) => cluster.create(Secret, { metadata: { name: 'stranger', namespace } }) },
  );
  await cluster.ready(Script, object, { reason: 'InvalidOwner' });
  expect(await cluster.get(ConfigMap, at('child'))).toBeUndefined();
});

test.concurrent('what one owner retained is adopted by another only when the first is gone', async ({ expect }) => {
  const { object, at } = await play(cluster, ({ metadata }, ctx) =>
    ctx.apply(ConfigMap, { metadata: { name: 'kept' }, data: { by: metadata.name } }, { mode: 'adopt', retain: true }),
  );
  await cluster.ready(Script, object);
  const heir = await cluster.create(Script, { metadata: at('heir'), spec: {} });
  await cluster.ready(Script, heir, { reason: 'NotOwned' });
  await cluster.delete(Script, object);
  await cluster.ready(Script, heir);
  expect((await cluster.get(ConfigMap, at('kept')))!.data).toEqual({ by: 'heir' });
});

test.concurrent('an object of a kind that is only read is deleted only as foreign', async ({ expect }) => {
  const name = await cluster.namespace();
  let options = {};
  const { object } = await play(cluster, (_script, ctx) => ctx.delete(Namespace, name, options));
  await cluster.ready(Script, object, { reason: 'UndeclaredKind' });
  options = { foreign: true };
  await cluster.runNow(Script, object);
  expect((await cluster.get(Namespace, { name }))!.metadata.deletionTimestamp).toBeDefined();
});

// Nothing empties a namespace here, so the owner stays for as long as the test needs.
test.concurrent('making children in a namespace that is being deleted is no error', async ({ expect }) => {
  const { object, namespace, at } = await play(cluster, (_script, ctx) =>
    ctx.apply(ConfigMap, { metadata: { name: 'child' } }),
  );
  await cluster.ready(Script, object);
  await cluster.delete(Namespace, { name: namespace });
  // The API server hears of the deletion through a watch of its own.
  const attempt = () => cluster.kube.with({ dryRun: true }).create(ConfigMap, { metadata: at('trial') });
  await expect.poll(() => attempt().catch(String)).toContain('being terminated');
  await cluster.delete(ConfigMap, at('child'));
  await cluster.settled(Script, object);
  expect((await cluster.runs(Script, object))[0]).toMatchObject({ result: 'waiting', reason: 'NamespaceTerminating' });
  expect(cluster.logs.filter((line) => line.includes(namespace) && /"level":"(error|warn)"/.test(line))).toEqual([]);
});
