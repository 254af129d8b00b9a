// The cluster of the end-to-end checks, which may be any whose nodes run containers. They install and delete CRDs, so it
// must be one to throw away. Only its API server has to be in reach, and kubectl on PATH.
//
//   E2E_KUBECONFIG   its kubeconfig. KUBECONFIG is never read, so that nobody's own cluster is met by accident
//   E2E_BUILD        a shell command that builds the folder $2 as the image $1, and loads or pushes it for the nodes
//   E2E_REGISTRY     what the images' names start with. Default: localhost
//
// `scripts/real-cluster.sh test DIR COMMAND...` sets them for its node, and .github/workflows/ci.yml for kind.
import assert from 'node:assert/strict';
import { KubeClient } from '../../src/kube/client.ts';
import { Deployment, Pod } from '../../src/model/resource/builtin.ts';
import { until } from '../../src/testing/wait.ts';
import { run } from '../ship/yaml.ts';

const { E2E_KUBECONFIG, E2E_BUILD, E2E_REGISTRY = 'localhost' } = process.env;
assert(E2E_KUBECONFIG && E2E_BUILD, 'Set E2E_KUBECONFIG and E2E_BUILD, as test/node/cluster.ts describes.');
// For kubectl, helm and whatever else a check starts.
process.env.KUBECONFIG = E2E_KUBECONFIG;

export const kube = await KubeClient.connect(E2E_KUBECONFIG);

/** Runs a program with this on its standard input, and returns what it printed. */
export async function pipeTo(input: string, program: string, ...args: string[]) {
  const running = run(program, args);
  // A program that fails before it has read everything says why itself.
  running.child.stdin!.on('error', () => {}).end(input);
  return (await running).stdout;
}

export const kubectl = (...args: string[]) => pipeTo('', 'kubectl', ...args);

/** A server-side apply of YAML, or of objects. */
export function apply(what: string | object[], ...flags: string[]) {
  const text = typeof what === 'string' ? what : JSON.stringify({ apiVersion: 'v1', kind: 'List', items: what });
  return pipeTo(text, 'kubectl', 'apply', '--server-side', '--filename=-', ...flags);
}

/** Returns the image's full name. Its tag is new each time, so no node can run an earlier build in its place. */
export async function buildImage(name: string, folder: string) {
  const image = `${E2E_REGISTRY}/${name}:e2e-${Date.now().toString(36)}`;
  await step(`Build ${image}`, () => run('sh', ['-c', E2E_BUILD!, 'build', image, folder]));
  return image;
}

/** Prints the name and the time that it took, with the note that `work` returns if that is text. */
export async function step(name: string, work: () => Promise<unknown>) {
  const began = performance.now();
  const note = await work().catch((error) => {
    console.log(`FAILED ${name}`);
    throw error;
  });
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log(`ok ${name} (${seconds} s)${typeof note === 'string' ? `: ${note}` : ''}`);
}

/** Waits until `problem` returns nothing. If it never does, the error has its last answer, and the namespace's state. */
export async function settled(namespace: string, problem: () => Promise<unknown>, timeoutMs = 180_000) {
  let last;
  const explain = async () => `${String(last)}\n${await report(namespace)}`;
  await until(async () => !(last = await problem()), explain, { timeoutMs });
}

export const podsIn = (namespace: string, labels = {}): Promise<any[]> => kube.list(Pod, { namespace, labels });

/** Waits until every Deployment in the namespace has only ready pods of its latest template, and no pod is stopping. */
export function rolledOut(namespace: string) {
  return settled(namespace, async () => {
    const deployments: any[] = await kube.list(Deployment, { namespace });
    if (deployments.length === 0) return 'There is no Deployment';
    const behind = deployments.find(
      ({ metadata, spec, status }) =>
        status.observedGeneration !== metadata.generation ||
        ['replicas', 'updatedReplicas', 'availableReplicas'].some((count) => (status[count] ?? 0) !== spec.replicas),
    );
    if (behind) return `${behind.metadata.name} has not rolled out`;
    const stopping = (await podsIn(namespace)).find(({ metadata }) => metadata.deletionTimestamp);
    return stopping && `${stopping.metadata.name} has not stopped`;
  });
}

export async function assertNoRestart(namespace: string) {
  const restarted = (await podsIn(namespace)).flatMap(({ metadata, status }) =>
    [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]
      .filter(({ restartCount }) => restartCount > 0)
      .map(({ name, lastState }) => `${metadata.name}/${name}: ${JSON.stringify(lastState)}`),
  );
  if (restarted.length > 0) assert.fail(`Restarted: ${restarted.join('\n')}\n${await report(namespace)}`);
}

/** The namespace's pods, their warnings and the ends of their logs. */
export async function report(namespace: string) {
  const pods = await podsIn(namespace);
  const commands = [
    ['get', 'pods', '--output=wide'],
    ['get', 'events', '--field-selector=type=Warning'],
    ...pods.map(({ metadata }) => ['logs', metadata.name, '--all-containers', '--prefix', '--tail=15']),
  ];
  const outputs = commands.map((args) => kubectl(...args, `--namespace=${namespace}`).catch(String));
  return (await Promise.all(outputs)).join('\n');
}
