import {
  defineController,
  defineResource,
  HorizontalPodAutoscaler,
  immutable,
  Job,
  listMap,
  listSet,
  schemas,
  withRules,
  atomic,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { crdOf } from '../../src/model/resource/crd.ts';
import { Program } from '../../src/toolkit/programs/program.ts';
import { findTools } from '../../src/toolkit/programs/tools.ts';
import { checkAgreement } from './agreement.ts';

const apiVersion = 'schemas.example.com/v1';
const Batch = defineResource({
  apiVersion,
  kind: 'Batch',
  spec: z.object({
    job: schemas.JobTemplateSpec,
    spare: schemas.PodTemplateSpec.optional(),
    sidecar: schemas.Container.pick({ image: true, resources: true }).optional(),
    size: schemas.Quantity.optional(),
    port: schemas.IntOrString.optional(),
  }),
});
const Everything = defineResource({
  apiVersion,
  kind: 'Everything',
  spec: z.object({ a: schemas.ServiceSpec, b: schemas.DeploymentStrategy, c: schemas.ObjectReference }),
});
const Disk = defineResource({
  apiVersion,
  kind: 'Disk',
  spec: z.object({
    zone: immutable(z.string().default('a')),
    encryption: z.object({ 'key-name': immutable(z.string(), { message: 'cannot be changed' }) }).optional(),
    namespace: immutable(z.string().nullish(), { onceSet: true }),
    mounts: listMap(
      z.array(z.object({ path: z.string(), mode: immutable(z.int().optional()) })).max(9),
      'path',
    ).optional(),
    tags: listSet(z.array(z.string())).optional(),
    limits: atomic(z.record(z.string(), z.int())).optional(),
    range: withRules(
      withRules(z.object({ min: z.int().default(1), max: z.int().default(5) }), {
        rule: 'self.min <= self.max',
        message: 'is above max',
        fieldPath: '.min',
      }),
      { rule: 'self.max >= oldSelf.max', message: 'cannot shrink' },
    ).prefault({}),
  }),
  status: withRules(z.object({ id: immutable(z.string()), used: z.int() }), {
    rule: '!has(self.used) || has(self.id)',
  }),
});
const Pool = defineResource({
  apiVersion,
  kind: 'Pool',
  spec: z.object({ size: z.int32().min(0).max(9).default(1) }),
  status: z.object({ size: z.int32(), selector: z.string() }),
  scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size', labelSelectorPath: '.status.selector' },
});
const controllers = [
  defineController({
    resource: Pool,
    reconcile({ metadata, spec }, ctx) {
      Object.assign(ctx.status, { size: spec.size, selector: `pool=${metadata.name}` });
    },
  }),
  defineController({
    resource: Batch,
    owns: [Job],
    async reconcile({ metadata, spec }, ctx) {
      await ctx.apply(Job, { metadata: { name: metadata.name }, spec: spec.job.spec });
    },
  }),
];

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers, crds: [crdOf(Disk)], controllerManager: false });
  await cluster.run({ webhooks: true });
});
afterAll(() => cluster.stop());

const kubectl = (command: string, object?: object) =>
  cluster.controlPlane.kubectl(command.split(' '), JSON.stringify(object));

describe.concurrent("Kubernetes' own schemas", () => {
  const batch = (name, podSpec, more = {}) => ({
    apiVersion,
    kind: 'Batch',
    metadata: { name, namespace: 'default' },
    spec: {
      job: { spec: { template: { metadata: { labels: { a: 'b' }, creationTimestamp: null }, spec: podSpec } } },
      ...more,
    },
  });
  const main = { name: 'main', image: 'busybox' };

  test('an embedded template becomes a Job, and a quantity reaches the handler as text', async ({ expect }) => {
    const container = { ...main, ports: [{ containerPort: 80 }], resources: { limits: { cpu: 2, memory: '1Gi' } } };
    const podSpec = { restartPolicy: 'Never', containers: [container], tolerations: [{ key: 'a', effect: '' }] };
    const given = batch('good', podSpec, { port: 'http' });
    expect(await kubectl('apply -f -', given)).toMatchObject({ exitCode: 0, stderr: '' });
    expect((await cluster.waitFor(Job, given)).spec!.template).toMatchObject({
      metadata: { labels: { a: 'b' } },
      spec: { containers: [{ resources: { limits: { cpu: '2', memory: '1Gi' } } }] },
    });
    await cluster.assertQuiet(Batch, given);
    expect(schemas.ResourceRequirements.parse(container.resources).limits).toEqual({ cpu: '2', memory: '1Gi' });
  });

  test('a misspelt field is refused by kubectl, and pruned for other clients', async ({ expect }) => {
    const given = batch('misspelt', { containers: [main], contaners: 7 });
    expect((await kubectl('apply -f -', given)).stderr).toContain('"spec.job.spec.template.spec.contaners"');
    const { spec } = await cluster.create(Batch, given as never);
    expect(spec.job.spec!.template.spec).toEqual({ containers: [main] });
  });

  test.for([
    ['no containers', {}, {}, 'spec.containers: Required'],
    ['one name twice', { containers: [main, main] }, {}, 'containers[1]: Duplicate'],
    ['a wrong type', { containers: [{ ...main, args: 'a' }] }, {}, 'containers[0].args'],
    ['a bad quantity', { containers: [main] }, { size: '1GB' }, 'spec.size'],
  ] as const)('%s is refused', async ([, podSpec, more, message], { expect }) => {
    await expect(cluster.create(Batch, batch('bad', podSpec, more) as never)).rejects.toThrow(message);
  });

  test('server-side apply merges containers by name', async ({ expect }) => {
    for (const name of ['one', 'two']) {
      const given = batch('merged', { containers: [{ name }] });
      expect(await kubectl(`apply --server-side --field-manager=${name} -f -`, given)).toMatchObject({ stderr: '' });
    }
    const { spec } = (await cluster.get(Batch, { name: 'merged', namespace: 'default' }))!;
    expect(spec.job.spec!.template.spec!.containers.map(({ name }) => name)).toEqual(['one', 'two']);
  });

  test('the types that no template has are accepted too', async ({ expect }) => {
    expect(await kubectl('create --dry-run=server -f -', crdOf(Everything))).toMatchObject({ exitCode: 0, stderr: '' });
  });

  test('a CRD with two templates fits a client-side apply, and kubectl explains it', async ({ expect }) => {
    expect(await kubectl('apply --dry-run=server -f -', crdOf(Batch))).toMatchObject({ exitCode: 0 });
    await expect
      .poll(async () => (await kubectl('explain batches.spec.spare.spec.containers')).stdout)
      .toContain('livenessProbe');
  });
});

// No webhook serves a Disk, so the API server does all of this by itself.
describe.concurrent('rules', () => {
  let made = 0;
  const disk = (spec) => cluster.create(Disk, { metadata: { name: `d${made++}`, namespace: 'default' }, spec });
  const key = (name) => ({ encryption: { 'key-name': name } });
  const mount = (path, mode?) => ({ path, mode });

  test.for([
    ['changing a field', {}, { zone: 'b' }, /spec.zone: .*is immutable/],
    ['changing a field of an omitted spec', undefined, { zone: 'b' }, /spec.zone: .*is immutable/],
    ['changing a field of a section', key('a'), key('b'), /key-name: .*cannot be changed/],
    ['removing its section', key('a'), { encryption: null }, /key-name: .*cannot be changed/],
    ['adding its section', {}, key('a'), /key-name: .*cannot be changed/],
    ['changing what is set once', { namespace: 'a' }, { namespace: 'b' }, /spec.namespace: .*is immutable/],
    ['removing what is set once', { namespace: 'a' }, { namespace: null }, /spec.namespace: .*is immutable/],
    ['changing an item', { mounts: [mount('a', 1)] }, { mounts: [mount('a', 2)] }, /mounts\[0].mode: .*is immutable/],
    ['emptying an item', { mounts: [mount('a', 1)] }, { mounts: [mount('a')] }, /mounts\[0].mode: .*is immutable/],
    ['breaking a rule', {}, { range: { min: 6 } }, /spec.range.min: .*is above max/],
    ['breaking a second rule', {}, { range: { max: 4 } }, /cannot shrink/],
    ['repeating a value', {}, { tags: ['a', 'a'] }, /spec.tags\[1]: Duplicate/],
  ] as const)('%s is refused', async ([, before, patch, message], { expect }) => {
    await expect(cluster.patch(Disk, await disk(before), { spec: patch })).rejects.toThrow(message);
  });

  test.for([
    ['adding a spec that was omitted', undefined, { tags: ['a'] }],
    ['setting what is set once', { namespace: null }, { namespace: 'a' }],
    ['replacing an item', { mounts: [mount('a', 1)] }, { mounts: [mount('b', 2)] }],
  ] as const)('%s is allowed', async ([, before, patch], { expect }) => {
    expect((await cluster.patch(Disk, await disk(before), { spec: patch })).spec).toMatchObject(patch);
  });

  test('a status keeps its rules, and its immutable field can be set once', async ({ expect }) => {
    const made = await disk({});
    await expect(cluster.patchStatus(Disk, made, { used: 1 })).rejects.toThrow('failed rule');
    await cluster.patchStatus(Disk, made, { id: 'a' });
    await expect(cluster.patchStatus(Disk, made, { id: 'b' })).rejects.toThrow('is immutable');
    await expect(cluster.patchStatus(Disk, made, { id: null })).rejects.toThrow('is immutable');
  });

  test('two clients share a set, and conflict over an atomic record', async ({ expect }) => {
    const metadata = { name: 'shared', namespace: 'default' };
    const apply = (manager, spec) =>
      kubectl(`apply --server-side --field-manager=${manager} -f -`, { apiVersion, kind: 'Disk', metadata, spec });
    await apply('one', { tags: ['a'], limits: { a: 1 } });
    await apply('two', { tags: ['b'] });
    expect((await cluster.get(Disk, metadata))!.spec.tags).toEqual(['a', 'b']);
    expect((await apply('two', { limits: { b: 1 } })).stderr).toContain('conflict with "one": .spec.limits');
  });
});

describe.concurrent('the scale subresource', () => {
  const pool = (name) => cluster.create(Pool, { metadata: { name, namespace: 'default' } } as never);

  test('kubectl scale wakes the handler, and the scale shows its report', async ({ expect }) => {
    // With a precondition, kubectl's write would conflict with that of the first status.
    const made = await cluster.settled(Pool, await pool('by-hand'));
    expect(await kubectl('scale pool/by-hand --current-replicas=1 --replicas=3')).toMatchObject({ exitCode: 0 });
    await cluster.waitFor(Pool, made, ({ status }) => status?.size === 3);
    expect(JSON.parse((await kubectl('get pool/by-hand --subresource=scale -o json')).stdout)).toMatchObject({
      apiVersion: 'autoscaling/v1',
      spec: { replicas: 3 },
      status: { replicas: 3, selector: 'pool=by-hand' },
    });
    expect((await kubectl('scale pool/by-hand --replicas=10')).stderr).toContain('spec.size');
  });

  test("Kubernetes' autoscaler reads and sets it", async ({ expect, onTestFinished }) => {
    const made = await pool('automatic');
    const autoscaler = await cluster.create(HorizontalPodAutoscaler, {
      metadata: { name: 'automatic', namespace: 'default' },
      spec: { scaleTargetRef: { apiVersion, kind: 'Pool', name: 'automatic' }, minReplicas: 4, maxReplicas: 6 },
    });
    const tools = await findTools(['kube-controller-manager']);
    const manager = new Program(tools['kube-controller-manager'], [
      `--kubeconfig=${cluster.controlPlane.kubeconfig}`,
      '--controllers=horizontalpodautoscaling',
      '--horizontal-pod-autoscaler-sync-period=1s',
      '--leader-elect=false',
      '--secure-port=0',
    ]);
    onTestFinished(() => manager.stop());
    await cluster.waitFor(Pool, made, ({ status }) => status?.size === 4);
    // The sandbox has no metrics. The autoscaler asks for them only once it has accepted the selector.
    const reasons = async () =>
      (await cluster.get(HorizontalPodAutoscaler, autoscaler))!.status?.conditions?.map(({ reason }) => reason);
    await expect.poll(reasons).toEqual(['SucceededGetScale', 'FailedGetResourceMetric']);
  });
});

test('a generated schema is refused with a path, or the API server accepts it and agrees with zod', async ({
  expect,
}) => {
  const { disagreements, accepted, refused, refusedSchemas } = await checkAgreement(cluster, 1, 120);
  expect(disagreements).toEqual([]);
  expect(refusedSchemas).toBeLessThan(40);
  expect(Math.min(accepted, refused)).toBeGreaterThan(100);
});
