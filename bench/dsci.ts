// What preparing a cluster costs, on the sample manifest tree. Requests are counted by the API server.
import { ConfigMap, Event, Namespace, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { declaredKinds } from '../src/model/controller/controller.ts';
import controllers, { DSCInitialization } from '../src/controllers/dsci/index.ts';
import { CA_BUNDLE_NAME } from '../src/controllers/dsci/ca-bundle-controller.ts';
import { Addon, Route } from '../src/controllers/dsci/kinds.ts';
import { OPERATOR_NAMESPACE } from '../src/controllers/dsci/platform.ts';
import { APPS_DOMAIN, openShiftCrds } from '../src/controllers/dsci/demo/openshift.ts';
import { monitoringSecrets } from '../src/controllers/dsci/demo/samples.ts';
import { sampleTree, writeTree } from '../src/controllers/dsci/demo/tree.ts';
import { createScratchFolder } from '../src/toolkit/programs/scratch-folder.ts';
import { until } from '../src/testing/wait.ts';
import { inParallel, quantile, type Report, requestCounts } from './harness.ts';

const metadata = { name: 'bench' };
const NAMESPACES = 2000;
const NEW_NAMESPACES = 20;
const PATIENCE = { timeoutMs: 600_000 };
const MON = 'monitoring';
const COUNTED = [...controllers.flatMap(declaredKinds), Event].map(({ plural }) => plural);

async function countRequests(cluster: TestCluster): Promise<number> {
  for (const kind of [DSCInitialization, Namespace]) await cluster.idle(kind, PATIENCE);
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

/** The trusted CA bundle in a large cluster: first for all of its namespaces, and then for new ones, one at a time. */
async function spreadBundle(report: Report): Promise<void> {
  const cluster = await startCluster({ controllers, controllerManager: false });
  try {
    const addNamespace = (name: string): Promise<unknown> => cluster.create(Namespace, { metadata: { name } });
    await inParallel(NAMESPACES, 16, (index) => addNamespace(`team-${index}`));
    await cluster.spawn('run', ['dsci']).ready();
    const work = `CA bundle, ${NAMESPACES.toLocaleString('en')} namespaces`;

    let before = await countRequests(cluster);
    const startedAt = performance.now();
    await cluster.create(DSCInitialization, { metadata, spec: { trustedCABundle: { managementState: 'Managed' } } });
    await cluster.waitFor(ConfigMap, { name: CA_BUNDLE_NAME, namespace: 'opendatahub' }, () => true, PATIENCE);
    const requests = (await countRequests(cluster)) - before;
    report.add(`${work}: until all have it`, 's', (performance.now() - startedAt) / 1000);
    report.add(`${work}: requests for each`, '', requests / NAMESPACES);

    before = await countRequests(cluster);
    const times: number[] = [];
    for (let index = 0; index < NEW_NAMESPACES; index++) {
      const [name, createdAt] = [`new-${index}`, Date.now()];
      await addNamespace(name);
      const run = await until(
        async () => (await cluster.runs(Namespace, { name })).find(({ writeCount }) => writeCount > 0),
        () => cluster.describe(Namespace, { name }),
      );
      times.push(run.startedAt + run.durationMs - createdAt);
    }
    report.add(`${work}: a new one, median`, 'ms', quantile(times, 0.5));
    report.add(`${work}: a new one, slowest`, 'ms', quantile(times, 1));
    // Less the one that created the namespace.
    report.add(`${work}: a new one, requests`, '', ((await countRequests(cluster)) - before) / NEW_NAMESPACES - 1);

    const bundles = await cluster.list(ConfigMap, { fields: { 'metadata.name': CA_BUNDLE_NAME } });
    // The applications namespace has one too.
    if (bundles.length !== NAMESPACES + NEW_NAMESPACES + 1) throw new Error(`There are ${bundles.length} bundles.`);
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
  await spreadBundle(report);
}
