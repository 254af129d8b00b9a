import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { type Controller, distinctControllers, isQueued } from '../authoring/controller.ts';
import { type Environment, settingsOf } from '../authoring/settings.ts';
import type { Admission, WebhookOptions } from '../gateway/admission/admission.ts';
import { Gateway } from '../gateway/gateway.ts';
import { Pauses } from '../gateway/pauses.ts';
import { Access } from '../http/auth.ts';
import type { Address } from '../http/server.ts';
import { KubeClient } from '../kube/client.ts';
import type { RedisSettings } from '../queue/address.ts';
import { RedisConnection } from '../queue/connection.ts';
import { Ledger } from '../queue/ledger.ts';
import type { Member } from '../queue/records.ts';
import { digest } from '../resource/digest.ts';
import { SetupError } from '../resource/errors.ts';
import { Telemetry, tracesFor } from '../telemetry/telemetry.ts';
import type { Traces } from '../telemetry/traces.ts';
import { type FinishedRun, Worker } from '../worker/worker.ts';
import { clusterIdOf } from './cluster-id.ts';
import { homeNamespace } from './home-namespace.ts';
import { builtPath } from './package-files.ts';

export interface EngineOptions {
  controllers: readonly Controller[];
  roles: readonly Member['role'][];
  /** Changes whenever the controllers' code does. */
  codeVersion: string;
  /** Where the controllers' settings come from. */
  env: Environment;
  /** As in KUBECONFIG. Without it, the pod's service account. */
  kubeconfig: string | undefined;
  redis: RedisSettings;
  namespaces?: readonly string[] | undefined;
  /** Serves and registers the admission webhooks, in a gateway. */
  webhooks?: WebhookOptions | undefined;
  leaseMs: number;
  log: Logger;
  onRun?: ((run: FinishedRun) => void) | undefined;
}

/** One controller with what this process needs to serve it. */
export interface Loaded {
  controller: Controller;
  settings: unknown;
  ledger: Ledger;
  member: Omit<Member, 'role' | 'detail'>;
}

/** How often the cluster's mark on the queue is checked, and made again after a wipe. */
const CLAIM_MS = 5000;

/** A gateway, a worker or both, with the connections that they share. */
export class Engine {
  readonly access: Access;
  readonly kube: KubeClient;
  readonly redis: RedisConnection;
  /** Those that have a queue. */
  readonly controllers: readonly Loaded[];
  readonly gateway: Gateway | undefined;
  readonly worker: Worker | undefined;
  admission: Admission | undefined;
  readonly telemetry: Telemetry;
  readonly #log: Logger;
  readonly #namespaces: EngineOptions['namespaces'];
  readonly #stopping = new AbortController();
  #server: FastifyInstance | undefined;
  #started = false;

  private constructor(
    options: EngineOptions,
    kube: KubeClient,
    settings: Map<Controller, unknown>,
    traces: Traces | undefined,
  ) {
    const { roles, codeVersion, namespaces, leaseMs, log, onRun } = options;
    const id = `${hostname().replaceAll(/\s/g, '')}-${randomBytes(3).toString('hex')}`;
    this.#log = log;
    this.#namespaces = namespaces;
    this.access = new Access(options.env);
    this.kube = kube;
    this.redis = new RedisConnection(options.redis, log);
    this.controllers = [...settings]
      .filter(([controller]) => isQueued(controller))
      .map(([controller, values]) => ({
        controller,
        settings: values,
        ledger: new Ledger(this.redis, controller),
        member: { id, version: digest(JSON.stringify([codeVersion, variablesOf(controller, options.env)])) },
      }));
    const shared = { controllers: this.controllers, kube, namespaces, log };
    const worked = roles.includes('worker') ? this.controllers.map(({ controller }) => controller) : [];
    this.telemetry = new Telemetry(() => ({ redis: this.redis, gateway: this.gateway, worked }), traces);
    const { aroundRun } = this.telemetry;
    if (roles.includes('gateway')) {
      const namespace = homeNamespace(options.env, options.kubeconfig);
      const pauses = new Pauses({ kube, namespace, prefix: this.redis.prefix, log });
      this.gateway = new Gateway({ ...shared, pauses, trace: traces?.change });
    }
    if (roles.includes('worker')) this.worker = new Worker({ ...shared, leaseMs, onRun, aroundRun });
  }

  /** Checks the settings and the kubeconfig. Nothing is watched or run until `start`. */
  static async create(options: EngineOptions): Promise<Engine> {
    const controllers = distinctControllers(options.controllers);
    const settings = new Map(controllers.map((controller) => [controller, settingsOf(controller, options.env)]));
    const traces = await tracesFor(options.env, options.roles.length > 1 ? 'evenkeel' : `evenkeel-${options.roles[0]}`);
    const engine = new Engine(options, await KubeClient.connect(options.kubeconfig), settings, traces);
    if (options.webhooks && engine.gateway) {
      const { Admission } = await import('../gateway/admission/admission.ts');
      engine.admission = new Admission({
        ...options.webhooks,
        controllers: settings,
        kube: engine.kube,
        namespaces: options.namespaces,
        log: options.log,
        ledgers: new Map(engine.controllers.map(({ controller, ledger }) => [controller, ledger])),
        queueIsOpen: () => engine.#queueIsOpen,
        onAnswered: (...review) => engine.telemetry.record((metrics) => metrics.reviewed(...review)),
      });
    }
    return engine;
  }

  /** Resolves when work has begun, however long the API server and Redis take to answer. Rejects with a `SetupError`. */
  async start(): Promise<void> {
    this.gateway?.startWatching();
    await Promise.all([this.admission?.start(), this.#startQueues()]);
  }

  async #startQueues(): Promise<void> {
    const { signal } = this.#stopping;
    const clusterId = clusterIdOf(this.kube, this.#log, signal);
    await Promise.all([clusterId, this.redis.verify(clusterId)]);
    if (signal.aborted) return;
    this.gateway?.startFeeding();
    this.worker?.start();
    this.#started = true;
    void this.#keepClaim(await clusterId);
  }

  /** Serves HTTP, and returns its URL. It may be called before, during or after `start`. */
  async serve(address: Address, { orAnyPort = false } = {}): Promise<string> {
    const { createServer, listen } = await import('../http/server.ts');
    const { mountDashboard } = await import('../gateway/api/mount.ts');
    const { eventRoute } = await import('../gateway/events/route.ts');
    if (!this.#server) {
      const { gateway, kube, redis, access, telemetry } = this;
      this.#server = createServer(() => this.problems(), this.#log).get('/metrics', async (_request, reply) => {
        const metrics = await telemetry.metrics();
        return reply.type(metrics.contentType).send(await metrics.text());
      });
      if (gateway) {
        const shared = { kube, access, log: this.#log };
        mountDashboard(this.#server, { ...shared, gateway, redis, pageFolder: builtPath('dashboard') });
        const queueIsOpen = (): boolean => this.#queueIsOpen;
        void this.#server.register(eventRoute, {
          ...shared,
          controllers: this.controllers,
          namespaces: this.#namespaces,
          queueIsOpen,
        });
      }
    }
    const server = this.#server;
    return listen(server, address, '--port').catch((error: unknown) => {
      if (!orAnyPort) throw error;
      return listen(server, { ...address, port: 0 }, '--port');
    });
  }

  /** What keeps this process from doing all of its job, by area. */
  problems(): Record<string, Record<string, string>> {
    const redis = this.redis.problem;
    return {
      process: this.#stopping.signal.aborted ? { state: 'stopping' } : {},
      redis: redis ? { connection: redis } : this.#started ? {} : { queue: 'waiting for the API server' },
      watches: this.gateway?.problems() ?? {},
      webhooks: this.admission?.problems() ?? {},
    };
  }

  /** Runs get `graceMs` to finish, and are then handed back to the queue. */
  async stop(graceMs = 0): Promise<void> {
    this.#stopping.abort();
    this.gateway?.stop();
    await Promise.all([this.worker?.stop(graceMs), this.admission?.stop(graceMs), this.#server?.close()]);
    this.redis.close();
    await Promise.all([this.kube.close(), this.telemetry.stop()]);
  }

  /** Until the start is complete, Redis may yet prove to be another cluster's. */
  get #queueIsOpen(): boolean {
    return this.#started && !this.redis.problem;
  }

  async #keepClaim(clusterId: string | undefined): Promise<void> {
    const { signal } = this.#stopping;
    while (clusterId && (await setTimeout(CLAIM_MS, true, { signal }).catch(() => false))) {
      await this.redis.claimFor(clusterId).catch((error: unknown) => {
        if (error instanceof SetupError) this.#log.error(error.message);
      });
    }
  }
}

function variablesOf({ settings }: Controller, env: Environment): unknown[] {
  return Object.keys(settings?.shape ?? {}).map((variable) => env[variable]);
}
