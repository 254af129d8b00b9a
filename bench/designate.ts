import { Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import controllers, { Designate, Zone } from '../src/controllers/designate/index.ts';
import { SIMULATED_CLOUD, simulatorSettings } from '../src/controllers/designate/demo/index.ts';
import { startSimulator } from '../src/controllers/designate/demo/simulator.ts';
import { type Report, requestCounts, usageOf } from './harness.ts';

const POLLS = 10;
const PATIENCE = { timeoutMs: 900_000 };

/** Against the simulator, with a gateway and a worker as separate processes. */
export default async function designate(report: Report): Promise<void> {
  for (const zones of [10, 3000, 10_000]) await measure(report, zones);
}

async function measure(report: Report, zones: number): Promise<void> {
  const [cluster, simulator] = await Promise.all([startCluster({ controllers }), startSimulator()]);
  try {
    for (let index = 0; index < zones; index++) {
      simulator.zones.seed(simulator.projectId, { name: `zone-${index}.example.`, email: 'hostmaster@example.com' });
    }
    const worker = cluster.spawn('worker', ['designate'], simulatorSettings);
    await Promise.all([worker.ready(), cluster.spawn('gateway', ['designate'], simulatorSettings).ready()]);
    const metadata = { name: 'bench', namespace: 'default' };
    await cluster.create(Secret, { metadata, stringData: { 'clouds.yaml': simulator.cloudsYaml } });

    const startedAt = performance.now();
    await cluster.create(Designate, { metadata, spec: { credentials: metadata.name, cloudname: SIMULATED_CLOUD } });
    await cluster.ready(Designate, metadata, PATIENCE);
    const mirrorAllSeconds = (performance.now() - startedAt) / 1000;
    const mirrored = (await cluster.list(Zone)).filter(({ status }) => status?.zoneId).length;
    if (mirrored !== zones) throw new Error(`Only ${mirrored} of ${zones} zones were mirrored.`);

    await cluster.idle(Zone, PATIENCE);
    await cluster.runNow(Designate, metadata, PATIENCE);
    await cluster.idle(Designate, PATIENCE);
    const [writesBefore, cpuSecondsBefore] = [await countWrites(cluster), usageOf(worker.pid).cpuSeconds];
    let wallMs = 0;
    for (let poll = 0; poll < POLLS; poll++) wallMs += (await cluster.runNow(Designate, metadata, PATIENCE)).durationMs;
    const cpuMs = (usageOf(worker.pid).cpuSeconds - cpuSecondsBefore) * 1000;
    const name = `${zones.toLocaleString('en')} zones`;
    report.add(`${name}: until all are mirrored`, 's', mirrorAllSeconds);
    report.add(`${name}: a settled poll`, 'ms', wallMs / POLLS);
    report.add(`${name}: its worker CPU`, 'ms', cpuMs / POLLS);
    report.add(`${name}: its API writes`, '', ((await countWrites(cluster)) - writesBefore) / POLLS);
  } finally {
    await Promise.all([cluster.stop(), simulator.stop()]);
  }
}

async function countWrites(cluster: TestCluster): Promise<number> {
  const { writes: count } = await requestCounts(cluster, ['zones', 'designates', 'events']);
  if (count === 0) throw new Error("The API server's metrics show none of the writes that made the mirrors.");
  return count;
}
