import { Command, Option } from 'commander';
import type { Level } from 'pino';
import type { Member } from '../queue/records.ts';
import { controllersArgument, durationOption, namespaceOption, parsePort } from './arguments.ts';
import { addWebhookOptions, type WebhookFlags } from './webhook-flags.ts';

export interface RoleFlags extends WebhookFlags {
  namespace?: string[];
  host: string;
  port: number;
  redisPrefix: string;
  lease?: number;
  shutdownGrace?: number;
  exitWhenIdle?: boolean;
  idleFor?: number;
  logLevel: Level | 'silent';
  logFormat?: 'json' | 'pretty';
}

const ENVIRONMENT = `
Environment:
  KUBECONFIG               the cluster; without it, the pod's service account
  REDIS_URL                redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss://... for TLS,
                           or redis+sentinel://HOST:PORT,HOST:PORT/MASTER
  REDIS_CA_FILE            CA certificates for a Redis over TLS
  REDIS_SENTINEL_PASSWORD  the password of the Sentinels themselves
  EVENKEEL_TOKEN           for the dashboard and the API; without it, a sign-in link is printed
  EVENKEEL_READ_TOKEN      a second token, which can look but not act
  EVENKEEL_NAMESPACE       where paused controllers are recorded; default: the pod's own, else "default"
  OTEL_*                   traces are on once OTEL_EXPORTER_OTLP_ENDPOINT is set`;

function roleCommand(name: string, description: string, roles: Member['role'][]): Command {
  const command = new Command(name)
    .description(description)
    .addArgument(controllersArgument())
    .addOption(namespaceOption('work only in these namespaces'))
    .addOption(new Option('--port <port>', 'the HTTP port; 0 picks a free one').argParser(parsePort).default(8080))
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .addOption(
      new Option('--redis-prefix <prefix>', 'starts every key, so that installs can share a Redis')
        .env('REDIS_PREFIX')
        .default('evenkeel'),
    );
  if (roles.includes('gateway')) addWebhookOptions(command);
  if (roles.includes('worker')) {
    command
      .addOption(
        durationOption(
          '--lease <duration>',
          'how long a silent worker keeps its runs; raise it if handlers block the event loop',
          '2s',
          500,
        ),
      )
      .addOption(
        durationOption('--shutdown-grace <duration>', 'how long runs get to finish before they are handed back', '20s'),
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
      new Option('--log-level <level>')
        .choices(['debug', 'info', 'warn', 'error', 'silent'])
        .env('LOG_LEVEL')
        .default('info'),
    )
    .addOption(
      new Option('--log-format <format>', 'default: pretty in a terminal, else json').choices(['json', 'pretty']),
    )
    .addHelpText(
      'after',
      `${ENVIRONMENT}\n\nExample:\n  evenkeel ${name} designate ./my-controller.ts --namespace team-a`,
    )
    .action(async (names: string[], flags: RoleFlags) => {
      const { serveRoles } = await import('./serve-roles.ts');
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
