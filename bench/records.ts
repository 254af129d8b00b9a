// RecordSets against the simulator, with a gateway and a worker as separate processes.
import { findCondition, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { readCloud } from '../src/controllers/designate/cloud/clouds-file.ts';
import { Session } from '../src/controllers/designate/cloud/keystone.ts';
import { ZoneApi } from '../src/controllers/designate/cloud/zone-api.ts';
import { SIMULATED_CLOUD, simulatorSettings } from '../src/controllers/designate/demo/index.ts';
import { type Simulator, startSimulator } from '../src/controllers/designate/demo/simulator.ts';
import controllers, { Designate, RecordSet, Zone } from '../src/controllers/designate/index.ts';
import { mirrorName } from '../src/controllers/designate/names.ts';
import { until } from '../src/testing/wait.ts';
import { inParallel, type Report, requestCounts } from './harness.ts';

const ZONES = 100;
const RECORD_SETS = 5000;
const AT_ONCE = 16;
const POLLS = 10;
const PATIENCE = { timeoutMs: 900_000 };
const WORK = `${RECORD_SETS.toLocaleString('en')} record sets in ${ZONES} zones`;
const metadata = { name: 'bench', namespace: 'default' };

export default async function records(report: Report): Promise<void> {
  await withZones((simulator) => bareCalls(report, simulator));
  await withZones(async (simulator) => {
    const cluster = await startCluster({ controllers, controllerManager: false });
    await measure(report, cluster, simulator).finally(() => cluster.stop());
  });
}

async function withZones(work: (simulator: Simulator) => Promise<void>): Promise<void> {
  const simulator = await startSimulator();
  for (let index = 0; index < ZONES; index++) {
    simulator.zones.seed(simulator.projectId, { name: `zone-${index}.example.`, email: 'hostmaster@example.com' });
  }
  await work(simulator).finally(() => simulator.stop());
}

/** One POST for each record set, with no Kubernetes, no check of ownership, and no wait until it is active. */
async function bareCalls(report: Report, simulator: Simulator): Promise<void> {
  const cloud = await readCloud({ 'clouds.yaml': simulator.cloudsYaml }, SIMULATED_CLOUD);
  const api = await ZoneApi.open(new Session(cloud, { hosts: [simulatorSettings.DESIGNATE_HOSTS], setting: 'bench' }));
  const { zones } = await api.list();
  const startedAt = performance.now();
  await inParallel(RECORD_SETS, AT_ONCE, (index) => {
    const { id, name } = zones[index % ZONES]!;
    const fields = { records: ['192.0.2.1'], ttl: null, description: '' };
    return api.recordSets.create(id, { name: `host-${index}.${name}`, type: 'A', ...fields });
  });
  report.add(`${WORK}: until all are created`, 's', (performance.now() - startedAt) / 1000, 'bare calls');
}

async function measure(report: Report, cluster: TestCluster, simulator: Simulator): Promise<void> {
  await Promise.all(
    (['worker', 'gateway'] as const).map((role) => cluster.spawn(role, ['designate'], simulatorSettings).ready()),
  );
  await cluster.create(Secret, { metadata, stringData: { 'clouds.yaml': simulator.cloudsYaml } });
  await cluster.create(Designate, { metadata, spec: { credentials: metadata.name, cloudname: SIMULATED_CLOUD } });
  await cluster.ready(Designate, metadata, PATIENCE);

  const poll = (): Promise<unknown> => cluster.runNow(Designate, metadata, PATIENCE);
  async function idle(): Promise<void> {
    for (const kind of [RecordSet, Zone, Designate]) await cluster.idle(kind, PATIENCE);
  }
  /** Reports the requests of `work`, divided by `times`. */
  async function count(what: string, times: number, work: () => Promise<unknown>): Promise<void> {
    const kinds = ['recordsets', 'zones', 'designates', 'secrets', 'events'];
    const counts = async (): Promise<Record<string, { reads: number; writes: number }>> => ({
      Designate: { ...simulator.requests },
      API: await requestCounts(cluster, kinds),
    });
    const before = await counts();
    await work();
    await idle();
    for (const [server, after] of Object.entries(await counts())) {
      for (const verb of ['reads', 'writes'] as const) {
        report.add(`${WORK}: ${what}, ${server} ${verb}`, '', (after[verb] - before[server]![verb]) / times);
      }
    }
  }
  const isReady = (object: { status?: object }): boolean => findCondition(object, 'Ready')?.status === 'True';

  await count('creating one', RECORD_SETS, async () => {
    const startedAt = performance.now();
    await inParallel(RECORD_SETS, AT_ONCE, (index) => {
      const [name, zone] = [`host-${index}`, mirrorName(metadata.name, `zone-${index % ZONES}.example.`)];
      return cluster.create(RecordSet, {
        metadata: { ...metadata, name },
        spec: { zone, name, type: 'A', records: ['192.0.2.1'] },
      });
    });
    await until(
      () => simulator.requests.writes >= RECORD_SETS,
      () => 'the record sets',
      PATIENCE,
    );
    report.add(`${WORK}: until all are created`, 's', (performance.now() - startedAt) / 1000);
    do await idle();
    while (!(await cluster.list(RecordSet)).every(isReady));
    report.add(`${WORK}: until all are Ready`, 's', (performance.now() - startedAt) / 1000);
  });

  await poll();
  await idle();
  await count('a settled poll', POLLS, async () => {
    for (let index = 0; index < POLLS; index++) await poll();
  });

  const zone = simulator.zones.list(simulator.projectId)[0]!;
  const edited = simulator.recordSets.list(zone).at(-1)!;
  await count('repairing one', 1, async () => {
    simulator.recordSets.update(zone, edited.id, { records: ['192.0.2.66'] });
    await poll();
    await until(
      () => edited.records[0] === '192.0.2.1',
      () => 'the repair',
    );
  });
}
