// Writes a kustomize base in deploy/ for each built-in controller. With --check it only says which files are stale.
/// <reference types="node" />
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { builtins } from '../src/cli/builtins.ts';
import { builtPath, packagePath } from '../src/runtime/package-files.ts';

const HEADER = '# Written by "npm run manifests". Change it with a kustomize overlay, not here.\n';
const KUSTOMIZATION = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds.yaml
  - engine.yaml
`;

async function printed(name: string, part: string): Promise<string> {
  const args = [builtPath('evenkeel.js'), 'manifests', name, '--only', part];
  return (await promisify(execFile)(process.execPath, args, { maxBuffer: Infinity })).stdout;
}

for (const name of Object.keys(builtins)) {
  const [crds, engine] = await Promise.all([printed(name, 'crds'), printed(name, 'engine')]);
  for (const [file, text] of Object.entries({ crds, engine, kustomization: KUSTOMIZATION })) {
    const path = packagePath('deploy', name, `${file}.yaml`);
    if (!process.argv.includes('--check')) {
      await mkdir(packagePath('deploy', name), { recursive: true });
      await writeFile(path, HEADER + text);
    } else if (!existsSync(path) || (await readFile(path, 'utf8')).replaceAll('\r\n', '\n') !== HEADER + text) {
      console.error(`deploy/${name}/${file}.yaml is stale. Run "npm run manifests".`);
      process.exitCode = 1;
    }
  }
}
