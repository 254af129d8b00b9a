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

export const withComponents = (install: string, ...names: string[]) =>
  overlaid({ resources: ['install.yaml'], components: names.map((name) => `components/${name}`) }, install);

export const inNamespace = (base: string, namespace: string, ...names: string[]) =>
  overlaid({ resources: [base], namespace, components: names.map((name) => `components/${name}`) });

/** An overlay as an operator would write it, beside a copy of deploy/. */
async function overlaid(overlay: object, install = '') {
  const folder = await createScratchFolder();
  try {
    await cp(packagePath('deploy'), folder.path, { recursive: true });
    await writeFile(join(folder.path, 'install.yaml'), install);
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

/** kustomize and Helm each have an order of their own. */
export function sorted(objects: any[]) {
  const keyOf = ({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`;
  return objects.toSorted((one, other) => keyOf(one).localeCompare(keyOf(other)));
}
