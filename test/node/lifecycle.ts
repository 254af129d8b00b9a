// The life of an install of `designate` in real containers, by the commands of docs/install.md. cluster.ts says how to
// name the cluster. On the node of scripts/real-cluster.sh:
//
//   npm run build && scripts/real-cluster.sh test DIR node test/node/lifecycle.ts [SCENARIO...] [FLAG...]
//
// The scenarios are `install` and `upgrade`, which run by default, and `scale`. That one must come last: it leaves its
// install and objects, which take longer to delete than the cluster does.
//
//   --rollouts N                how often `install` rolls the gateways out under traffic. Default: 2
//   --objects N                 how many Zones `scale` converges within the install's memory limits. Default: 20000
//   --image, --released-image   test these, and do not build them
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Secret } from '../../src/model/resource/builtin.ts';
import { secretValues } from '../../src/model/resource/secret.ts';
import { packagePath } from '../../src/package-files.ts';
import { until } from '../../src/testing/wait.ts';
import { Program } from '../../src/toolkit/programs/program.ts';
import { manifests, run } from '../ship/yaml.ts';
import { releasedBuild } from '../support/released-build.ts';
import { cloud } from './cloud.ts';
import {
  apply,
  assertNoRestart,
  buildImage,
  kube,
  kubectl,
  pipeTo,
  podsIn,
  report,
  rolledOut,
  settled,
  step,
} from './cluster.ts';
import { assertWebhooksAnswer, createNamespace, deleteObjects, syncRecordSet, syncZone } from './designate.ts';
import { convergeMany } from './many-zones.ts';
import { underTraffic } from './traffic.ts';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rollouts: { type: 'string', default: '2' },
    objects: { type: 'string', default: '20000' },
    image: { type: 'string' },
    'released-image': { type: 'string' },
  },
});
const scenarios = { install, upgrade, scale };
const chosen = positionals.length > 0 ? positionals : ['install', 'upgrade'];
for (const name of chosen) assert(name in scenarios, `${name} is not install, upgrade or scale.`);

const HOME = 'evenkeel-designate';
const WEBHOOKS = `evenkeel-gateway.${HOME}.webhooks.evenkeel.dev`;
const atHome = (...args: string[]) => kubectl(`--namespace=${HOME}`, ...args);
const podsOf = (part: string) => podsIn(HOME, { 'app.kubernetes.io/component': part });
const choicesFor = (image: string) => ['designate', `--image=${image}`, `--env=DESIGNATE_HOSTS=${cloud.host}`];

assert.deepEqual(await traces(), [], 'The cluster already has parts of designate, which this would delete.');
const image = flags.image ?? (await buildImage('evenkeel', packagePath()));
const today = await manifests(...choicesFor(image));
const todaysEngine = await manifests(...choicesFor(image), '--only=engine');
await step('Start a simulated Designate', () => cloud.start(image));
for (const name of chosen) await scenarios[name]();
await cloud.stop();
await kube.close();

async function install() {
  await step('Install', () => installFrom(today));
  await step('Call the webhooks through the Service', () => assertWebhooksAnswer(HOME));
  await step('Converge the samples', () => syncZone(HOME).then(() => syncRecordSet(HOME)));
  await step(`Roll the gateways out ${flags.rollouts} times`, () =>
    withNoFailure(async () => {
      for (let round = 0; round < Number(flags.rollouts); round++) {
        await atHome('rollout', 'restart', 'deployment/evenkeel-gateway');
        await rolledOut(HOME);
      }
    }),
  );
  await step("Replace the webhooks' CA", () => withNoFailure(replaceCa));
  await step('Rotate the credentials', () => withNoFailure(rotateCredentials));
  await step('Kill each pod', async () => (await underTraffic(HOME, killEachPod)).summary);
  await step('Uninstall', () => uninstall(todaysEngine));
}

async function upgrade() {
  const { root } = await releasedBuild();
  const releasedImage = flags['released-image'] ?? (await buildImage('evenkeel-released', root));
  const command = [join(root, 'dist/evenkeel.js'), 'manifests', ...choicesFor(releasedImage)];
  const print = async (...more: string[]) => (await run(process.execPath, [...command, ...more])).stdout;
  const [released, releasedEngine] = await Promise.all([print(), print('--only=engine')]);

  await step('Install the last release', () => installAndSync(released));
  // Its gateways stop answering as soon as they are told to stop, so some admissions may fail.
  await step('Upgrade', async () => (await underTraffic(HOME, () => changeTo(today, image))).summary);
  // The CRDs stay as they are, because the earlier schemas would drop fields that have been stored since.
  await step('Roll back', () => withNoFailure(() => changeTo(releasedEngine, releasedImage, '--force-conflicts')));
  await step('Uninstall the last release', () => uninstall(releasedEngine));
}

async function scale() {
  await step('Install', () => installAndSync(today));
  await step(`Converge ${flags.objects} Zones`, () => convergeMany(HOME, Number(flags.objects)));
}

async function installAndSync(yaml: string) {
  await installFrom(yaml);
  await assertWebhooksAnswer(HOME);
  await syncZone(HOME);
}

async function installFrom(yaml: string) {
  await apply(yaml);
  await rolledOut(HOME);
  await createNamespace();
}

async function withNoFailure(disturb: () => Promise<unknown>) {
  const { failures, summary } = await underTraffic(HOME, disturb);
  if (failures.length > 0) assert.fail([summary, ...failures.slice(0, 10), await report(HOME)].join('\n'));
  await assertNoRestart(HOME);
  return summary;
}

/** The steps that the changelog gives for coming from 0.1.0, and for going back to it. */
async function changeTo(yaml: string, itsImage: string, ...applyFlags: string[]) {
  await atHome('scale', 'deployment/evenkeel-worker', '--replicas=0');
  await rolledOut(HOME);
  await apply(yaml, ...applyFlags);
  await rolledOut(HOME);
  const images = [...(await podsOf('gateway')), ...(await podsOf('worker'))].map(
    ({ spec }) => spec.containers[0].image,
  );
  assert.deepEqual(images, Array(4).fill(itsImage));
}

async function replaceCa() {
  await atHome('delete', 'secret', WEBHOOKS);
  for (const { metadata } of await podsOf('gateway')) {
    const hasNew = async () => (await atHome('logs', metadata.name)).includes('The webhooks have a new certificate');
    await settled(HOME, async () => !(await hasNew()) && `${metadata.name} has its old certificate`);
  }
}

async function rotateCredentials() {
  const credentials = async () =>
    secretValues((await kube.get(Secret, { name: 'evenkeel', namespace: HOME })) as object);
  const before = await credentials();
  await atHome('delete', 'secret', 'evenkeel');
  await atHome('rollout', 'restart', 'deployment,statefulset', `--selector=app.kubernetes.io/instance=${HOME}`);
  await rolledOut(HOME);
  const after = await credentials();
  for (const [key, value] of Object.entries(before)) assert(after[key] && after[key] !== value, `${key} is not new`);

  await using running = new AsyncDisposableStack();
  const args = ['port-forward', `--namespace=${HOME}`, 'service/evenkeel-gateway', ':8080'];
  const forward = running.adopt(new Program('kubectl', args), (program) => program.stop());
  const address = await until(
    () => /127\.0\.0\.1:\d+/.exec(forward.log)?.[0],
    () => forward.log,
  );
  const statusWith = async ({ EVENKEEL_TOKEN }: typeof before) =>
    (await fetch(`http://${address}/api/controllers`, { headers: { authorization: `Bearer ${EVENKEEL_TOKEN}` } }))
      .status;
  await settled(HOME, async () => (await statusWith(after)) !== 200 && 'The new token is refused');
  assert.equal(await statusWith(before), 401);
}

/** Without a grace period. A gateway that is killed takes its open reviews with it, so some admissions may fail. */
async function killEachPod() {
  for (const { metadata } of await podsIn(HOME)) {
    const count = (await podsIn(HOME)).length;
    await atHome('delete', 'pod', metadata.name, '--force', '--grace-period=0');
    await settled(HOME, async () => {
      const ready = (await podsIn(HOME)).filter(({ status }) => status.containerStatuses?.[0].ready);
      return ready.length < count && `${metadata.name} has not been replaced`;
    });
  }
}

/** `engine` is the YAML of the release that runs. The CRDs are today's even after a rollback. */
async function uninstall(engine: string) {
  await assertNoRestart(HOME);
  await deleteObjects(HOME);
  for (const yaml of [engine, await manifests('designate', '--only=crds')])
    await pipeTo(yaml, 'kubectl', 'delete', '--ignore-not-found', '--filename=-');
  await settled(HOME, async () => (await podsIn(HOME)).length > 0 && 'Pods are left');
  // Only now can no gateway register its webhooks again.
  assert.deepEqual(await traces(), []);
  await kubectl('delete', 'namespace', HOME, '--ignore-not-found');
}

/** What there is of an install outside its namespace. */
async function traces() {
  const kinds = 'crds,clusterroles,clusterrolebindings,mutatingwebhookconfigurations,validatingwebhookconfigurations';
  const names = (await kubectl('get', kinds, '--output=name')).split('\n');
  return names.filter((name) => name.includes(HOME) || name.endsWith('.dns.openstack.org'));
}
