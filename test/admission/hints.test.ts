import { defineController, ReconcileError } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createInternalEngine } from '../../src/engine/create-engine.ts';
import type { Engine } from '../../src/engine/engine.ts';
import { createLogger } from '../../src/engine/logger.ts';
import { loopbackWebhooks } from '../../src/testing/webhooks.ts';
import { clientOf, Gadget, reviewOf, VALIDATE } from './fixtures.ts';
import { queueKey } from '../support/redis-contents.ts';

const held = Promise.withResolvers<void>();
const entered = new Set<string>();
const gadgets = defineController({
  resource: Gadget,
  every: '1h',
  async reconcile({ metadata, spec }) {
    entered.add(metadata.name);
    if (spec.act === 'hold') await held.promise;
    if (spec.act === 'fail') throw new ReconcileError({ reason: 'Broken', message: 'It fails', permanent: true });
  },
  finalize() {},
});

let cluster: TestCluster;
let engine: Engine;
let post: Awaited<ReturnType<typeof clientOf>>;
const runs: string[] = [];

beforeAll(async () => {
  cluster = await startCluster({ controllers: gadgets, controllerManager: false });
  engine = await cluster.run({ webhooks: true, onRun: ({ key }) => runs.push(key) });
  post = await clientOf(cluster, engine);
});
afterAll(() => cluster?.stop());

const create = (name: string, spec = {}, namespace = 'default') =>
  cluster.create(Gadget, { metadata: { name, namespace }, spec: { size: 1, ...spec } });

/** A review of a change that is never stored. Resolves when its hint is in Redis. */
async function announce(object: any, oldObject?: any) {
  const edited = { ...object, spec: { size: 7 } };
  await post(VALIDATE, reviewOf(Gadget, edited, oldObject && { operation: 'UPDATE', oldObject }));
  await engine.controllers[0]!.queue.count('test', 0);
}

test('a run names who asked, and the finalizer that it adds causes no other', async () => {
  const gadget = await create('named');
  await cluster.settled(Gadget, gadget);
  const [run, ...others] = await cluster.runs(Gadget, gadget);
  expect(run!.causes).toContainEqual(
    expect.objectContaining({ type: 'admission', by: expect.stringContaining('admin') }),
  );
  expect(others).toEqual([]);
  expect(await cluster.timer(Gadget, gadget)).toBeGreaterThan(Date.now() + 3_000_000);
});

test('a hint that no watch confirms runs the object once, which then has its own timer back', async () => {
  const gadget = await cluster.settled(Gadget, await create('hinted'));
  await announce(gadget, gadget);
  await expect.poll(async () => (await cluster.runs(Gadget, gadget)).length).toBe(2);
  expect((await cluster.runs(Gadget, gadget))[0]!.causes).toContainEqual(expect.objectContaining({ by: 'somebody' }));
  expect(await cluster.timer(Gadget, gadget)).toBeGreaterThan(Date.now() + 3_000_000);
});

test('a hint that comes during or after the run of its change sets no timer', async () => {
  const created = await create('late', { act: 'hold' });
  await expect.poll(() => entered).toContain('late');
  await announce(created);
  held.resolve();
  await cluster.settled(Gadget, created);
  await announce(created);
  await announce(created, created);
  expect(await cluster.timer(Gadget, created)).toBeGreaterThan(Date.now() + 3_000_000);
  expect(await cluster.runs(Gadget, created)).toHaveLength(1);
});

test('a hint does not bring forward an object that is failing', async () => {
  const gadget = await cluster.settled(Gadget, await create('failing', { act: 'fail' }));
  await announce(gadget, gadget);
  expect(await cluster.timer(Gadget, gadget)).toBeUndefined();
  expect(await cluster.runs(Gadget, gadget)).toHaveLength(1);
});

test('300 admitted creates cause at most 350 runs', async () => {
  const namespace = await cluster.namespace();
  const names = Array.from({ length: 300 }, (_, index) => `g${index}`).values();
  await Promise.all(
    Array.from({ length: 16 }, async () => {
      for (const name of names) await create(name, {}, namespace);
    }),
  );
  const ours = () => runs.filter((key) => key.startsWith(namespace));
  await expect.poll(() => new Set(ours()).size).toBe(300);
  await expect.poll(timersDueSoon).toBe(0);
  await cluster.idle(Gadget);
  expect(ours().length).toBeLessThanOrEqual(350);
});

const timersDueSoon = () => cluster.redis.client.zcount(queueKey('gadget', 'timers'), 0, Date.now() + 60_000);

test('reviews of objects that never come cause at most 30 runs a minute', async () => {
  await cluster.redis.client.del(queueKey('gadget', 'unconfirmed-hints'));
  for (let index = 0; index < 100; index++) await announce({ metadata: { name: `g${index}`, namespace: 'never' } });
  await announce({ metadata: { name: 'not a/name', namespace: 'never' } });
  await expect.poll(timersDueSoon).toBe(0);
  await cluster.idle(Gadget);
  expect(runs.filter((key) => key.startsWith('never/'))).toHaveLength(30);
  expect(await cluster.redis.client.keys('*not a*')).toEqual([]);
});

test('with Redis away, and for a gateway that has never reached it, creates are judged and later converge', async () => {
  await cluster.valkey.stop();
  const admitted = [await create('outage')];
  await expect(create('bad', { min: 2 })).rejects.toThrow('is below min');
  await engine.stop();

  const fresh = createInternalEngine({
    controllers: [gadgets],
    roles: ['gateway', 'worker'],
    codeVersion: 'test',
    env: {},
    kubeconfig: cluster.controlPlane.kubeconfig,
    redis: { url: cluster.valkey.url, prefix: 'evenkeel' },
    webhooks: loopbackWebhooks(),
    lease: '30s',
    shutdownGrace: 0,
    log: await createLogger({ level: 'silent' }),
  });
  try {
    const url = await fresh.serve({ host: '127.0.0.1', port: 0 });
    const probe = async (query: string) => (await fetch(`${url}/readyz${query}`)).status;
    expect(await probe('?exclude=redis&exclude=watches&exclude=process')).toBe(503);
    const started = fresh.start();
    await expect.poll(() => probe('?exclude=redis&exclude=watches')).toBe(200);
    expect(await probe('')).toBe(503);
    await cluster.webhooksInForce();
    admitted.push(await create('cold'));
    await expect(create('bad', { min: 2 })).rejects.toThrow('is below min');

    await cluster.valkey.start();
    await started;
    for (const gadget of admitted) await cluster.ready(Gadget, gadget);
  } finally {
    await fresh.stop();
  }
});
