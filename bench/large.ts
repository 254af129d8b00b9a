import type { TestCluster } from 'evenkeel/testing';
import type { Report } from './harness.ts';
import { coldRun, type Contender, eachRound, WidgetBench } from './widgets.ts';

async function redisBytes({ redis }: TestCluster): Promise<number> {
  return Number(/^used_memory:(\d+)/m.exec(await redis.client.info('memory'))![1]);
}

/** Deletes run history, and returns how much memory that freed. */
async function dropHistory(cluster: TestCluster): Promise<number> {
  const before = await redisBytes(cluster);
  for await (const keys of cluster.redis.client.scanStream({ match: '*:histor*', count: 1000 })) {
    if ((keys as string[]).length > 0) await cluster.redis.client.del(keys as string[]);
  }
  return before - (await redisBytes(cluster));
}

export async function measureCount(report: Report, count: number, contenders: Contender[]): Promise<void> {
  const name = count.toLocaleString('en');
  await eachRound(report, contenders, async (contender) => {
    await using bench = await WidgetBench.start({ count });
    const emptyBytes = await redisBytes(bench.cluster);
    const run = await coldRun(bench, contender);
    report.add(`Cold, ${name} Widgets`, 's', run.seconds, contender);
    report.add(`API server CPU per object, ${name}`, 'µs', (run.apiServerSeconds / count) * 1e6, contender);
    if (contender !== 'evenkeel') return;
    report.add(`Memory, ${name}`, 'MiB', run.peakMiB);
    report.add(`CPU per object, ${name}`, 'µs', (run.cpuSeconds / count) * 1e6);
    report.add(`Valkey CPU per object, ${name}`, 'µs', (run.valkeySeconds / count) * 1e6);
    report.add(`Run history in Redis, ${name}`, 'MiB', (await dropHistory(bench.cluster)) / 2 ** 20);
    report.add(
      `Redis per object, history aside, ${name}`,
      'B',
      ((await redisBytes(bench.cluster)) - emptyBytes) / count,
    );
  });
}

export default async function large(report: Report): Promise<void> {
  await measureCount(report, 20_000, ['floor', 'same calls', 'evenkeel']);
  await eachRound(report, ['evenkeel'], async (contender) => {
    await using bench = await WidgetBench.start({ count: 5000, bytes: 32 * 1024 });
    report.add('Memory, 5,000 objects of 32 KB', 'MiB', (await coldRun(bench, contender)).peakMiB);
  });
}
