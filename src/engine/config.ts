import type { Logger } from 'pino';
import { z } from 'zod';
import { type Controller, distinctControllers, isController } from '../model/controller/controller.ts';
import { type Environment, settingsOf } from '../model/controller/settings.ts';
import type { WebhookOptions as AdmissionSettings } from './admission/admission.ts';
import type { RedisSettings } from '../queue/address.ts';
import { type Duration, toMilliseconds } from '../model/resource/duration.ts';
import { describeIssues, SetupError } from '../model/resource/errors.ts';
import type { FinishedRun } from './worker/worker.ts';
import { isMaskable } from '../toolkit/masking/masked-logger.ts';
import type { LogOptions } from './logger.ts';
import * as rules from './option-rules.ts';
import type { EngineOptions, Role, WebhookOptions } from './public-types.ts';

/** `evenkeel dev` and tests also follow each run. */
export interface InternalOptions extends EngineOptions {
  onRun?: ((run: FinishedRun) => void) | undefined;
  /** The handlers' clock, which the test kit can move. */
  now?: (() => number) | undefined;
}

/** The options of an engine, checked, and completed from the environment and the defaults. */
export interface EngineConfig {
  /** Each controller, with its settings. */
  controllers: ReadonlyMap<Controller, unknown>;
  roles: readonly Role[];
  env: Environment;
  kubeconfig: string | undefined;
  /** With no URL, the engine starts a private Valkey. */
  redis: Omit<RedisSettings, 'url'> & { url: string | undefined };
  namespaces: readonly string[] | undefined;
  host: string;
  port: number | undefined;
  webhooks: AdmissionSettings | undefined;
  leaseMs: number;
  shutdownGraceMs: number;
  log: Logger | undefined;
  logOptions: LogOptions;
  onRun: InternalOptions['onRun'];
  now: () => number;
}

const { DEFAULTS } = rules;
const text = ({ test, remedy }: rules.TextRule): z.ZodString => z.string().refine(test, remedy.replace(/\.$/, ''));
const given = z.string().min(1);
const port = z.int().min(0).max(65_535);
const duration = z.custom<Duration>();
const logLevel = z.enum(rules.LOG_LEVELS);

const optionsSchema = z
  .strictObject({
    controllers: z.unknown(),
    roles: z.array(z.enum(['gateway', 'worker'])).min(1),
    env: z.custom((value) => typeof value === 'object' && value !== null, 'expected an object, such as process.env'),
    kubeconfig: given,
    redis: z.strictObject({ url: given, prefix: given, caFile: given, sentinelPassword: given }).partial(),
    // An empty list could mean all of them or none, and a wrong guess would touch every namespace.
    namespaces: z.array(text(rules.NAMESPACE)).min(1, 'name at least one, or leave it out to work in all of them'),
    host: given,
    port,
    webhooks: z
      .strictObject({
        url: text(rules.WEBHOOK_URL),
        service: text(rules.SERVICE),
        port,
        namespace: text(rules.NAMESPACE),
        name: text(rules.OBJECT_NAME),
        certDir: given,
        checkEvery: duration,
      })
      .partial()
      .refine(({ url, service }) => !url !== !service, 'give either "url" or "service"'),
    lease: duration,
    shutdownGrace: duration,
    log: z.custom((value) => isMaskable(value), 'expected a Pino logger'),
    logLevel,
    logFormat: z.enum(['json', 'pretty']),
    codeVersion: given,
    now: z.custom((value) => typeof value === 'function'),
    onRun: z.custom((value) => typeof value === 'function'),
  })
  .partial();

export function configOf(options: InternalOptions): EngineConfig {
  const checked = optionsSchema.safeParse(options);
  if (!checked.success) throw new SetupError(`createEngine: ${describeIssues(checked.error)}.`);
  const controllers = [options.controllers].flat();
  if (!controllers.every(isController)) {
    throw new SetupError('createEngine: "controllers" must be the result of defineController, or a list of them.');
  }
  // A copy, so that a program can change a variable between one engine and the next.
  const env = { ...(options.env ?? process.env) };
  const roles = [...new Set<Role>(options.roles ?? ['gateway', 'worker'])];
  const leaseMs = toMilliseconds(options.lease ?? DEFAULTS.lease, 'createEngine: lease');
  if (leaseMs < rules.LEAST_LEASE_MS) {
    throw new SetupError(`createEngine: lease must be at least ${rules.LEAST_LEASE_MS}ms.`);
  }
  return {
    controllers: new Map(distinctControllers(controllers).map((each) => [each, settingsOf(each, env)])),
    roles,
    env,
    kubeconfig: options.kubeconfig ?? env.KUBECONFIG,
    redis: redisOf(options, env, roles),
    namespaces: options.namespaces && [...new Set(options.namespaces)],
    host: options.host ?? DEFAULTS.host,
    port: options.port,
    webhooks: options.webhooks && webhooksOf(options.webhooks, options.host),
    leaseMs,
    shutdownGraceMs: toMilliseconds(options.shutdownGrace ?? DEFAULTS.shutdownGrace, 'createEngine: shutdownGrace'),
    log: options.log as Logger | undefined,
    logOptions: logOptionsOf(options, env),
    onRun: options.onRun,
    now: options.now ?? (() => Date.now()),
  };
}

function redisOf({ redis }: EngineOptions, env: Environment, roles: readonly Role[]): EngineConfig['redis'] {
  const url = redis?.url ?? (env.REDIS_URL || undefined);
  if (!url && roles.length === 1) {
    throw new SetupError(
      `A ${roles[0]} needs the Redis that it shares with the others. Set REDIS_URL, or use "evenkeel run".`,
    );
  }
  return {
    url,
    prefix: redis?.prefix ?? env.REDIS_PREFIX ?? DEFAULTS.redisPrefix,
    caFile: redis?.caFile ?? (env.REDIS_CA_FILE || undefined),
    sentinelPassword: redis?.sentinelPassword ?? (env.REDIS_SENTINEL_PASSWORD || undefined),
  };
}

export function webhooksOf(options: WebhookOptions, host: string | undefined): AdmissionSettings {
  // Registered and out of reach, they would fail every request that they match.
  if (host === undefined && rules.isRemote(options)) {
    throw new SetupError(
      `The API server would not reach webhooks that listen on ${DEFAULTS.host}. Set host: '::' for every address.`,
    );
  }
  const url = options.url === undefined ? undefined : new URL(options.url);
  const [namespace, name] = options.service?.split('/') ?? [];
  return {
    endpoint: url ? { url: url.origin } : { service: { namespace: namespace!, name: name! } },
    address: { host: host ?? DEFAULTS.host, port: options.port ?? Number(url?.port || DEFAULTS.webhookPort) },
    name: options.name,
    home: options.namespace,
    certDir: options.certDir,
    checkEveryMs: options.checkEvery ? toMilliseconds(options.checkEvery, 'createEngine: checkEvery') : undefined,
  };
}

function logOptionsOf({ log, logLevel: level, logFormat: format }: EngineOptions, env: Environment): LogOptions {
  if (log && (level ?? format)) {
    throw new SetupError('createEngine: logLevel and logFormat do not apply to "log". Set them on that logger.');
  }
  // A program with a logger of its own may give LOG_LEVEL a meaning of its own.
  if (log) return {};
  const parsed = logLevel.safeParse(level ?? (env.LOG_LEVEL || DEFAULTS.logLevel));
  if (parsed.success) return { level: parsed.data, format };
  throw new SetupError(`LOG_LEVEL is not understood. Use one of: ${rules.LOG_LEVELS.join(', ')}.`);
}
