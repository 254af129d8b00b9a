import type { Command } from 'commander';
import type { Queued } from '../gateway/api/schemas.ts';
import { counted } from '../gateway/api/wording.ts';
import { SetupError } from '../resource/errors.ts';
import { clientCommand, type ClientFlags, GatewayClient, objectNamespaceOption } from './gateway-client.ts';

export function requeueCommand(): Command {
  return clientCommand('requeue', 'run an object now, or all that fail', [
    'evenkeel requeue zone/shop',
    'evenkeel requeue --failing zone',
  ])
    .argument('[target]', 'KIND/NAME; with --failing, a controller (default: all of them)')
    .option('--failing', 'every object whose last run failed')
    .addOption(objectNamespaceOption())
    .action(async (target: string | undefined, flags: ClientFlags & { failing?: boolean }) => {
      const client = new GatewayClient(flags);
      if (flags.failing) return retryFailing(client, target, flags);
      if (!target) throw new SetupError('Name an object as KIND/NAME, or give --failing.');
      const { path, label } = await client.object(target);
      client.print(await client.request<Queued>('POST', `${path}/requeue`), () => [`Queued ${label}.`]);
    });
}

async function retryFailing(client: GatewayClient, target: string | undefined, flags: ClientFlags): Promise<void> {
  if (flags.namespace) throw new SetupError('--failing covers every namespace. Leave out -n.');
  const controllers = target ? [await client.controller(target)] : (await client.overview()).controllers;
  let queued = 0;
  for (const { name } of controllers) {
    queued += (await client.request<Queued>('POST', `/controllers/${name}/retry`)).queued;
  }
  client.print({ queued }, () => [`Queued ${counted(queued, 'failing object')}.`]);
}
