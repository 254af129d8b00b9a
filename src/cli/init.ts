import { Command } from 'commander';

export function initCommand(): Command {
  return new Command('init')
    .description('start a project: a resource, a controller, a webhook, a test and a Dockerfile')
    .argument('<dir>', 'the folder to write it in; no file there is ever overwritten')
    .addHelpText('after', '\nExample:\n  evenkeel init my-operator')
    .action(async (folder: string) => {
      const { createProject } = await import('../scaffold/project.ts');
      console.log(await createProject(folder));
    });
}
