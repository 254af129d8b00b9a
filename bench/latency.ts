import { ConfigMap } from 'evenkeel';
import { Widget } from '../examples/widget.ts';
import { inParallel, quantile, quiet, type Report } from './harness.ts';
import { coldRun, eachRound, namespace, seconds, WidgetBench } from './widgets.ts';

const EDITS = 300;

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value) / values.length;
}

/** A run's two writes, sent by the editor itself as soon as its edit has returned. No watch or queue is in between. */
async function writeByHand({ cluster: { kube } }: WidgetBench, index: number, generation: number): Promise<void> {
  const metadata = { name: `w${index}`, namespace };
  const child = { metadata, data: { value: `${generation}` } };
  await kube.apply(ConfigMap, child, { metadataOnly: true });
  const ready = { type: 'Ready', status: 'True', reason: 'Reconciled', message: '', observedGeneration: generation };
  const conditions = [{ ...ready, lastTransitionTime: '2000-01-01T00:00:00Z' }];
  await kube.patch(Widget, metadata, { status: { observedGeneration: generation, conditions } }, 'status');
}

export default async function latency(report: Report): Promise<void> {
  await eachRound(report, ['same writes', 'evenkeel', 'split', 'Pepr'], async (contender) => {
    await using bench = await WidgetBench.start({ count: EDITS });
    const byHand = contender === 'same writes';
    if (byHand) await inParallel(EDITS, 32, (index) => writeByHand(bench, index, 1));
    else await coldRun(bench, await bench.prepare(contender, report.peers));
    const times: number[] = [];
    const requests: number[] = [];
    for (let index = 0; index < EDITS; index++) {
      const startedAt = performance.now();
      const caughtUp = await bench.edit(index);
      requests.push(performance.now() - startedAt);
      if (byHand) await writeByHand(bench, index, 2);
      await caughtUp();
      times.push(performance.now() - startedAt);
    }
    report.add('One edit to its status, median', 'ms', quantile(times, 0.5), contender);
    report.add('One edit to its status, p99', 'ms', quantile(times, 0.99), contender);
    if (contender !== 'evenkeel') return;
    await bench.cluster.idle(Widget);
    const runs = await Promise.all(
      times.map(async (_, index) => (await bench.cluster.runs(Widget, { name: `w${index}`, namespace }))[0]!),
    );
    // Means, as the history holds whole milliseconds.
    report.add("Mean of the edit's own request", 'ms', mean(requests));
    report.add('Mean of its time in the queue', 'ms', mean(runs.map(({ waitedMs }) => waitedMs)));
    report.add('Mean of its run', 'ms', mean(runs.map(({ durationMs }) => durationMs)));
  });

  await eachRound(report, ['evenkeel', 'Pepr'], async (contender) => {
    await using bench = await WidgetBench.start({ count: 2000, delayMs: 100 });
    const start = await bench.prepare(contender, report.peers);
    const run = await coldRun(bench, start);
    report.add('Cold, 2,000, each handler waiting 100 ms', 's', run.seconds, contender);

    await Promise.all(run.started.map((process) => process.stop()));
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
