// Starting the lease thread takes about as long as loading the engine. A command that will need it starts it first.
import { getCompileCacheDir } from 'node:module';
import { dirname } from 'node:path';
import { Worker as Thread } from 'node:worker_threads';
import { builtPath } from '../package-files.ts';

let spare: Thread | undefined;

export function prepareLeaseThread(): void {
  // If it fails before it is taken, another is started, and reports why.
  spare = takeLeaseThread().once('error', () => (spare = undefined));
}

/** The thread does nothing until it is sent its `LeaseThreadData`. */
export function takeLeaseThread(): Thread {
  const thread = spare ?? startThread();
  spare = undefined;
  return thread;
}

function startThread(): Thread {
  // Whatever the program preloads, such as an agent for traces, has no business on this thread.
  const { NODE_OPTIONS: _preloads, ...env } = process.env;
  // Node names the folder for its own version, and the setting is the one above that.
  const compileCache = getCompileCacheDir();
  const thread = new Thread(builtPath('lease-thread.js'), {
    execArgv: [],
    env: compileCache ? { ...env, NODE_COMPILE_CACHE: dirname(compileCache) } : env,
    resourceLimits: { maxYoungGenerationSizeMb: 1 },
  });
  thread.unref();
  return thread;
}
