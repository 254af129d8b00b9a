import { Widget } from '../examples/widget.ts';
import { inParallel, quiet, type Report, requestCounts } from './harness.ts';
import { eachRound, namespace, seconds, startEvenkeel, WidgetBench } from './widgets.ts';

const count = 500;
const resources = ['widgets', 'configmaps', 'secrets', 'serviceaccounts', 'roles'];

export default async function untuned(report: Report): Promise<void> {
  await eachRound(report, ['evenkeel'], async () => {
    await using bench = await WidgetBench.start({ count });
    const { cluster } = bench;
    const start = (): ReturnType<typeof startEvenkeel> =>
      bench.own(startEvenkeel(cluster, 'run', 'bench/stack-controller.ts'));
    const measure = async (work: string, counted: string[], phase: () => Promise<unknown>): Promise<void> => {
      await quiet(cluster.controlPlane.apiServerPid);
      const before = await requestCounts(cluster, counted);
      report.add(work, 's', await seconds(phase));
      await cluster.idle(Widget);
      const after = await requestCounts(cluster, counted);
      report.add(`${work}: reads per object`, '', (after.reads - before.reads) / count);
      report.add(`${work}: writes per object`, '', (after.writes - before.writes) / count);
    };

    let process!: ReturnType<typeof start>;
    await measure(
      '500 objects with ten children and a finalizer',
      resources,
      () => ((process = start()), bench.observed()),
    );
    await process.stop('SIGTERM');
    await measure('A restart, until it falls idle', resources, () =>
      quiet(start().pid, cluster.controlPlane.apiServerPid),
    );
    await measure('Deleting all, with the deletes themselves', ['widgets'], async () => {
      await inParallel(count, 32, (index) => cluster.delete(Widget, { name: `w${index}`, namespace }));
      await bench.allDeleted();
    });
  });
}
