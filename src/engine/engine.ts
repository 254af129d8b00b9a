import type { FastifyInstance, FastifyPluginAsync } from 'fastify';
import { Access } from './http/auth.ts';
import { drain } from './http/drain.ts';
import { KubeClient } from '../kube/client.ts';
import { RedisConnection } from '../queue/connection.ts';
import { type Duration, toMilliseconds } from '../model/resource/duration.ts';
import { SetupError } from '../model/resource/errors.ts';
import { Telemetry, tracesFor } from './telemetry/telemetry.ts';
import type { EngineConfig } from './config.ts';
import { createLogger } from './logger.ts';
import type { Engine as PublicEngine } from './public-types.ts';
import { Roles } from './roles.ts';

/**
 * The life of one engine: it opens the connections, hands them to its roles (`roles.ts`) and its routes (`routes.ts`),
 * and closes them. It touches nothing that belongs to the whole process, such as signals, V8's flags or the exit.
 */
export class Engine implements PublicEngine {
  url: string | undefined;
  readonly #config: EngineConfig;
  readonly #codeVersion: string;
  readonly #access: Access;
  /** What to close after the roles have stopped, in the order of opening. */
  readonly #closers: (() => unknown)[] = [];
  readonly #stopAsked = Promise.withResolvers<void>();
  #roles: Roles | undefined;
  #opening: Promise<Roles> | undefined;
  #server: Promise<FastifyInstance> | undefined;
  #starting: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;
  #whyStopped: unknown = new SetupError('This engine has been stopped. Make another with createEngine.');

  /** @internal */
  constructor(config: EngineConfig, codeVersion: string) {
    this.#config = config;
    this.#codeVersion = codeVersion;
    this.#access = new Access(config.env);
  }

  start(): Promise<void> {
    if (this.#stopping) return Promise.reject(this.#whyStopped);
    return (this.#starting ??= Promise.race([this.#start(), this.#stopAsked.promise]).catch(this.#giveUp));
  }

  /** An engine that cannot start leaves nothing open, so that the program can end. */
  readonly #giveUp = async (error: unknown): Promise<never> => {
    this.#whyStopped = error;
    await this.stop(0);
    throw error;
  };

  async #start(): Promise<void> {
    const { host, port } = this.#config;
    const roles = await this.#open();
    if (this.#stopping) return;
    await Promise.all([roles.start(), port === undefined ? undefined : this.serve({ host, port })]);
  }

  async stop(grace: Duration = this.#config.shutdownGraceMs): Promise<void> {
    await (this.#stopping ??= this.#stop(toMilliseconds(grace, 'stop')));
  }

  async #stop(graceMs: number): Promise<void> {
    this.#stopAsked.resolve();
    // Whoever asked for the opening hears why it failed.
    const roles = this.#roles ?? (await this.#opening?.catch(() => undefined));
    const server = this.#server?.catch(() => undefined);
    // Events and scalers' requests go on arriving through a gateway's Service. With no kubeconfig, this is a pod.
    const { kubeconfig, webhooks } = this.#config;
    const drains = roles?.gateway && this.url && (!kubeconfig || (webhooks && 'service' in webhooks.endpoint));
    try {
      await Promise.all([roles?.stop(graceMs), drains && server?.then((open) => drain(open!.server, graceMs))]);
    } finally {
      // Probes and metrics are answered for as long as runs are finishing.
      await (await server)?.close();
      for (const close of this.#closers.toReversed()) await close();
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  readonly plugin: FastifyPluginAsync = async (server) => {
    const roles = await this.#open().catch(this.#giveUp);
    await this.#routesOf(roles)(server, {});
  };

  #routesOf(roles: Roles): FastifyPluginAsync {
    const options = {
      roles,
      namespaces: this.#config.namespaces,
      access: this.#access,
      problems: () => this.problems(),
    };
    return async (server) => (await import('./http/routes.ts')).addRoutes(server, options);
  }

  /** Serves the plugin from a server of the engine's own, and returns its URL. It may be called before or after `start`. */
  async serve(address: { host: string; port: number }, { orAnyPort = false } = {}): Promise<string> {
    const { createServer, listen } = await import('./http/server.ts');
    const roles = await this.#open();
    const { connections, gateway } = roles;
    const server = await (this.#server ??= createServer(this.#routesOf(roles)));
    const url = await listen(server, address, '--port').catch((error: unknown) => {
      if (!orAnyPort) throw error;
      return listen(server, { ...address, port: 0 }, '--port');
    });
    if (this.#stopping) {
      // The stop overtook this call, and found nothing to close.
      server.server.close();
      throw this.#whyStopped;
    }
    const names = [...this.#config.controllers.keys()].map(({ name }) => name);
    connections.log.info({ url, roles: this.#config.roles, controllers: names }, 'Listening');
    if (gateway) connections.log.info(`The dashboard is at ${this.signInLink(url)}`);
    return (this.url = url);
  }

  signInLink(url: string): string {
    return this.#access.signInLink(url.replace(/\/$/, ''));
  }

  problems(): Record<string, Record<string, string>> {
    const state = this.#stopping ? 'stopping' : this.#starting && this.#roles ? undefined : 'not started';
    return { process: state ? { state } : {}, ...this.#roles?.problems() };
  }

  // The parts, for this package's commands and tests. They exist once `start` or `serve` has resolved.

  /** @internal */
  get controllers(): Roles['controllers'] {
    return this.#roles?.controllers ?? [];
  }

  /** @internal */
  get gateway(): Roles['gateway'] {
    return this.#roles?.gateway;
  }

  /** @internal */
  get worker(): Roles['worker'] {
    return this.#roles?.worker;
  }

  /** @internal */
  get admission(): Roles['admission'] {
    return this.#roles?.admission;
  }

  #open(): Promise<Roles> {
    return this.#stopping ? Promise.reject(this.#whyStopped) : (this.#opening ??= this.#connect());
  }

  async #connect(): Promise<Roles> {
    const config = this.#config;
    const log = config.log ?? (await createLogger(config.logOptions));
    const service = config.roles.length > 1 ? 'evenkeel' : `evenkeel-${config.roles[0]}`;
    const telemetry = new Telemetry(await tracesFor(config.env, service));
    this.#closers.push(() => telemetry.stop());
    const connected = await KubeClient.connect(config.kubeconfig, telemetry.requested);
    const kube = connected.with({ onWarning: (message) => log.warn(message) });
    this.#closers.push(() => kube.close());
    const redis = new RedisConnection({ ...config.redis, url: config.redis.url ?? (await this.#privateValkey()) }, log);
    this.#closers.push(() => redis.close());
    return (this.#roles = await Roles.create(config, this.#codeVersion, { kube, redis, telemetry, log }));
  }

  async #privateValkey(): Promise<string> {
    const valkey = await (await import('../toolkit/programs/valkey.ts')).startValkey();
    this.#closers.push(() => valkey.stop());
    return valkey.url;
  }
}
