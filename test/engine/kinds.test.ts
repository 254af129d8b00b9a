import {
  ConfigMap,
  CustomResourceDefinition,
  defineController,
  defineKind,
  defineResource,
  Event,
  findCondition,
  ignoreStatus,
  LimitRange,
  Secret,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { Widget } from '../../examples/widget.ts';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { crdOf } from '../../src/model/resource/crd.ts';

/** A CRD that accepts anything, as one written by somebody else might. */
function looseCrd(resource, { status = true } = {}) {
  const crd = crdOf(resource);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    ...crd,
    spec: {
      ...crd.spec,
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: status ? { status: {} } : {} }],
    },
  };
}

const resourceNamed = (kind, options = {}) =>
  defineResource({
    apiVersion: 'test.example.com/v1',
    kind,
    spec: z.object({ value: z.string().default('') }),
    ...options,
  });
const Flat = resourceNamed('Flat');
const Global = resourceNamed('Global', { scope: 'Cluster' });
const Theirs = defineKind({
  apiVersion: 'test.example.com/v1',
  kind: 'Other',
  schema: z.object({ spec: z.object({ items: z.array(z.object({ size: z.int().default(1) })) }) }),
});
const Absent = defineKind({ apiVersion: 'absent.example.com/v1', kind: 'Absent' });

const finalized: unknown[] = [];
const controllers = [
  defineController({
    resource: Widget,
    reconcile() {},
    finalize: ({ spec }) => void finalized.push(spec),
  }),
  defineController({
    resource: Flat,
    edits: [ignoreStatus(Theirs)],
    reads: [Absent],
    conditions: { heartbeat: true },
    async reconcile(_, ctx) {
      const found = [await ctx.serves(Absent), await ctx.get(Absent, 'a'), await ctx.list(Absent)];
      ctx.setCondition({ type: 'Found', status: 'True', message: JSON.stringify(found) });
      await ctx.update(Theirs, 'other', ({ spec }) => spec.items.forEach((item) => (item.size = 5)));
    },
  }),
  defineController({
    // As an author who leaves the scope out would describe it.
    resource: { ...Global, scope: 'Namespaced' as const },
    owns: [ConfigMap],
    reconcile: async ({ metadata }, ctx) => {
      await ctx.apply(ConfigMap, { metadata: { name: metadata.name, namespace: 'default' } });
    },
  }),
  defineController({
    resource: Secret,
    reconcile({ data }) {
      if (data?.password) throw new Error(`${atob(data.password)} is too short`);
    },
  }),
];

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({
    controllers,
    crds: [crdOf(Global), looseCrd(Widget), looseCrd(Flat, { status: false }), looseCrd(resourceNamed('Other'))],
  });
  const reads = [defineKind({ apiVersion: 'test.example.com/v9', kind: 'Other' })];
  await cluster.run({
    controllers: [defineController({ resource: LimitRange, reads, reconcile() {} }), ...controllers],
  });
});
afterAll(() => cluster.stop());

describe.concurrent('kinds', () => {
  test('G10: an object that fails its schema shows the path, holds up no other, and is still finalized', async ({
    expect,
  }) => {
    const namespace = await cluster.namespace();
    const [good, bad] = await Promise.all(
      ['good', 'bad'].map((name) => cluster.create(Widget, { metadata: { name, namespace }, spec: { value: 'a' } })),
    );
    await cluster.ready(Widget, bad!);
    await cluster.patch(Widget, bad!, { spec: { value: [1] } });
    expect(findCondition(await cluster.ready(Widget, bad!, { reason: 'InvalidObject' }), 'Ready')!.message).toContain(
      'spec.value',
    );

    // A second gateway starts by listing the bad object beside the good one.
    const restarted = await cluster.run({ controllers: controllers.slice(0, 1) });
    await cluster.ready(Widget, await cluster.patch(Widget, good!, { spec: { value: 'b' } }));
    await expect.poll(() => restarted.problems().watches).toEqual({});
    await cluster.delete(Widget, bad!);
    await cluster.gone(Widget, bad!);
    expect(finalized).toEqual([{ value: [1] }]);
  });

  test('a kind with no status subresource settles, heartbeats included', async ({ expect }) => {
    const flat = await cluster.create(Flat, {
      metadata: { name: 'flat', namespace: await cluster.namespace() },
      spec: {},
    });
    await cluster.assertQuiet(Flat, flat);
    await cluster.ready(Flat, await cluster.patch(Flat, flat, { spec: { value: 'b' } }));
    await cluster.assertQuiet(Flat, flat);
    expect(findCondition(await cluster.get(Flat, flat), 'Found')).toMatchObject({
      message: '[false,null,[]]',
      lastHeartbeatTime: expect.any(String),
    });
  });

  test("somebody else's kind keeps its unknown fields, and its status can be ignored", async ({ expect }) => {
    const namespace = await cluster.namespace();
    const flat = await cluster.ready(
      Flat,
      await cluster.create(Flat, { metadata: { name: 'flat', namespace }, spec: {} }),
    );
    const other = await cluster.create(Theirs, {
      metadata: { name: 'other', namespace },
      spec: { items: [{ colour: 'red' }], extra: 1 } as any,
    });
    expect((await cluster.waitFor(Theirs, other, ({ spec }) => spec.items[0]!.size)).spec).toEqual({
      items: [{ colour: 'red', size: 5 }],
      extra: 1,
    });

    const { metadata: statusOnly } = await cluster.patchStatus(Theirs, other, { phase: 'Busy' });
    await cluster.runNow(Flat, flat);
    await cluster.patch(Theirs, other, { spec: { items: [{ size: 2 }] } });
    await cluster.waitFor(Theirs, other, ({ spec }) => spec.items[0]!.size === 5);
    expect(
      (await cluster.runs(Flat, flat)).flatMap(({ causes }) => causes.map(({ version }) => version)),
    ).not.toContain(statusOnly.resourceVersion);
  });

  test('a cluster-scoped owner repairs its namespaced child, and takes it along', async () => {
    const global = await cluster.ready(
      Global,
      await cluster.create(Global, { metadata: { name: 'global' }, spec: {} }),
    );
    const child = { name: 'global', namespace: 'default' };
    await cluster.delete(ConfigMap, child);
    await cluster.waitFor(ConfigMap, child);
    await cluster.delete(Global, global);
    await cluster.gone(ConfigMap, child);
  });

  test('a failure on a kind with no status of ours becomes an Event, with its Secret masked', async ({ expect }) => {
    const namespace = await cluster.namespace();
    const secret = await cluster.create(Secret, {
      metadata: { name: 'login', namespace },
      stringData: { password: 'hunter2' },
    });
    await expect
      .poll(() => cluster.list(Event, { namespace }))
      .toMatchObject([{ type: 'Warning', message: '*** is too short' }]);
    expect(await cluster.get(Secret, secret)).toEqual(secret);
  });

  test("one controller's unserved version of a kind does not blind another", async () => {
    const namespace = await cluster.namespace();
    await cluster.runNow(Flat, await cluster.create(Flat, { metadata: { name: 'reader', namespace }, spec: {} }));
    const other = await cluster.create(Theirs, { metadata: { name: 'other', namespace }, spec: { items: [{}] } });
    await cluster.waitFor(Theirs, other, ({ spec }) => spec.items[0]!.size === 5);
    await cluster.patch(Theirs, other, { spec: { items: [{ size: 2 }] } });
    await cluster.waitFor(Theirs, other, ({ spec }) => spec.items[0]!.size === 5);
  });

  test('a paused object is left alone, and loses nothing', async ({ expect }) => {
    const annotations = { 'evenkeel.dev/paused': 'true' };
    const widget = await cluster.create(Flat, {
      metadata: { name: 'paused', namespace: await cluster.namespace(), annotations },
      spec: {},
    });
    expect(await cluster.runNow(Flat, widget)).toMatchObject({ result: 'paused', writeCount: 0 });
    await cluster.ready(Flat, await cluster.patch(Flat, widget, { metadata: { annotations: null } }));
  });
});

describe('CRDs from zod', () => {
  test('the API server accepts each shape that has a form there, and applies its defaults', async ({ expect }) => {
    const shared = z.object({ host: z.string() }).meta({ id: 'Shared' });
    const spec = z.strictObject({
      text: z
        .string()
        .min(1)
        .regex(/^[a-z]+$/)
        .describe('Some text.')
        .readonly(),
      size: z.int().positive().default(2),
      ratio: z.number().optional(),
      mode: z.enum(['on', 'off']).nullable().optional(),
      level: z.union([z.literal('low'), z.literal('high')]).optional(),
      port: z.union([z.int(), z.string()]).optional(),
      when: z.iso.datetime().optional(),
      labels: z.record(z.string().max(63), z.string()).optional(),
      anything: z.unknown().optional(),
      bag: z.record(z.string(), z.unknown()).optional(),
      open: z.looseObject({ known: z.boolean().default(true) }).prefault({}),
      first: shared.optional(),
      list: z.array(shared).max(3).optional(),
      checked: z
        .string()
        .refine((text) => text !== 'no')
        .transform((text) => text.length)
        .optional(),
    });
    const Shapes = resourceNamed('Shape', { spec });
    await cluster.create(
      CustomResourceDefinition,
      crdsOf([defineController({ resource: Shapes, reconcile() {} })])[0]!,
    );
    const given = {
      text: 'a',
      mode: null,
      port: 'http',
      anything: [{ a: 1 }],
      bag: { a: { b: 1 } },
      first: { host: 'h' },
    };
    const create = (name, spec) => cluster.create(Shapes, { metadata: { name, namespace: 'default' }, spec });
    await expect
      .poll(async () => (await create('good', given)).spec)
      .toEqual({ ...given, size: 2, open: { known: true } });
    await expect(create('bad', { text: 'A', size: 0, level: 'mid' })).rejects.toThrow(
      /(?=.*spec\.text)(?=.*spec\.size)(?=.*spec\.level)/,
    );
  });

  const Tree: z.ZodType = z.lazy(() => z.object({ children: z.array(Tree) }));
  test.for([
    ['a date', z.date(), 'spec.list[].field', 'z.iso.datetime()'],
    ['a union', z.union([z.object({ a: z.string() }), z.object({ b: z.string() })]), 'spec.list[].field', 'union'],
    ['a tuple', z.tuple([z.string()]), 'spec.list[].field', 'tuple'],
    ['a bigint', z.bigint().optional(), 'spec.list[].field', 'bigint'],
    ['recursion', Tree, 'spec.list[].field.children[]', 'contains itself'],
  ] as const)('%s is refused with its path', ([, field, path, remedy], { expect }) => {
    const convert = () => crdOf(resourceNamed('Bad', { spec: z.object({ list: z.array(z.object({ field })) }) }));
    expect(convert).toThrow(`Bad: ${path} cannot be expressed`);
    expect(convert).toThrow(remedy);
  });
});
