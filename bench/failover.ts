import { Widget } from '../examples/widget.ts';
import { inParallel, type Measured, quiet, type Report } from './harness.ts';
import { namespace, seconds, startEvenkeel, WidgetBench } from './widgets.ts';

export default async function failover(report: Report): Promise<void> {
  await kills(report);
  await flood(report);
}

async function kills(report: Report): Promise<void> {
  await using bench = await WidgetBench.start({ count: 20 });
  const { cluster } = bench;
  const start = async (role: string): Promise<Measured> => {
    const process = bench.own(startEvenkeel(cluster, role));
    await quiet(process.pid);
    return process;
  };
  const first = { gateway: await start('gateway'), worker: await start('worker') };
  await bench.observed();

  for (let round = 0; round < 2 * report.rounds; round++) {
    for (const role of ['gateway', 'worker'] as const) {
      const second = await start(role);
      await first[role].stop();
      first[role] = second;
      report.add(`An edit right after kill -9 of a ${role}`, 's', await seconds(async () => (await bench.edit(0))()));
    }

    const slow = { name: 'w1', namespace };
    await cluster.patch(Widget, slow, { spec: { delayMs: 600_000 } });
    await quiet(first.worker.pid);
    const successor = await start('worker');
    // The edit waits behind the run that is killed, and ends the successor's run at once.
    await cluster.patch(Widget, slow, { spec: { delayMs: 0 } });
    const caughtUp = await bench.edit(1);
    report.add(
      'A running object, after kill -9 of its worker',
      's',
      await seconds(() => first.worker.stop().then(caughtUp)),
    );
    first.worker = successor;
  }
}

async function flood(report: Report): Promise<void> {
  await using bench = await WidgetBench.start({ count: 1 });
  const { cluster } = bench;
  bench.own(startEvenkeel(cluster, 'run'));
  await bench.observed();
  const busy = await cluster.namespace();
  const state = { flooding: true };
  const flooded = inParallel(5000, 32, (index) =>
    cluster.create(Widget, { metadata: { name: `f${index}`, namespace: busy }, spec: { value: 'a', delayMs: 100 } }),
  )
    .then(() => cluster.idle(Widget, { timeoutMs: 300_000 }))
    .then(() => (state.flooding = false));
  let slowest = 0;
  while (state.flooding) slowest = Math.max(slowest, await seconds(async () => (await bench.edit(0))()));
  await flooded;
  report.add('The slowest edit while another namespace creates 5,000', 's', slowest);
}
