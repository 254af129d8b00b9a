import { type Command, Option } from 'commander';
import { SetupError } from '../model/resource/errors.ts';
import { DEFAULTS, isRemote, SERVICE, WEBHOOK_URL } from '../engine/option-rules.ts';
import type { WebhookOptions } from '../engine/public-types.ts';
import { parseNamespace, parseObjectName, parsePort, parserOf } from './arguments.ts';

export interface WebhookFlags {
  webhookUrl?: string;
  webhookService?: string;
  webhookPort?: number;
  webhookNamespace?: string;
  webhookName?: string;
  webhookCertDir?: string;
}

export function addWebhookOptions(command: Command): void {
  for (const option of webhookOptions()) command.addOption(option);
  // Registered and out of reach, they would fail every request that they match.
  command.hook('preAction', () => {
    const { webhookUrl: url, webhookService: service } = command.opts<WebhookFlags>();
    if (!isRemote({ url, service }) || command.getOptionValueSource('host') !== 'default') return;
    throw new SetupError(
      'The API server would not reach webhooks that listen on 127.0.0.1. Add --host :: for every address.',
    );
  });
}

function webhookOptions(): Option[] {
  return [
    new Option('--webhook-url <url>', 'serve the admission webhooks, and register them at https://HOST:PORT')
      .argParser(parserOf(WEBHOOK_URL))
      .conflicts('webhookService'),
    new Option('--webhook-service <namespace/name>', 'the same, behind port 443 of this Service').argParser(
      parserOf(SERVICE),
    ),
    new Option(
      '--webhook-port <port>',
      `where they listen; default: the port in the URL, else ${DEFAULTS.webhookPort}`,
    ).argParser(parsePort),
    new Option(
      '--webhook-namespace <name>',
      "the gateways' own namespace, which holds the certificate and is never locked out; default: the Service's",
    ).argParser(parseNamespace),
    new Option('--webhook-name <name>', 'the name of the webhook configurations and the Secret').argParser(
      parseObjectName,
    ),
    new Option('--webhook-cert-dir <folder>', 'use tls.crt, tls.key and ca.crt from here, and follow their changes'),
  ];
}

/** `undefined` when webhooks are off. */
export function webhooksFrom(flags: WebhookFlags): WebhookOptions | undefined {
  const { webhookUrl: url, webhookService: service, webhookPort: port } = flags;
  const shared = { name: flags.webhookName, namespace: flags.webhookNamespace, certDir: flags.webhookCertDir };
  if (url ?? service) return { ...shared, url, service, port };
  if (Object.values(shared).every((value) => value === undefined)) return undefined;
  throw new SetupError(
    'Webhooks are off, so the other --webhook flags do nothing. Add --webhook-url or --webhook-service.',
  );
}
