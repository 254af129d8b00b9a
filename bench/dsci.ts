// What preparing a cluster costs, on the sample manifest tree. Requests are counted by the API server.
import { Event, Namespace, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { declaredKinds } from '../src/model/controller/controller.ts';
import controllers, { DSCInitialization } from '../src/controllers/dsci/index.ts';
import { Addon, Route } from '../src/controllers/dsci/kinds.ts';
import { OPERATOR_NAMESPACE } from '../src/controllers/dsci/platform.ts';
import { APPS_DOMAIN, openShiftCrds } from '../src/controllers/dsci/demo/openshift.ts';
import { monitoringSecrets } from '../src/controllers/dsci/demo/samples.ts';
import { sampleTree, writeTree } from '../src/controllers/dsci/demo/tree.ts';
import { createScratchFolder } from '../src/toolkit/programs/scratch-folder.ts';
import { until } from '../src/testing/wait.ts';
import { type Report, requestCounts } from './harness.ts';

const metadata = { name: 'bench' };
const MON = 'monitoring';
const COUNTED = [...controllers.flatMap(declaredKinds), Event].map(({ plural }) => plural);

async function countRequests(cluster: TestCluster): Promise<number> {
  await cluster.idle(DSCInitialization);
  const { reads, writes } = await requestCounts(cluster, COUNTED);
  return reads + writes;
}

/** From the creation to the end of the run that reports Ready. It waits on the queue, which costs no requests. */
async function install(report: Report, work: string, cluster: TestCluster, spec: object): Promise<void> {
  const before = await countRequests(cluster);
  const createdAt = Date.now();
  await cluster.create(DSCInitialization, { metadata, spec });
  const { startedAt, durationMs } = await until(
    async () =>
      (await cluster.runs(DSCInitialization, metadata)).findLast(
        (run) => run.result === 'done' && run.startedAt >= createdAt,
      ),
    () => cluster.describe(DSCInitialization, metadata),
  );
  report.add(`DSCI, ${work}`, 'ms', startedAt + durationMs - createdAt);
  // Less the one that created the resource.
  report.add(`DSCI, ${work}, requests`, '', (await countRequests(cluster)) - before - 1);
}

async function runSettled(report: Report, cluster: TestCluster): Promise<void> {
  const before = await countRequests(cluster);
  const { durationMs, writeCount } = await cluster.runNow(DSCInitialization, metadata);
  report.add('DSCI, settled run', 'ms', durationMs);
  report.add('DSCI, settled run, requests', '', (await countRequests(cluster)) - before);
  report.add('DSCI, settled run, objects stored', '', writeCount);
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
    await install(report, 'plain install', cluster, { applicationsNamespace: 'plain' });

    await cluster.delete(DSCInitialization, metadata);
    await prepareManaged(cluster);
    const spec = { applicationsNamespace: 'managed', monitoring: { managementState: 'Managed', namespace: MON } };
    await install(report, 'managed install with monitoring', cluster, spec);
    await runSettled(report, cluster);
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
