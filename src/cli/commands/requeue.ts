import { type Command, Option } from 'commander';
import type { Queued } from '../../engine/http/api/schemas.ts';
import { counted } from '../../engine/http/api/wording.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { clientCommand, type ClientFlags, GatewayClient, objectNamespaceOption } from '../gateway-client.ts';

type RequeueFlags = ClientFlags & { failing?: boolean; all?: boolean };

export function requeueCommand(): Command {
  return clientCommand('requeue', 'run an object now, all that fail, or all of them', [
    'evenkeel requeue zone/shop',
    'evenkeel requeue --failing zone',
    'evenkeel requeue --all',
  ])
    .argument('[target]', 'KIND/NAME; with --failing or --all, a controller (default: all of them)')
    .option('--failing', 'every object whose last run failed')
    .addOption(new Option('--all', 'every object, as backlog, reading its children again').conflicts('failing'))
    .addOption(objectNamespaceOption())
    .action(async (target: string | undefined, flags: RequeueFlags) => {
      const client = new GatewayClient(flags);
      if (flags.failing || flags.all) return requeueMany(client, target, flags);
      if (!target) throw new SetupError('Name an object as KIND/NAME, or give --failing or --all.');
      const { path, label } = await client.object(target);
      client.print(await client.request<Queued>('POST', `${path}/requeue`), () => [`Queued ${label}.`]);
    });
}

async function requeueMany(client: GatewayClient, target: string | undefined, flags: RequeueFlags): Promise<void> {
  const [flag, action, noun] = flags.all ? ['--all', 'requeue', 'object'] : ['--failing', 'retry', 'failing object'];
  if (flags.namespace) throw new SetupError(`${flag} covers every namespace. Leave out -n.`);
  const controllers = target ? [await client.controller(target)] : (await client.overview()).controllers;
  let queued = 0;
  for (const { name } of controllers) {
    queued += (await client.request<Queued>('POST', `/controllers/${name}/${action}`)).queued;
  }
  client.print({ queued }, () => [`Queued ${counted(queued, noun)}.`]);
}
