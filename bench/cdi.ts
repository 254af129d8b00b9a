// What a CDI install costs, with stand-ins for CDI's own CRDs. Requests are counted by the API server.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Deployment, Event, Service, toYaml } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { declaredKinds } from '../src/model/controller/controller.ts';
import controller, { CDI } from '../src/controllers/cdi/index.ts';
import { operandCrds } from '../src/controllers/cdi/demo/crds.ts';
import { sample } from '../src/controllers/cdi/demo/index.ts';
import type { RunRecord } from '../src/queue/records.ts';
import { until } from '../src/testing/wait.ts';
import { type Report, requestCounts } from './harness.ts';

const COUNTED = [...declaredKinds(controller), Event].map(({ plural }) => plural);

/** From a change to the end of the first run that passes `finishes`. It waits on the queue, which costs no requests. */
async function measure(
  report: Report,
  work: string,
  cluster: TestCluster,
  change: () => Promise<unknown>,
  finishes: (run: RunRecord) => boolean,
): Promise<void> {
  await cluster.idle(CDI);
  const before = await requestCounts(cluster, COUNTED);
  const changedAt = Date.now();
  await change();
  const { startedAt, durationMs } = await until(
    async () => (await cluster.runs(CDI, sample)).findLast((run) => run.startedAt >= changedAt && finishes(run)),
    () => cluster.describe(CDI, sample),
  );
  await until(
    () => watchesNewKinds(cluster),
    () => "The gateway does not watch CDI's kinds",
  );
  await cluster.idle(CDI);
  const after = await requestCounts(cluster, COUNTED);
  report.add(`CDI, ${work}`, 'ms', startedAt + durationMs - changedAt);
  const runs = (await cluster.runs(CDI, sample)).filter((run) => run.startedAt >= changedAt);
  report.add(
    `CDI, ${work}, writes that stored something`,
    '',
    runs.reduce((sum, run) => sum + run.writeCount, 0),
  );
  report.add(`CDI, ${work}, reads`, '', after.reads - before.reads);
  report.add(`CDI, ${work}, writes`, '', after.writes - before.writes);
}

/** As each arrives, a run applies everything afresh. That belongs to the install, and not to the next measurement. */
async function watchesNewKinds({ controlPlane }: TestCluster): Promise<boolean> {
  const { stdout } = await controlPlane.kubectl(['get', '--raw', '/metrics']);
  return (
    stdout.match(/^apiserver_longrunning_requests\{.*resource="(datavolumes|cdiconfigs)".*\} [1-9]/gm)?.length === 2
  );
}

async function markReady(cluster: TestCluster): Promise<void> {
  for (const deployment of await cluster.list(Deployment)) {
    const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1 };
    await cluster.patchStatus(Deployment, deployment, {
      ...counts,
      observedGeneration: deployment.metadata.generation,
    });
  }
  await cluster.waitFor(CDI, sample, ({ status }) => status?.phase === 'Deployed');
}

async function round(report: Report): Promise<void> {
  // With no controller manager, what is counted beside the controller's requests is the change itself, and the API
  // server's own bookkeeping for new CRDs and Services.
  const cluster = await startCluster({ controllers: controller, controllerManager: false });
  try {
    const source = join(cluster.controlPlane.directory, 'crds.yaml');
    await writeFile(source, await toYaml(operandCrds));
    await cluster.spawn('run', ['cdi'], { CDI_CRD_SOURCE: source }).ready();

    // The run that makes everything but the CRDs is the only one to write this much.
    const installs = ({ writeCount }: RunRecord): boolean => writeCount > 40;
    await measure(report, 'first install', cluster, () => cluster.create(CDI, sample), installs);
    await markReady(cluster);

    const stores = ({ writeCount }: RunRecord): boolean => writeCount > 0;
    const runNow = (): Promise<unknown> => cluster.runNow(CDI, sample);
    await measure(report, 'settled run', cluster, runNow, (run) => !stores(run));

    const service = { name: 'cdi-uploadproxy', namespace: 'cdi' };
    const drift = (): Promise<unknown> => cluster.patch(Service, service, { spec: { ports: [{ port: 443 }] } });
    await measure(report, 'repair of one object', cluster, drift, stores);
  } finally {
    await cluster.stop();
  }
}

export default async function cdi(report: Report): Promise<void> {
  for (let count = 0; count < report.rounds; count++) await round(report);
}
