import type { Command } from 'commander';
import { credentialsCommand } from './credentials.ts';
import { devCommand } from './dev.ts';
import { initCommand } from './init.ts';
import { manifestsCommand } from './manifests.ts';
import { pauseCommands } from './pause.ts';
import { planCommand } from './plan.ts';
import { requeueCommand } from './requeue.ts';
import { roleCommands } from './roles.ts';
import { statusCommand } from './status.ts';
import { typesCommand } from './types.ts';
import { whyCommand } from './why.ts';

export function allCommands(): Command[] {
  return [
    ...roleCommands(),
    manifestsCommand(),
    credentialsCommand(),
    initCommand(),
    devCommand(),
    typesCommand(),
    planCommand(),
    statusCommand(),
    whyCommand(),
    requeueCommand(),
    ...pauseCommands(),
  ];
}
