import type { TestCluster } from 'evenkeel/testing';
import type { Redis } from 'ioredis';
import { Widget } from '../examples/widget.ts';
import { quiet, type Report } from './harness.ts';
import { coldRun, type Contender, eachRound, seconds, type Started, WidgetBench } from './widgets.ts';

async function redisBytes({ redis }: TestCluster): Promise<number> {
  return Number(/^used_memory:(\d+)/m.exec(await redis.client.info('memory'))![1]);
}

/** Deletes run history, and returns how much memory that freed. */
async function dropHistory(cluster: TestCluster): Promise<number> {
  const before = await redisBytes(cluster);
  for await (const keys of (cluster.redis.client as Redis).scanStream({ match: '*:histor*', count: 1000 })) {
    if ((keys as string[]).length > 0) await cluster.redis.client.del(keys as string[]);
  }
  return before - (await redisBytes(cluster));
}

/** Stops the processes and starts one anew. It is done when it falls idle, and its runs show by the times of their results. */
export async function restartGateway(bench: WidgetBench, started: Started): Promise<{ seconds: number; runs: number }> {
  await Promise.all(started.map((process) => process.stop('SIGTERM')));
  const start = await bench.prepare('evenkeel');
  const [restartedAt, { cluster }] = [Date.now(), bench];
  const elapsed = await seconds(() => quiet(start()[0]!.pid, cluster.valkey.pid, cluster.controlPlane.apiServerPid));
  let runs = 0;
  for await (const page of cluster.queue(Widget).inspect.results())
    for (const { at } of page.values()) if (at >= restartedAt) runs++;
  return { seconds: elapsed, runs };
}

export async function measureCount(report: Report, count: number, contenders: Contender[]): Promise<void> {
  const name = count.toLocaleString('en');
  await eachRound(report, contenders, async (contender) => {
    await using bench = await WidgetBench.start({ count });
    const emptyBytes = await redisBytes(bench.cluster);
    const run = await coldRun(bench, await bench.prepare(contender, report.peers));
    report.add(`Cold, ${name} Widgets`, 's', run.seconds, contender);
    report.add(`API server and etcd CPU per object, ${name}`, 'µs', (run.serverSeconds / count) * 1e6, contender);
    if (contender !== 'evenkeel') return;
    report.add(`Memory, ${name}`, 'MiB', run.peakMiB);
    report.add(`CPU per object, ${name}`, 'µs', (run.cpuSeconds / count) * 1e6);
    report.add(`Valkey CPU per object, ${name}`, 'µs', (run.valkeySeconds / count) * 1e6);
    const restart = await restartGateway(bench, run.started);
    report.add(`A restart beside ${name} settled objects, until all are compared`, 's', restart.seconds);
    report.add(`Runs after that restart, ${name}`, '', restart.runs);
    report.add(`Run history in Redis, ${name}`, 'MiB', (await dropHistory(bench.cluster)) / 2 ** 20);
    report.add(
      `Redis per object, history aside, ${name}`,
      'B',
      ((await redisBytes(bench.cluster)) - emptyBytes) / count,
    );
  });
}

export default async function large(report: Report): Promise<void> {
  await measureCount(report, 20_000, ['floor', 'evenkeel']);
  await eachRound(report, ['evenkeel'], async (contender) => {
    await using bench = await WidgetBench.start({ count: 5000, bytes: 32 * 1024 });
    report.add('Memory, 5,000 objects of 32 KB', 'MiB', (await coldRun(bench, await bench.prepare(contender))).peakMiB);
  });
}
