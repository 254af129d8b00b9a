// Lints the queue's Lua with selene, which is installed from conda-forge if it is missing.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { findTool } from '../src/toolkit/programs/tools.ts';

const cwd = join(import.meta.dirname, '../src/queue/lua');
process.exit(
  spawnSync(await findTool('selene'), ['--display-style', 'quiet', '.'], { cwd, stdio: 'inherit' }).status ?? 1,
);
