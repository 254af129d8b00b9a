// What preparing a cluster costs, on the sample manifest tree. Requests are counted by the API server.
import { Namespace, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import controllers, { DSCInitialization } from '../src/controllers/dsci/index.ts';
import { Addon, Route } from '../src/controllers/dsci/kinds.ts';
import { OPERATOR_NAMESPACE } from '../src/controllers/dsci/platform.ts';
import { APPS_DOMAIN, openShiftCrds } from '../src/demo/dsci/openshift.ts';
import { monitoringSecrets } from '../src/demo/dsci/samples.ts';
import { sampleTree, writeTree } from '../src/demo/dsci/tree.ts';
import { createScratchFolder } from '../src/sandbox/scratch-folder.ts';
import { type Report, requestCounts } from './harness.ts';

const metadata = { name: 'bench' };
const MON = 'monitoring';
/** All that the controller writes, and reads besides its own resource, which the benchmark polls. */
const COUNTED = [...controllers[0]!.owns, ...controllers[0]!.edits, ...controllers[0]!.peeks].map(
  ({ plural }) => plural,
);

async function countRequests(cluster: TestCluster): Promise<number> {
  const others = await requestCounts(cluster, COUNTED);
  const own = await requestCounts(cluster, [DSCInitialization.plural, 'events']);
  return others.reads + others.writes + own.writes;
}

async function measure(report: Report, work: string, cluster: TestCluster, task: () => Promise<number>): Promise<void> {
  const before = await countRequests(cluster);
  report.add(`DSCI, ${work}`, 'ms', await task());
  await cluster.settled(DSCInitialization, metadata);
  report.add(`DSCI, ${work}, requests`, '', (await countRequests(cluster)) - before);
}

/** From the creation to the end of the run that reports Ready. */
async function install(cluster: TestCluster, spec: object): Promise<number> {
  const startedAt = Date.now();
  await cluster.create(DSCInitialization, { metadata, spec });
  await cluster.waitFor(DSCInitialization, metadata, ({ status }) => status?.phase === 'Ready');
  await cluster.settled(DSCInitialization, metadata);
  const runs = await cluster.runs(DSCInitialization, metadata);
  const ready = runs.findLast((run) => run.result === 'done' && run.startedAt >= startedAt)!;
  return ready.startedAt + ready.durationMs - startedAt;
}

async function prepareManaged(cluster: TestCluster): Promise<void> {
  await cluster.create(Addon, { metadata: { name: 'managed-odh' } });
  for (const name of [OPERATOR_NAMESPACE, MON]) await cluster.create(Namespace, { metadata: { name } });
  for (const secret of monitoringSecrets(MON)) await cluster.create(Secret, secret);
  // With its host already there, as OpenShift would give it on creation, so that no stand-in's time is counted.
  await cluster.create(Route, { metadata: { name: 'alertmanager', namespace: MON }, spec: { host: APPS_DOMAIN } });
}

async function round(report: Report, tree: string): Promise<void> {
  // With no controller manager, every request that is counted is the controller's.
  const cluster = await startCluster({ controllers, crds: openShiftCrds, controllerManager: false });
  try {
    await cluster.spawn('run', ['dsci'], { DSCI_MANIFESTS_DIR: tree }).ready();
    await measure(report, 'plain install', cluster, () => install(cluster, { applicationsNamespace: 'plain' }));

    await cluster.delete(DSCInitialization, metadata);
    await prepareManaged(cluster);
    const spec = { applicationsNamespace: 'managed', monitoring: { managementState: 'Managed', namespace: MON } };
    await measure(report, 'managed install with monitoring', cluster, () => install(cluster, spec));

    await measure(report, 'settled run', cluster, async () => {
      const { durationMs, writeCount } = await cluster.runNow(DSCInitialization, metadata);
      report.add('DSCI, settled run, objects stored', '', writeCount);
      return durationMs;
    });
  } finally {
    await cluster.stop();
  }
}

export default async function dsci(report: Report): Promise<void> {
  const folder = await createScratchFolder();
  try {
    await writeTree(folder.path, await sampleTree());
    for (let count = 0; count < report.rounds; count++) await round(report, folder.path);
  } finally {
    await folder.remove();
  }
}
