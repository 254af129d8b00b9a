// Writes what is generated in deploy/: a kustomize base for each built-in controller, and the alerts as a
// PrometheusRule. With --check it only says which files are stale.
/// <reference types="node" />
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { builtins } from '../src/cli/builtins.ts';
import { parseYaml, toYaml } from '../src/toolkit/yaml.ts';
import { builtPath, packagePath } from '../src/package-files.ts';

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

async function write(file: string, text: string): Promise<void> {
  const path = packagePath('deploy', file);
  if (!process.argv.includes('--check')) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, HEADER + text);
  } else if (!existsSync(path) || (await readFile(path, 'utf8')).replaceAll('\r\n', '\n') !== HEADER + text) {
    console.error(`deploy/${file} is stale. Run "npm run manifests".`);
    process.exitCode = 1;
  }
}

for (const name of Object.keys(builtins)) {
  await Promise.all(['crds', 'engine'].map(async (part) => write(`${name}/${part}.yaml`, await printed(name, part))));
  await write(`${name}/kustomization.yaml`, KUSTOMIZATION);
}

const [spec] = await parseYaml(await readFile(packagePath('deploy/monitoring/alerts.yaml'), 'utf8'));
const metadata = { name: 'evenkeel-prometheus' };
const rule = { apiVersion: 'monitoring.coreos.com/v1', kind: 'PrometheusRule', metadata, spec };
await write('components/prometheus/alerts.yaml', await toYaml([rule]));
