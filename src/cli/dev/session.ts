import type { DemoContext, PrepareDemo } from '../../testing/demo/demo.ts';
import { type Stage, startStage } from '../../testing/demo/stage.ts';
import { Access } from '../../engine/http/auth.ts';
import { messageOf } from '../../model/resource/errors.ts';
import { CodeThread } from './code-thread.ts';
import { anyWrittenSince, FileWatcher } from './file-watcher.ts';
import { writeKubectlScript } from './kubectl-script.ts';
import type { Launch, Ports } from './messages.ts';
import { applySample, SampleFiles } from './samples.ts';
import { showActivity, showNotice, showProblem } from './screen.ts';
import { welcome } from './welcome.ts';

export interface DevOptions extends Pick<DemoContext, 'cloud'> {
  /** Built-in names and paths of modules. */
  names: readonly string[];
  demos: readonly PrepareDemo[];
  samples: readonly string[];
  port: number;
  /** Whether any free port may stand in for `port`. */
  anyPort: boolean;
}

const KUBECONFIG_PATH = '.evenkeel/kubeconfig';

/** A sandbox that stays up, under controllers that are replaced whenever one of their files is saved. */
export class DevSession {
  readonly #options: DevOptions;
  readonly #access = new Access(process.env);
  readonly #samples: SampleFiles;
  readonly #imports = new Set<string>();
  readonly #watcher = new FileWatcher(() => this.#saved());
  readonly #stopping = new AbortController();
  #stage: Promise<Stage> | undefined;
  #ports: Ports;
  #running: CodeThread | undefined;
  /** The thread that is loading, or else one that has the engine in memory and waits for the next save. */
  #next: CodeThread | undefined;
  #loading = false;
  #revision = 0;
  #busy = true;
  #outdated = false;
  #readAt = Date.now();
  #lastActivityAt = 0;

  constructor(options: DevOptions) {
    this.#options = options;
    this.#samples = new SampleFiles(options.samples);
    this.#ports = { http: options.port, webhook: 0 };
  }

  /** Rejects with a `SetupError` if the code, its settings or the samples are unusable from the outset. */
  async start(): Promise<void> {
    const { names, demos, cloud } = this.#options;
    const thread = (this.#next = this.#newThread());
    const [{ crds }] = await Promise.all([thread.order({ type: 'load', names }), this.#samples.read()]);
    this.#stopping.signal.throwIfAborted();
    this.#watch();
    thread.warmUp();
    showNotice('Starting the sandbox');
    const stage = await (this.#stage = startStage({
      demos,
      cloud,
      controllers: [],
      projectCrds: [...crds, ...this.#samples.crds],
      kubeconfigPath: KUBECONFIG_PATH,
    }));
    this.#stopping.signal.throwIfAborted();
    const kubectl = await writeKubectlScript(stage.cluster.controlPlane.kubeconfig);
    const url = await this.#handOver(thread, stage);
    await stage.cluster.webhooksInForce();
    for (const sample of stage.demos.flatMap((demo) => demo.samples)) await applySample(stage.cluster.kube, sample);
    await this.#applySamples(stage);
    this.#finished();
    await welcome({
      stage,
      kubectl,
      dashboard: this.#access.signInLink(url),
      crds: this.#imports.size > 0 ? crds : [],
      lastActivityAt: () => this.#lastActivityAt,
      signal: this.#stopping.signal,
    });
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#watcher[Symbol.dispose]();
    await Promise.all([this.#running?.stop(), this.#next?.stop()]);
    // A stage that failed to start has cleaned up, and `start` reports why.
    await (await this.#stage?.catch(() => undefined))?.stop();
  }

  #saved(): void {
    this.#outdated = true;
    // Code that hangs as it loads must not keep its correction waiting.
    if (this.#loading) void this.#next?.stop();
    if (this.#busy) return;
    this.#busy = true;
    this.#outdated = false;
    this.#readAt = Date.now();
    void this.#reload().finally(() => this.#finished());
  }

  #finished(): void {
    this.#busy = false;
    if (this.#stopping.signal.aborted) return;
    this.#watch();
    if (this.#imports.size > 0 || this.#samples.paths.length > 0) this.#next ??= this.#newThread().warmUp();
    // A file that this code was the first to import has had no watch until now.
    if (this.#outdated || anyWrittenSince(this.#imports, this.#readAt)) this.#saved();
  }

  /** The running code is stopped only when all that can be checked of the new code has been. */
  async #reload(): Promise<void> {
    const stage = (await this.#stage)!;
    const thread = (this.#next ??= this.#newThread());
    try {
      this.#loading = true;
      const loading = thread.order({ type: 'load', names: this.#options.names }).finally(() => (this.#loading = false));
      const [{ crds }] = await Promise.all([loading, this.#samples.read()]);
      await thread.order({ type: 'check', env: this.#environment(stage) });
      await stage.updateCrds([...crds, ...this.#samples.crds]);
      showNotice('Reloading');
      await this.#handOver(thread, stage);
      if (this.#samples.pending) await stage.cluster.webhooksInForce();
      await this.#applySamples(stage);
    } catch (error) {
      this.#next = undefined;
      await thread.stop();
      if (this.#stopping.signal.aborted || this.#outdated) return;
      showProblem(messageOf(error));
      showNotice(
        `The cluster is still up${this.#running ? ', with the last code that loaded' : ''}. Save to try again`,
      );
    }
  }

  async #handOver(thread: CodeThread, stage: Stage): Promise<string> {
    await this.#running?.stop();
    this.#running = undefined;
    const { url, ports } = await thread.order({
      type: 'start',
      env: this.#environment(stage),
      redis: { url: stage.cluster.valkey.url, prefix: 'evenkeel' },
      ports: this.#ports,
      anyPort: this.#options.anyPort,
      revision: this.#revision++,
    });
    this.#running = thread;
    this.#next = undefined;
    this.#ports = ports;
    return url;
  }

  /** The connections are there for handlers that make a client of their own, which must not reach a real cluster. */
  #environment({ settings, cluster }: Stage): Launch['env'] {
    return {
      ...Object.fromEntries(Object.entries(settings).filter(([variable]) => !process.env[variable])),
      KUBECONFIG: cluster.controlPlane.kubeconfig,
      REDIS_URL: cluster.valkey.url,
      EVENKEEL_TOKEN: this.#access.token,
    };
  }

  async #applySamples({ cluster }: Stage): Promise<void> {
    for (const refusal of await this.#samples.apply(cluster.kube)) showProblem(refusal);
  }

  #watch(): void {
    this.#watcher.watch([...this.#imports, ...this.#samples.paths]);
  }

  #newThread(): CodeThread {
    return new CodeThread({
      imported: (path) => void this.#imports.add(path),
      activity: (activity) => {
        this.#lastActivityAt = performance.now();
        showActivity(activity);
      },
      crashed: (message) => {
        this.#running = undefined;
        showProblem(message);
        showNotice('The cluster is still up, with no controller. Save to try again');
      },
    });
  }
}
