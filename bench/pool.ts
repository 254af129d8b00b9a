import { ConfigMap, type ObjectOf, Secret, ServiceAccount } from 'evenkeel';
import { inParallel, type Report } from './harness.ts';
import { restartGateway } from './large.ts';
import { coldRun, type Contender, costsOf, eachRound, namespace, startEvenkeel, WidgetBench } from './widgets.ts';

const MEMBERS = 200;
const secret = { name: 'pool', namespace };

export default async function pool(report: Report): Promise<void> {
  await measurePool(report, 2000, ['floor', 'evenkeel', 'split']);
  await using bench = await WidgetBench.start({ count: 200 });
  await inParallel(2000, 32, (index) =>
    bench.cluster.create(ConfigMap, {
      metadata: { name: `listed-${index}`, namespace, labels: { listed: 'yes' } },
      data: { value: 'x'.repeat(2048) },
    }),
  );
  const { peakMiB } = await coldRun(bench, () => [
    bench.own(startEvenkeel(bench.cluster, 'run', 'bench/lister-controller.ts')),
  ]);
  report.add('Memory, 200 objects that each list 2,000 ConfigMaps of 2 KB', 'MiB', peakMiB);
}

export async function measurePool(report: Report, count: number, contenders: Contender[]): Promise<void> {
  const name = count.toLocaleString('en');
  await eachRound(report, contenders, async (contender) => {
    await using bench = await WidgetBench.start({ count, job: 'pool' });
    const { cluster } = bench;
    await cluster.create(Secret, { metadata: secret, stringData: { password: 'first' } });
    await inParallel(MEMBERS, 32, (index) =>
      cluster.create(ServiceAccount, { metadata: { name: `member-${index}`, namespace, labels: { pool: 'yes' } } }),
    );
    const add = (work: string, unit: string, value: number): void =>
      report.add(`${work}, ${name}`, unit, value, contender);

    const cold = await coldRun(bench, await bench.prepare(contender, report.peers));
    add('Pool, cold', 's', cold.seconds);
    add('Pool, cold: API server and etcd CPU', 's', cold.serverSeconds);
    // The floor has no fan-out of its own, so that is held against its cold time too.
    if (contender === 'floor') return add('Pool, fan-out', 's', cold.seconds);
    add('Pool, cold: its own CPU', 's', cold.cpuSeconds);
    add('Pool, cold: reads for each object', '', cold.reads / count);
    const fanOut = await costsOf(bench, cold.started, () => editSecret(bench, count));
    add('Pool, fan-out', 's', fanOut.seconds);
    add('Pool, fan-out: its own CPU', 's', fanOut.cpuSeconds);
    add('Pool, fan-out: reads for each object', '', fanOut.reads / count);
    add('Pool: memory', 'MiB', fanOut.peakMiB);
    if (contender === 'evenkeel')
      add('Pool: runs after a restart', '', (await restartGateway(bench, cold.started)).runs);
  });
}

/** Edits the Secret, and waits until every ConfigMap has its new version. */
async function editSecret({ cluster }: WidgetBench, count: number): Promise<void> {
  const { resourceVersion } = (await cluster.patch(Secret, secret, { stringData: { password: 'second' } })).metadata;
  const updated = new Set<string>();
  for await (const { object } of await cluster.kube.watch(ConfigMap, { namespace }, resourceVersion, 3600)) {
    if ((object as ObjectOf<typeof ConfigMap>).data?.secret === resourceVersion) updated.add(object.metadata.name);
    if (updated.size === count) return;
  }
  throw new Error('The watch ended before every ConfigMap had the new version.');
}
