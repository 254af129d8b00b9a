// The last release, built from git history with its own lockfile, for tests that hand its work over to today's build.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { TestCluster } from 'evenkeel/testing';
import { type Command, EngineProcess } from '../../src/testing/process.ts';

export const RELEASED_COMMIT = '5d91ea0';

const run = promisify(execFile);
const repository = join(import.meta.dirname, '../..');
const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'evenkeel-releases');

export interface ReleasedBuild {
  /** The release's whole tree. A controller module inside it imports the release's `evenkeel`. */
  root: string;
  /** As `cluster.spawn`, with paths relative to `root`. Hold the process with `await using`, which kills it. */
  spawn(
    cluster: TestCluster,
    command: Command,
    args: string[],
    env?: NodeJS.ProcessEnv,
  ): EngineProcess & AsyncDisposable;
}

/** The first call on a machine installs and builds, so allow it a few minutes. */
export async function releasedBuild(): Promise<ReleasedBuild> {
  const root = join(cache, RELEASED_COMMIT);
  if (!existsSync(root)) await buildInto(root);
  return {
    root,
    spawn(cluster, command, args, env) {
      const child = new EngineProcess(
        [command, '--port', '0', ...args],
        { KUBECONFIG: cluster.controlPlane.kubeconfig, REDIS_URL: cluster.valkey.url, ...env },
        root,
        join(root, 'dist/evenkeel.js'),
      );
      return Object.assign(child, { [Symbol.asyncDispose]: () => child.stop('SIGKILL').then(() => undefined) });
    },
  };
}

/** The folder gets its name last, so a build that was interrupted, or is still under way, is never used. */
async function buildInto(root: string): Promise<void> {
  await mkdir(cache, { recursive: true });
  const cwd = await mkdtemp(`${root}-`);
  try {
    const archive = join(cwd, 'release.tar');
    await run('git', ['archive', '--output', archive, RELEASED_COMMIT], { cwd: repository }).catch((cause) => {
      throw new Error(`Cannot read commit ${RELEASED_COMMIT}. In a shallow clone, run: git fetch --unshallow`, {
        cause,
      });
    });
    await run('tar', ['-xf', archive], { cwd });
    await rm(archive);
    await run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], { cwd });
    await run(process.execPath, ['scripts/build.mjs', '--no-types'], { cwd });
    await rename(cwd, root).catch((error) => {
      // Another test has built it meanwhile.
      if (!existsSync(root)) throw error;
    });
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
