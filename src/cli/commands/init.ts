import { Command } from 'commander';
import { createProject } from '../scaffold/project.ts';

export function initCommand(): Command {
  return new Command('init')
    .description('start a project: a resource, a controller, a webhook, a test and a Dockerfile')
    .argument('<dir>', 'the folder to write it in; no file there is ever overwritten')
    .addHelpText('after', '\nExample:\n  evenkeel init my-operator')
    .action(async (folder: string) => {
      console.log(await createProject(folder));
    });
}
