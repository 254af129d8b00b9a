import { ConfigMap, defineController, defineResource, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, test } from 'vitest';
import { z } from 'zod';

const Gadget = defineResource({
  apiVersion: 'admission.example.com/v1',
  kind: 'Gadget',
  spec: z
    .object({ size: z.int(), min: z.int().default(0) })
    .refine(({ size, min }) => size >= min, { path: ['size'], error: 'is below min' }),
});
const gadgets = defineController({
  resource: Gadget,
  peeks: [Secret, ConfigMap],
  mutate(gadget) {
    (gadget.spec ??= {}).size ??= 3;
  },
  async validate({ spec }, ctx) {
    if (spec.size > 9) ctx.deny('spec.size', 'too big');
    if ((await ctx.list(Gadget)).length > 0 && ctx.operation === 'CREATE') ctx.forbid('only one');
  },
  validateDelete: (_, ctx) => ctx.forbid('never'),
  reconcile() {},
  finalize() {},
});
let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers: [gadgets] });
  await cluster.run({ webhooks: true });
});
afterAll(() => cluster?.stop());

test('defaults, denies and forbids through the API server', async ({ expect }) => {
  const namespace = await cluster.namespace();
  const create = (name: string, spec?: any) => cluster.create(Gadget, { metadata: { name, namespace }, spec });
  await expect(create('a', { size: 10 })).rejects.toMatchObject({ status: 422, field: 'spec.size' });
  await expect(create('a', { min: 5 })).rejects.toThrow('is below min');
  const gadget = await create('a');
  expect(gadget.spec.size).toBe(3);
  await expect(create('b')).rejects.toMatchObject({ status: 403 });
  await cluster.settled(Gadget, gadget);
  expect((await cluster.runs(Gadget, gadget)).at(-1)!.causes).toContainEqual(
    expect.objectContaining({ type: 'admission' }),
  );
  await expect(cluster.delete(Gadget, gadget)).rejects.toThrow('never');
});
