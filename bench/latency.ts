import { quantile, quiet, type Report } from './harness.ts';
import { coldRun, eachRound, seconds, WidgetBench } from './widgets.ts';

const EDITS = 300;

export default async function latency(report: Report): Promise<void> {
  await eachRound(report, ['evenkeel', 'Pepr'], async (contender) => {
    await using bench = await WidgetBench.start({ count: EDITS });
    await coldRun(bench, contender);
    const times: number[] = [];
    for (let index = 0; index < EDITS; index++)
      times.push(1000 * (await seconds(async () => (await bench.edit(index))())));
    report.add('One edit to its status, median', 'ms', quantile(times, 0.5), contender);
    report.add('One edit to its status, p99', 'ms', quantile(times, 0.99), contender);
  });

  await eachRound(report, ['evenkeel', 'Pepr'], async (contender) => {
    await using bench = await WidgetBench.start({ count: 2000, delayMs: 100 });
    const start = await bench.prepare(contender);
    const first = { process: undefined as ReturnType<typeof start> | undefined };
    const run = await coldRun(bench, contender, () => (first.process = start()));
    report.add('Cold, 2,000, each handler waiting 100 ms', 's', run.seconds, contender);

    await first.process!.stop();
    // The worst case for evenkeel: Redis restarts empty too, so nothing but the object says that it has changed.
    await bench.cluster.valkey.start();
    const caughtUp = await bench.edit(1500);
    await quiet(bench.cluster.controlPlane.apiServerPid);
    report.add(
      'An edit made during a restart, 2,000 slow objects',
      's',
      await seconds(() => (start(), caughtUp())),
      contender,
    );
  });
}
