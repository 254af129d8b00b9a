import type { Command } from 'commander';
import type { Rollback } from '../../engine/http/api/schemas.ts';
import { clientCommand, type ClientFlags, GatewayClient } from '../gateway-client.ts';

export function rollbackCommand(): Command {
  return clientCommand('rollback', 'let workers with earlier code or settings run objects again', [
    'evenkeel rollback',
    'evenkeel rollback zone --to Xq3f9a',
  ])
    .argument('[controller]', 'default: all of them')
    .option(
      '--to <version>',
      'as "evenkeel status" shows it; default: the latest that has a live worker, or else the last',
    )
    .action(async (target: string | undefined, flags: ClientFlags & { to?: string }) => {
      const client = new GatewayClient(flags);
      const controllers = target ? [await client.controller(target)] : (await client.overview()).controllers;
      const query = flags.to ? `?${new URLSearchParams({ to: flags.to }).toString()}` : '';
      const rolledBack: (Rollback & { controller: string })[] = [];
      for (const { name } of controllers) {
        rolledBack.push({
          controller: name,
          ...(await client.request<Rollback>('POST', `/controllers/${name}/rollback${query}`)),
        });
      }
      client.print(rolledBack, () =>
        rolledBack.map(({ controller, from, to }) => `Controller ${controller} went back from ${from} to ${to}.`),
      );
    });
}
