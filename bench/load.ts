// The times behind docs/load.md.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ConfigMap } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { labelTokens, listTopic } from '../src/queue/topics.ts';
import { probeModule, runsIn } from '../test/support/journal.ts';
import probes, { Probe } from '../test/support/probe.ts';
import { startTcpProxy } from '../test/support/tcp-proxy.ts';
import { subscribeAll } from '../test/support/by-hand.ts';
import { inParallel, quiet, type Report, usageOf } from './harness.ts';
import { seconds } from './widgets.ts';

export default async function load(report: Report): Promise<void> {
  const cluster = await startCluster({ controllers: probes, controllerManager: false });
  try {
    for (const measure of [hung, computing, farRedis, frozen, behindProxy]) await measure(await site(cluster), report);
    for (const readers of [3000, 30_000]) await burst(cluster, readers, report);
  } finally {
    await cluster.stop();
  }
}

type Site = Awaited<ReturnType<typeof site>>;

/** Two namespaces with a queue of their own. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- its type is this literal's
async function site(cluster: TestCluster) {
  const [busy, calm] = await Promise.all([cluster.namespace(), cluster.namespace()]);
  const JOURNAL = join(cluster.controlPlane.directory, busy);
  const create = (namespace: string, name: string, spec: object): Promise<unknown> =>
    cluster.create(Probe, { metadata: { name, namespace }, spec: { value: 'a', ...spec } });
  return {
    cluster,
    runs: () => runsIn(JOURNAL),
    fill: (count: number, spec: object) => inParallel(count, 32, (index) => create(busy, `p${index}`, spec)),
    /** Makes an object in the other namespace, and waits for its child. */
    neighbour: (name: string) =>
      create(calm, name, {}).then(() => cluster.waitFor(ConfigMap, { name, namespace: calm })),
    spawn: (role: 'run' | 'gateway' | 'worker', env = {}) =>
      cluster.spawn(role, [probeModule, '-n', `${busy},${calm}`, '--redis-prefix', busy], { JOURNAL, ...env }),
  };
}

async function until(holds: () => boolean): Promise<void> {
  while (!holds()) await setTimeout(10);
}

async function hung({ fill, spawn, runs, neighbour }: Site, report: Report): Promise<void> {
  await fill(130, { delayMs: 600_000 });
  const engine = spawn('run');
  await until(() => runs().length >= 120);
  for (let round = 0; round < report.rounds; round++) {
    report.add('An object beside 130 that hang in another namespace', 's', await seconds(() => neighbour(`n${round}`)));
  }
  await engine.stop('SIGKILL');
}

async function computing({ fill, spawn, runs, neighbour }: Site, report: Report): Promise<void> {
  await fill(300, { computeMs: 100 });
  const engine = spawn('run');
  await until(() => runs().length >= 20);
  for (let round = 0; runs().length < 250; round++) {
    report.add('An object beside 300 that each compute for 100 ms', 's', await seconds(() => neighbour(`n${round}`)));
  }
  await until(() => runs().filter(({ key, end }) => key.includes('/p') && end).length >= 300);
  report.add('Runs aborted among those', '', runs().filter(({ aborted }) => aborted).length);
  await engine.stop('SIGKILL');
}

async function farRedis({ cluster, fill, spawn, runs }: Site, report: Report): Promise<void> {
  await fill(40, {});
  const gateway = await spawn('gateway').ready();
  await quiet(gateway.pid);
  const proxy = await startTcpProxy(cluster.valkey.port);
  proxy.delay(() => 100);
  const startedAt = Date.now();
  const worker = spawn('worker', { REDIS_URL: cluster.valkey.url.replace(/\d+$/, `${proxy.port}`) });
  await until(() => runs().length >= 40);
  report.add("With 100 ms to Redis, from exec to a worker's first run", 's', (runs()[0]!.start - startedAt) / 1000);
  report.add('The same, to the last of 40', 's', (runs()[39]!.start - startedAt) / 1000);
  await Promise.all([gateway, worker].map((one) => one.stop('SIGKILL')));
  proxy.close();
}

/** The seconds from a signal to a worker until another runs its object. */
async function takeOver({ fill, spawn, runs }: Site, signal: NodeJS.Signals, env = {}): Promise<number> {
  await fill(1, { delayMs: 600_000 });
  const first = spawn('run', env);
  await until(() => runs().length === 1);
  const second = await spawn('run').ready();
  first.signal(signal);
  const elapsed = await seconds(() => until(() => runs().length === 2));
  await Promise.all([first, second].map((one) => one.stop('SIGKILL')));
  return elapsed;
}

async function frozen(here: Site, report: Report): Promise<void> {
  report.add('A running object, after its worker is frozen', 's', await takeOver(here, 'SIGSTOP'));
}

async function behindProxy(here: Site, report: Report): Promise<void> {
  const { port, url } = here.cluster.valkey;
  const proxy = await startTcpProxy(port);
  const elapsed = await takeOver(here, 'SIGKILL', { REDIS_URL: url.replace(/\d+$/, `${proxy.port}`) });
  report.add('A running object, after kill -9 of its worker behind a proxy', 's', elapsed);
  proxy.close();
}

/** 200 objects that all the readers list come and go. Only the queue takes part, as it is Redis that is measured. */
async function burst(cluster: TestCluster, readers: number, report: Report): Promise<void> {
  const { client } = cluster.redis;
  const queue = cluster.queue(Probe);
  await client.flushall();
  const topic = listTopic('ConfigMap', 'a', { pool: 'yes' });
  await subscribeAll(
    queue,
    Array.from({ length: readers }, (_, index) => [`a/${index}`, topic]),
  );
  await client.config('SET', 'slowlog-log-slower-than', 1000);
  await client.call('SLOWLOG', 'RESET');
  const before = usageOf(cluster.valkey.pid).cpuSeconds;
  const selectable = { kind: 'ConfigMap', namespace: 'a', labels: [labelTokens({ pool: 'yes' })] };
  await inParallel(400, 20, (index) =>
    queue.change({ ref: `ConfigMap/a/${index % 200}`, version: `${index + 1}`, selectable }),
  );
  while ((await queue.inspect.status()).waiting < readers) await setTimeout(50);
  const calls = (await client.call('SLOWLOG', 'GET', 128)) as [number, number, number][];
  const name = `400 changes to a list that ${readers.toLocaleString('en')} objects read`;
  report.add(`${name}: Valkey's CPU`, 's', usageOf(cluster.valkey.pid).cpuSeconds - before);
  report.add(`${name}: the longest call`, 'ms', Math.max(0, ...calls.map(([, , microseconds]) => microseconds / 1000)));
}
