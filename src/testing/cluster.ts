import type { Controller } from '../model/controller/controller.ts';
import { KubeClient } from '../kube/client.ts';
import { crdsOf, lastOfEachName } from '../engine/manifests/crds.ts';
import { RedisConnection } from '../queue/connection.ts';
import { type Duration, toMilliseconds } from '../model/resource/duration.ts';
import { SetupError } from '../model/resource/errors.ts';
import type { Kind } from '../model/resource/kind.ts';
import { keyOf } from '../model/resource/object.ts';
import type { InternalOptions } from '../engine/config.ts';
import { createInternalEngine } from '../engine/create-engine.ts';
import type { Engine } from '../engine/engine.ts';
import { createLogger } from '../engine/logger.ts';
import type { EngineOptions, WebhookOptions } from '../engine/public-types.ts';
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from './sandbox/control-plane.ts';
import { type KubeletOptions, SimulatedKubelet } from './sandbox/kubelet.ts';
import { startValkey, type Valkey } from '../toolkit/programs/valkey.ts';
import { TestClock } from './clock.ts';
import { type Named, nameOf } from './objects.ts';
import { type Command, EngineProcess } from './process.ts';
import { limitedKubeconfig } from './rights.ts';
import { ClusterRuns } from './runs.ts';
import type { WaitOptions } from './wait.ts';
import { firstPassOf } from './watches.ts';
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

export class TestCluster extends ClusterRuns {
  readonly controlPlane: ControlPlane;
  readonly valkey: Valkey;
  readonly #controllers: readonly Controller[];
  readonly #stops: (() => Promise<unknown>)[] = [];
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
    super(kube, redis, controllers);
    this.controlPlane = controlPlane;
    this.valkey = valkey;
    this.#controllers = controllers;
    this.#clock = new TestClock({ kube, queues: [...this.queues.values()], engines: this.engines });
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
      onRun: (run) => {
        this.#clock.noteRun(run.record);
        options.onRun?.(run);
      },
      kubeconfig: options.kubeconfig ?? (await this.kubeconfigFor({ ...options, webhooks })),
      env,
    });
    this.engines.push(engine);
    this.#stops.push(() => engine.stop());
    await engine.start();
    await firstPassOf(engine);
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

  async stop(): Promise<void> {
    await Promise.all(this.#stops.splice(0).map((stop) => stop()));
    this.redis.close();
    await Promise.all([this.kube.close(), this.controlPlane.stop(), this.valkey.stop()]);
  }
}

function webhooksFor(webhooks: RunOptions['webhooks']): WebhookOptions | undefined {
  return webhooks ? loopbackWebhooks(webhooks === true ? {} : webhooks) : undefined;
}
