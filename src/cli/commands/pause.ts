import type { Command } from 'commander';
import { SetupError } from '../../model/resource/errors.ts';
import {
  clientCommand,
  type ClientFlags,
  GatewayClient,
  objectNamespaceOption,
  type Target,
} from '../gateway-client.ts';

export function pauseCommands(): Command[] {
  return [
    switchCommand('pause', 'start no more runs of an object or a controller; changes wait for it', 'Paused'),
    switchCommand('resume', 'undo a pause, and run what has waited', 'Resumed'),
  ];
}

function switchCommand(verb: string, description: string, done: string): Command {
  return clientCommand(verb, description, [`evenkeel ${verb} zone/shop`, `evenkeel ${verb} zone`])
    .argument('<target>', 'KIND/NAME, or a controller')
    .addOption(objectNamespaceOption())
    .action(async (target: string, flags: ClientFlags) => {
      const client = new GatewayClient(flags);
      const { path, label } = await (target.includes('/')
        ? client.object(target)
        : wholeController(client, target, flags));
      client.print(await client.request('POST', `${path}/${verb}`), () => [`${done} ${label}.`]);
    });
}

async function wholeController(client: GatewayClient, target: string, { namespace }: ClientFlags): Promise<Target> {
  if (namespace)
    throw new SetupError('A controller is paused in every namespace at once. Leave out -n, or name an object.');
  const { name } = await client.controller(target);
  return { path: `/controllers/${name}`, label: `controller ${name}` };
}
