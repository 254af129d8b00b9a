import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { SetupError } from '../model/resource/errors.ts';
import { prepareLeaseThread } from '../queue/thread-start.ts';
import { ToolError } from '../toolkit/programs/toolchain.mjs';
import { loadCommands } from './commands/index.ts';

if (['run', 'worker'].includes(process.argv[2]!)) prepareLeaseThread();

const program = new Command('evenkeel')
  .description('Kubernetes controllers in TypeScript, run from a shared queue')
  .version(manifest.version);
for (const command of await loadCommands(process.argv[2])) {
  program.addCommand(command.showHelpAfterError(`Run "evenkeel ${command.name()} --help" for what it takes.`));
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SetupError || error instanceof ToolError)) throw error;
  console.error(`evenkeel: ${error.message}`);
  process.exitCode = 1;
}
// A handler may have left a timer or a socket open.
process.stdout.write('', () => process.exit());
