import { join } from 'node:path';
import { Widget } from '../examples/widget.ts';
import { inParallel, quiet, type Report, usageOf } from './harness.ts';
import { namespace, seconds, startEvenkeel, WidgetBench } from './widgets.ts';

/** The default. */
const CONCURRENCY = 128;
/** Long enough that the API server, which shares this machine, is not what is measured. */
const delayMs = 5000;

export default async function scaling(report: Report): Promise<void> {
  await newWorker(report);
  await gatewayCost(report);
  let alone = 0;
  for (const workers of [1, 2, 4, 8]) {
    const wave = workers * CONCURRENCY;
    await using bench = await WidgetBench.start({ count: 4 * wave, delayMs });
    const pids = Array.from({ length: workers }, () => bench.own(startEvenkeel(bench.cluster, 'worker')).pid);
    await quiet(...pids, bench.cluster.controlPlane.apiServerPid);
    bench.own(startEvenkeel(bench.cluster, 'gateway'));
    // The steady rate, from the end of the first wave to the end of the fourth.
    await bench.observed(wave);
    const rate = (3 * wave) / (await seconds(() => bench.observed()));
    alone ||= rate;
    report.add(`Handlers that wait 5 s, workers: ${workers}`, 'runs/s', rate);
    if (workers > 1) report.add(`Speed-up with ${workers} workers`, '×', rate / alone);
  }
}

async function newWorker(report: Report): Promise<void> {
  await using bench = await WidgetBench.start({ count: 1 });
  const { cluster } = bench;
  const gateway = bench.own(startEvenkeel(cluster, 'gateway'));
  for (let round = 0; round < 3 * report.rounds; round++) {
    // A new pod has none of the compiled code that Node keeps in the temporary folder.
    const emptyCache = { NODE_COMPILE_CACHE: join(cluster.controlPlane.directory, `cache-${round}`) };
    for (const work of ['A new worker, from exec to its first run', 'The same, with its code cached']) {
      const caughtUp = await bench.edit(0);
      await quiet(gateway.pid, cluster.controlPlane.apiServerPid);
      const startedAt = Date.now();
      const worker = startEvenkeel(cluster, 'worker', undefined, [], emptyCache);
      await caughtUp();
      await worker.stop('SIGTERM');
      const [run] = await cluster.runs(Widget, { name: 'w0', namespace });
      report.add(work, 's', (run!.startedAt - startedAt) / 1000);
    }
  }
}

/** What one event costs a gateway and Redis, with no worker, which says where each would run out. */
async function gatewayCost(report: Report): Promise<void> {
  const events = 10_000;
  await using bench = await WidgetBench.start({ count: 2000 });
  const { cluster } = bench;
  const pids = [bench.own(startEvenkeel(cluster, 'gateway')).pid, cluster.valkey.pid];
  await quiet(...pids);
  const before = pids.map((pid) => usageOf(pid).cpuSeconds);
  await inParallel(events, 32, (index) => bench.edit(index % 2000));
  await quiet(...pids);
  const [gateway, valkey] = pids.map((pid, index) => ((usageOf(pid).cpuSeconds - before[index]!) / events) * 1e6);
  report.add('Gateway CPU per event', 'µs', gateway!);
  report.add('Valkey CPU per event', 'µs', valkey!);
}
