import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type Controller, isQueued } from '../model/controller/controller.ts';
import type { Environment } from '../model/controller/settings.ts';
import type { Admission } from './admission/admission.ts';
import { Gateway } from './gateway/gateway.ts';
import { Pauses } from './gateway/pauses.ts';
import type { KubeClient } from '../kube/client.ts';
import type { RedisConnection } from '../queue/connection.ts';
import { WorkQueue } from '../queue/work-queue.ts';
import type { Member } from '../queue/records.ts';
import { digest } from '../model/resource/digest.ts';
import { SetupError } from '../model/resource/errors.ts';
import type { KubeObject } from '../model/resource/object.ts';
import type { Telemetry } from './telemetry/telemetry.ts';
import { Worker } from './worker/worker.ts';
import { clusterIdOf } from './cluster-id.ts';
import type { EngineConfig } from './config.ts';
import { homeNamespace } from './home-namespace.ts';
import { Life } from './life/life.ts';
import { releaseOrder } from './release-order.ts';

/** What the roles of one engine share. The engine opens and closes these. */
export interface Connections {
  kube: KubeClient;
  redis: RedisConnection;
  telemetry: Telemetry;
  log: Logger;
}

/** One controller with what this process needs to serve it. */
export interface Loaded {
  controller: Controller;
  settings: unknown;
  queue: WorkQueue;
  now: () => number;
  member: Omit<Member, 'role' | 'detail'>;
}

/** How often the cluster's mark on the queue is checked, and made again after a wipe. */
const CLAIM_MS = 5000;

/** Wires a gateway, a worker or both to their connections, and starts and stops them in order. */
export class Roles {
  readonly connections: Connections;
  /** Those that have a queue. */
  readonly controllers: readonly Loaded[];
  readonly gateway: Gateway | undefined;
  readonly worker: Worker | undefined;
  admission: Admission | undefined;
  /** Of the controllers that have a start hook or a source. */
  readonly #lives = new Map<Loaded, Life>();
  readonly #stopping = new AbortController();
  #started = false;

  private constructor(config: EngineConfig, codeVersion: string, connections: Connections) {
    const { roles, env, namespaces, leaseMs, onRun, now } = config;
    const { kube, redis, telemetry, log } = connections;
    const id = `${hostname().replaceAll(/\s/g, '')}-${randomBytes(3).toString('hex')}`;
    this.connections = connections;
    this.controllers = [...config.controllers]
      .filter(([controller]) => isQueued(controller))
      .map(([controller, settings]) => ({
        controller,
        settings,
        now,
        queue: new WorkQueue(redis, controller),
        member: { id, version: digest(JSON.stringify([codeVersion, variablesOf(controller, env)])) },
      }));
    const shared = { controllers: this.controllers, kube, namespaces, log };
    const home = homeNamespace(env, config.kubeconfig);
    if (roles.includes('gateway')) {
      const pauses = new Pauses({ kube, namespace: home, prefix: redis.prefix, log });
      const onEdit = (controller: Controller, object: KubeObject): void => this.worker?.offer(controller, object);
      this.gateway = new Gateway({ ...shared, pauses, onEdit, trace: telemetry.traces?.change });
    }
    if (roles.includes('worker')) {
      const order = releaseOrder(env, home, kube, log);
      this.worker = new Worker({ ...shared, id, redis, order, leaseMs, now, onRun, aroundRun: telemetry.aroundRun });
      for (const loaded of this.controllers.filter(({ controller }) => controller.start ?? controller.source))
        this.#lives.set(loaded, new Life({ ...loaded, kube, namespaces, log }, loaded.queue));
    }
    const worked = this.worker ? this.controllers.map(({ controller }) => controller) : [];
    telemetry.measure({ redis, gateway: this.gateway, worked });
  }

  /** Nothing is watched or run until `start`. */
  static async create(config: EngineConfig, codeVersion: string, connections: Connections): Promise<Roles> {
    const roles = new Roles(config, codeVersion, connections);
    if (config.webhooks && roles.gateway) {
      const { kube, telemetry, log } = connections;
      const { Admission } = await import('./admission/admission.ts');
      roles.admission = new Admission({
        ...config.webhooks,
        controllers: config.controllers,
        kube,
        namespaces: config.namespaces,
        log,
        now: config.now,
        queues: new Map(roles.controllers.map(({ controller, queue }) => [controller, queue])),
        queueIsOpen: roles.queueIsOpen,
        onAnswered: (...review) => telemetry.record((metrics) => metrics.reviewed(...review)),
      });
    }
    return roles;
  }

  /** Resolves when work has begun, however long the API server and Redis take to answer. Rejects with a `SetupError`. */
  async start(): Promise<void> {
    this.gateway?.startWatching();
    await Promise.all([this.admission?.start(), this.#startQueues()]);
  }

  async #startQueues(): Promise<void> {
    const { kube, redis, log } = this.connections;
    const { signal } = this.#stopping;
    const clusterId = clusterIdOf(kube, log, signal);
    await Promise.all([clusterId, redis.verify(clusterId)]);
    if (signal.aborted) return;
    this.gateway?.startQueueing();
    const attempts = this.controllers.map(async (loaded) => {
      const life = this.#lives.get(loaded);
      if (life) await life.start((started) => this.worker!.start(loaded, started));
      else this.worker?.start(loaded);
    });
    this.#started = true;
    void this.#keepClaim(await clusterId);
    await Promise.all(attempts);
  }

  /** What keeps these roles from doing all of their job, by area. */
  problems(): Record<string, Record<string, string>> {
    const redis = this.connections.redis.problem;
    const login = this.connections.kube.problem;
    return {
      ...(login && { credentials: { login } }),
      redis: redis ? { connection: redis } : this.#started ? {} : { queue: 'waiting for the API server' },
      watches: this.gateway?.problems() ?? {},
      webhooks: this.admission?.problems() ?? {},
      controllers: Object.fromEntries([
        ...(this.worker?.problems() ?? []),
        ...this.#lives.values().flatMap(({ name, problem }): [string, string][] => (problem ? [[name, problem]] : [])),
      ]),
    };
  }

  /** Runs get `graceMs` to finish, and are then handed back to the queue. */
  async stop(graceMs: number): Promise<void> {
    this.#stopping.abort();
    this.gateway?.stop();
    const runsEnded = this.worker?.stop(graceMs);
    const lives = this.#lives.values().map((life) => life.stop(runsEnded));
    await Promise.all([runsEnded, ...lives, this.admission?.stop(graceMs)]);
  }

  /** Until the start is complete, Redis may yet prove to be another cluster's. */
  readonly queueIsOpen = (): boolean => this.#started && !this.connections.redis.problem;

  async #keepClaim(clusterId: string | undefined): Promise<void> {
    const { redis, log } = this.connections;
    const { signal } = this.#stopping;
    while (clusterId && (await setTimeout(CLAIM_MS, true, { signal }).catch(() => false))) {
      await redis.claimFor(clusterId).catch((error: unknown) => {
        if (error instanceof SetupError) log.error(error.message);
      });
    }
  }
}

function variablesOf({ settings }: Controller, env: Environment): unknown[] {
  return Object.keys(settings?.shape ?? {}).map((variable) => env[variable]);
}
