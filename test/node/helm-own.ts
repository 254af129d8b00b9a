// Charts of users' own controllers.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { CustomResourceDefinition } from '../../src/model/resource/builtin.ts';
import { defineKind } from '../../src/model/resource/kind.ts';
import { packagePath } from '../../src/package-files.ts';
import { commandPath } from '../../src/testing/process.ts';
import { run } from '../ship/yaml.ts';
import { apply, buildImage, kube, kubectl, settled, step } from './cluster.ts';
import { releaseOf } from './helm-release.ts';

const GREETINGS = 'greetings.example.com';
const CRON_JOBS = 'cronjobs.batch.example.com';
const NOTES = 'notes.helm.example.com';

/** What `evenkeel init` writes, in the image of its own Dockerfile. */
export async function scaffolded(folder: string) {
  const [project, chart] = [join(folder, 'project'), join(folder, 'greeting')];
  await run(process.execPath, [commandPath(), 'init', project]);
  const image = await buildImage('greeting', project);
  const write = ['manifests', 'src/controller.ts', `--image=${image}`, '--format=helm', `--out=${chart}`];
  await run(process.execPath, [commandPath(), ...write], { cwd: project });
  const release = await releaseOf('greeting', chart, { layout: 'small' });
  const { namespace } = release;
  const Greeting = defineKind({ apiVersion: 'example.com/v1', kind: 'Greeting' });
  const metadata = { name: 'world', namespace };
  const greets = (text: string) =>
    settled(
      namespace,
      async () => ((await kube.get(Greeting, metadata)) as any).status?.text !== text && `No "${text}"`,
    );

  await step('A scaffolded project: install, upgrade, uninstall', async () => {
    await release.install();
    await apply(await readFile(join(project, 'samples/greeting.yaml'), 'utf8'), `--namespace=${namespace}`);
    await greets('Hello, world!');
    await assert.rejects(release.upgrade({ layout: 'standard' }), /small layout must end/);
    await release.upgrade({ watchNamespaces: [namespace] });
    await kube.patch(Greeting, metadata, { spec: { name: 'again' } });
    await greets('Hello, again!');
    await release.assertNoDrift();
    await release.uninstall();
  });
  await kubectl('delete', 'crd', GREETINGS);
  await release.removeNamespace();
}

/** Writes the chart of a module that evenkeel's image lacks, and makes a release that mounts it from a ConfigMap. */
async function mounted(name: string, module: string, image: string, chart: string, env = {}) {
  const write = ['manifests', module, `--image=${image}`, '--format=helm', `--out=${chart}`];
  await run(process.execPath, [commandPath(), ...write], { env: { ...process.env, ...env } });
  const code = {
    extraVolumes: [{ name: 'code', configMap: { name: 'code' } }],
    extraVolumeMounts: [{ name: 'code', mountPath: join('/app', module, '..') }],
  };
  const release = await releaseOf(name, chart, { layout: 'small', ...code, crds: code });
  const { outputFiles } = await build({
    entryPoints: [packagePath(module)],
    bundle: true,
    minify: true,
    write: false,
    format: 'esm',
    platform: 'node',
    external: ['evenkeel', 'zod'],
  });
  const data = {
    'bundle.mjs': outputFiles[0]!.text,
    [module.split('/').at(-1)!]: "export { default } from './bundle.mjs';",
  };
  await apply([
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'code', namespace: release.namespace }, data },
  ]);
  return release;
}

/** A resource with two versions, whose CRD must do without the gateways once they are gone. */
export async function cronJob(folder: string, image: string) {
  const release = await mounted('cron', 'examples/cron-job/index.ts', image, join(folder, 'cron'));
  const { namespace } = release;
  const kindIn = (version: string) => defineKind({ apiVersion: `batch.example.com/${version}`, kind: 'CronJob' });
  const scheduleIn = async (version: string) =>
    ((await kube.get(kindIn(version), { name: 'nightly', namespace })) as any)?.spec.schedule;
  const servesBoth = async () => {
    await settled(namespace, async () => (await scheduleIn('v2').catch(String))?.hour !== '2' && 'v2 is not served');
    assert.equal(await scheduleIn('v1'), '30 2 * * *');
  };

  await step('examples/cron-job: install, upgrade, uninstall, and install again', async () => {
    await release.install();
    const sample = await readFile(packagePath('examples/cron-job/samples/v2.yaml'), 'utf8');
    await settled(namespace, () => apply(sample, `--namespace=${namespace}`).then(() => undefined, String));
    await kubectl('wait', `${CRON_JOBS}/nightly`, '--for=condition=Ready', '--timeout=3m', `--namespace=${namespace}`);
    await release.upgrade({ env: { LOG_LEVEL: 'debug' } });
    await servesBoth();
    await release.assertNoDrift();

    await release.uninstall();
    assert.equal((await kube.get(CustomResourceDefinition, { name: CRON_JOBS }))!.spec.conversion!.strategy, 'None');
    assert.equal(await scheduleIn('v1'), '30 2 * * *');
    await release.install();
    await servesBoth();
    await release.uninstall();
  });
  await kubectl('delete', 'crd', CRON_JOBS);
  await release.removeNamespace();
}

/** The second release of a controller adds a field, which no way back to the first may lose. */
export async function schemaChange(folder: string, image: string) {
  const module = 'test/node/fixtures/note.ts';
  const [first, second] = [join(folder, 'note-1'), join(folder, 'note-2')];
  const release = await mounted('note', module, image, first);
  await mounted('note', module, image, second, { NOTES_HAVE_COLOUR: 'yes' });
  const { name, namespace, helm } = release;
  const Note = defineKind({ apiVersion: 'helm.example.com/v1', kind: 'Note' });
  const metadata = { name: 'kept', namespace };

  await step('A new field: upgrade, roll back, and refuse a downgrade', async () => {
    await release.install();
    await release.upgrade({ env: { NOTES_HAVE_COLOUR: 'yes' } }, second);
    await kube.create(Note, { metadata, spec: { text: 'one', colour: 'red' } } as any);
    // A pod that never starts must not hold up the rollback. The Job would not start either.
    const absent = '--set=image.tag=absent,image.pullPolicy=Never';
    await helm(['upgrade', name, second, '--values=-', '--no-hooks', absent]);
    const hasBadPod = async () => (await release.pods())[0]?.spec.containers[0].image.endsWith(':absent');
    await settled(namespace, async () => !(await hasBadPod()) && 'The pod has its old image');
    await helm(['rollback', name, '1']);
    await release.rolledOut();
    await assert.rejects(helm(['upgrade', name, first, '--values=-']), /spec\.colour would be lost.*kept/);

    await kube.patch(Note, metadata, { spec: { text: 'two' } });
    await settled(namespace, async () => ((await kube.get(Note, metadata)) as any).status?.text !== 'two' && 'No run');
    await release.uninstall();
    assert.deepEqual(((await kube.get(Note, metadata)) as any).spec, { text: 'two', colour: 'red' });
  });
  await kubectl('delete', 'crd', NOTES);
  await release.removeNamespace();
}
