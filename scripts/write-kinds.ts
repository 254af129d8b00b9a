// Writes src/model/resource/builtin.ts from the discovery of the sandbox's API server. Run it after a change of that
// server's version. With --check it only says whether the file is stale.
/// <reference types="node" />
import { execFileSync } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { packagePath } from '../src/package-files.ts';
import { startControlPlane } from '../src/testing/sandbox/control-plane.ts';

interface ApiResource {
  name: string;
  kind: string;
  namespaced: boolean;
}

const FILE = 'src/model/resource/builtin.ts';
const HEADER = `// Written by "npm run kinds", from the API server's discovery.
import type * as k8s from '@kubernetes/client-node';
import { type BuiltIn, builtIn } from './wire.ts';

`;

const models = await readFile(packagePath('node_modules/@kubernetes/client-node/dist/gen/models/all.d.ts'), 'utf8');

/** client-node puts the first word of the group before a name that two groups have, as in `CoreV1Event`. */
function modelOf(apiVersion: string, kind: string): string {
  const [version, group = 'core'] = apiVersion.split('/').toReversed();
  const model = models.match(new RegExp(`/((?:${group.split('.')[0]})?${version}${kind})\\.js`, 'i'))?.[1];
  if (!model) throw new Error(`client-node has no model of ${kind} in ${apiVersion}. Upgrade it.`);
  return model;
}

const plane = await startControlPlane({ controllerManager: false });
const lines = new Map<string, string>();
try {
  const ask = async <Body>(path: string): Promise<Body> =>
    JSON.parse((await plane.kubectl(['get', '--raw', path])).stdout) as Body;
  const { groups } = await ask<{ groups: { preferredVersion: { groupVersion: string } }[] }>('/apis');
  // The core group comes first, so its Event is the one that gets the name.
  for (const apiVersion of ['v1', ...groups.map(({ preferredVersion }) => preferredVersion.groupVersion).toSorted()]) {
    const { resources } = await ask<{ resources: ApiResource[] }>(
      `/api${apiVersion === 'v1' ? '' : 's'}/${apiVersion}`,
    );
    for (const { name, kind, namespaced } of resources) {
      if (name.includes('/') || lines.has(kind)) continue;
      const type = `BuiltIn<'${kind}', k8s.${modelOf(apiVersion, kind)}>`;
      const scope = namespaced ? '' : ", 'Cluster'";
      lines.set(kind, `export const ${kind}: ${type} = builtIn('${apiVersion}', '${kind}', '${name}'${scope});\n`);
    }
  }
} finally {
  await plane.stop();
}

const input = HEADER + [...lines.values()].join('');
const text = execFileSync('oxfmt', ['--stdin-filepath', FILE], { input, encoding: 'utf8', cwd: packagePath() });
if (!process.argv.includes('--check')) await writeFile(packagePath(FILE), text);
else if ((await readFile(packagePath(FILE), 'utf8')).replaceAll('\r\n', '\n') !== text) {
  console.error(`${FILE} is stale. Run "npm run kinds".`);
  process.exitCode = 1;
}
