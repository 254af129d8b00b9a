// What test/dev/packed.ts asks of the package once it is installed outside the checkout.
import assert from 'node:assert/strict';
import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { simulatorSettings } from '../../src/controllers/designate/demo/index.ts';
import { ConfigMap } from '../../src/model/resource/builtin.ts';
import { defineKind } from '../../src/model/resource/kind.ts';
import { packagePath } from '../../src/package-files.ts';
import { Program } from '../../src/toolkit/programs/program.ts';
import { startCluster } from '../../src/testing/cluster.ts';
import { checkFastifyApp } from '../library/fastify-app.ts';
import { assertDesignateSyncs } from './sync.ts';
import { objectsIn, run } from './yaml.ts';

const Widget = defineKind({ apiVersion: 'bench.example.com/v1', kind: 'Widget' });
const CONTROLLERS = ['designate', 'widget.ts'];

/** A repository with the sources as they are now, committed or not, and nothing built. */
export async function gitUrlOfSources(folder: string) {
  const { stdout } = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of stdout.split('\0').filter(Boolean)) await cp(packagePath(file), join(folder, file));
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Sources']]) {
    await run('git', args, { cwd: folder });
  }
  return `git+${pathToFileURL(folder).href}`;
}

export async function emptyProject(folder: string) {
  await mkdir(folder);
  await writeFile(join(folder, 'package.json'), '{ "type": "module" }');
}

export async function checkInstalled(cwd: string) {
  const installed = join(cwd, 'node_modules/evenkeel');
  const files = await readdir(installed, { recursive: true });
  const stray = files.filter((file) =>
    /^(test|bench|scripts|src\/(?!cli$|cli\/scaffold|queue$|queue\/lua))/.test(file),
  );
  assert.deepEqual(stray, []);
  for (const file of ['LICENSE', 'dist/dashboard/index.html', 'deploy/components/keda/keda.yaml']) {
    assert.ok(files.includes(file), `${file} is not in the package`);
  }
  const notices = await readFile(join(installed, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const library of ['bullmq', 'react']) assert.match(notices, new RegExp(`^${library} \\d.*\\n\\n.*MIT`, 'm'));

  await cp(packagePath('examples/widget.ts'), join(cwd, 'widget.ts'));
  await cp(packagePath('examples/fastify-app.ts'), join(cwd, 'fastify-app.ts'));
  await checkTypes(cwd);

  const npx = ['--no', '--', 'evenkeel'];
  const { stdout } = await run('npx', [...npx, 'manifests', ...CONTROLLERS, '--only', 'crds'], { cwd });
  const cluster = await startCluster({
    controllers: [],
    crds: (await objectsIn(stdout)).all,
    controllerManager: false,
  });
  const env = { ...simulatorSettings, KUBECONFIG: cluster.controlPlane.kubeconfig, REDIS_URL: cluster.valkey.url };
  const engine = new Program('npx', [...npx, 'run', ...CONTROLLERS, '--port=0'], { cwd, env });
  try {
    await assertDesignateSyncs(cluster.kube, () => engine.log);
    const metadata = { name: 'mine', namespace: 'default' };
    await cluster.ready(Widget, await cluster.create(Widget, { metadata, spec: { value: 'installed' } }));
    assert.equal((await cluster.get(ConfigMap, metadata))?.data?.value, 'installed');
    await engine.stop();
    await checkFastifyApp(cluster, cwd);
  } finally {
    await engine.stop();
    await cluster.stop();
  }
}

/** With `skipLibCheck`, a type from a package that is no dependency would become `any` in silence. */
async function checkTypes(cwd: string) {
  await writeFile(join(cwd, 'kit.ts'), "export * from 'evenkeel/testing';");
  const misspelt = `import type { Deployment, ObjectOf } from 'evenkeel';
    export const replicas = (deployment: ObjectOf<typeof Deployment>): number | undefined => deployment.spec?.replicas;
    // @ts-expect-error
    export const wrong = (deployment: ObjectOf<typeof Deployment>) => deployment.spec?.template.spec?.container;`;
  await writeFile(join(cwd, 'kinds.ts'), misspelt);
  const options = {
    strict: true,
    noEmit: true,
    module: 'nodenext',
    lib: ['esnext'],
    types: ['node'],
    typeRoots: [packagePath('node_modules/@types')],
    allowImportingTsExtensions: true,
  };
  await writeFile(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions: options }));
  const { stdout } = await run(packagePath('node_modules/.bin/tsc'), ['--pretty', 'false'], { cwd }).catch((error) => {
    if (!error.stdout) throw error;
    return error;
  });
  const ours = stdout.split('\n').filter((line: string) => /^(?!\s|$|node_modules\/(?!evenkeel\/dist))/.test(line));
  assert.deepEqual(ours, []);
}
