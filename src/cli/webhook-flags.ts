import { type Command, InvalidArgumentError, Option } from 'commander';
import type { WebhookOptions } from '../gateway/admission/admission.ts';
import { SetupError } from '../resource/errors.ts';
import { LABEL, matching, parseNamespace, parseObjectName, parsePort } from './arguments.ts';

export interface WebhookFlags {
  webhookUrl?: string;
  webhookService?: { namespace: string; name: string };
  webhookPort?: number;
  webhookNamespace?: string;
  webhookName?: string;
  webhookCertDir?: string;
}

const DEFAULT_PORT = 9443;

function parseUrl(text: string): string {
  const url = URL.parse(text);
  if (url?.protocol === 'https:' && url.href === `${url.origin}/`) return url.origin;
  throw new InvalidArgumentError('Write it as https://HOST:PORT, with no path.');
}

function parseService(text: string): WebhookFlags['webhookService'] {
  const [namespace, name] = matching(`${LABEL}/${LABEL}`, 'Write it as NAMESPACE/NAME.')(text).split('/');
  return { namespace: namespace!, name: name! };
}

export function addWebhookOptions(command: Command): void {
  for (const option of webhookOptions()) command.addOption(option);
  // Registered and out of reach, they would fail every request that they match.
  command.hook('preAction', () => {
    const { webhookUrl, webhookService } = command.opts<WebhookFlags>();
    const remote = webhookUrl ? !['127.0.0.1', 'localhost'].includes(new URL(webhookUrl).hostname) : webhookService;
    if (!remote || command.getOptionValueSource('host') !== 'default') return;
    throw new SetupError('The API server would not reach webhooks that listen on 127.0.0.1. Add --host 0.0.0.0.');
  });
}

function webhookOptions(): Option[] {
  return [
    new Option('--webhook-url <url>', 'serve the admission webhooks, and register them at https://HOST:PORT')
      .argParser(parseUrl)
      .conflicts('webhookService'),
    new Option('--webhook-service <namespace/name>', 'the same, behind port 443 of this Service').argParser(
      parseService,
    ),
    new Option(
      '--webhook-port <port>',
      `where they listen; default: the port in the URL, else ${DEFAULT_PORT}`,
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
export function webhooksFrom(flags: WebhookFlags & { host: string }): WebhookOptions | undefined {
  const { host, webhookUrl: url, webhookService: service } = flags;
  const shared = { name: flags.webhookName, home: flags.webhookNamespace, certDir: flags.webhookCertDir };
  if (service) return { ...shared, endpoint: { service }, address: { host, port: flags.webhookPort ?? DEFAULT_PORT } };
  if (url) {
    const port = flags.webhookPort ?? Number(new URL(url).port || DEFAULT_PORT);
    return { ...shared, endpoint: { url }, address: { host, port } };
  }
  if (Object.values(shared).every((value) => value === undefined)) return undefined;
  throw new SetupError(
    'Webhooks are off, so the other --webhook flags do nothing. Add --webhook-url or --webhook-service.',
  );
}
