// Plays the kubelet for an install: starts its containers as processes on loopback, and puts them behind its Service.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type StageOptions, startStage } from '../../src/testing/demo/stage.ts';
import { Deployment, Secret } from '../../src/model/resource/builtin.ts';
import { defineKind } from '../../src/model/resource/kind.ts';
import { onFreePort } from '../../src/toolkit/programs/ports.ts';
import { Program } from '../../src/toolkit/programs/program.ts';
import { createScratchFolder } from '../../src/toolkit/programs/scratch-folder.ts';
import { findTool } from '../../src/toolkit/programs/tools.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { writeKubeconfig } from '../support/kubeconfig.ts';

const EndpointSlice = defineKind({ apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' });

export type Site = Awaited<ReturnType<typeof startSite>>;
export type Pods = Awaited<ReturnType<Site['start']>>;

export async function startSite(options: Pick<StageOptions, 'demos'>) {
  const cleanup = new AsyncDisposableStack();
  const folder = cleanup.adopt(await createScratchFolder(), (made) => made.remove()).path;
  const apiServerArgs = await auditing(folder);
  const stage = await startStage({ ...options, controllers: [], apiServerArgs });
  cleanup.defer(() => stage.stop());
  const { cluster } = stage;

  async function secretValue(namespace: string, { name, key }) {
    return atob((await cluster.get(Secret, { name, namespace }))!.data![key]!);
  }

  /** The stored Deployment's container, with its variables looked up and expanded. */
  async function containerOf(namespace: string, part: string, list: 'containers' | 'initContainers' = 'containers') {
    const pod = (await cluster.get(Deployment, { name: `evenkeel-${part}`, namespace }))!.spec!.template.spec!;
    const container = pod[list]![0]!;
    const env: Record<string, string> = {};
    const expand = (text: string) =>
      text.replaceAll(/\$\$|\$\((\w+)\)/g, (all, name) => (name ? (env[name] ?? all) : '$'));
    for (const { name, value, valueFrom } of container.env!) {
      const field = valueFrom?.fieldRef?.fieldPath;
      if (field) env[name] = field === 'metadata.namespace' ? namespace : `evenkeel-${part}-simulated`;
      else env[name] = valueFrom ? await secretValue(namespace, valueFrom.secretKeyRef as any) : expand(value!);
    }
    if (pod.serviceAccountName) {
      const { stdout } = await cluster.controlPlane.kubectl([
        'create',
        'token',
        pod.serviceAccountName,
        '-n',
        namespace,
      ]);
      env.KUBECONFIG = writeKubeconfig(cluster, { user: { token: stdout.trim() } });
    }
    return { container, env, args: container.args!.map(expand) };
  }

  async function start(namespace: string) {
    const init = await containerOf(namespace, 'gateway', 'initContainers');
    // As the two replicas do, at the same time.
    for (const replica of [1, 2].map(() => new EngineProcess(init.args, init.env))) {
      expect(await replica.exited, replica.output).toBe(0);
    }

    const [valkey, gateway, worker] = await Promise.all(
      ['valkey', 'gateway', 'worker'].map((part) => containerOf(namespace, part)),
    );
    const valkeyPath = await findTool(valkey!.container.command![0] as 'valkey-server');
    const [valkeyProgram, valkeyPort] = await onFreePort(async (port) => {
      const args = [...valkey!.args, '--port', String(port), '--bind', '127.0.0.1'];
      const program = new Program(valkeyPath, args, { cwd: folder, env: { LC_ALL: 'C' } });
      await program.waitUntil(() => program.log.includes('Ready to accept connections'), 2);
      return [cleanup.adopt(program, () => program.stop()), port] as const;
    });
    const redisUrl = worker!.env.REDIS_URL!.replace('@evenkeel-valkey:6379', `@127.0.0.1:${valkeyPort}`);
    function spawn({ args, env }, ...more: string[]) {
      const child = new EngineProcess([...args, '--host=127.0.0.1', '--port=0', ...more], {
        ...env,
        REDIS_URL: redisUrl,
      });
      return cleanup.adopt(child, () => child.stop('SIGKILL').then(() => undefined));
    }

    const [started, port] = await onFreePort(
      async (free) => [await spawn(gateway!, `--webhook-port=${free}`).ready(), free] as const,
    );
    await cluster.create(EndpointSlice, {
      metadata: { name: 'gateway', namespace, labels: { 'kubernetes.io/service-name': 'evenkeel-gateway' } },
      // An IPv4 slice may not point at loopback.
      addressType: 'FQDN',
      endpoints: [{ addresses: ['127.0.0.1'] }],
      ports: [{ name: 'webhooks', port }],
    });
    return {
      gateway: started,
      readinessPath: gateway!.container.readinessProbe!.httpGet!.path!,
      valkey: valkeyProgram,
      redis: { url: redisUrl, prefix: worker!.env.REDIS_PREFIX! },
      startWorker: (...more: string[]) => spawn(worker!, ...more),
    };
  }

  return {
    ...stage,
    start,
    secretValue,
    stop: () => cleanup.disposeAsync(),

    /** Fails on a warning too, which is how the API server objects to a Deployment's pod security. */
    async apply(yaml: string) {
      const { stderr, exitCode } = await cluster.controlPlane.kubectl(['apply', '--server-side', '-f', '-'], yaml);
      // kubectl's own log lines, as about an APIService that another test has left unserved, are no warnings.
      expect({ warnings: stderr.match(/^Warning:.*/gm), exitCode }, stderr).toEqual({ warnings: null, exitCode: 0 });
    },

    /** What the accounts of this namespace have asked of the API server, as its audit log has it. */
    async requestsFrom(namespace: string) {
      const lines = (await readFile(join(folder, 'audit.log'), 'utf8')).split('\n').slice(0, -1);
      return lines
        .filter((line) => line.includes(`"username":"system:serviceaccount:${namespace}:`))
        .map((line) => JSON.parse(line))
        .map(({ user, verb, requestURI, responseStatus }) => ({
          by: user.username.split(':').at(-1),
          what: `${verb} ${requestURI}`,
          code: responseStatus?.code,
          message: responseStatus?.message,
        }));
    },
  };
}

async function auditing(folder: string) {
  const rules = [{ level: 'Metadata', userGroups: ['system:serviceaccounts'] }];
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules };
  await writeFile(join(folder, 'audit.json'), JSON.stringify(policy));
  return [`--audit-policy-file=${join(folder, 'audit.json')}`, `--audit-log-path=${join(folder, 'audit.log')}`];
}
