import { defineController, defineResource, Job, schemas } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { crdOf } from '../../src/model/resource/crd.ts';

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
const controllers = [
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
  cluster = await startCluster({ controllers, controllerManager: false });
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

  test('a CRD with two templates fits a client-side apply, and kubectl explains it', async ({ expect }) => {
    expect(await kubectl('apply --dry-run=server -f -', crdOf(Batch))).toMatchObject({ exitCode: 0 });
    await expect
      .poll(async () => (await kubectl('explain batches.spec.spare.spec.containers')).stdout)
      .toContain('livenessProbe');
  });
});
