import type { Report } from './harness.ts';
import { coldRun, eachRound, WidgetBench } from './widgets.ts';

const count = 2000;

export default async function cold(report: Report): Promise<void> {
  await eachRound(report, ['floor', 'evenkeel', 'split', 'Pepr'], async (contender) => {
    await using bench = await WidgetBench.start({ count });
    const run = await coldRun(bench, await bench.prepare(contender, report.peers));
    report.add('Cold, 2,000 Widgets', 's', run.seconds, contender);
    report.add('CPU for 2,000', 's', run.cpuSeconds, contender);
    report.add('Memory, 2,000', 'MiB', run.peakMiB, contender);
    report.add('API server and etcd CPU for 2,000', 's', run.serverSeconds, contender);
    report.add('API writes per object', '', run.writes / count, contender);
    if (contender === 'floor') return;
    report.add('API reads per object', '', run.reads / count, contender);
    if (run.valkeySeconds > 0.05) report.add('Valkey CPU for 2,000', 's', run.valkeySeconds, contender);
  });
}
