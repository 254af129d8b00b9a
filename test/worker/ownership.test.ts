// G10, G12 and G13: what the engine may delete or take, on what proof, and that it skips no cleanup.
import {
  ConfigMap,
  type Context,
  controllerReference,
  CustomResourceDefinition,
  defineController,
  defineKind,
  defineResource,
  Event,
  findCondition,
  Namespace,
  waiting,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { collectorCaughtUp } from '../support/collector.ts';
import { quickDeletes } from '../support/quick-deletes.ts';

const PodTemplate = defineKind({ apiVersion: 'v1', kind: 'PodTemplate' });
const Owner = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Owner',
  spec: z.object({ value: z.string().default('') }),
  status: z.object({ id: z.string() }),
});
/** The first two controllers reconcile this kind together. */
const Pair = defineResource({ apiVersion: 'test.example.com/v1', kind: 'Pair', spec: Owner.crd.spec });
const Strict = defineKind({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  schema: z.object({ data: z.object({ a: z.string() }) }),
});
const theirs = (version: string) => defineKind({ apiVersion: `theirs.example.com/${version}`, kind: 'Gadget' });
const versions = (beta: boolean) =>
  ['v1beta1', 'v1'].map((name) => ({
    name,
    served: beta || name === 'v1',
    storage: name === 'v1',
    schema: { openAPIV3Schema: { type: 'object' } },
  }));
const gadgets = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'gadgets.theirs.example.com' },
  spec: {
    group: 'theirs.example.com',
    scope: 'Namespaced',
    names: { kind: 'Gadget', plural: 'gadgets' },
    versions: versions(true),
  },
};

type Handler = (object: any, ctx: Context<any, any, any, any>) => any;
const scripts = new Map<string, Record<string, Handler>>();
const scripted = (part: string) => (object, ctx) => scripts.get(object.metadata.namespace)?.[part]?.(object, ctx);
const controllers = [
  ...['one', 'two'].map((name) =>
    defineController({ name, resource: Pair, owns: [ConfigMap], reconcile: scripted(name) }),
  ),
  defineController({ resource: theirs('v1beta1'), owns: [ConfigMap], reconcile: scripted('reconcile') }),
  defineController({
    resource: Owner,
    owns: [ConfigMap],
    peeks: [theirs('v2')],
    reconcile: scripted('reconcile'),
    finalizeIf: ({ metadata }) => scripts.get(metadata.namespace!)?.finalize !== undefined,
    finalize: scripted('finalize'),
  }),
  defineController({
    name: 'gate',
    resource: Owner,
    admission: { timeout: '30s', labels: { gated: true } },
    validateDelete: scripted('gate'),
  }),
];

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers, crds: [gadgets] });
  await cluster.run({ webhooks: true });
});
afterAll(() => cluster?.stop());

/** Makes an owner called `main`. `near` is a name in its namespace, and `far` one in another. */
async function play(script: (names: { near: any; far: any }) => Record<string, Handler>, kind: any = Owner) {
  const [namespace, other] = await Promise.all([cluster.namespace(), cluster.namespace()]);
  const near = (name: string) => ({ name, namespace });
  const far = (name: string) => ({ name, namespace: other });
  scripts.set(namespace, script({ near, far }));
  const create = (): Promise<any> => cluster.create(kind, { metadata: near('main'), spec: {} });
  return { owner: await create(), create, near, far, namespace };
}
const withFarChild = ({ far }) => ({ reconcile: (_, ctx) => ctx.apply(ConfigMap, { metadata: far('child') }) });
const exists = async (name) => (await cluster.get(ConfigMap, name)) !== undefined;
const pause = (owner, paused: boolean) =>
  cluster.patch(Owner, owner, { metadata: { annotations: { 'evenkeel.dev/paused': paused ? 'true' : null } } });
const reasonsIn = async (namespace) => (await cluster.list(Event, { namespace })).map(({ reason }) => reason);

async function removeWitnesses(namespace) {
  for (const witness of await cluster.list(PodTemplate, { namespace })) {
    await cluster.patch(PodTemplate, witness, { metadata: { finalizers: null } });
    await cluster.delete(PodTemplate, witness);
  }
}

/** Deletes the owner, and lets the engine see it only after the garbage collector is done with it. */
async function deleteUnseen(owner, propagation) {
  await cluster.settled(Owner, await pause(owner, true));
  if (propagation === 'Orphan') await collectorCaughtUp(cluster);
  await cluster.delete(Owner, owner, propagation);
  await cluster.waitFor(Owner, owner, ({ metadata }) => metadata.finalizers!.length === 1);
  await pause(owner, false);
  await cluster.gone(Owner, owner);
}

describe.concurrent('a missing API is no proof', () => {
  test('children stay when the version of their owner is no longer served', async ({ expect }) => {
    const kind = theirs('v1beta1');
    const { owner, far } = await play(withFarChild, kind);
    await cluster.waitFor(ConfigMap, far('child'));
    await cluster.settled(kind, owner);
    await cluster.patch(CustomResourceDefinition, gadgets, { spec: { versions: versions(false) } });
    await expect.poll(() => cluster.kube.resolve(kind, { fresh: true })).toBeUndefined();
    const key = `${owner.metadata.namespace}/main`;
    await cluster.queue(kind).request({ key, cause: { type: 'manual' } });
    await expect
      .poll(async () => !(await exists(far('child'))) || (await cluster.runs(kind, owner))[0]?.reason)
      .toBe('VersionNotServed');
  });

  test('a kind that is served in other versions is an error that names them, and not empty', async ({ expect }) => {
    const { owner } = await play(() => ({
      async reconcile(_, ctx) {
        ctx.status.id = String(await ctx.serves(theirs('v2')));
        await ctx.list(theirs('v2'));
      },
    }));
    const stored = await cluster.waitFor(Owner, owner, ({ status }) => status);
    expect(stored.status!.id).toBe('false');
    expect(findCondition(stored, 'Ready')).toMatchObject({
      reason: 'VersionNotServed',
      message: expect.stringMatching(/serves Gadget as theirs.example.com\/v1\b/),
    });
  });
});

describe.concurrent('how a delete was meant', () => {
  test.for([
    ['Orphan', true],
    ['Background', false],
    ['Foreground', false],
  ] as const)('%s, seen late', async ([propagation, stays], { expect }) => {
    const { owner, far, namespace } = await play(withFarChild);
    await cluster.assertQuiet(Owner, await cluster.ready(Owner, owner));
    await deleteUnseen(owner, propagation);
    expect(await exists(far('child'))).toBe(stays);
    expect(await cluster.list(PodTemplate, { namespace })).toEqual([]);
  });

  test("children go with their owner's namespace", async () => {
    const { owner, far, namespace } = await play(withFarChild);
    await cluster.ready(Owner, owner);
    await cluster.delete(Namespace, { name: namespace });
    await cluster.gone(ConfigMap, far('child'));
    await cluster.gone(Namespace, { name: namespace });
  });

  test('with no witness the children stay, and an Event says so', async ({ expect }) => {
    const { owner, far, namespace } = await play(withFarChild);
    await cluster.settled(Owner, await cluster.ready(Owner, owner));
    await cluster.settled(Owner, await pause(owner, true));
    await removeWitnesses(namespace);
    await deleteUnseen(owner, 'Background');
    expect(await exists(far('child'))).toBe(true);
    await expect.poll(() => reasonsIn(namespace)).toEqual(['ChildrenKept']);
  });

  test('an owner that is orphaned during its run does not take its child back', async ({ expect }) => {
    let orphan: (() => Promise<void>) | undefined;
    const { owner, near } = await play(() => ({
      async reconcile({ spec }, ctx) {
        await orphan?.();
        await ctx.apply(ConfigMap, { metadata: { name: 'child' }, data: spec }, { mode: 'adopt' });
      },
    }));
    await cluster.settled(Owner, await cluster.ready(Owner, owner));
    await collectorCaughtUp(cluster);
    orphan = () => cluster.delete(Owner, owner, 'Orphan').then(() => cluster.gone(Owner, owner));
    await cluster.patch(Owner, owner, { spec: { value: 'next' } });
    await expect.poll(() => cluster.runs(Owner, owner)).toEqual([]);
    expect(await cluster.get(ConfigMap, near('child'))).toMatchObject({ data: { value: '' } });
  });
});

describe.concurrent('a labelled child that finalize makes', () => {
  /** `finalize` waits until the child says that it is done, as it would for a Job. */
  async function finalizing(make: 'create' | 'apply', propagation) {
    const played = await play(({ far }) => ({
      async finalize(_, ctx) {
        await ctx[make](ConfigMap, { metadata: far('last') });
        return (await ctx.get(ConfigMap, far('last')))?.data ? undefined : waiting({ reason: 'Working' });
      },
    }));
    const { owner, far } = played;
    await cluster.ready(Owner, owner);
    await cluster.delete(Owner, owner, propagation);
    await cluster.waitFor(ConfigMap, far('last'));
    await cluster.patch(ConfigMap, far('last'), { data: { done: 'yes' } });
    await cluster.gone(Owner, owner);
    return played;
  }

  test.for([
    ['create', 'Background'],
    ['apply', 'Foreground'],
  ] as const)('by %s goes with its owner, after a delete in the %s', async ([make, propagation], { expect }) => {
    const { far, namespace } = await finalizing(make, propagation);
    expect(await exists(far('last'))).toBe(false);
    expect(await reasonsIn(namespace)).toEqual([]);
  });

  test('does not take along a child from before the delete, for which nothing is proof', async ({ expect }) => {
    const { owner, far, namespace } = await play(({ far }) => ({
      ...withFarChild({ far }),
      finalize: (_, ctx) => ctx.apply(ConfigMap, { metadata: far('last') }),
    }));
    await cluster.settled(Owner, await cluster.ready(Owner, owner));
    await cluster.settled(Owner, await pause(owner, true));
    await removeWitnesses(namespace);
    const { metadata } = (await cluster.get(Owner, owner))!;
    const finalizers = metadata.finalizers!.filter((name) => name !== 'evenkeel.dev/children');
    await cluster.patch(Owner, owner, { metadata: { finalizers } });
    const madeAt = Date.parse((await cluster.get(ConfigMap, far('child')))!.metadata.creationTimestamp);
    // Kubernetes' times are in whole seconds.
    await expect.poll(() => Date.now()).toBeGreaterThan(madeAt + 1100);
    await deleteUnseen(owner, 'Background');
    expect([await exists(far('child')), await exists(far('last'))]).toEqual([true, false]);
  });
});

describe.concurrent('marks', () => {
  test('a copy of a child is neither pruned nor deleted with the owner', async ({ expect }) => {
    const { owner, near, far } = await play(({ near, far }) => ({
      async reconcile(_, ctx) {
        for (const at of [near, far]) await ctx.apply(ConfigMap, { metadata: at('child') });
        await ctx.prune(ConfigMap, { namespace: '*', keep: ['child'] });
      },
    }));
    await cluster.ready(Owner, owner);
    for (const at of [near, far]) {
      const { labels, annotations, ownerReferences, managedFields } = (await cluster.get(ConfigMap, at('child')))!
        .metadata;
      await cluster.create(ConfigMap, {
        metadata: { ...at('copy'), labels, annotations, ownerReferences, managedFields },
      });
    }
    await expect.poll(async () => (await cluster.runs(Owner, owner)).length).toBeGreaterThan(1);
    await cluster.runNow(Owner, owner);
    expect([await exists(near('copy')), await exists(far('copy'))]).toEqual([true, true]);
    await cluster.delete(Owner, owner);
    await cluster.gone(Owner, owner);
    expect([await exists(far('child')), await exists(far('copy'))]).toEqual([false, true]);
  });

  test('an owner that is made again takes back what it applies, and nothing else', async ({ expect }) => {
    let names = ['child', 'spare'];
    const { owner, create, near, far, namespace } = await play(({ near, far }) => ({
      async reconcile(_, ctx) {
        for (const at of [near, far]) for (const name of names) await ctx.apply(ConfigMap, { metadata: at(name) });
        await ctx.apply(ConfigMap, { metadata: near('once'), data: { a: crypto.randomUUID() } }, { createOnly: true });
        await ctx.prune(ConfigMap, { namespace: '*', labels: {}, keep: [...names, 'once'] });
      },
    }));
    await cluster.ready(Owner, owner);
    const { data } = (await cluster.get(ConfigMap, near('once')))!;
    await deleteUnseen(owner, 'Orphan');

    names = ['child'];
    const heir = await cluster.ready(Owner, await create());
    await cluster.assertQuiet(Owner, heir);
    expect(await cluster.get(ConfigMap, near('once'))).toMatchObject({
      data,
      metadata: { ownerReferences: [{ uid: heir.metadata.uid }] },
    });
    expect(await reasonsIn(namespace)).toEqual(['TakenBack', 'TakenBack', 'TakenBack']);

    await cluster.delete(Owner, heir);
    for (const at of [near, far]) await cluster.gone(ConfigMap, at('child'));
    await cluster.gone(Owner, heir);
    expect([await exists(near('spare')), await exists(far('spare'))]).toEqual([true, true]);
  });

  test('a restored child is taken back by an owner of its name alone', async ({ expect }) => {
    const { owner, create, near } = await play(() => ({
      reconcile: (_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'child' } }),
    }));
    await cluster.ready(Owner, owner);
    const { labels, annotations } = (await cluster.get(ConfigMap, near('child')))!.metadata;
    await cluster.delete(Owner, owner);
    await cluster.gone(ConfigMap, near('child'));
    await cluster.create(ConfigMap, { metadata: { ...near('child'), labels, annotations } });

    const stranger = await cluster.create(Owner, { metadata: near('stranger'), spec: {} });
    await cluster.ready(Owner, stranger, { reason: 'NotOwned' });
    const heir = await cluster.ready(Owner, await create());
    expect((await cluster.get(ConfigMap, near('child')))!.metadata.ownerReferences).toEqual([
      controllerReference(heir),
    ]);
  });
});

describe.concurrent('two controllers of one kind', () => {
  test('each keeps its own children, and holds the owner until they are deleted', async ({ expect }) => {
    const { owner, near, far } = await play(({ near, far }) => {
      const keeping = (name: string) => async (_, ctx) => {
        for (const at of [near, far]) await ctx.apply(ConfigMap, { metadata: at(name) });
        await ctx.prune(ConfigMap, { namespace: '*', labels: {}, keep: [name] });
        ctx.setCondition({ type: name, status: 'True' });
      };
      return { one: keeping('one'), two: keeping('two') };
    }, Pair);
    const children = [near('one'), near('two'), far('one'), far('two')];
    const uids = () => Promise.all(children.map(async (name) => (await cluster.get(ConfigMap, name))?.metadata.uid));
    await cluster.waitFor(Pair, owner, (pair) => findCondition(pair, 'one') && findCondition(pair, 'two'));
    const before = await uids();
    await cluster.ready(Pair, await cluster.patch(Pair, owner, { spec: { value: 'next' } }));
    expect(before).not.toContain(undefined);
    expect(await uids()).toEqual(before);
    await cluster.assertQuiet(Pair, owner);

    await cluster.delete(Pair, owner);
    await cluster.gone(Pair, owner);
    expect([await exists(far('one')), await exists(far('two'))]).toEqual([false, false]);
  });

  test('Ready is true only when both agree, whichever writes last', async ({ expect }) => {
    const released = Promise.withResolvers<void>();
    const { owner } = await play(
      () => ({
        one: ({ spec }) => (spec.value ? undefined : waiting({ reason: 'NoDisk' })),
        async two(pair, ctx) {
          const { generation } = pair.metadata;
          await cluster.waitFor(
            Pair,
            pair,
            (now) => (findCondition(now, 'Ready')?.observedGeneration ?? 0) >= generation,
          );
          if (generation === 2) await released.promise;
          ctx.setCondition({ type: 'Two', status: 'True' });
        },
      }),
      Pair,
    );
    const both = await cluster.waitFor(Pair, owner, (pair) => findCondition(pair, 'Two'));
    expect(findCondition(both, 'Ready')).toMatchObject({ status: 'False', reason: 'NoDisk' });

    await cluster.patch(Pair, owner, { spec: { value: 'disk' } });
    await cluster.ready(Pair, owner, { reason: 'Pending' });
    released.resolve();
    expect(findCondition(await cluster.ready(Pair, owner), 'Reconciling')).toBeUndefined();
    await cluster.assertQuiet(Pair, owner);
  });
});

describe.concurrent('a delete that overtakes the finalizer', () => {
  /** Holds a delete inside the API server, after its check for finalizers, until the handlers call `land`. */
  async function overtake(script: (land: () => Promise<void>, names: { far: any }) => Record<string, Handler>) {
    const [held, opened] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const [namespace, other] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const name = { name: 'main', namespace };
    const land = async () => (opened.resolve(), await deleted);
    const far = (child: string) => ({ name: child, namespace: other });
    scripts.set(namespace, { ...script(land, { far }), gate: () => (held.resolve(), opened.promise) });
    const marks = { labels: { gated: '' }, annotations: { 'evenkeel.dev/paused': 'true' } };
    const owner = await cluster.create(Owner, { metadata: { ...name, ...marks }, spec: { value: 'a' } });
    const deleted = cluster.delete(Owner, owner);
    await held.promise;
    await pause(owner, false);
    return { owner, land, far };
  }

  test('during the run: finalize gets the status that could not be written', async ({ expect }) => {
    const finalized: unknown[] = [];
    const { far } = await overtake((land, { far }) => ({
      async reconcile(_, ctx) {
        await ctx.apply(ConfigMap, { metadata: far('child') });
        await land();
        ctx.status.id = 'outside-1';
        await ctx.saveStatus();
      },
      finalize: ({ spec, status }) => void finalized.push([spec.value, status.id]),
    }));
    await expect.poll(() => finalized).toEqual([['a', 'outside-1']]);
    await cluster.gone(ConfigMap, far('child'));
  });

  test('after the run: finalize is retried until it is done', async ({ expect }) => {
    const finalized: unknown[] = [];
    const { owner, land } = await overtake(() => ({
      reconcile: (_, ctx) => void (ctx.status.id = 'outside-1'),
      finalize({ status }, ctx) {
        finalized.push(status.id);
        ctx.status.id = `attempt-${finalized.length}`;
        if (finalized.length === 1) throw new Error('not yet');
        return finalized.length === 2 ? waiting({ reason: 'Deleting', requeueAfter: 10 }) : undefined;
      },
    }));
    await cluster.settled(Owner, await cluster.ready(Owner, owner));
    await land();
    await expect.poll(() => finalized).toEqual(['outside-1', 'attempt-1', 'attempt-2']);
    await expect.poll(() => cluster.runs(Owner, owner)).toEqual([]);
  });

  test('a finalizer that a user strips is not run', async ({ expect }) => {
    let finalized = false;
    const stripped = Promise.withResolvers<void>();
    const { owner } = await play(() => ({
      async reconcile(object, ctx) {
        await cluster.patch(Owner, object, { metadata: { finalizers: null } });
        await cluster.delete(Owner, object);
        stripped.resolve();
        ctx.status.id = 'outside-1';
      },
      finalize: () => void (finalized = true),
    }));
    await stripped.promise;
    const isForgotten = async () => {
      const { queued, runningSince, last } = await cluster
        .queue(Owner)
        .inspect.stateOf(`${owner.metadata.namespace}/main`);
      return !queued && !runningSince && !last;
    };
    await expect.poll(isForgotten).toBe(true);
    expect([finalized, await cluster.runs(Owner, owner)]).toEqual([false, []]);
  });

  test('quick deletes leak nothing', async ({ expect }) => {
    const [made, finalized] = [new Set<string>(), new Set<string>()];
    // On a busy machine most objects are gone before their first run, so it goes on until enough have had one.
    while (made.size < 30) {
      const namespace = await cluster.namespace();
      scripts.set(namespace, {
        reconcile: ({ metadata }) => void made.add(metadata.uid),
        finalize: ({ metadata }) => void finalized.add(metadata.uid),
      });
      await quickDeletes(cluster, Owner, namespace, {}, 50);
      await expect.poll(() => cluster.list(Owner, { namespace })).toEqual([]);
    }
    await expect.poll(() => made.difference(finalized).size).toBe(0);
  });
});

describe.concurrent('mistakes', () => {
  test('a read that fails its schema is retried unless it is subscribed', async ({ expect }) => {
    const { owner, near } = await play(() => ({
      reconcile: ({ spec }, ctx) => ctx.get(Strict, 'input', { subscribe: spec.value === '' }),
    }));
    await cluster.create(ConfigMap, { metadata: near('input') });
    expect(findCondition(await cluster.ready(Owner, owner, { reason: 'InvalidObject' }), 'Stalled')).toBeDefined();
    await cluster.patch(Owner, owner, { spec: { value: 'unsubscribed' } });
    expect(findCondition(await cluster.ready(Owner, owner, { reason: 'InvalidObject' }), 'Stalled')).toBeUndefined();
    await cluster.patch(ConfigMap, near('input'), { data: { a: 'mended' } });
    await cluster.ready(Owner, owner);
  });

  test('options that would be ignored are refused, and nothing is written', async ({ expect }) => {
    const reasons: unknown[] = [];
    const { owner, near } = await play(() => ({
      async reconcile(under, ctx: any) {
        const child = { metadata: { name: 'child' } };
        const attempts = [
          () => ctx.apply(ConfigMap, child, { mode: 'share', retain: true }),
          () => ctx.apply(ConfigMap, child, { mode: 'share', under }),
          () => ctx.apply(ConfigMap, child, { mode: 'share', ifForeign: 'fail' }),
          () => ctx.apply(ConfigMap, child, { mode: 'adopt', createOnly: true }),
          () => ctx.apply(ConfigMap, child, { ifForeign: 'fail', createOnly: true }),
          () => ctx.apply(ConfigMap, child, { retain: true, under }),
          () => ctx.apply(ConfigMap, child, { retian: true }),
          () => ctx.delete(ConfigMap, 'child', { ifUnchanged: true }),
          () => ctx.cascade(),
        ];
        for (const attempt of attempts)
          reasons.push(await Promise.try<unknown, []>(attempt).catch(({ reason }) => reason));
      },
    }));
    await cluster.ready(Owner, owner);
    expect(new Set(reasons)).toEqual(new Set(['InvalidOptions']));
    expect(await exists(near('child'))).toBe(false);
  });
});
