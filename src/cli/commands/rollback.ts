import type { Command } from 'commander';
import type { Rollback } from '../../engine/http/api/schemas.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { clientCommand, type ClientFlags, GatewayClient, GatewayRefusal } from '../gateway-client.ts';

type Outcome = { controller: string } & (Rollback | { message: string });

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
      const outcomes: Outcome[] = [];
      const failed: string[] = [];
      for (const { name: controller } of controllers) {
        try {
          const versions = await client.request<Rollback>('POST', `/controllers/${controller}/rollback${query}`);
          outcomes.push({ controller, ...versions });
        } catch (error) {
          if (target || !(error instanceof SetupError)) throw error;
          outcomes.push({ controller, message: error.message });
          // A release often changes only some controllers, and the others then have nothing to go back to.
          if (!(error instanceof GatewayRefusal && error.status === 404)) failed.push(controller);
        }
      }
      client.print(outcomes, () => outcomes.map(lineOf));
      if (failed.length > 0) {
        throw new SetupError(
          `The rollback is not confirmed for ${failed.join(', ')}. Check "evenkeel status", and repeat it by name, as a second rollback undoes the first.`,
        );
      }
      if (outcomes.every((outcome) => 'message' in outcome)) throw new SetupError('No controller went back.');
    });
}

function lineOf(outcome: Outcome): string {
  return 'message' in outcome
    ? `${outcome.controller}: ${outcome.message}`
    : `Controller ${outcome.controller} went back from ${outcome.from} to ${outcome.to}.`;
}
