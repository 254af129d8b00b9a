import type { Command } from 'commander';

/** The names of the commands that each file defines. A file brings all that its commands need, which is much. */
const FILES: [names: string[], load: () => Promise<Command | Command[]>][] = [
  [['run', 'gateway', 'worker'], async () => (await import('./roles.ts')).roleCommands()],
  [['manifests'], async () => (await import('./manifests.ts')).manifestsCommand()],
  [['credentials'], async () => (await import('./credentials.ts')).credentialsCommand()],
  [['crds'], async () => (await import('./crds.ts')).crdsCommand()],
  [['init'], async () => (await import('./init.ts')).initCommand()],
  [['dev'], async () => (await import('./dev.ts')).devCommand()],
  [['types'], async () => (await import('./types.ts')).typesCommand()],
  [['plan'], async () => (await import('./plan.ts')).planCommand()],
  [['status'], async () => (await import('./status.ts')).statusCommand()],
  [['why'], async () => (await import('./why.ts')).whyCommand()],
  [['requeue'], async () => (await import('./requeue.ts')).requeueCommand()],
  [['rollback'], async () => (await import('./rollback.ts')).rollbackCommand()],
  [['pause', 'resume'], async () => (await import('./pause.ts')).pauseCommands()],
];

/** Loads only the file that has this command. With any other name, or none, it loads them all, for the help. */
export async function loadCommands(name?: string): Promise<Command[]> {
  const named = FILES.filter(([names]) => names.includes(name!));
  return (await Promise.all((named.length > 0 ? named : FILES).map(([, load]) => load()))).flat();
}
