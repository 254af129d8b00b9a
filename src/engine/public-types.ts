import type { FastifyBaseLogger, FastifyPluginAsync } from 'fastify';
import type { Level, Logger } from 'pino';
import type { Controller } from '../model/controller/controller.ts';
import type { Environment } from '../model/controller/settings.ts';
import type { Duration } from '../model/resource/duration.ts';

export type Role = 'gateway' | 'worker';

/** An option that is left out has the default of `evenkeel run`, and comes from the same environment variable. */
export interface EngineOptions {
  controllers: Controller | readonly Controller[];
  /** Default: both. */
  roles?: readonly Role[] | undefined;
  /** Holds the controllers' settings and the engine's variables. Default: `process.env`. */
  env?: Environment | undefined;
  /** One or more paths, as in KUBECONFIG, which is the default. Without either, the pod's service account. */
  kubeconfig?: string | undefined;
  /** Defaults: REDIS_URL (else a private Valkey), REDIS_PREFIX, REDIS_CA_FILE and REDIS_SENTINEL_PASSWORD. */
  redis?: { [Key in 'url' | 'prefix' | 'caFile' | 'sentinelPassword']?: string | undefined } | undefined;
  /** Work only in these. Default: all. */
  namespaces?: readonly string[] | undefined;
  /** Where the engine's own servers listen. Default: 127.0.0.1. */
  host?: string | undefined;
  /** Makes `start` serve HTTP on this port, and 0 picks a free one. Default: no server. */
  port?: number | undefined;
  /** Serves and registers the admission webhooks. Default: off. */
  webhooks?: WebhookOptions | undefined;
  /** How long a silent worker keeps its runs. */
  lease?: Duration | undefined;
  /** How long `stop` lets runs finish before it hands them back to the queue. */
  shutdownGrace?: Duration | undefined;
  /** Your own Pino logger, such as Fastify's `app.log`. Secret values are masked in what the engine and the handlers write to it. */
  log?: Logger | FastifyBaseLogger | undefined;
  /** For the engine's own logger. Default: LOG_LEVEL, else `info`. */
  logLevel?: Level | 'silent' | undefined;
  /** For the engine's own logger. Default: `pretty` in a terminal, else `json`. */
  logFormat?: 'json' | 'pretty' | undefined;
  /** Changes whenever the controllers' code does. Default: a hash of the program's source files. */
  codeVersion?: string | undefined;
}

/** Give one of `url` and `service`. */
export interface WebhookOptions {
  /** Where the API server reaches this process, as `https://HOST:PORT`. */
  url?: string | undefined;
  /** Or the Service, as `NAMESPACE/NAME`, whose port 443 leads here. */
  service?: string | undefined;
  /** Where to listen. Default: the port in `url`, else 9443. */
  port?: number | undefined;
  /** The gateways' own namespace, which holds the certificate. Default: the Service's. */
  namespace?: string | undefined;
  /** The name of the webhook configurations and of the Secret. */
  name?: string | undefined;
  /** A folder with `tls.crt`, `tls.key` and `ca.crt`. Without it, the gateways issue their own certificate. */
  certDir?: string | undefined;
  /** How often the certificate and the registration are checked. Default: 5 seconds. */
  checkEvery?: Duration | undefined;
}

export interface Engine extends AsyncDisposable {
  /**
   * Resolves when work has begun, however long the API server and Redis take to answer, or when `stop` is called.
   * If a setting is wrong, it stops the engine and rejects with a `SetupError`.
   */
  start(): Promise<void>;
  /** Lets runs finish for `shutdownGrace`, or for `grace`, and closes every connection. An engine starts only once. */
  stop(grace?: Duration): Promise<void>;
  /** Adds the dashboard, the API, events, health and metrics to your server: `app.register(engine.plugin, { prefix })`. */
  readonly plugin: FastifyPluginAsync;
  /** The address of the engine's own server, once it listens. */
  readonly url: string | undefined;
  /** The dashboard's address, given where the plugin is served. Without EVENKEEL_TOKEN, it holds the token that was made. */
  signInLink(url: string): string;
  /** What keeps the engine from doing all of its job, by area and then by name, as `/readyz` reports it. */
  problems(): Record<string, Record<string, string>>;
}
