import { setTimeout } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ConfigMap, defineController, defineResource, ignoreStatus, Secret, Service, ServiceAccount } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { WorkQueue } from '../../src/queue/work-queue.ts';
import { RedisConnection } from '../../src/queue/connection.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { startApiProxy } from '../support/api-proxy.ts';

const Reader = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Reader',
  spec: z.object({ value: z.string().default('') }),
});
const relations = {
  resource: Reader,
  owns: [ConfigMap, ignoreStatus(Service)],
  reads: [Secret, ServiceAccount],
} as const;

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({
    controllers: defineController({ ...relations, reconcile() {} }),
    controllerManager: false,
  });
});
afterAll(() => cluster.stop());

const range = (count) => Array.from({ length: count }, (_, index) => index);

/** A namespace with a queue of its own, behind a proxy that counts requests. */
async function site(reconcile, options = {}) {
  const [namespace, proxy] = await Promise.all([cluster.namespace(), startApiProxy(cluster)]);
  const ran: string[] = [];
  const controller = defineController({
    ...relations,
    ...options,
    reconcile: (object, ctx) => (
      ran.push(object.metadata.name),
      proxy.handle(Reader.plural, object, () => reconcile(object, ctx))
    ),
  });
  const redis = { url: cluster.valkey.url, prefix: namespace };
  const queue = new WorkQueue(new RedisConnection(redis, console), controller);
  const engines: any[] = [];
  const at = (name) => ({ name, namespace });
  return {
    proxy,
    queue,
    ran,
    at,
    namespace,
    create: (names) => Promise.all(names.map((name) => cluster.create(Reader, { metadata: at(name), spec: {} }))),
    secret: (name, value) => cluster.kube.apply(Secret, { metadata: at(name), stringData: { value } } as any),
    account: (name, labels = {}) => cluster.create(ServiceAccount, { metadata: { ...at(name), labels } }),
    values: async () => (await cluster.list(ConfigMap, { namespace })).map(({ data }) => data?.value),
    reads: (resource) => proxy.count('get', resource) + proxy.count('list', resource),
    isIdle: async () => (await queue.inspect.status()).demand === 0,
    async run(roles: any = ['gateway', 'worker']) {
      engines.push(
        await cluster.run({
          controllers: controller,
          roles,
          redis,
          namespaces: [namespace],
          kubeconfig: proxy.kubeconfig,
        }),
      );
      return engines.at(-1);
    },
    async [Symbol.asyncDispose]() {
      await Promise.all(engines.map((engine) => engine.stop()));
      queue.redis.close();
      proxy[Symbol.dispose]();
    },
  };
}

const valueOf = async (ctx, name) => atob((await ctx.get(Secret, name))?.data.value ?? '');
const write = (ctx, { metadata: { name } }, value) => ctx.apply(ConfigMap, { metadata: { name }, data: { value } });

describe.concurrent('G15', () => {
  test('runs share what they read and their own objects, and each may change its copy', async ({ expect }) => {
    const count = 300;
    await using here = await site(async (object, ctx) => {
      const secret = await ctx.get(Secret, 'shared');
      const accounts = await ctx.list(ServiceAccount, { labels: { pool: 'yes' } });
      const value = `${atob(secret.data.value)} ${accounts.length} ${structuredClone(accounts)[0].metadata.name}`;
      secret.data.value = '';
      accounts[0].metadata.name = 'changed';
      accounts.pop();
      await write(ctx, object, value);
    });
    await Promise.all([
      here.secret('shared', 'one'),
      here.create(range(count).map(String)),
      ...range(20).map((index) => here.account(`a${index}`, { pool: 'yes' })),
    ]);
    await here.run();
    await expect.poll(here.values, { interval: 500 }).toEqual(range(count).map(() => 'one 20 a0'));
    await here.secret('shared', 'two');
    await expect.poll(here.values, { interval: 500 }).toEqual(range(count).map(() => 'two 20 a0'));
    // Unshared, the two passes would read each of these 600 times.
    for (const resource of ['secrets', 'serviceaccounts', 'readers']) expect(here.reads(resource)).toBeLessThan(60);
  });

  test('with the watches silent, a run sees what was stored before its request, and never the old after the new', async ({
    expect,
  }) => {
    const gate = { reached: Promise.withResolvers<void>(), opened: Promise.withResolvers<void>() };
    await using here = await site(async (object, ctx) => {
      if (object.metadata.name === 'late') await (gate.reached.resolve(), gate.opened.promise);
      const first = object.metadata.name === 'late' ? await valueOf(ctx, 'second') : '';
      await write(ctx, object, first + (await valueOf(ctx, 'first')));
    });
    await here.secret('first', 'a');
    const engine = await here.run();
    await here.create(['late', 'early']);
    await gate.reached.promise;
    await expect.poll(here.values).toEqual(['a']);
    await expect.poll(() => engine.problems().watches).toEqual({});
    here.proxy.watches.forEach((watch) => watch.mute());

    await here.secret('first', 'b');
    await here.queue.request({ key: `${here.namespace}/early`, cause: { type: 'manual' } });
    await expect.poll(here.values).toEqual(['b']);
    await here.secret('first', 'c');
    await here.secret('second', 'after ');
    gate.opened.resolve();
    await expect.poll(here.values).toEqual(['b', 'after c']);
  });

  test('G1 holds for a run that subscribes after a shared reply was read and its change has passed', async ({
    expect,
  }) => {
    const gates = { late: Promise.withResolvers<void>(), early: Promise.withResolvers<void>() };
    await using here = await site(async (object, ctx) => {
      const { name } = object.metadata;
      if (name === 'late') await gates.late.promise;
      const value = await valueOf(ctx, 'shared');
      await write(ctx, object, value);
      // It stays in its run, so nothing reads the Secret again.
      if (name === 'early') await gates.early.promise;
    });
    await here.secret('shared', 'old');
    await here.run();
    await here.create(['late']);
    await expect.poll(() => here.ran).toEqual(['late']);
    await here.create(['early']);
    await expect.poll(here.values).toEqual(['old']);
    await here.secret('shared', 'new');
    await expect
      .poll(() => here.queue.inspect.causesOf(`${here.namespace}/early`))
      .toContainEqual(expect.objectContaining({ type: 'read' }));
    gates.late.resolve();
    await expect.poll(here.values).toEqual(['old', 'new']);
    gates.early.resolve();
  });

  test('with concurrency 1, runs that list claims and take a free one never take the same', async ({ expect }) => {
    await using here = await site(
      async (object, ctx) => {
        const claims = await ctx.list(ConfigMap, { subscribe: false });
        if (!claims.some(ctx.owns)) await write(ctx, object, `${claims.length}`);
      },
      { concurrency: 1 },
    );
    await here.create(range(30).map(String));
    await here.run();
    await expect.poll(async () => new Set(await here.values())).toEqual(new Set(range(30).map(String)));
  });

  test('under "run", the event of an edit serves its run', async ({ expect }) => {
    await using here = await site((object, ctx) => write(ctx, object, object.spec.value));
    await here.run();
    const [object] = await here.create(['only']);
    await cluster.ready(Reader, object);
    await expect.poll(here.isIdle).toBe(true);
    const before = here.reads('readers');
    await cluster.patch(Reader, object, { spec: { value: 'edited' } });
    await expect.poll(here.values).toEqual(['edited']);
    expect(here.reads('readers')).toBe(before);
  });
});

test('a child that went while no gateway watched comes back, although its owner runs back to back', async ({
  expect,
}) => {
  let isBusy = true;
  await using here = await site(async (object, ctx) => {
    await write(ctx, object, 'wanted');
    if (!isBusy) return;
    await ctx.enqueue(Reader, 'busy');
    // So that the job's 50 runs, after which there is a gap, outlast the test.
    await setTimeout(2000, undefined, { signal: ctx.signal });
  });
  await here.create(['busy']);
  await here.run(['worker']);
  const gateway = await here.run(['gateway']);
  await expect.poll(() => here.ran.length).toBeGreaterThan(1);
  await gateway.stop();
  await cluster.delete(ConfigMap, here.at('busy'));
  await here.run(['gateway']);
  await expect.poll(here.values).toEqual(['wanted']);
  isBusy = false;
});

test('a run keeps nothing of the replies that its handler has let go', async ({ expect }) => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const names = Array.from({ length: 20 }, (_, index) => `large-${index}`);
  let grown: number | undefined;
  await using here = await site(async (_object, ctx) => {
    const heapAfter = async (polls) => {
      for (let poll = 0; poll < polls; poll++) await ctx.list(ConfigMap);
      return (collect(), process.memoryUsage().heapUsed);
    };
    const before = await heapAfter(2);
    grown ??= (await heapAfter(60)) - before;
  });
  await Promise.all(
    names.map((name) => cluster.create(ConfigMap, { metadata: here.at(name), data: { value: 'x'.repeat(40_000) } })),
  );
  await here.create(['poller']);
  await here.run();
  // The replies come to 48 MB.
  await expect.poll(() => grown).toBeLessThan(20_000_000);
});

test('a gateway that starts runs only the objects for which something changed while none was watching', async ({
  expect,
}) => {
  await using here = await site(async (object, ctx) => {
    const { name } = object.metadata;
    await valueOf(ctx, name);
    await ctx.list(ServiceAccount, { labels: { for: name } });
    await ctx.list(ServiceAccount, { labels: { chosen: name }, fields: { 'metadata.name': `${name}-chosen` } });
    await ctx.list(ConfigMap, { labels: { own: name } });
    await ctx.apply(ConfigMap, { metadata: { name, labels: { own: name } }, data: { value: '' } });
    if (name === 'quiet')
      await ctx.apply(Service, { metadata: { name }, spec: { type: 'ExternalName', externalName: 'example.com' } });
  });
  const { at } = here;
  const changes = {
    edited: () => cluster.patch(Reader, at('edited'), { spec: { value: 'b' } }),
    'child-edited': () => cluster.patch(ConfigMap, at('child-edited'), { data: { value: 'drift' } }),
    'child-deleted': () => cluster.delete(ConfigMap, at('child-deleted')),
    'read-edited': () => here.secret('read-edited', 'b'),
    'read-deleted': () => cluster.delete(Secret, at('read-deleted')),
    'read-created': () => here.secret('read-created', 'b'),
    'member-added': () => here.account('another', { for: 'member-added' }),
    'member-edited': () => cluster.patch(ServiceAccount, at('member-edited'), { automountServiceAccountToken: false }),
    'member-deleted': () => cluster.delete(ServiceAccount, at('member-deleted')),
    'choice-added': () => here.account('choice-added-chosen', { chosen: 'choice-added' }),
    'choice-deleted': () => cluster.delete(ServiceAccount, at('choice-deleted-chosen')),
  };
  const names = [...Object.keys(changes), 'quiet', 'deleted'];
  for (const name of names) {
    if (name !== 'read-created') await here.secret(name, 'a');
    await here.account(name, { for: name });
    if (name !== 'choice-added') await here.account(`${name}-chosen`, { chosen: name });
  }
  await here.create(names);
  await here.run(['worker']);
  const restart = async (meanwhile = async (): Promise<unknown> => undefined) => {
    await gateway?.stop();
    here.ran.length = 0;
    await meanwhile();
    gateway = await here.run(['gateway']);
    await expect.poll(() => gateway.gateway.handlers[0].outbox.drained).toBe(true);
    await expect.poll(here.isIdle).toBe(true);
    return here.ran.toSorted();
  };
  let gateway;
  expect(new Set(await restart())).toEqual(new Set(names));
  await cluster.patchStatus(Service, at('quiet'), { conditions: [] });
  await cluster.patchStatus(Reader, at('quiet'), { observedGeneration: 1, conditions: [] });
  // Once a later change to each kind has been served, those two have been delivered.
  await cluster.patch(Service, at('quiet'), { spec: { externalName: 'drift.example.com' } });
  await cluster.waitFor(Service, at('quiet'), ({ spec }) => spec!.externalName === 'example.com');
  await cluster.ready(Reader, await cluster.patch(Reader, at('edited'), { spec: { value: 'a' } }));
  await expect.poll(here.isIdle).toBe(true);
  expect(await restart()).toEqual([]);

  const ran = await restart(() =>
    Promise.all([...Object.values(changes).map((change) => change()), cluster.delete(Reader, at('deleted'))]),
  );
  expect(new Set(ran)).toEqual(new Set(Object.keys(changes)));
  expect((await here.queue.inspect.stateOf(`${here.namespace}/deleted`)).last).toBeUndefined();
  expect(await restart()).toEqual([]);

  const url = await gateway.serve({ host: '127.0.0.1', port: 0 });
  const command = new EngineProcess(['requeue', '--all', '--url', gateway.signInLink(url)], {});
  expect([await command.exited, command.output]).toEqual([0, 'Queued 12 objects.\n']);
  await expect.poll(() => here.ran).toHaveLength(12);
});

test('a child that a whole list lacked is created and updated with no read, and a rival is still noticed', async ({
  expect,
}) => {
  const seen: unknown[] = [];
  await using here = await site(async (_reader, ctx) => {
    if (seen.length > 0) return;
    await ctx.list(ConfigMap, { subscribe: false });
    const create = (name) => ctx.create(ConfigMap, { metadata: { name }, data: { value: 'made' } });
    const append = (name) => ctx.update(ConfigMap, name, ({ data }) => (data.value += ', updated'));
    await create('quiet');
    await append('quiet');
    seen.push(here.proxy.count('get', 'configmaps'));

    await create('edited');
    await cluster.patch(ConfigMap, here.at('edited'), { data: { value: 'edited' } });
    await append('edited');
    await create('reverted');
    await cluster.patch(ConfigMap, here.at('reverted'), { data: { value: 'edited' } });
    await ctx.update(ConfigMap, 'reverted', ({ data }) => (data.value = 'made'));
    await cluster.create(ConfigMap, { metadata: here.at('taken'), data: { value: 'theirs' } });
    seen.push(await create('taken').catch(({ reason }) => reason));
  });
  await here.run();
  await here.create(['one']);
  await expect.poll(() => seen).toEqual([0, 'NotOwned']);
  expect(await here.values()).toEqual(['edited, updated', 'made, updated', 'made', 'theirs']);
});
