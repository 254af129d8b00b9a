// One Helm release on the cluster of cluster.ts, in a namespace that it shares with somebody else.
import assert from 'node:assert/strict';
import { ConfigMap, Deployment, Namespace, StatefulSet } from '../../src/model/resource/builtin.ts';
import { findTool } from '../../src/toolkit/programs/tools.ts';
import { apply, kube, kubectl, pipeTo, podsIn, report, settled } from './cluster.ts';

const helmPath = await findTool('helm');
const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };
const CLUSTER_WIDE = 'clusterroles,clusterrolebindings,mutatingwebhookconfigurations,validatingwebhookconfigurations';

export type Release = Awaited<ReturnType<typeof releaseOf>>;

/** `defaults` are the values of every install and upgrade. */
export async function releaseOf(name: string, chart: string, defaults: object = {}) {
  const namespace = `helm-${name}`;
  const labels = { 'app.kubernetes.io/instance': name };
  const neighbour = { name: 'neighbour', namespace };
  await apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels: RESTRICTED } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: neighbour },
  ]);
  const namespaceLabels = async () => (await kube.get(Namespace, { name: namespace }))!.metadata.labels;
  const labelsBefore = await namespaceLabels();

  const helm = (args: string[], values = {}) =>
    pipeTo(JSON.stringify({ ...defaults, ...values }), helmPath, ...args, `--namespace=${namespace}`);
  const explained = async (error: Error) => assert.fail(`${error.message}\n${await report(namespace)}`);
  const pods = async (part?: string) =>
    (await podsIn(namespace, { ...labels, ...(part && { 'app.kubernetes.io/component': part }) })).filter(
      ({ metadata }) => metadata.ownerReferences[0].kind !== 'Job',
    );

  function rolledOut() {
    return settled(namespace, async () => {
      const workloads: any[] = [
        ...(await kube.list(Deployment, { namespace })),
        ...(await kube.list(StatefulSet, { namespace })),
      ];
      const behind = workloads.find(
        ({ metadata, spec, status }) =>
          status.observedGeneration !== metadata.generation ||
          ['replicas', 'updatedReplicas', 'readyReplicas'].some((count) => (status[count] ?? 0) !== spec.replicas),
      );
      const late = behind ?? (await pods()).find(({ metadata }) => metadata.deletionTimestamp);
      return late && `${late.metadata.name} has not rolled out`;
    });
  }

  return {
    name,
    namespace,
    helm,
    pods,
    rolledOut,

    async install(values: object = {}) {
      await helm(['lint', '--strict', chart, '--values=-'], values);
      await helm(['install', name, chart, '--values=-'], values).catch(explained);
      await rolledOut();
    },

    async upgrade(values: object, to = chart) {
      await helm(['upgrade', name, to, '--values=-'], values).catch(explained);
      await rolledOut();
    },

    /** Fails if the gateways have changed a field that the chart sets. */
    async assertNoDrift() {
      const manifest = await helm(['get', 'manifest', name]);
      const flags = ['--server-side', '--field-manager=helm', '--force-conflicts', '--filename=-'];
      // Helm adds two annotations to what it applies, and kubectl exits with 1 if there is any difference.
      const difference = await pipeTo(manifest, 'kubectl', 'diff', ...flags).catch((error) =>
        error.code === 1 ? error.stdout : Promise.reject(error),
      );
      const lines = difference.split('\n').filter((line) => /^[+-] /.test(line));
      assert.deepEqual(
        lines.filter((line) => !/meta\.helm\.sh|annotations:|generation:/.test(line)),
        [],
      );
    },

    async uninstall() {
      await helm(['uninstall', name]).catch(explained);
      await settled(namespace, async () => (await pods()).length > 0 && 'Pods are left');
      // Only now can no gateway register its webhooks again.
      const left = (await kubectl('get', CLUSTER_WIDE, '--output=name')).split('\n');
      assert.deepEqual(
        left.filter((each) => each.includes(namespace)),
        [],
      );
      assert(await kube.get(ConfigMap, neighbour));
      assert.deepEqual(await namespaceLabels(), labelsBefore);
    },

    removeNamespace: () => kubectl('delete', 'namespace', namespace, '--wait=false'),

    /** The working set of its pods, as the kubelet reports it to `kubectl top`. */
    async memory() {
      const own = await pods();
      const used = new Map<string, number>();
      for (const node of new Set(own.map(({ spec }) => spec.nodeName))) {
        const summary = JSON.parse(await kubectl('get', `--raw=/api/v1/nodes/${node}/proxy/stats/summary`));
        for (const { podRef, memory } of summary.pods) used.set(podRef.uid, memory?.workingSetBytes / 2 ** 20);
      }
      const total = Math.round(own.reduce((sum, { metadata }) => sum + used.get(metadata.uid)!, 0));
      const each = own.map(({ metadata }) => `${metadata.name} ${Math.round(used.get(metadata.uid)!)}`);
      return `${total} MiB (${each.join(', ')})`;
    },
  };
}
