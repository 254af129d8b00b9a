import { execFile } from 'node:child_process';
import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parseYaml } from '../../src/toolkit/yaml.ts';
import { packagePath } from '../../src/package-files.ts';
import { createScratchFolder } from '../../src/toolkit/programs/scratch-folder.ts';
import { commandPath } from '../../src/testing/process.ts';

export function run(program: string, args: string[], options = {}) {
  return promisify(execFile)(program, args, { cwd: packagePath(), maxBuffer: Infinity, ...options });
}

export async function manifests(...args: string[]) {
  return (await run(process.execPath, [commandPath(), 'manifests', ...args])).stdout;
}

export async function kustomize(folder: string) {
  return (await run('kustomize', ['build', folder])).stdout;
}

/** An overlay as an operator would write it. */
export async function withComponents(install: string, ...names: string[]) {
  const folder = await createScratchFolder();
  try {
    await cp(packagePath('deploy/components'), folder.path, { recursive: true });
    await writeFile(join(folder.path, 'install.yaml'), install);
    const overlay = { resources: ['install.yaml'], components: names };
    await writeFile(join(folder.path, 'kustomization.yaml'), JSON.stringify(overlay));
    return await kustomize(folder.path);
  } finally {
    await folder.remove();
  }
}

export async function objectsIn(yaml: string) {
  const all = (await parseYaml(yaml)) as any[];
  const find = (kind: string, name: string) => all.find((each) => each.kind === kind && each.metadata.name === name);
  return { all, find };
}
