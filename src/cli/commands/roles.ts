import { flushCompileCache } from 'node:module';
import { setTimeout } from 'node:timers/promises';
import { Command, Option } from 'commander';
import type { Level } from 'pino';
import { untilIdle } from '../../queue/idle.ts';
import { framesOf, ReconcileError } from '../../model/resource/errors.ts';
import { createInternalEngine } from '../../engine/create-engine.ts';
import { keepHeapSmall } from '../../engine/heap.ts';
import { createLogger } from '../../engine/logger.ts';
import { DEFAULTS, LEAST_LEASE_MS, LOG_LEVELS } from '../../engine/option-rules.ts';
import type { Role } from '../../engine/public-types.ts';
import { controllersArgument, durationOption, namespaceOption, parsePort } from '../arguments.ts';
import { loadControllers } from '../load.ts';
import { stopRequested } from '../signals.ts';
import { addWebhookOptions, type WebhookFlags, webhooksFrom } from '../webhook-flags.ts';

/** Loading the HTTP server would hold up a worker's first runs, so it waits for this long after the start, or at most that long. */
const FIRST_RUNS_MS = 150;
const LATEST_SERVER_MS = 400;

interface RoleFlags extends WebhookFlags {
  namespace?: string[];
  host: string;
  port: number;
  redisPrefix: string;
  lease?: number;
  shutdownGrace: number;
  exitWhenIdle?: boolean;
  idleFor?: number;
  logLevel: Level | 'silent';
  logFormat?: 'json' | 'pretty';
}

const ENVIRONMENT = `
Environment:
  KUBECONFIG               the cluster; without it, the pod's service account
  REDIS_URL                redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss://... for TLS,
                           redis://HOST:PORT,HOST:PORT for a Redis Cluster,
                           or redis+sentinel://HOST:PORT,HOST:PORT/MASTER
  REDIS_CA_FILE            CA certificates for a Redis over TLS
  REDIS_SENTINEL_PASSWORD  the password of the Sentinels themselves
  EVENKEEL_TOKEN           for the dashboard and the API; without it, a sign-in link is printed
  EVENKEEL_READ_TOKEN      a second token, which can look but not act
  EVENKEEL_NAMESPACE       where paused controllers are recorded; default: the pod's own, else "default"
  EVENKEEL_REVISION        a number that is higher for each release, so that older code never follows newer
  HTTPS_PROXY, NO_PROXY    for outside requests, and for the API server of a kubeconfig
  OTEL_*                   traces are on once OTEL_EXPORTER_OTLP_ENDPOINT is set`;

function roleCommand(name: string, description: string, roles: Role[]): Command {
  const command = new Command(name)
    .description(description)
    .addArgument(controllersArgument())
    .addOption(namespaceOption('work only in these namespaces'))
    .addOption(new Option('--port <port>', 'the HTTP port; 0 picks a free one').argParser(parsePort).default(8080))
    .option('--host <address>', 'the address to listen on', DEFAULTS.host)
    .addOption(
      new Option('--redis-prefix <prefix>', 'starts every key, so that installs can share a Redis')
        .env('REDIS_PREFIX')
        .default(DEFAULTS.redisPrefix),
    );
  if (roles.includes('gateway')) addWebhookOptions(command);
  if (roles.includes('worker')) {
    command.addOption(
      durationOption(
        '--lease <duration>',
        'how long a frozen or cut-off worker keeps its runs, and the longest that a handler may compute without a break',
        DEFAULTS.lease,
        LEAST_LEASE_MS,
      ),
    );
  }
  if (!roles.includes('gateway')) {
    command.option('--exit-when-idle', 'end, with code 0, once nothing is due or running').addOption(
      durationOption('--idle-for <duration>', 'how long that must have been so', '5s', 1000).implies({
        exitWhenIdle: true,
      }),
    );
  }
  return command
    .addOption(
      durationOption(
        '--shutdown-grace <duration>',
        'how long runs get to finish before they are handed back; a gateway behind a Service answers for up to 5s of it',
        DEFAULTS.shutdownGrace,
      ),
    )
    .addOption(new Option('--log-level <level>').choices(LOG_LEVELS).env('LOG_LEVEL').default(DEFAULTS.logLevel))
    .addOption(
      new Option('--log-format <format>', 'default: pretty in a terminal, else json').choices(['json', 'pretty']),
    )
    .addHelpText(
      'after',
      `${ENVIRONMENT}\n\nExample:\n  evenkeel ${name} designate ./my-controller.ts --namespace team-a`,
    )
    .action(async (names: string[], flags: RoleFlags) => {
      await serveRoles(names, roles, flags, command.getOptionValueSource('port') === 'default');
    });
}

export function roleCommands(): Command[] {
  return [
    roleCommand('run', 'run a gateway and a worker in one process; without REDIS_URL, on a private Valkey', [
      'gateway',
      'worker',
    ]),
    roleCommand('gateway', 'watch the cluster and queue reconcile requests', ['gateway']),
    roleCommand('worker', 'run handlers on requests from the queue', ['worker']),
  ];
}

/** Runs an engine as the whole process, which adds signals, V8's flags and stray failures to what the library does. */
async function serveRoles(names: string[], roles: Role[], flags: RoleFlags, portIsDefault: boolean): Promise<void> {
  const webhooks = webhooksFrom(flags);
  keepHeapSmall({ servesWebhooks: webhooks !== undefined });
  const stopped = stopRequested();
  const { controllers, codeVersion } = await loadControllers(names);
  const log = await createLogger({ level: flags.logLevel, format: flags.logFormat });
  // One handler's missing `await` must not end every run. No masker knows this error, so its message is left out.
  process.on('unhandledRejection', (error) => {
    const reason = error instanceof ReconcileError ? error.reason : undefined;
    log.error({ reason, stack: framesOf(error) }, 'A promise failed that nothing awaited. A handler may lack an await');
  });
  const engine = createInternalEngine({
    controllers,
    codeVersion,
    roles,
    redis: { prefix: flags.redisPrefix },
    namespaces: flags.namespace,
    host: flags.host,
    webhooks,
    lease: flags.lease,
    shutdownGrace: flags.shutdownGrace,
    log,
  });
  try {
    const starting = engine.start();
    const workerOnly = !roles.includes('gateway');
    if (workerOnly) await Promise.race([starting.then(() => setTimeout(FIRST_RUNS_MS)), setTimeout(LATEST_SERVER_MS)]);
    // Several workers on one machine should not each need a flag.
    const serving = engine.serve(flags, { orAnyPort: workerOnly && portIsDefault });
    await Promise.race([stopped, Promise.all([starting, serving])]);
    // Node would write it only at a clean exit, and it is a restart after a crash that should be quick.
    flushCompileCache();
    const queues = engine.controllers.map(({ queue }) => queue);
    await (flags.exitWhenIdle ? Promise.race([stopped, untilIdle(queues, flags.idleFor!)]) : stopped);
    log.info('Stopping');
  } finally {
    await engine.stop();
  }
}
