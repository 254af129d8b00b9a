import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import controller, { Widget } from '../examples/widget.ts';
import { inParallel, Measured, quiet, type Report, requestCounts, usageOf } from './harness.ts';
import { peprStoreCrd, preparePepr } from './pepr.ts';

/** `evenkeel` is one process with both roles, and `split` one gateway with two workers. Any other name is a peer's. */
export type Contender = 'floor' | 'evenkeel' | 'split' | 'Pepr' | (string & {});

/** The processes of a contender. */
export type Started = Measured[];
export interface Workload {
  count: number;
  delayMs?: number;
  bytes?: number;
  /** Which controller evenkeel runs, and what a peer is told in BENCH_JOB. */
  job?: keyof typeof MODULES;
}

const MODULES = { widget: 'examples/widget.ts', pool: 'bench/pool-controller.ts' };

export const namespace = 'default';
const root = join(import.meta.dirname, '..');

export function startEvenkeel(
  cluster: TestCluster,
  command: string,
  module = 'examples/widget.ts',
  flags: readonly string[] = [],
  variables: NodeJS.ProcessEnv = {},
): Measured {
  const env = { KUBECONFIG: cluster.controlPlane.kubeconfig, REDIS_URL: cluster.valkey.url, ...variables };
  return new Measured([join(root, 'dist/evenkeel.js'), command, join(root, module), '--port', '0', ...flags], env);
}

/** A fresh sandbox that holds some Widgets, with a watch that times their status from outside. */
export class WidgetBench implements AsyncDisposable {
  readonly cluster: TestCluster;
  readonly #widgets: { name: string; namespace: string; uid: string; value: string }[] = [];
  /** Of the last Widget that was created. */
  #version = 0;
  /** By name, the generation that the status describes; -1 once deleted. */
  readonly #observed = new Map<string, number>();
  readonly #job: keyof typeof MODULES;
  readonly #processes: Measured[] = [];
  readonly #stopping = new AbortController();
  #onEvent: (() => void) | undefined;
  #deleted = 0;

  private constructor(cluster: TestCluster, job: keyof typeof MODULES) {
    this.cluster = cluster;
    this.#job = job;
  }

  static async start({ count, delayMs = 0, bytes = 8, job = 'widget' }: Workload): Promise<WidgetBench> {
    const bench = new WidgetBench(await startCluster({ controllers: controller, crds: [peprStoreCrd] }), job);
    const value = 'x'.repeat(bytes);
    await inParallel(count, 32, async (index) => {
      const { metadata } = await bench.cluster.create(Widget, {
        metadata: { name: `w${index}`, namespace },
        spec: { value, delayMs },
      });
      const { name, uid, resourceVersion } = metadata;
      bench.#widgets.push({ name, namespace, uid, value });
      bench.#version = Math.max(bench.#version, Number(resourceVersion));
    });
    void bench.#follow(String(bench.#version));
    return bench;
  }

  /** Does what a contender needs beforehand, and returns the function that starts it. */
  async prepare(contender: Contender, peers?: Report['peers']): Promise<() => Started> {
    const { cluster } = this;
    const { server, ca, token, directory, kubeconfig, apiServerPid } = cluster.controlPlane;
    const roles = contender === 'split' ? ['gateway', 'worker', 'worker'] : ['run'];
    const command = peers?.get(contender);
    let start = (): Started => roles.map((role) => startEvenkeel(cluster, role, MODULES[this.#job]));
    if (command) {
      // With `exec`, the process that is measured is the peer and not a shell.
      start = () => [
        new Measured(['-c', `exec ${command}`], { KUBECONFIG: kubeconfig, BENCH_JOB: this.#job }, '/bin/sh'),
      ];
    } else if (contender === 'Pepr') {
      const startPepr = await preparePepr(cluster);
      start = () => [startPepr('widget.mjs', { PEPR_WATCH_MODE: 'true' })];
    } else if (contender === 'floor') {
      const file = join(directory, 'floor.json');
      writeFileSync(file, JSON.stringify({ server, ca, token, widgets: this.#widgets }));
      start = () => [new Measured([join(root, 'bench/floor.mjs'), file], {})];
    }
    await quiet(apiServerPid);
    return () => start().map((process) => this.own(process));
  }

  own(process: Measured): Measured {
    this.#processes.push(process);
    return process;
  }

  observed(count: number = this.#widgets.length): Promise<void> {
    return this.#until(() => this.#observed.size >= count);
  }

  allDeleted(): Promise<void> {
    return this.#until(() => this.#deleted === this.#widgets.length);
  }

  /** Edits a Widget, and returns a function that waits until its status has caught up. */
  async edit(index: number): Promise<() => Promise<void>> {
    const name = `w${index}`;
    const { metadata } = await this.cluster.patch(
      Widget,
      { name, namespace },
      { spec: { value: String(Math.random()) } },
    );
    return () => this.#until(() => this.#observed.get(name) === metadata.generation);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#processes.map((process) => process.stop()));
    await this.cluster.stop();
  }

  #until(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.#onEvent = () => condition() && resolve();
      this.#onEvent();
    });
  }

  async #follow(version: string): Promise<void> {
    const { signal } = this.#stopping;
    const kube = this.cluster.kube.with({ guard: { signal } });
    try {
      for (;;) {
        for await (const { type, object } of await kube.watch(Widget, {}, version, 3600)) {
          const { metadata, status } = object as KubeObject<{ status?: { observedGeneration?: number } }>;
          version = metadata.resourceVersion;
          if (type === 'DELETED') this.#deleted++;
          else if (status?.observedGeneration) this.#observed.set(metadata.name, status.observedGeneration);
          this.#onEvent?.();
        }
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

export interface Costs {
  seconds: number;
  cpuSeconds: number;
  valkeySeconds: number;
  /** Of the API server and etcd. */
  serverSeconds: number;
  peakMiB: number;
  reads: number;
  writes: number;
}

/** Times `work`. Its costs are counted until the processes are idle, so that spare runs show. `started` may grow during it. */
export async function costsOf(
  { cluster }: WidgetBench,
  started: Started,
  work: () => Promise<unknown>,
): Promise<Costs> {
  const pids = (): number[] => started.map(({ pid }) => pid);
  const { apiServerPid, etcdPid } = cluster.controlPlane;
  const counts = (): ReturnType<typeof requestCounts> =>
    requestCounts(cluster, ['widgets', 'configmaps', 'secrets', 'serviceaccounts']);
  const cpu = (): number[] =>
    [pids(), [cluster.valkey.pid], [apiServerPid, etcdPid]].map((some) => usageOf(...some).cpuSeconds);
  const [countsBefore, cpuBefore] = [await counts(), cpu()];
  const elapsed = await seconds(work);
  await quiet(...pids());
  const [cpuSeconds = 0, valkeySeconds = 0, serverSeconds = 0] = cpu().map((used, index) => used - cpuBefore[index]!);
  const { reads, writes } = await counts();
  const requests = { reads: reads - countsBefore.reads, writes: writes - countsBefore.writes };
  return {
    seconds: elapsed,
    cpuSeconds,
    valkeySeconds,
    serverSeconds,
    peakMiB: usageOf(...pids()).peakMiB,
    ...requests,
  };
}

/** From process start until every status is written. */
export async function coldRun(bench: WidgetBench, start: () => Started): Promise<Costs & { started: Started }> {
  const started: Started = [];
  return { ...(await costsOf(bench, started, () => (started.push(...start()), bench.observed()))), started };
}

/** Contenders take turns within each round, so that a drift in the machine's speed touches all alike. Peers join any contest. */
export async function eachRound(
  report: Report,
  contenders: readonly Contender[],
  measure: (contender: Contender) => Promise<void>,
): Promise<void> {
  const all = [...contenders, ...(contenders.length > 1 ? report.peers.keys() : [])];
  for (let round = 0; round < report.rounds; round++) for (const contender of all) await measure(contender);
}
