import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { messageOf, parseYaml, ReconcileError } from 'evenkeel';
import { LRUCache } from 'lru-cache';
import { checkedInputs } from './kustomization.ts';
import type { Rendered } from './rendered.ts';

const MIB = 2 ** 20;
const TIMEOUT_SECONDS = 60;
const MAX_OUTPUT_BYTES = 32 * MIB;
/** The most that etcd stores by default. */
const MAX_OBJECT_LENGTH = 1.5 * MIB;

const builds = new LRUCache<string, { stamp: string; objects: readonly Rendered[] }>({ max: 16 });

/** The objects of one kustomization, in kustomize's order. It is run again only when a file that it reads has changed. */
export async function render(root: string, directory: string, signal: AbortSignal): Promise<readonly Rendered[]> {
  const stamp = await checkedStamp(root, directory);
  const last = builds.get(directory);
  if (last?.stamp === stamp) return last.objects;
  const failure = (problem: string): ReconcileError => {
    const message = `Cannot render ${relative(root, directory)}: ${problem.replaceAll(root + sep, '')}`;
    return new ReconcileError({ reason: 'RenderFailed', message });
  };
  const objects = await kustomize(directory, signal)
    .then(parseObjects)
    .catch((cause: unknown) => {
      throw failure(messageOf(cause));
    });
  // A local tree can be updated at any moment, and kustomize may then have read what was never checked.
  if ((await checkedStamp(root, directory)) !== stamp) throw failure('its files changed meanwhile');
  builds.set(directory, { stamp, objects });
  return objects;
}

async function checkedStamp(root: string, directory: string): Promise<string> {
  const stats = await Promise.all((await checkedInputs(root, directory)).map((file) => stat(file)));
  return stats.map(({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`).join();
}

async function kustomize(directory: string, signal: AbortSignal): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)('kustomize', ['build', directory], {
      // Only PATH is passed on, because the worker's other variables may hold credentials.
      env: { PATH: process.env.PATH },
      signal,
      timeout: TIMEOUT_SECONDS * 1000,
      maxBuffer: MAX_OUTPUT_BYTES,
    });
    return stdout;
  } catch (error) {
    const { code, killed, stderr } = error as { code?: string; killed?: boolean; stderr?: string };
    if (code === 'ENOENT') throw new Error('kustomize is not installed. Put it on the PATH of the workers');
    if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw new Error(`it is over ${MAX_OUTPUT_BYTES / MIB} MiB`);
    if (killed) throw new Error(`kustomize took more than ${TIMEOUT_SECONDS} s`);
    // Warnings about deprecated fields come first, each on a comment line.
    throw new Error(stderr?.replaceAll(/^#.*\n/gm, '').trim() || messageOf(error));
  }
}

/** Parses one document at a time, so that the event loop is not blocked. */
async function parseObjects(output: string): Promise<Rendered[]> {
  const objects: Rendered[] = [];
  for (const document of output.split(/^---\n/m)) {
    if (document.length > MAX_OBJECT_LENGTH) throw new Error(`an object is over ${MAX_OBJECT_LENGTH / MIB} MiB`);
    objects.push(...((await parseYaml(document)) as Rendered[]));
    await setImmediate();
  }
  return objects;
}
