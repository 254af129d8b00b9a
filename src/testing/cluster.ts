import { type Controller, isQueued } from '../model/controller/controller.ts';
import { KubeClient } from '../kube/client.ts';
import { crdsOf, lastOfEachName } from '../engine/manifests/crds.ts';
import { RedisConnection } from '../queue/connection.ts';
import { WorkQueue } from '../queue/work-queue.ts';
import type { Cause, RunRecord } from '../queue/records.ts';
import { findCondition } from '../model/resource/conditions.ts';
import { type Duration, toMilliseconds } from '../model/resource/duration.ts';
import { SetupError } from '../model/resource/errors.ts';
import { type Kind, type ObjectOf, refOf } from '../model/resource/kind.ts';
import { keyOf, type KubeObject } from '../model/resource/object.ts';
import type { StandardStatus } from '../model/resource/resource.ts';
import { toYaml } from '../toolkit/yaml.ts';
import type { InternalOptions } from '../engine/config.ts';
import { createInternalEngine } from '../engine/create-engine.ts';
import type { Engine } from '../engine/engine.ts';
import { createLogger } from '../engine/logger.ts';
import type { EngineOptions, WebhookOptions } from '../engine/public-types.ts';
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from './sandbox/control-plane.ts';
import { type KubeletOptions, SimulatedKubelet } from './sandbox/kubelet.ts';
import { startValkey, type Valkey } from '../toolkit/programs/valkey.ts';
import { TestClock } from './clock.ts';
import { ClusterObjects, type Named, nameOf } from './objects.ts';
import { type Command, EngineProcess } from './process.ts';
import { limitedKubeconfig } from './rights.ts';
import { until, type WaitOptions } from './wait.ts';
import { loopbackWebhooks, removeWebhooks, webhooksInForce } from './webhooks.ts';

export interface ClusterOptions extends ControlPlaneOptions {
  /** Their CRDs are installed, except where `crds` has one of the same name. */
  controllers: Controller | readonly Controller[];
}

export interface RunOptions extends Partial<Omit<EngineOptions, 'webhooks'>> {
  /** @internal */
  onRun?: InternalOptions['onRun'];
  /** Turns the webhooks on, and waits until the API server calls them. They stay registered until `removeWebhooks`. */
  webhooks?: boolean | WebhookOptions;
}

type WithStatus = KubeObject<{ status?: StandardStatus }>;
const PREFIX = 'evenkeel';

/** Starts a real API server, with garbage collection, and a Valkey. No controller runs until `run` or `spawn`. */
export async function startCluster({
  controllers: given,
  crds = [],
  ...options
}: ClusterOptions): Promise<TestCluster> {
  const controllers = [given].flat();
  const [controlPlane, valkey] = await Promise.all([
    startControlPlane({ ...options, crds: lastOfEachName([...crdsOf(controllers), ...crds]) }),
    startValkey(),
  ]);
  const redis = new RedisConnection({ url: valkey.url, prefix: PREFIX }, await createLogger({ level: 'silent' }));
  return new TestCluster(controlPlane, valkey, await KubeClient.connect(controlPlane.kubeconfig), redis, controllers);
}

export class TestCluster extends ClusterObjects {
  readonly controlPlane: ControlPlane;
  readonly valkey: Valkey;
  /** @internal */
  readonly redis: RedisConnection;
  /** The log lines of every engine started by `run`. */
  readonly logs: string[] = [];
  readonly #controllers: readonly Controller[];
  readonly #queues: Map<Controller, WorkQueue>;
  readonly #stops: (() => Promise<unknown>)[] = [];
  readonly #engines: Engine[] = [];
  readonly #processes: EngineProcess[] = [];
  readonly #clock: TestClock;
  #revision = 0;

  /** @internal */
  constructor(
    controlPlane: ControlPlane,
    valkey: Valkey,
    kube: KubeClient,
    redis: RedisConnection,
    controllers: readonly Controller[],
  ) {
    super(kube);
    this.controlPlane = controlPlane;
    this.valkey = valkey;
    this.redis = redis;
    this.#controllers = controllers;
    this.#queues = new Map(
      controllers.filter(isQueued).map((controller) => [controller, new WorkQueue(redis, controller)]),
    );
    this.#clock = new TestClock({ kube, queues: [...this.#queues.values()], engines: this.#engines });
  }

  /**
   * Runs a gateway and a worker inside the test's process. `env` holds the controllers' settings. They have the rights
   * that `evenkeel manifests` would give them, unless `kubeconfig` names another user.
   */
  async run({ webhooks, ...options }: RunOptions = {}): Promise<Engine> {
    // Each is a later release than the one before, so that a test can go back to earlier settings.
    const env = { EVENKEEL_REVISION: String(++this.#revision), ...options.env };
    const engine = createInternalEngine({
      controllers: this.#controllers,
      codeVersion: 'test',
      redis: { url: this.valkey.url, prefix: PREFIX },
      // A test may stop at a breakpoint, or share a busy machine.
      lease: '30s',
      shutdownGrace: 0,
      now: this.#clock.now,
      log: await createLogger({ level: 'debug', destination: { write: (line) => void this.logs.push(line) } }),
      webhooks: webhooksFor(webhooks),
      ...options,
      kubeconfig: options.kubeconfig ?? (await this.kubeconfigFor({ ...options, webhooks })),
      env,
    });
    this.#engines.push(engine);
    this.#stops.push(() => engine.stop());
    await engine.start();
    if (webhooks) await this.webhooksInForce();
    return engine;
  }

  /** The path of a kubeconfig with only the rights that `run` would have with these options, such as for `spawn`. */
  kubeconfigFor({ controllers = this.#controllers, webhooks, ...options }: RunOptions = {}): Promise<string> {
    const install = { ...options, controllers: [controllers].flat(), webhooks: webhooksFor(webhooks) };
    return limitedKubeconfig(this.controlPlane, this.kube, install);
  }

  /** Waits until the API server acts on the webhook configurations that it holds, such as those of a `spawn`. */
  webhooksInForce(): Promise<void> {
    return webhooksInForce(this.kube);
  }

  /** Unregisters every engine's webhooks. Stop the engines first, or they register again. */
  removeWebhooks(): Promise<void> {
    return removeWebhooks(this.kube);
  }

  /** Starts the real command against this cluster. `args` are the controllers' names or paths, and flags. */
  spawn(command: Command, args: readonly string[], env: NodeJS.ProcessEnv = {}): EngineProcess {
    const connections = { KUBECONFIG: this.controlPlane.kubeconfig, REDIS_URL: this.valkey.url };
    const child = new EngineProcess([command, '--port', '0', ...args], { ...connections, ...env });
    this.#processes.push(child);
    this.#stops.push(() => child.stop('SIGKILL'));
    return child;
  }

  /** Starts a simulated kubelet, without which pods stay pending and no Deployment becomes available. */
  kubelet(options?: KubeletOptions): SimulatedKubelet {
    const kubelet = new SimulatedKubelet(this.kube, options, this.#clock.now);
    this.#stops.push(() => kubelet.stop());
    return kubelet;
  }

  /** Waits until the object exists and passes `test`. A failure prints the object and its recent runs. */
  waitFor<K extends Kind>(
    kind: K,
    target: Named,
    test: (object: ObjectOf<K>) => unknown = () => true,
    options?: WaitOptions,
  ): Promise<ObjectOf<K>> {
    const probe = async (): Promise<ObjectOf<K> | false> => {
      const object = await this.get(kind, target);
      return object !== undefined && Boolean(await test(object)) && object;
    };
    return until(probe, () => this.describe(kind, target), options);
  }

  /** Waits until `Ready` is `True`, or has the given reason, for the object's current generation. */
  ready<K extends Kind>(
    kind: K,
    target: Named,
    { reason, ...options }: WaitOptions & { reason?: string } = {},
  ): Promise<ObjectOf<K>> {
    return this.waitFor(
      kind,
      target,
      (object: WithStatus) => {
        const ready = findCondition(object, 'Ready');
        return isObserved(object) && (reason ? ready?.reason === reason : ready?.status === 'True');
      },
      options,
    );
  }

  /** Waits until the object's current generation has been run, and no further run of it is queued or under way. */
  settled<K extends Kind>(kind: K, target: Named, options?: WaitOptions): Promise<ObjectOf<K>> {
    return this.waitFor(
      kind,
      target,
      async (object: WithStatus) => {
        const runs = await this.runs(kind, target);
        const { queued, runningSince } = await this.queue(kind).inspect.stateOf(keyOf(object.metadata));
        if (runs.length === 0 || !isObserved(object) || queued || runningSince) return false;
        return (await this.get(kind, target))?.metadata.resourceVersion === object.metadata.resourceVersion;
      },
      options,
    );
  }

  async gone(kind: Kind, target: Named, options?: WaitOptions): Promise<void> {
    await until(
      async () => !(await this.get(kind, target)),
      () => this.describe(kind, target),
      options,
    );
  }

  /** Runs the object now, as if its timer were due, and returns that run. */
  runNow(kind: Kind, target: Named, options?: WaitOptions): Promise<RunRecord> {
    return this.#runFor({ type: 'timer' }, kind, target, options);
  }

  /** Waits for the object to settle, then throws unless a further run, which reads every child afresh, stores nothing. */
  async assertQuiet(kind: Kind, target: Named): Promise<void> {
    await this.settled(kind, target);
    const { writeCount, writes } = await this.#runFor({ type: 'manual', verify: true }, kind, target);
    if (writeCount === 0) return;
    throw new Error(
      `A further run of ${refOf(kind, nameOf(target))} wrote: ${writes.map(({ action, ref }) => `${ref} (${action})`).join(', ')}`,
    );
  }

  /** The object's recent runs, newest first. */
  runs(kind: Kind, target: Named): Promise<RunRecord[]> {
    return this.queue(kind).inspect.historyOf(keyOf(nameOf(target)));
  }

  /** The time that `ctx.now()` gives. */
  now(): Date {
    return new Date(this.#clock.now());
  }

  /** Moves the whole cluster's clock ahead. Each timer on the way fires at its own time, and its run ends first. */
  async advance(duration: Duration, options?: WaitOptions): Promise<void> {
    if (this.#processes.some(({ alive }) => alive))
      throw new SetupError('A process from cluster.spawn keeps the real time. Use cluster.run to move the clock.');
    await this.#clock.advance(toMilliseconds(duration, 'advance'), options);
  }

  /** When the object's timer is due, in milliseconds since 1970 by the cluster's clock. */
  async timer(kind: Kind, target: Named): Promise<number | undefined> {
    const { timerAt } = await this.queue(kind).inspect.stateOf(keyOf(nameOf(target)));
    return timerAt && timerAt + this.#clock.aheadMs;
  }

  /** Waits until nothing of this kind is waiting or running. */
  async idle(kind: Kind, options?: WaitOptions): Promise<void> {
    const busy = async (): Promise<number> =>
      this.queue(kind)
        .inspect.status()
        .then(({ waiting, running }) => waiting + running);
    await until(
      async () => (await busy()) === 0,
      async () => `${await busy()} objects of ${kind.id} are still due`,
      options,
    );
  }

  /** The queue of the controller that reconciles this kind. @internal */
  queue(kind: Kind): WorkQueue {
    const queue = this.#queueOf(kind);
    if (queue) return queue;
    throw new SetupError(`No controller given to startCluster reconciles ${kind.kind}.`);
  }

  async describe(kind: Kind, target: Named): Promise<string> {
    const name = nameOf(target);
    const object = await this.get(kind, name);
    const shown = object && { ...object, metadata: { ...object.metadata, managedFields: undefined } };
    const runs = this.#queueOf(kind) && !this.redis.problem ? await this.runs(kind, name) : [];
    const errors = this.logs
      .filter((line) => /"level":"(error|warn)"/.test(line) && line.includes(name.namespace ?? ''))
      .slice(-3);
    return [
      `${refOf(kind, name)} ${shown ? `is:\n${(await toYaml([shown])).slice(-6000)}` : 'does not exist.'}`,
      ...(runs.length > 0
        ? ['Its recent runs, newest first:', ...runs.slice(0, 5).map((run) => JSON.stringify(run))]
        : []),
      ...(errors.length > 0 ? ['Recent errors:', ...errors.map((line) => line.trim())] : []),
    ].join('\n');
  }

  async stop(): Promise<void> {
    await Promise.all(this.#stops.splice(0).map((stop) => stop()));
    this.redis.close();
    await Promise.all([this.kube.close(), this.controlPlane.stop(), this.valkey.stop()]);
  }

  #queueOf(kind: Kind): WorkQueue | undefined {
    return [...this.#queues].find(([{ resource }]) => resource.id === kind.id)?.[1];
  }

  async #runFor(cause: Cause, kind: Kind, target: Named, options?: WaitOptions): Promise<RunRecord> {
    // A run that started in this very millisecond may have read the object before the caller's last write.
    const askedAt = Date.now() + 1;
    await until(
      () => Date.now() >= askedAt,
      () => 'The clock stands still',
    );
    await this.queue(kind).request({ key: keyOf(nameOf(target)), cause });
    const find = async (): Promise<RunRecord | undefined> =>
      (await this.runs(kind, target)).findLast(({ startedAt }) => startedAt >= askedAt);
    return until(find, () => this.describe(kind, target), options);
  }
}

function isObserved({ metadata, status }: WithStatus): boolean {
  return (status?.observedGeneration ?? metadata.generation) === metadata.generation;
}

function webhooksFor(webhooks: RunOptions['webhooks']): WebhookOptions | undefined {
  return webhooks ? loopbackWebhooks(webhooks === true ? {} : webhooks) : undefined;
}
