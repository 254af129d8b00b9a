// Writes what is generated in deploy/: a kustomize base for each built-in controller, and the objects of the
// components. With --check it only says which files are stale.
/// <reference types="node" />
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import widget from '../examples/widget.ts';
import { builtins } from '../src/cli/builtins.ts';
import { EXTRAS } from '../src/engine/manifests/choices.ts';
import { extraParts, ownNamespace } from '../src/engine/manifests/install.ts';
import { layoutOf } from '../src/engine/manifests/layout.ts';
import { toYaml } from '../src/toolkit/yaml.ts';
import { builtPath, packagePath } from '../src/package-files.ts';

const HEADER = '# Written by "npm run manifests". Change it with a kustomize overlay, not here.\n';
const KUSTOMIZATION = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds.yaml
  - namespace.yaml
  - engine.yaml
configurations:
  - namespace-fields.yaml
`;
const LOCAL = 'config.kubernetes.io/local-config';
const NAMESPACE_FIELDS = String.raw`# What an overlay's "namespace" must change beyond kustomize's own list.
namespace:
  # Any value but "false" leaves the Namespace out of the output, so one that you name is never relabelled or deleted.
  - { kind: Namespace, path: metadata/annotations/${LOCAL.replace('/', String.raw`\/`)} }
nameReference:
  - kind: Namespace
    fieldSpecs:
      - { group: admissionregistration.k8s.io, path: webhooks/namespaceSelector/matchExpressions/values }
      - { group: admissionregistration.k8s.io, path: webhooks/namespaceSelector/matchLabels/kubernetes.io\/metadata.name }
`;
const COMPONENT_FILES = { keda: 'keda.yaml', 'cert-manager': 'certificates.yaml', prometheus: 'monitoring.yaml' };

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

const choices = { modules: [], image: 'unused', valkeyImage: 'unused', workers: 0 };

for (const name of Object.keys(builtins)) {
  await Promise.all(['crds', 'engine'].map(async (part) => write(`${name}/${part}.yaml`, await printed(name, part))));
  const namespace = ownNamespace(layoutOf({ ...choices, controllers: [], home: `evenkeel-${name}` }));
  const annotations = { ...namespace.metadata.annotations, [LOCAL]: 'false' };
  await write(
    `${name}/namespace.yaml`,
    await toYaml([{ ...namespace, metadata: { ...namespace.metadata, annotations } }]),
  );
  await write(`${name}/namespace-fields.yaml`, NAMESPACE_FIELDS);
  await write(`${name}/kustomization.yaml`, KUSTOMIZATION);
}

// A component fits any install with webhooks, and takes its namespace from there.
const parts = await extraParts(layoutOf({ ...choices, controllers: [widget], home: 'NAMESPACE', with: EXTRAS }));
for (const [name, file] of Object.entries(COMPONENT_FILES)) {
  const objects = parts[name]!.map((object) => ({ ...object, metadata: { name: object.metadata.name } }));
  await write(`components/${name}/${file}`, await toYaml(objects));
}
