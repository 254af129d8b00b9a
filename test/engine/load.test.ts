import { join } from 'node:path';
import { ConfigMap, defineController, defineResource, Deployment, done, Event, Pod } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { keySpaceOf } from '../../src/queue/keys.ts';
import { FIGHT_CALM_MS } from '../../src/queue/records.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { startValkey } from '../../src/toolkit/programs/valkey.ts';
import { gateIn, probeModule, runsIn } from '../support/journal.ts';
import probes, { Probe } from '../support/probe.ts';
import { startRedisCluster } from '../support/redis-cluster.ts';
import { queueKey } from '../support/redis-contents.ts';
import { unlessStalled } from '../support/stalls.ts';

const Rival = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Rival',
  spec: z.object({ value: z.string().default('') }),
});
const rivalWith = (reconcile) => defineController({ resource: Rival, owns: [ConfigMap], reconcile });

let cluster: TestCluster;
let JOURNAL: string;
beforeAll(async () => {
  cluster = await startCluster({ controllers: [probes, rivalWith(() => undefined)] });
  JOURNAL = join(cluster.controlPlane.directory, 'journal');
});
afterAll(() => cluster.stop());

const range = (count) => Array.from({ length: count }, (_, index) => index);
/** An object may always run once more than it must, which says nothing about the order. */
const withoutRepeats = (values) => values.filter((value, index) => value !== values[index - 1]);

/** A namespace with a Valkey and real processes of its own. */
async function install(url?: string) {
  const [namespace, valkey] = await Promise.all([cluster.namespace(), startValkey()]);
  const admin = new Redis(valkey.url).on('error', () => undefined);
  const started: EngineProcess[] = [];
  return {
    namespace,
    valkey,
    admin,
    runs: (name = '') => runsIn(JOURNAL).filter(({ key }) => key.startsWith(`${namespace}/${name}`)),
    create: (name, spec) => cluster.create(Probe, { metadata: { name, namespace }, spec: { value: 'a', ...spec } }),
    spawn(role, env = {}, ...flags: string[]) {
      started.push(
        cluster.spawn(role, [probeModule, '-n', namespace, ...flags], {
          JOURNAL,
          REDIS_URL: url ?? valkey.url,
          ...env,
        }),
      );
      return started.at(-1)!;
    },
    async [Symbol.asyncDispose]() {
      await Promise.all(started.map((one) => one.stop('SIGKILL')));
      admin.disconnect();
      await valkey.stop();
    },
  };
}

describe.concurrent('G16: leases', () => {
  test('a Redis that stalls for 5 s aborts nothing, and a handler that computes for 3 s finishes with its neighbours', async (context) => {
    const { expect } = context;
    await using site = await install();
    const gate = gateIn(cluster.controlPlane.directory);
    // Before the start, since the gateway's first pass may add a run to an object that comes just after it.
    const objects = await Promise.all(range(20).map((index) => site.create(`p${index}`, { gate: gate.path })));
    site.spawn('run');
    await expect.poll(() => site.runs()).toHaveLength(20);
    // A connection that is silent for 8 s is given up.
    const check = unlessStalled(2000, context);
    await site.admin.client('PAUSE', 5000);
    await site.admin.ping();
    objects.push(await cluster.ready(Probe, await site.create('computing', { computeMs: 3000 })));
    gate.open();
    for (const object of objects) await cluster.ready(Probe, object);
    check(() => expect(site.runs().map(({ aborted }) => aborted)).toEqual(objects.map(() => false)));
  });

  test('a reset connection gives no second run, even while the handler computes, and a killed worker loses its runs at once', async (context) => {
    const { expect } = context;
    await using site = await install();
    const busy = await site.create('busy', { computeMs: 8000 });
    const first = site.spawn('run', {}, '--lease', '1h');
    await expect.poll(() => site.runs()).toHaveLength(1);
    const second = await site.spawn('worker', {}, '--lease', '1h').ready();
    const bothAreWatched = () =>
      expect
        .poll(async () =>
          (await site.admin.hvals(queueKey('probe', 'leases'))).map((lease) => JSON.parse(lease).channel),
        )
        .toEqual([expect.any(String), expect.any(String)]);
    await bothAreWatched();
    // Redis gives a worker 2 s to come back.
    const check = unlessStalled(1000, context);
    expect(await site.admin.client('KILL', 'TYPE', 'pubsub')).toBeGreaterThan(0);
    await site.admin.client('KILL', 'TYPE', 'normal');
    await cluster.ready(Probe, busy);
    check(() => {
      const [run, ...later] = site.runs();
      expect(run).toMatchObject({ pid: first.pid, aborted: false });
      // The gateway resyncs after the reset, which may add a run once this one has ended.
      expect(later.filter(({ start }) => start < run!.end!)).toEqual([]);
    });

    const hung = await Promise.all(range(12).map((index) => site.create(`hung${index}`, { delayMs: 600_000 })));
    await expect.poll(() => site.runs('hung')).toHaveLength(hung.length);
    const holder = [first, second].find(({ pid }) => pid === site.runs('hung')[0]!.pid)!;
    const held = site.runs('hung').filter(({ pid }) => pid === holder.pid);
    await bothAreWatched();
    await holder.stop('SIGKILL');
    // Its lease was for an hour, so only its closed connection explains this.
    await expect.poll(() => site.runs('hung')).toHaveLength(hung.length + held.length);
  });

  test('beside an object that kills the only worker, the innocent finish after three crashes, and the culprit is named', async ({
    expect,
  }) => {
    await using site = await install();
    const innocents = await Promise.all(range(20).map((index) => site.create(`p${index}`, { delayMs: 500 })));
    const poison = await site.create('p12-poison', { killWorker: true, delayMs: 600_000 });
    await site.spawn('gateway').ready();
    for (let crashes = 0; crashes < 3; crashes++) expect(await site.spawn('worker').exited).toBe('SIGKILL');
    // The culprit is tried again after 2 s, and on a slow machine the innocent may still be running then.
    site.spawn('worker', { IMMUNE: 'yes' });
    await cluster.ready(Probe, poison, { reason: 'WorkerLost' });
    for (const innocent of innocents) await cluster.ready(Probe, innocent);
  });
});

describe.concurrent('G14', () => {
  test("a worker's ReplicaSet orders releases, and undoing a rollout goes back", async ({ expect }) => {
    await using site = await install();
    const { namespace } = site;
    const labels = { app: 'worker' };
    const at = { name: 'worker', namespace };
    const template = (image) => ({ metadata: { labels }, spec: { containers: [{ name: 'worker', image }] } });
    await cluster.create(Deployment, {
      metadata: at,
      spec: { selector: { matchLabels: labels }, template: template('a') },
    });
    const envOf = async (release) => {
      const pod = async () =>
        (await cluster.list(Pod, { namespace })).find(({ spec }) => spec!.containers[0]!.image === release);
      await expect.poll(pod).toBeDefined();
      return { RELEASE: release, EVENKEEL_NAMESPACE: namespace, EVENKEEL_POD: (await pod())!.metadata.name };
    };
    const oldEnv = await envOf('a');
    await cluster.patch(Deployment, at, { spec: { template: template('b') } });
    site.spawn('gateway');
    const current = site.spawn('worker', await envOf('b'));
    const probe = await cluster.ready(Probe, await site.create('p', {}));

    // The old one arrives last, and outlives the new one.
    const old = await site.spawn('worker', oldEnv).ready();
    await expect.poll(() => old.output).toContain('have taken over');
    await current.stop('SIGKILL');
    await cluster.patch(Probe, probe, { spec: { value: 'b' } });
    expect(
      (await cluster.controlPlane.kubectl(['rollout', 'undo', 'deployment/worker', '-n', namespace])).stdout,
    ).toContain('rolled back');
    await cluster.ready(Probe, probe);
    expect(withoutRepeats(site.runs().map(({ release, value }) => release + value))).toEqual(['ba', 'ab']);
  });

  test('"evenkeel rollback" lets replaced settings run again', async ({ expect }) => {
    await using site = await install();
    const old = await site.spawn('run', { RELEASE: 'a', EVENKEEL_TOKEN: 'token' }).ready();
    await cluster.ready(Probe, await site.create('p', {}));
    site.spawn('worker', { RELEASE: 'b' });
    const releases = () => withoutRepeats(site.runs().map(({ release }) => release));
    await expect.poll(releases).toEqual(['a', 'b']);
    const command = new EngineProcess(['rollback', '--url', await old.url()], { EVENKEEL_TOKEN: 'token' });
    expect([await command.exited, command.output]).toEqual([0, expect.stringContaining('Controller probe went back')]);
    await expect.poll(releases).toEqual(['a', 'b', 'a']);
  });
});

test('work goes on in a Redis Cluster, through the failover of its shard', async ({ expect }) => {
  await using redis = await startRedisCluster(cluster.controlPlane.directory);
  await using site = await install(redis.urlOfOneNode);
  await Promise.all([site.spawn('gateway').ready(), site.spawn('worker', { REDIS_URL: redis.url }).ready()]);
  const probe = await cluster.ready(Probe, await site.create('p', { source: 'absent' }));
  const keys = async () => Promise.all((await redis.primaries()).map(({ admin }) => admin.keys('*{probe}*')));
  await expect.poll(async () => (await keys()).filter((some) => some.length > 0)).toHaveLength(1);
  const slow = await site.create('slow', { delayMs: 2000 });
  const failover = redis.failOver(keySpaceOf('evenkeel', 'probe').layout);
  await cluster.patch(Probe, probe, { spec: { value: 'b' } });
  await failover;
  for (const object of [probe, slow]) await cluster.ready(Probe, object, { timeoutMs: 60_000 });
});

describe.concurrent('G16: loops', () => {
  /** An engine in this process, with a namespace and a queue of its own. */
  async function run(reconcile) {
    const namespace = await cluster.namespace();
    const runs: number[] = [];
    const controllers = rivalWith((object, ctx) => (runs.push(performance.now()), reconcile(object, ctx)));
    const engine = await cluster.run({
      controllers,
      namespaces: [namespace],
      redis: { url: cluster.valkey.url, prefix: namespace },
      port: 0,
      env: { EVENKEEL_TOKEN: 'token' },
    });
    const get = (path) => fetch(engine.url + path, { headers: { authorization: 'Bearer token' } });
    return {
      namespace,
      runs,
      get,
      create: (name, value = '') => cluster.create(Rival, { metadata: { name, namespace }, spec: { value } }),
      contested: async () =>
        (await cluster.list(Event, { namespace }))
          .filter(({ reason }) => reason === 'Contested')
          .map(({ message }) => message),
      longestGap: () => Math.max(...runs.slice(1).map((at, index) => at - runs[index]!)),
      /** A machine that stalls gives the calm that ends a fight, and the count then starts again. */
      fightStarts: () =>
        runs.flatMap((at, index) => (at - (runs[index - 1] ?? -Infinity) > FIGHT_CALM_MS ? index : [])),
      [Symbol.asyncDispose]: () => engine.stop(),
    };
  }

  test('drift is repaired at once 20 times in a row, and then a fight backs off and names the field and the other manager', async ({
    expect,
  }) => {
    await using site = await run(({ spec }, ctx) =>
      ctx.apply(ConfigMap, { metadata: { name: 'child' }, data: { value: spec.value } }),
    );
    const object = await site.create('owner', 'ours');
    const child = { name: 'child', namespace: site.namespace };
    const drift = () => cluster.kube.with({ manager: 'other' }).patch(ConfigMap, child, { data: { value: 'theirs' } });
    const undo = () => cluster.waitFor(ConfigMap, child, ({ data }) => data?.value === 'ours').then(drift);
    for (let round = 0; round < 20; round++) await undo();
    expect(await site.contested()).toEqual([]);
    let detail;
    do {
      expect(site.runs.length - site.fightStarts().at(-1)!).toBeLessThan(40);
      await undo();
      detail = await (await site.get(`/api/controllers/rival/objects/${site.namespace}/owner`)).json();
    } while (!detail.contested);
    expect(detail.contested).toMatchObject({ field: 'data.value', manager: 'other' });
    const events = await site.contested();
    expect(events[0]).toMatch(/^other keeps undoing data.value of ConfigMap.*child/);
    expect(events.length).toBeLessThanOrEqual(site.fightStarts().length);
    await drift();
    await expect.poll(site.longestGap).toBeGreaterThan(900);
    expect(await (await site.get('/metrics')).text()).toMatch(/contested_writes_total.*field="data",manager="other"/);
    await cluster.patch(Rival, object, { spec: { value: 'edited' } });
    await cluster.waitFor(ConfigMap, child, ({ data }) => data?.value === 'edited');
  });

  test.for<[string, any]>([
    [
      'two owners that share one field',
      ({ spec }, ctx) =>
        ctx.apply(ConfigMap, { metadata: { name: 'shared' }, data: { value: spec.value } }, { mode: 'share' }),
    ],
    [
      'objects that list their own kind and throw changing messages',
      async (_object, ctx) => {
        await ctx.list(Rival);
        throw new Error(`${Math.random()}`);
      },
    ],
  ])('%s back off', async ([, reconcile], { expect }) => {
    await using site = await run(reconcile);
    await Promise.all(['a', 'b', 'c'].map((name) => site.create(name, name)));
    await expect.poll(site.contested).not.toEqual([]);
    await expect.poll(site.longestGap).toBeGreaterThan(900);
    expect(site.runs.length).toBeLessThan(250);
  });

  test('requeueAfter: 0 waits a moment', async ({ expect }) => {
    await using site = await run(() => done({ requeueAfter: 0 }));
    await site.create('eager');
    await expect.poll(() => site.runs.length).toBeGreaterThan(4);
    expect(site.runs[4]! - site.runs[0]!).toBeGreaterThanOrEqual(1000);
  });
});
