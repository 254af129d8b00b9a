// Control planes of three brokers and a client each, against the stand-ins, which run in this process.
// They and the API server share the cores with the operator, so the request counts say more than the times.
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { OpenStackControlPlane } from '../src/controllers/openstack/control-plane/resource.ts';
import controllers from '../src/controllers/openstack/index.ts';
import { standIns } from '../src/controllers/openstack/demo/index.ts';
import { KeystoneAPI } from '../src/controllers/openstack/demo/kinds.ts';
import { controlPlaneSample, keystoneSample, releaseSettings } from '../src/controllers/openstack/demo/samples.ts';
import { issueCertificate } from '../src/toolkit/pki/issue.ts';
import { writeKubeconfig } from '../test/support/kubeconfig.ts';
import { inParallel, quiet, type Report, usageOf } from './harness.ts';
import { seconds } from './widgets.ts';

const USER = 'openstack-operator';

export default async function openstack(report: Report): Promise<void> {
  for (let round = 0; round < report.rounds; round++) await measure(report, 1);
  await measure(report, 200);
}

async function measure(report: Report, count: number): Promise<void> {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'evenkeel-bench-'));
  await using cleanup = new AsyncDisposableStack();
  const audit = auditIn(folder.path);
  // The controllers import the built package, so the cluster that runs them must come from it too.
  const cluster = cleanup.adopt(
    await startCluster({
      controllers: [...controllers, ...standIns],
      apiServerArgs: audit.flags,
      controllerManager: false,
    }),
    (started) => started.stop(),
  );
  cluster.kubelet();
  await cluster.run({ controllers: standIns, redis: { url: cluster.valkey.url, prefix: 'stand-ins' } });
  const settings = releaseSettings('1.0.0', '4.2');
  const planes = Array.from({ length: count }, () => ({ name: 'openstack', namespace: '' }));
  await inParallel(count, 16, async (index) => {
    const namespace = (planes[index]!.namespace = await cluster.namespace());
    await cluster.create(KeystoneAPI, { ...keystoneSample, metadata: { name: 'keystone', namespace } });
  });
  const KUBECONFIG = await operatorKubeconfig(cluster);
  const { pid } = await cluster.spawn('run', ['openstack'], { ...settings, KUBECONFIG }).ready();
  const settle = (): Promise<void> => quiet(pid, cluster.controlPlane.apiServerPid);
  await settle();

  const idle = { requests: audit.count(), cpuSeconds: usageOf(pid).cpuSeconds };
  const elapsed = await seconds(async () => {
    await inParallel(count, 16, (index) =>
      cluster.create(OpenStackControlPlane, { ...controlPlaneSample, metadata: planes[index]! }),
    );
    for (const plane of planes) await cluster.ready(OpenStackControlPlane, plane, { timeoutMs: 600_000 });
  });
  await settle();
  const settled = { requests: audit.count(), cpuSeconds: usageOf(pid).cpuSeconds };
  await cluster.runNow(OpenStackControlPlane, planes[0]!);
  await settle();

  const size = count === 1 ? '1 control plane' : `${count} control planes`;
  const each = (before: number, after: number): number => (after - before) / count;
  report.add(`${size}: until Ready`, 's', elapsed);
  report.add(`${size}: API reads each`, '', each(idle.requests.reads, settled.requests.reads));
  report.add(`${size}: API writes each`, '', each(idle.requests.writes, settled.requests.writes));
  report.add(`${size}: CPU each`, 'ms', each(idle.cpuSeconds, settled.cpuSeconds) * 1000);
  report.add(`${size}: API reads of a further pass`, '', audit.count().reads - settled.requests.reads);
  report.add(`${size}: API writes of a further pass`, '', audit.count().writes - settled.requests.writes);
}

/** The API server's metrics cannot tell the operator's requests from the stand-ins', but its audit log can. */
function auditIn(folder: string): { flags: string[]; count(): { reads: number; writes: number } } {
  const [policy, log] = [join(folder, 'policy.json'), join(folder, 'audit.log')];
  const rules = [{ level: 'Metadata', users: [USER] }];
  writeFileSync(
    policy,
    JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules }),
  );
  return {
    flags: [`--audit-policy-file=${policy}`, `--audit-log-path=${log}`, '--audit-log-maxsize=1000'],
    count() {
      const text = readFileSync(log, 'utf8');
      const tally = (verbs: string): number => text.match(new RegExp(`"verb":"(${verbs})"`, 'g'))?.length ?? 0;
      return { reads: tally('get|list'), writes: tally('create|update|patch|delete') };
    },
  };
}

/** The admin's kubeconfig, under a name of the operator's own. */
async function operatorKubeconfig(cluster: TestCluster): Promise<string> {
  const request = { commonName: USER, organizations: ['system:masters'], usages: ['client'], lifetime: '1d' } as const;
  const { cert, key } = await issueCertificate(cluster.controlPlane.clientCa, request);
  const user = { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) };
  return writeKubeconfig(cluster, { user });
}
