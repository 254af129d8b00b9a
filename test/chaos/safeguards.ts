import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Violation } from './checker.ts';
import type { FaultKind } from './fleet.ts';

interface Safeguard {
  file: string;
  remove: [text: string, replacement: string];
  /** Only the faults that expose it: others would cause a resync, which repairs almost anything. */
  faults: FaultKind[];
  breaks: Violation['rule'];
}

/** Things that the engine must do. The checker is proved by building an engine without one, which it must catch. */
export const safeguards: Record<string, Safeguard> = {
  'run-after-mid-run-edit': {
    file: 'src/queue/lua/requests.lua',
    remove: ['objects.noteCause(key, cause, true)', ''],
    faults: [],
    breaks: 'lost change',
  },
  'resync-after-wipe': {
    file: 'src/engine/gateway/outbox.ts',
    remove: ['previous >= confirmed', 'true'],
    faults: ['wipe Redis'],
    breaks: 'lost change',
  },
  'abort-on-lease-loss': {
    file: 'src/queue/lease-thread.ts',
    remove: ['lease: 0.8', 'lease: 1000'],
    faults: ['cut off worker'],
    breaks: 'overlap',
  },
  'fresh-reads': {
    file: 'src/engine/worker/reads/shared-replies.ts',
    remove: ['sentAt.stamp >= this.stamp && sentAt.tick > this.tick', 'true'],
    faults: ['lag watches'],
    breaks: 'stale read',
  },
  'forward-only': {
    file: 'src/queue/releases.ts',
    remove: [' || isOlder(release, record)', ''],
    faults: ['roll out'],
    breaks: 'old code',
  },
};

/** Builds a copy of the project in `folder` with the safeguard cut out, and returns its command. */
export function buildWithout({ file, remove: [text, replacement] }: Safeguard, folder: string): string {
  const root = join(import.meta.dirname, '../..');
  for (const entry of readdirSync(root).filter((name) => !/^(\.|node_modules$|dist$|bench$|test$)/.test(name))) {
    cpSync(join(root, entry), join(folder, entry), { recursive: true });
  }
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  const source = readFileSync(join(folder, file), 'utf8');
  if (!source.includes(text)) throw new Error(`${file} does not hold "${text}"`);
  writeFileSync(join(folder, file), source.replace(text, replacement));
  execFileSync(process.execPath, [join(folder, 'scripts/build.mjs'), '--no-types'], { cwd: folder, stdio: 'inherit' });
  return join(folder, 'dist/evenkeel.js');
}
