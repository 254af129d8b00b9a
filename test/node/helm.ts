// Charts in real containers, by the commands of docs/install.md. cluster.ts says how to name the cluster. On the node of
// scripts/real-cluster.sh:
//
//   npm run build && scripts/real-cluster.sh test DIR node test/node/helm.ts [SCENARIO...] [FLAG...]
//
// The scenarios `small`, `standard`, `ha`, `scaffolded`, `cron-job` and `schema` run by default. `moves` takes one
// release from each layout to the others.
//
//   --image NAME     test this, and do not build it
//   --idle SECONDS   leave each layout alone for so long, and print its memory
//   --failovers N    how often the primary of the ha layout is taken away in each way. Default: 1
import assert from 'node:assert/strict';
import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Zone } from '../../src/controllers/designate/resources.ts';
import { packagePath } from '../../src/package-files.ts';
import { manifests } from '../ship/yaml.ts';
import { cloud } from './cloud.ts';
import { assertNoRestart, buildImage, kube, kubectl, settled, step } from './cluster.ts';
import { assertWebhooksAnswer, createNamespace, deleteObjects, namespace, syncZone } from './designate.ts';
import { cronJob, scaffolded, schemaChange } from './helm-own.ts';
import { type Release, releaseOf } from './helm-release.ts';
import { failoversOf } from './helm-sentinel.ts';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { image: { type: 'string' }, idle: { type: 'string' }, failovers: { type: 'string', default: '1' } },
});
const LAYOUTS = ['small', 'standard', 'ha'];
const OWN = { scaffolded, 'cron-job': cronJob, schema: schemaChange };
const scenarios = [...LAYOUTS, ...Object.keys(OWN), 'moves'];
for (const name of positionals) assert(scenarios.includes(name), `${name} is not one of ${scenarios.join(', ')}.`);
const isChosen = (name: string) => positionals.length === 0 || positionals.includes(name);

await using scratch = await mkdtempDisposable(join(tmpdir(), 'evenkeel-helm-'));
const image = flags.image ?? (await buildImage('evenkeel', packagePath()));
// They mostly wait for pods, and they share nothing.
const own = Object.entries(OWN).flatMap(([name, check]) => (isChosen(name) ? check(scratch.path, image) : []));
const layouts = LAYOUTS.filter(isChosen);
await Promise.all([layouts.length > 0 && withDesignate(eachLayout), ...own]);
if (positionals.includes('moves')) await withDesignate(moves);
await kube.close();

async function withDesignate(check: (chart: string) => Promise<void>) {
  const chart = join(scratch.path, 'designate');
  await manifests(
    'designate',
    `--image=${image}`,
    `--env=DESIGNATE_HOSTS=${cloud.host}`,
    '--format=helm',
    `--out=${chart}`,
  );
  await Promise.all([cloud.start(image), createNamespace()]);
  await check(chart);
  // This fails if a CRD has gone with a release.
  await kubectl('delete', 'crd', ...['designates', 'zones', 'recordsets'].map((plural) => `${plural}.${Zone.group}`));
  await cloud.stop();
}

/** Each layout takes over the CRDs and the objects that the one before has left. */
async function eachLayout(chart: string) {
  for (const [index, layout] of layouts.entries()) {
    const release = await releaseOf(layout, chart, { layout });
    const home = release.namespace;
    await step(`designate, ${layout}: install`, async () => {
      await release.install();
      await assertWebhooksAnswer(home);
      await (index === 0 ? syncZone(home) : servesEdit(release));
    });
    if (flags.idle)
      await step(`designate, ${layout}: idle`, () =>
        setTimeout(Number(flags.idle) * 1000).then(() => release.memory()),
      );
    await step(`designate, ${layout}: upgrade`, () => upgrade(release));
    if (layout === 'ha') await disturbSentinels(release);
    if (index === layouts.length - 1) await deleteObjects(home);
    await step(`designate, ${layout}: uninstall`, () => release.uninstall());
    await release.removeNamespace();
  }
}

/** The rotation starts all three members at once, and the failovers then show that they have agreed on a primary. */
async function disturbSentinels(release: Release) {
  const atHome = (...args: string[]) => kubectl(`--namespace=${release.namespace}`, ...args);
  await step('designate, ha: rotate the credentials', async () => {
    await atHome('delete', 'secret', `${release.name}-credentials`);
    await atHome(
      'rollout',
      'restart',
      'deployment,statefulset',
      `--selector=app.kubernetes.io/instance=${release.name}`,
    );
    await atHome('delete', 'pods', '--selector=app.kubernetes.io/component=sentinel');
    await release.rolledOut();
    await servesEdit(release);
  });
  for (let round = 0; round < Number(flags.failovers); round++) {
    for (const [how, check] of Object.entries(failoversOf(release))) await step(`The primary is ${how}`, check);
  }
}

async function moves(chart: string) {
  const release = await releaseOf('moving', chart);
  const home = release.namespace;
  await release.install({ layout: 'small' });
  await assertWebhooksAnswer(home);
  await syncZone(home);
  let from = 'small';
  for (const layout of ['standard', 'ha', 'small', 'ha', 'standard', 'small']) {
    await step(`designate: from ${from} to ${layout}`, async () => {
      if (from === 'small')
        await kubectl(
          'delete',
          'statefulset',
          `${release.name}-gateway`,
          '--cascade=foreground',
          `--namespace=${home}`,
        );
      await release.upgrade({ layout });
      await assertWebhooksAnswer(home);
      await servesEdit(release);
      await assertNoRestart(home);
    });
    from = layout;
  }
  await deleteObjects(home);
  await release.uninstall();
  await release.removeNamespace();
}

/** It changes the pods, the roles and the webhooks' rules. */
async function upgrade(release: Release) {
  await assertNoRestart(release.namespace);
  await release.upgrade({ watchNamespaces: [namespace, release.namespace] });
  await assertWebhooksAnswer(release.namespace);
  await servesEdit(release);
  await release.assertNoDrift();
  await assertNoRestart(release.namespace);
}

async function servesEdit(release: Release) {
  const ttl = (await cloud.zones())['shop.example.']! + 1;
  await kube.patch(Zone, { name: 'shop', namespace }, { spec: { ttl } });
  await settled(
    release.namespace,
    async () => (await cloud.zones())['shop.example.'] !== ttl && 'The edit was not served',
  );
}
