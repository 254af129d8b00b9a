import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The read returns when we die. The pause lets the programs that write to the folder be killed first. */
const janitorScript = 'read -r _; sleep 1; rm -rf -- "$1"';

export interface ScratchFolder {
  path: string;
  remove(): Promise<void>;
}

/** A temporary folder that only this user can enter, and that goes away even if this process is killed. */
export async function createScratchFolder(): Promise<ScratchFolder> {
  const path = await mkdtemp(join(tmpdir(), 'evenkeel-'));
  const janitor = spawn('/bin/sh', ['-c', janitorScript, 'evenkeel-janitor', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exited = once(janitor, 'exit');
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true });
      janitor.kill('SIGKILL');
      await exited;
    },
  };
}
