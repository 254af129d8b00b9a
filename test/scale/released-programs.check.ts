// Programs that were written for the last release must keep working. These are its examples and built-in controllers.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMap, defineKind, Namespace, PersistentVolumeClaim, Secret } from 'evenkeel';
import { afterAll, expect, test } from 'vitest';
import { writeDeclarations } from '../../scripts/declarations.mjs';
import { demos } from '../../src/cli/demos.ts';
import { applySample } from '../../src/cli/dev/samples.ts';
import { Designate, RecordSet, Zone } from '../../src/controllers/designate/index.ts';
import { parseYaml } from '../../src/toolkit/yaml.ts';
import { packagePath } from '../../src/package-files.ts';
import { startStage } from '../../src/testing/demo/stage.ts';
import { commandPath } from '../../src/testing/process.ts';
import { until } from '../../src/testing/wait.ts';
import { writeProject } from '../support/compiler.ts';
import { RELEASED_COMMIT } from '../support/released-build.ts';

const project = writeProject({});
afterAll(() => project[Symbol.dispose]());
const inProject = (...steps: string[]) => join(project.path, ...steps);
const archive = inProject('release.tar');
execFileSync('git', ['archive', '--output', archive, RELEASED_COMMIT, 'examples', 'src/controllers'], {
  cwd: packagePath(),
});
execFileSync('tar', ['-xf', archive], { cwd: project.path });
const builtIns = readdirSync(inProject('src/controllers'));
const modules = [
  ...readdirSync(inProject('examples')).map((file) => inProject('examples', file)),
  ...builtIns.map((name) => inProject('src/controllers', name, 'index.ts')),
];

test("they compile against today's declarations", () => {
  writeDeclarations(inProject('types'));
  const compilerOptions = { paths: { evenkeel: ['./types/index.d.ts'] } };
  const tsconfig = { extends: packagePath('tsconfig.json'), compilerOptions, include: ['examples', 'src'] };
  writeFileSync(inProject('tsconfig.json'), JSON.stringify(tsconfig));
  const { status, stdout } = spawnSync(packagePath('node_modules/.bin/tsc'), { cwd: project.path, encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test("they run on today's build, with their webhooks", async () => {
  expect(modules).toHaveLength(8);
  const crds = execFileSync(process.execPath, [commandPath(), 'manifests', ...modules, '--only', 'crds']);
  const stage = await startStage({
    controllers: [],
    projectCrds: (await parseYaml(crds.toString())) as object[],
    demos: await Promise.all(builtIns.map(async (name) => (await demos[name]!()).default)),
  });
  const { cluster } = stage;
  try {
    const flags = ['--lease', '30s', '--webhook-url', 'https://127.0.0.1:0'];
    const engine = await cluster.spawn('run', [...modules, ...flags], stage.settings).ready();
    await cluster.webhooksInForce();
    // The samples are today's, and the release had no RecordSet.
    const samples = stage.demos.flatMap((demo) => demo.samples).filter(({ kind }) => kind !== RecordSet.kind);
    for (const sample of samples) await applySample(cluster.kube, sample);
    for (const { kind, metadata } of samples) {
      const resource = [Designate, Zone].find((one) => one.kind === kind);
      if (resource) await cluster.ready(resource, { namespace: 'default', ...metadata }, { timeoutMs: 120_000 });
    }
    const others = stage.demos.filter((demo) => !demo.samples.some(({ kind }) => kind === RecordSet.kind));
    await until(
      async () => (await Promise.all(others.map((demo) => demo.isReady(cluster)))).every(Boolean),
      () => `The samples are not ready.\n${engine.output.slice(-4000)}`,
      { timeoutMs: 240_000 },
    );

    const metadata = { name: 'released', namespace: await cluster.namespace() };
    const converge = async (kind: Parameters<typeof defineKind>[0], spec: object, named: { name: string } = metadata) =>
      cluster.ready(defineKind(kind), await cluster.kube.create(defineKind(kind), { metadata: named, spec } as never));
    await converge({ apiVersion: 'bench.example.com/v1', kind: 'Widget' }, { value: 'kept' });
    expect((await cluster.get(ConfigMap, metadata))?.data).toEqual({ value: 'kept' });
    await converge({ apiVersion: 'example.com/v1', kind: 'WebApp' }, { image: 'shop:1' });

    const source = { name: 'shared', namespace: metadata.namespace };
    await cluster.create(Secret, { metadata: { ...source, annotations: { 'example.com/copy-to': 'team=a' } } });
    await cluster.create(Namespace, { metadata: { name: 'team-a', labels: { team: 'a' } } });
    const SecretCopy = { apiVersion: 'example.com/v1', kind: 'SecretCopy', scope: 'Cluster' } as const;
    await converge(SecretCopy, { source, label: 'team=a' }, { name: 'shared' });
    await cluster.waitFor(Secret, { name: 'shared', namespace: 'team-a' });

    const spec = {
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
      storageClassName: 'legacy',
    };
    await expect(cluster.create(PersistentVolumeClaim, { metadata, spec })).rejects.toThrow('is retired');
  } finally {
    await stage.stop();
  }
});
