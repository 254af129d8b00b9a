import { exec } from 'node:child_process';
import { mkdir, mkdtemp, rename, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { KubeClient } from '../../src/kube/client.ts';
import { ClusterObjects } from '../../src/testing/objects.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { until } from '../../src/testing/wait.ts';

export const shell = promisify(exec);

/** The name has what a pasted command must quote. */
export function scratchFolder() {
  return mkdtemp(join(tmpdir(), "evenkeel's test "));
}

/** As editors do it: the new file takes the place of the old. */
export async function save(folder: string, path: string, text: string) {
  const file = join(folder, path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(`${file}~`, text);
  await rename(`${file}~`, file);
}

export async function evenkeel(args: string[], env: NodeJS.ProcessEnv = {}, cwd?: string) {
  const child = new EngineProcess(args, { NO_COLOR: '1', ...env }, cwd);
  return { code: await child.exited, output: child.output };
}

/** `evenkeel dev`, started in `folder`. */
export class DevProcess extends EngineProcess {
  readonly folder: string;
  #seen = 0;

  constructor(folder: string, args: string[], env: NodeJS.ProcessEnv = {}) {
    super(['dev', ...args], { NO_COLOR: '1', ...env }, folder);
    this.folder = folder;
  }

  /** Waits for this among what it has printed since the last call. */
  async prints(pattern: RegExp) {
    const explain = () => `It did not print ${pattern}:\n${this.output.slice(-5000)}`;
    const probe = () =>
      pattern.exec(this.output.slice(this.#seen)) ?? (!this.alive && Promise.reject(new Error(explain())));
    const match = await until(probe, explain, { timeoutMs: 100_000 });
    this.#seen += match.index + match[0].length;
    return match;
  }

  async cluster() {
    return new ClusterObjects(await KubeClient.connect(join(this.folder, '.evenkeel/kubeconfig')));
  }

  get hints() {
    return this.output.match(/^ {2}\S.*\.evenkeel\/kubectl.*/gm) ?? [];
  }
}
