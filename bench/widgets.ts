import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import controller, { Widget } from '../examples/widget.ts';
import { inParallel, Measured, quiet, type Report, requestCounts, usageOf } from './harness.ts';
import { peprStoreCrd, preparePepr } from './pepr.ts';

export type Contender = 'floor' | 'same calls' | 'evenkeel' | 'Pepr';
export interface Workload {
  count: number;
  delayMs?: number;
  bytes?: number;
}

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
  readonly #widgets: { name: string; namespace: string; uid: string; resourceVersion: string; value: string }[] = [];
  /** Of the last Widget that was created. */
  #version = 0;
  /** By name, the generation that the status describes; -1 once deleted. */
  readonly #observed = new Map<string, number>();
  readonly #processes: Measured[] = [];
  readonly #stopping = new AbortController();
  #onEvent: (() => void) | undefined;
  #deleted = 0;

  private constructor(cluster: TestCluster) {
    this.cluster = cluster;
  }

  static async start({ count, delayMs = 0, bytes = 8 }: Workload): Promise<WidgetBench> {
    const bench = new WidgetBench(await startCluster({ controllers: controller, crds: [peprStoreCrd] }));
    const value = 'x'.repeat(bytes);
    await inParallel(count, 32, async (index) => {
      const { metadata } = await bench.cluster.create(Widget, {
        metadata: { name: `w${index}`, namespace },
        spec: { value, delayMs },
      });
      const { name, uid, resourceVersion } = metadata;
      bench.#widgets.push({ name, namespace, uid, resourceVersion, value });
      bench.#version = Math.max(bench.#version, Number(resourceVersion));
    });
    void bench.#follow(String(bench.#version));
    return bench;
  }

  /** Does what a contender needs beforehand, and returns the function that starts it. */
  async prepare(contender: Contender): Promise<() => Measured> {
    const { cluster } = this;
    let start = (): Measured => startEvenkeel(cluster, 'run');
    if (contender === 'Pepr') {
      const startPepr = await preparePepr(cluster);
      start = () => startPepr('widget.mjs', { PEPR_WATCH_MODE: 'true' });
    } else if (contender !== 'evenkeel') {
      const { server, ca, token, directory } = cluster.controlPlane;
      const file = join(directory, 'bare-client.json');
      writeFileSync(file, JSON.stringify({ server, ca, token, widgets: this.#widgets, version: this.#version }));
      start = () => new Measured([join(root, `bench/${contender.replace(' ', '-')}.mjs`), file], {});
    }
    await quiet(cluster.controlPlane.apiServerPid);
    return () => this.own(start());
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

export interface ColdRun {
  seconds: number;
  cpuSeconds: number;
  valkeySeconds: number;
  apiServerSeconds: number;
  peakMiB: number;
  reads: number;
  writes: number;
}

/** From process start until every status is written. Costs are counted until the process is idle, so spare runs show. */
export async function coldRun(bench: WidgetBench, contender: Contender, start?: () => Measured): Promise<ColdRun> {
  const { cluster } = bench;
  start ??= await bench.prepare(contender);
  const totals = async (): Promise<[number, number, { reads: number; writes: number }]> => [
    usageOf(cluster.valkey.pid).cpuSeconds,
    usageOf(cluster.controlPlane.apiServerPid).cpuSeconds,
    await requestCounts(cluster, ['widgets', 'configmaps']),
  ];
  const before = await totals();
  let process!: Measured;
  const elapsed = await seconds(() => ((process = start()), bench.observed()));
  await quiet(process.pid);
  const after = await totals();
  return {
    seconds: elapsed,
    ...usageOf(process.pid),
    valkeySeconds: after[0] - before[0],
    apiServerSeconds: after[1] - before[1],
    reads: after[2].reads - before[2].reads,
    writes: after[2].writes - before[2].writes,
  };
}

/** Contenders take turns within each round, so that a drift in the machine's speed touches all alike. */
export async function eachRound(
  report: Report,
  contenders: readonly Contender[],
  measure: (contender: Contender) => Promise<void>,
): Promise<void> {
  for (let round = 0; round < report.rounds; round++) for (const contender of contenders) await measure(contender);
}
