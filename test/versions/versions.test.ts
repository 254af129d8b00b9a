import { join } from 'node:path';
import {
  ConfigMap,
  controllerReference,
  CustomResourceDefinition,
  defineController,
  defineKind,
  defineResource,
  immutable,
  MutatingWebhookConfiguration,
  Namespace,
  Secret,
  ValidatingWebhookConfiguration,
  withOlderVersions,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import cronJobs from '../../examples/cron-job/index.ts';
import { crdHazards } from '../../src/cli/plan/crd-changes.ts';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { kubeconfigOf } from '../support/accounts.ts';
import { cronJobScenarios } from './cron-job.ts';
import { releases } from './fixtures.ts';
import { crdIn, storeBoxes } from './load.ts';

const EndpointSlice = defineKind({ apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' });
const MODULE = join(import.meta.dirname, 'box.ts');

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers: cronJobs });
});
afterAll(() => cluster?.stop());

describe('the CronJob example', () => cronJobScenarios(() => cluster));

const eventually = <T>(probe: () => Promise<T>) => vi.waitFor(probe, { timeout: 60_000, interval: 200 });

async function kubectl(args: string[], input?: string) {
  const { exitCode, stdout, stderr } = await cluster.controlPlane.kubectl(args, input);
  expect(exitCode, stderr).toBe(0);
  return { stdout, stderr };
}

async function evenkeel(args: string[], env: object) {
  const command = new EngineProcess(args, { KUBECONFIG: cluster.controlPlane.kubeconfig, ...env });
  return { code: await command.exited, output: command.output };
}

/** A user's server-side apply, in the version of `kind`. */
const apply = async (kind, metadata, spec, manager = 'user'): Promise<any> =>
  (await cluster.kube.with({ manager }).apply(kind, { metadata, spec } as any)).object;

/** Installs a release's CRD and runs it, with a URL for its webhooks. */
async function release(controller, options = {}) {
  await cluster.kube.with({ manager: 'installer' }).apply(CustomResourceDefinition, crdsOf([controller])[0]!);
  return cluster.run({ controllers: controller, webhooks: { checkEvery: 300 }, ...options });
}

test.concurrent('one apply upgrades an install while an old gateway serves, and removing it frees the CRD', async () => {
  const GROUP = 'upgrade.example.com';
  const { V1, V2, both, first, later } = releases(GROUP);
  const [home, namespace] = ['evenkeel-upgrade', await cluster.namespace()];
  const print = async (RELEASE: number, ...flags: string[]) =>
    (await evenkeel(['manifests', MODULE, '--image', 'localhost/box:1', ...flags], { GROUP, RELEASE })).output;
  const [one, two] = await Promise.all([print(1), print(2)]);
  const install = (yaml: string, ...flags: string[]) => kubectl(['apply', '--server-side', ...flags, '-f', '-'], yaml);
  const start = async (controllers) => {
    const kubeconfig = await kubeconfigOf(cluster, { name: 'evenkeel-gateway', namespace: home });
    const webhooks = { service: `${home}/evenkeel-gateway`, checkEvery: 300 };
    const env = { EVENKEEL_NAMESPACE: home };
    await cluster.run({ controllers, roles: ['worker'], codeVersion: controllers === first ? 'one' : 'two' });
    return cluster.run({ controllers, roles: ['gateway'], kubeconfig, webhooks, host: '127.0.0.1', env });
  };
  const route = ({ admission }) =>
    cluster.kube.apply(EndpointSlice, {
      metadata: { name: 'gateway', namespace: home, labels: { 'kubernetes.io/service-name': 'evenkeel-gateway' } },
      // An IPv4 slice may not point at loopback.
      addressType: 'FQDN',
      endpoints: [{ addresses: ['127.0.0.1'] }],
      ports: [{ name: 'webhooks', port: admission.port }],
    } as any);
  const a = { name: 'a', namespace };

  await install(one);
  const old = await start(first);
  await route(old);
  await eventually(() => apply(V1, a, { address: 'h:1' }));

  // The worst case: the new code runs, and every call of the API server reaches the old gateway.
  await install(two, '--force-conflicts');
  const renewed = await start(later(both()));
  for (const host of ['i', 'j', 'k']) {
    await apply(V1, a, { address: `${host}:1` });
    await cluster.waitFor(V1, a, ({ status }) => status?.host === host);
  }
  await cluster.patch(both(), a, { spec: { zone: 'east' } });
  await cluster.waitFor(both(), a, ({ status }) => status?.zone === 'east');
  const stored = await apply(V1, a, { address: 'l:1' });
  expect(new Set(stored.metadata.managedFields.map(({ apiVersion }) => apiVersion))).toEqual(new Set([V1.apiVersion]));
  expect(await cluster.list(V1, { namespace })).toHaveLength(1);
  await expect(cluster.get(V2, a)).rejects.toThrow();

  await route(renewed);
  await old.stop(0);
  const current = await eventually(() => cluster.get(V2, a));
  expect(current).toMatchObject({ spec: { address: { host: 'l', port: 1 }, zone: 'east' }, status: { zone: 'east' } });
  // A rollback is accepted, although a gateway has put its CA into the CRD.
  await install(one, '--force-conflicts', '--dry-run=server');
  await apply(V2, { name: 'b', namespace }, { address: { host: 'b', port: 2 }, zone: 'west' });

  await kubectl(['delete', '--wait=false', '-f', '-'], await print(2, '--only', 'engine'));
  expect((await crdIn(cluster, GROUP)).spec).toMatchObject({
    conversion: { strategy: 'None' },
    versions: [
      { name: 'v2', served: false },
      { name: 'v1', served: true },
    ],
  });
  await renewed.stop(0);
  const left = await eventually(() => apply(V1, { name: 'b', namespace }, { note: 'still works' }, 'other'));
  expect(left.spec.address).toBe('b:2');
  expect(left.metadata.annotations['conversion.evenkeel.dev/v2']).toContain('west');
  await cluster.delete(Namespace, { name: namespace });
  await cluster.gone(Namespace, { name: namespace }, { timeoutMs: 60_000 });
  await install(await print(2, '--only', 'crds'));
}, 240_000);

test.concurrent('clients use either version, and hooks see the current one', async () => {
  const { V1, V2, both, later } = releases('clients.example.com');
  await release(later(both({ deprecated: 'Use v2' })));
  const namespace = await cluster.namespace();
  const named = (name: string) => ({ name, namespace });
  await eventually(() => cluster.list(V2));

  const mutated = await eventually(() =>
    cluster.create(V1, { metadata: named('mutated'), spec: { address: 'old:5' } }),
  );
  expect(mutated.spec.address).toBe('new:1');
  expect((await eventually(() => cluster.get(V2, mutated)))!.spec.zone).toBe('moved');
  for (const [kind, address, message] of [
    [V1, 'h:666', 'spec.address.port: is taken'],
    [V1, 'nowhere', 'cannot be converted to clients.example.com/v2: the address is not HOST:PORT'],
    [V1, ':80', 'spec.address.host: cannot be converted'],
    [V2, { host: 'h', port: -1 }, 'cannot be converted to clients.example.com/v1'],
  ] as const) {
    const refused = cluster.create(kind as any, { metadata: named('refused'), spec: { address } } as any);
    await expect(refused).rejects.toMatchObject({ status: 422, message: expect.stringContaining(message) });
  }

  // An apply in another version than the last has the API server convert a part of the object.
  await apply(V1, named('applied'), { address: 'h:1', size: 3, note: 'first' });
  const moved = await apply(V2, named('applied'), { address: { host: 'h', port: 2 }, zone: 'east' });
  expect(moved.spec).toEqual({ address: { host: 'h', port: 2 }, zone: 'east', size: 1 });
  await apply(V1, named('applied'), { note: 'second' }, 'other');
  await cluster.waitFor(V2, named('applied'), ({ spec, status }) => spec.note === 'second' && status?.zone === 'east');

  // The stored version keeps both of these in one annotation, which neither manager may take as a whole.
  await apply(both(), named('applied'), { ports: [{ name: 'a', port: 1, protocol: 'UDP' }] }, 'controller');
  expect((await cluster.get(V2, named('applied')))!.spec).toMatchObject({ zone: 'east', ports: [{ protocol: 'UDP' }] });
  await apply(both(), named('applied'), { address: { port: 3 } }, 'sharer');
  expect((await cluster.get(V2, named('applied')))!.spec.address).toEqual({ host: 'h', port: 3 });

  const { stderr } = await kubectl(['get', '--raw', `/apis/${V1.apiVersion}/namespaces/${namespace}/boxes`]);
  expect(stderr).toContain('Use v2');
});

test.concurrent('a resource that is only owned is checked too, and a rollback voids a finished migration', async ({
  expect,
}) => {
  const GROUP = 'owned.example.com';
  const { V1, both } = releases(GROUP);
  const owner = defineController({ resource: Secret, name: 'owned', owns: [both()], reconcile() {} });
  const crd: any = crdsOf([owner])[0];
  const finished = { goal: 'v2 v1', generation: 1, by: 'gone', beat: 1, after: '', done: 0, finished: true };
  crd.metadata.annotations = { 'evenkeel.dev/migration': JSON.stringify(finished) };
  await cluster.controlPlane.installCrds([crd]);
  await cluster.run({ controllers: owner, roles: ['gateway'], webhooks: { checkEvery: 300 } });
  const misfit = {
    metadata: { generateName: 'a', namespace: 'kube-system' },
    spec: { address: 'nowhere' },
  };
  const attempt = () =>
    cluster.kube
      .with({ dryRun: true })
      .create(V1, misfit as any)
      .then(() => 'stored', String);
  await expect.poll(attempt).toContain('the address is not HOST:PORT');
  await expect
    .poll(async () => (await crdIn(cluster, GROUP)).metadata.annotations?.['evenkeel.dev/migration'])
    .toBeUndefined();
});

test.concurrent('objects migrate under writes while a gateway goes and the CA is replaced, and v1 is then dropped', async ({
  expect,
}) => {
  const GROUP = 'migrate.example.com';
  const { V1, V2, both, first, later } = releases(GROUP);
  await cluster.controlPlane.installCrds(crdsOf([first]));
  const boxes = await storeBoxes(cluster, GROUP, 40);
  const webhooks = { name: 'migrate.webhooks.evenkeel.dev', checkEvery: 300 };
  const deploy = (controller) => cluster.controlPlane.installCrds(crdsOf([controller]));
  const hazards = async (controller) =>
    (await crdHazards({ controllers: [controller], kube: cluster.kube })).hazards
      .map(({ problem }) => problem)
      .join('\n');
  expect(await hazards(later(both({ storage: 'v2' })))).toContain('Serve v2 for one release first');

  await deploy(later(both()));
  const gateway = { controllers: later(both()), roles: ['gateway'], webhooks } as const;
  const leaving = await cluster.run(gateway);
  // The last to start is the one that is called.
  const staying = await cluster.run({ ...gateway, port: 0 });
  await eventually(async () =>
    expect((await crdIn(cluster, GROUP)).spec.conversion!.webhook!.clientConfig!.url).toContain(
      `:${staying.admission!.port}/`,
    ),
  );
  await eventually(() => boxes.expectWhole());
  expect((await crdIn(cluster, GROUP)).status!.storedVersions).toEqual(['v1']);
  expect(await hazards(later(V2))).toContain('Objects may be stored in v1');

  const caOf = async () => (await crdIn(cluster, GROUP)).spec.conversion!.webhook!.clientConfig!.caBundle;
  const ca = await caOf();
  await boxes.underWrites(async () => {
    // The notice lasts only as long as the migration, so the looking starts first.
    await Promise.all([
      expect
        .poll(() => staying.admission!.conversions!.notices())
        .toMatchObject([{ message: expect.stringMatching(/Box is being migrated to v2/) }]),
      deploy(later(both({ storage: 'v2' }))),
    ]);
    await leaving.stop();
    await cluster.delete(Secret, { name: webhooks.name, namespace: 'default' });
    await expect.poll(caOf).not.toBe(ca);
    await expect
      .poll(async () => (await crdIn(cluster, GROUP)).status!.storedVersions, { timeout: 60_000 })
      .toEqual(['v2']);
  });
  await boxes.expectWhole([V1, V2]);

  expect(await hazards(later(V2))).toContain('Managed fields name migrate.example.com/v1');
  await deploy(later(both({ storage: 'v2', served: false })));
  await expect.poll(() => hazards(later(V2)), { timeout: 60_000, interval: 500 }).toBe('');
  await staying.stop();
  await deploy(later(V2));
  // With no webhook, an object that was still stored in v1 would be unreadable.
  await eventually(() => boxes.expectWhole([V2]));
  const [{ metadata }] = (await cluster.list(V2)) as any;
  await cluster.kube.delete(ValidatingWebhookConfiguration, webhooks);
  await cluster.kube.delete(MutatingWebhookConfiguration, webhooks);
  await eventually(() => apply(V2, { name: metadata.name, namespace: metadata.namespace }, { size: 2 }));
}, 240_000);

test.concurrent('a migration starts afresh when its install is no longer limited to a namespace', async ({
  expect,
}) => {
  const GROUP = 'widen.example.com';
  const { V1, both, first, later } = releases(GROUP);
  await cluster.controlPlane.installCrds(crdsOf([first]));
  const namespaces = (await Promise.all([cluster.namespace(), cluster.namespace()])).toSorted();
  for (const namespace of namespaces)
    await cluster.create(V1, { metadata: { name: 'a', namespace }, spec: { address: 'h:1' } });
  const progress = async () =>
    JSON.parse((await crdIn(cluster, GROUP)).metadata.annotations?.['evenkeel.dev/migration'] ?? '{}');
  const controllers = later(both({ storage: 'v2' }));
  await cluster.controlPlane.installCrds(crdsOf([controllers]));
  const gateway = { controllers, roles: ['gateway'], webhooks: { checkEvery: 300 } } as const;

  const { kubeconfig } = cluster.controlPlane;
  const limited = await cluster.run({ ...gateway, kubeconfig, namespaces: namespaces.slice(1) });
  await expect.poll(progress).toMatchObject({ finished: true, done: 1 });
  await limited.stop();
  await cluster.run(gateway);
  await expect.poll(async () => (await crdIn(cluster, GROUP)).status!.storedVersions).toEqual(['v2']);
  await expect.poll(progress).toMatchObject({ finished: true, done: 2 });
});

test.concurrent('an older version changes nothing immutable, and plan names what a release cannot put back', async ({
  expect,
}) => {
  const define = (version, shape) =>
    defineResource({ apiVersion: `kept.example.com/${version}`, kind: 'Disk', spec: z.object(shape) });
  const same = { toCurrent: (spec) => spec, fromCurrent: (spec) => spec };
  const V1 = define('v1', { zone: z.string() });
  const V2 = define('v2', { zone: immutable(z.string()), size: z.int().optional() });
  const joined = (current, older, storage = 'v1', flags = {}) =>
    defineController({
      resource: withOlderVersions(current, {
        older: older.map((resource) => ({ resource, ...same, ...flags })),
        storage,
      }),
      name: 'kept',
      owns: [ConfigMap],
      reconcile() {},
    });
  await release(joined(V2, [V1]), { roles: ['gateway'] });
  const namespace = await cluster.namespace();
  const create = (name, spec) => eventually(() => cluster.create(V2, { metadata: { name, namespace }, spec }));
  await create('sized', { zone: 'east', size: 7 });
  const plain = await create('plain', { zone: 'east' });

  const tries = cluster.kube.with({ dryRun: true });
  const move = () => tries.patch(V1, plain.metadata, { spec: { zone: 'west' } }).then(() => 'stored', String);
  await expect.poll(move).toContain('spec.zone: is immutable');

  const hazards = async (controller) => (await crdHazards({ controllers: [controller], kube: cluster.kube })).hazards;
  const sized = define('v3', { zone: z.string(), size: z.int().optional() });
  const lost = {
    problem: expect.stringContaining('spec.size of v2 would be lost'),
    objects: [expect.stringMatching(/sized$/)],
  };
  expect(await hazards(joined(V2, [V1]))).toEqual([]);
  expect(await hazards(joined(define('v2', { zone: z.string() }), [V1]))).toMatchObject([lost]);
  expect(await hazards(joined(V2, [define('v1', V2.crd.spec.shape)]))).toMatchObject([lost]);
  expect(await hazards(joined(sized, [V1, V2]))).toMatchObject([lost]);

  const ownerReferences = [controllerReference({ ...plain, apiVersion: V1.apiVersion })];
  await cluster.create(ConfigMap, { metadata: { name: 'child', namespace, ownerReferences } });
  expect(await hazards(joined(V2, [V1], 'v2', { served: false }))).toMatchObject([
    { problem: expect.stringContaining('Owner references name kept.example.com/v1') },
  ]);
});

test.concurrent.for([
  ['v1', 'None'],
  ['v2', 'Webhook'],
])(
  'a gateway that is stopped with its namespace, with v1 objects and %s for storage, leaves the strategy %s',
  async ([storage, strategy]) => {
    const group = `stop-${storage}.example.com`;
    const { both, first, later } = releases(group);
    await cluster.controlPlane.installCrds(crdsOf([first]));
    const namespace = `stop-${storage}`;
    // In a real cluster, the gateway's pod keeps the namespace from going.
    await cluster.create(Namespace, { metadata: { name: namespace, finalizers: ['example.com/pod'] } });
    const gateway = await release(later(both({ storage })), {
      roles: ['gateway'],
      webhooks: { namespace, checkEvery: '1m' },
    });
    await cluster.delete(Namespace, { name: namespace });
    await gateway.stop();
    expect(
      (await crdIn(cluster, group)).spec.conversion!.strategy,
      cluster.logs.filter((line) => /calling this|now serves/.test(line)).join(''),
    ).toBe(strategy);
    expect(cluster.logs.join('')).toContain(
      `boxes.${group} ${strategy === 'None' ? 'now serves only v1' : 'still has objects in v1'}`,
    );
  },
);

test.concurrent('plan names what a new CRD would lose, invalidate or fail to convert', async () => {
  const GROUP = 'plan.example.com';
  const { V1, both, first, later } = releases(GROUP);
  await cluster.controlPlane.installCrds(crdsOf([first]));
  const namespace = await cluster.namespace();
  await cluster.create(V1, { metadata: { name: 'good', namespace }, spec: { address: 'h:1', legacy: 'x' } });
  await cluster.create(V1, { metadata: { name: 'bad', namespace }, spec: { address: 'nowhere', size: 9 } });
  const ref = (name: string) => `Box.${GROUP}/${namespace}/${name}`;

  const { code, output } = await evenkeel(['plan', MODULE], { GROUP, RELEASE: 2 });
  expect(output).toContain(
    `spec cannot be converted to ${GROUP}/v2: the address is not HOST:PORT\n      ${ref('bad')}\n`,
  );
  expect(code).toBe(3);

  const spec = z.object({ address: z.string(), size: z.int().max(5).default(1) });
  const tightened = defineController({
    resource: defineResource({ apiVersion: V1.apiVersion, kind: 'Box', spec }),
    reconcile() {},
  });
  expect((await crdHazards({ controllers: [tightened], kube: cluster.kube })).hazards).toMatchObject([
    { problem: expect.stringContaining('spec.size would be invalid'), objects: [ref('bad')] },
    { problem: 'spec.legacy would be lost', objects: [ref('good')] },
  ]);
  expect((await crdHazards({ controllers: [first], kube: cluster.kube })).hazards).toEqual([]);

  // If it is released all the same, that one object is reported, and the others run.
  await cluster.run({ controllers: later(both()) });
  await cluster.ready(V1, { name: 'good', namespace });
  await cluster.ready(V1, { name: 'bad', namespace }, { reason: 'InvalidObject' });
});
