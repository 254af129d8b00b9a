// What the Designate sync costs, against the simulator. Linux only. After `npm run build`:
//   node bench/designate.ts [ZONES...]
import { Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import controllers, { Designate, Zone } from '../src/controllers/designate/index.ts';
import { SIMULATED_CLOUD, simulatorSettings } from '../src/demo/designate/index.ts';
import { startSimulator } from '../src/demo/designate/simulator.ts';
import { requestCounts, usageOf } from './harness.ts';

export interface DesignateFigures {
  zones: number;
  /** From creating the Designate until it is Ready with every mirror written. */
  mirrorAllSeconds: number;
  /** Counted by the API server, so a write that stores nothing counts too. */
  writesPerPoll: number;
  workerCpuMsPerPoll: number;
  wallMsPerPoll: number;
}

const POLLS = 10;
const PATIENCE = { timeoutMs: 900_000 };

export async function measureDesignate(zones: number): Promise<DesignateFigures> {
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
    return {
      zones,
      mirrorAllSeconds: Number(mirrorAllSeconds.toFixed(1)),
      workerCpuMsPerPoll: Math.round((usageOf(worker.pid).cpuSeconds - cpuSecondsBefore) * 1000) / POLLS,
      writesPerPoll: ((await countWrites(cluster)) - writesBefore) / POLLS,
      wallMsPerPoll: wallMs / POLLS,
    };
  } finally {
    await Promise.all([cluster.stop(), simulator.stop()]);
  }
}

async function countWrites(cluster: TestCluster): Promise<number> {
  const { writes: count } = await requestCounts(cluster, ['zones', 'designates', 'events']);
  if (count === 0) throw new Error("The API server's metrics show none of the writes that made the mirrors.");
  return count;
}

if (import.meta.main) {
  const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10, 3000, 10_000];
  const figures: DesignateFigures[] = [];
  for (const zones of sizes) figures.push(await measureDesignate(zones));
  console.table(figures);
}
