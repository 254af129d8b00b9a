// A write changes what the handler changed, all of it, and nothing else.
import {
  ConfigMap,
  type Context,
  CustomResourceDefinition,
  defineController,
  defineKind,
  defineResource,
  Deployment,
  Event,
  findCondition,
  Namespace,
  Secret,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { Transport } from '../../src/kube/transport.ts';
import { makePlan } from '../../src/cli/plan/plan.ts';
import { planText } from '../../src/cli/plan/print.ts';
import { crdOf } from '../../src/model/resource/crd.ts';
import { createLogger } from '../../src/engine/logger.ts';
import { startApiProxy } from '../support/api-proxy.ts';

const apiVersion = 'test.example.com/v1';
const spec = z.object({ disks: z.array(z.looseObject({ capacity: z.number() })).optional() });
const status = z.object({ parents: z.array(z.unknown()), total: z.int(), id: z.string(), copy: z.unknown() });
const resource = (kind: string, options = {}) => defineResource({ apiVersion, kind, spec, status, ...options });
const [Route, Pool, Lone, Shrinking] = ['Route', 'Pool', 'Lone', 'Shrinking'].map((kind) => resource(kind));
const Retired = resource('Retired');
/** A reader's view of a Pool, which fills in and converts fields. */
const PoolView = defineKind({
  apiVersion,
  kind: 'Pool',
  schema: z.object({
    spec: z.object({ disks: z.array(z.object({ tier: z.string().default('hot'), count: z.coerce.number() })) }),
  }),
});

type Handler = (object: any, ctx: Context<any, any, any, any>) => unknown;
const handlers = new Map<string, Handler>();
const reconcile = async (object, ctx) => {
  await handlers.get(object.metadata.namespace)?.(object, ctx);
};
const routes = defineController({
  resource: Route!,
  owns: [Pool!, Deployment],
  edits: [ConfigMap, Secret],
  reads: [Retired],
  reconcile,
});
const pools = defineController({
  resource: Pool!,
  mutate(pool: any) {
    if (pool.metadata.labels?.grow) pool.spec.disks.unshift({ capacity: 1 });
  },
});
const shrinking = defineController({ resource: Shrinking!, reconcile });
const lone = defineController({ resource: Lone!, owns: [Pool!], reconcile });

let cluster: TestCluster;
let transport: Transport;
beforeAll(async () => {
  const retired = crdOf(Retired);
  Object.assign(retired.spec.versions[0]!, { deprecated: true, deprecationWarning: 'Retired is "retired", use Route' });
  cluster = await startCluster({
    controllers: [routes, pools, shrinking, lone],
    crds: [retired],
    controllerManager: false,
  });
  transport = await Transport.open(cluster.controlPlane.kubeconfig);
  await cluster.run({ controllers: [routes, pools, shrinking], webhooks: true });
});
afterAll(() => Promise.all([transport?.close(), cluster?.stop()]));

async function start(handler: Handler, { kind = Route!, spec = {}, namespace = '' } = {}) {
  namespace ||= await cluster.namespace();
  handlers.set(namespace, handler);
  return cluster.create(kind, { metadata: { name: 'main', namespace }, spec }) as Promise<any>;
}

describe.concurrent('a status that somebody else writes during the run', () => {
  /** Runs `handler`, while another writer stores `theirs` behind the back of its first run. */
  async function race(theirs: object, handler: Handler) {
    let raced = false;
    const route = await start(async (object, ctx) => {
      if (!raced) await cluster.patchStatus(Route!, object, theirs);
      raced = true;
      await handler(object, ctx);
    });
    await cluster.ready(Route!, route);
    return ((await cluster.settled(Route!, route)) as any).status;
  }
  const add = (ctx, name: string) => {
    if (!ctx.status.parents?.some((parent) => parent.name === name)) (ctx.status.parents ??= []).push({ name });
  };

  test('keeps both entries of a list, and what the handler works out from it is right', async ({ expect }) => {
    const stored = await race({ parents: [{ name: 'fast' }] }, (_route, ctx) => {
      add(ctx, 'slow');
      ctx.status.total = ctx.status.parents.length;
    });
    expect(stored).toMatchObject({ parents: [{ name: 'fast' }, { name: 'slow' }], total: 2 });
  });

  test('loses nothing that was saved, over several saves', async ({ expect }) => {
    let created = 0;
    const stored = await race({ parents: [{ name: 'fast' }] }, async (_route, ctx) => {
      if (!ctx.status.parents?.some(({ name }) => name.startsWith('id'))) add(ctx, `id-${++created}`);
      await ctx.saveStatus();
      add(ctx, 'slow');
    });
    expect(stored.parents).toEqual([{ name: 'fast' }, { name: 'id-1' }, { name: 'slow' }]);
  });

  test('is not overwritten by a decision that was made without it', async ({ expect }) => {
    expect((await race({ id: 'theirs' }, (_route, ctx) => (ctx.status.id ??= 'ours'))).id).toBe('theirs');
  });
});

const LARGE = ['9007199254740993', '9223372036854775807', '-9223372036854775808'];
// Both ways go around the client's own JSON, which is what is being tested.
const disks = LARGE.map((digits) => ({ capacity: (JSON as any).rawJSON(digits) }));

describe.concurrent('64-bit integers', () => {
  async function capacities(plural: string, { metadata: { namespace, name } }) {
    const path = `/apis/${apiVersion}/namespaces/${namespace}/${plural}/${name}`;
    return (await transport.send({ method: 'GET', path })).text.match(/(?<="capacity":)[^,}]+/g);
  }

  test('survive a mutating hook', async ({ expect }) => {
    const metadata = { name: 'pool', namespace: await cluster.namespace(), labels: { grow: 'yes' } };
    await cluster.create(Pool!, { metadata, spec: { disks } });
    expect(await capacities('pools', { metadata })).toEqual(['1', ...LARGE]);
  });

  test('survive update', async ({ expect }) => {
    const metadata = { name: 'pool', namespace: await cluster.namespace() };
    await cluster.create(Pool!, { metadata, spec: { disks: disks.slice(0, 1) } });
    const grow = ({ spec }) => spec.disks.length === 1 && spec.disks.push({ capacity: 1 });
    await cluster.ready(Route!, await start((_route, ctx) => ctx.update(Pool!, 'pool', grow), metadata));
    expect(await capacities('pools', { metadata })).toEqual([LARGE[0], '1']);
  });

  test('reach update as the schema says', async ({ expect }) => {
    const schema = z.object({ spec: z.object({ disks: z.array(z.object({ capacity: z.int64() })) }) });
    const metadata = { name: 'pool', namespace: await cluster.namespace() };
    await cluster.create(Pool!, { metadata, spec: { disks: [{ capacity: 1 }] } });
    const grow = ({ spec: { disks } }) => disks[0].capacity < 2 && (disks[0].capacity += 2n ** 53n);
    const Exact = defineKind({ apiVersion, kind: 'Pool', schema });
    await cluster.ready(Route!, await start((_route, ctx) => ctx.update(Exact, 'pool', grow), metadata));
    expect(await capacities('pools', { metadata })).toEqual([LARGE[0]]);
  });

  test('survive apply, status and the log, and an edit by one is noticed', async ({ expect }) => {
    const route = await start(
      async ({ spec }, ctx) => {
        await ctx.apply(Pool!, { metadata: { name: 'main' }, spec });
        ctx.status.copy = spec;
        ctx.log.info({ spec }, 'copied');
      },
      { spec: { disks } },
    );
    await cluster.ready(Route!, route);
    expect(await capacities('pools', route)).toEqual(LARGE);
    expect(await capacities('routes', route)).toEqual([...LARGE, ...LARGE]);
    expect(cluster.logs.find((line) => line.includes('copied'))).toContain(`"capacity":${LARGE[1]}`);
    expect(await cluster.describe(Route!, route)).toContain(`capacity: ${LARGE[1]}`);
    await cluster.assertQuiet(Route!, route);

    const edited = [{ capacity: 2 ** 53 }, ...disks.slice(1)];
    await cluster.ready(Route!, await cluster.patch(Route!, route, { spec: { disks: edited } }));
    expect(await capacities('pools', route)).toEqual(['9007199254740992', ...LARGE.slice(1)]);
  });
});

test.concurrent("update stores none of a schema's defaults or conversions", async ({ expect }) => {
  const metadata = { name: 'pool', namespace: await cluster.namespace() };
  const disks = ['1', '2'].map((count) => ({ capacity: 1, count }));
  await cluster.create(Pool!, { metadata, spec: { disks } });
  const grow = ({ spec }) => spec.disks.length === 2 && spec.disks.unshift({ capacity: 2, count: 3 });
  const route = await start(async (_route, ctx) => {
    await ctx.update(PoolView, 'pool', grow);
    await ctx.update(PoolView, 'pool', ({ spec }) => (spec.disks[2].capacity = 5));
  }, metadata);
  await cluster.ready(Route!, route);
  expect((await cluster.get(Pool!, metadata))!.spec).toEqual({
    disks: [{ capacity: 2, count: 3 }, disks[0], { capacity: 5, count: '2' }],
  });
});

describe.concurrent('a field that the API server does not know', () => {
  async function refusal(route, kind = Route!) {
    const failed = await cluster.ready(kind, route, { reason: 'UnknownField' });
    return findCondition(failed as any, 'Ready')! as any;
  }

  test('in status is named, the rest is stored, and the object is never Ready', async ({ expect }) => {
    const route = await start((_route, ctx) => Object.assign(ctx.status, { id: 'kept', url: 'https://example.com' }));
    expect((await refusal(route)).message).toContain('status.url');
    const stored: any = await cluster.get(Route!, route);
    expect(stored.status.id).toBe('kept');
    await cluster.runNow(Route!, route);
    expect((await cluster.get(Route!, route))!.metadata.resourceVersion).toBe(stored.metadata.resourceVersion);
    expect(cluster.logs.some((line) => line.includes('"error"') && line.includes('status.url'))).toBe(true);
  });

  test('is named when the CRD loses it later, unless only the engine sets it', async ({ expect }) => {
    let runs = 0;
    const object = await start((_object, ctx) => (ctx.status.total = ++runs), { kind: Shrinking! });
    await cluster.ready(Shrinking!, object);
    await cluster.runNow(Shrinking!, object);
    const crd: any = crdOf(Shrinking!);
    const { properties } = crd.spec.versions[0].schema.openAPIV3Schema.properties.status;
    const drop = async (field: string) => {
      delete properties[field];
      await cluster.patch(CustomResourceDefinition, crd, { spec: crd.spec });
      await cluster.waitFor(Shrinking!, object, ({ status }: any) => !(field in status));
      return cluster.runNow(Shrinking!, object);
    };
    expect(await drop('observedGeneration')).toMatchObject({ result: 'done' });
    await drop('total');
    expect((await refusal(object, Shrinking)).message).toContain('status.total');
  });

  test.for([
    [ConfigMap, { data: { text: 'x'.repeat(5000) } }],
    [Secret, { stringData: { password: 'hunter2' } }],
    [Pool!, { spec: {} }],
  ] as const)('in an update is named, and the object is not quoted (%#)', async ([kind, body], { expect }) => {
    const metadata = { name: 'target', namespace: await cluster.namespace() };
    await cluster.create(kind as any, { metadata, ...body });
    const misspell = (object) => (object.dtaa = { a: 'b' });
    const { message } = await refusal(await start((_route, ctx) => ctx.update(kind, 'target', misspell), metadata));
    expect(message).toContain('dtaa');
    expect(message.length).toBeLessThan(300);
  });

  test.for([Pool!, Deployment])('in an apply is named (%#)', async (kind, { expect }) => {
    const route = await start((_route, ctx) => ctx.apply(kind, { metadata: { name: 'a' }, spec: { dsiks: [] } }));
    expect((await refusal(route)).message).toContain('spec.dsiks');
  });
});

test.concurrent("the API server's warnings are logged, once each", async ({ expect }) => {
  const namespace = 'restricted';
  // Admission reads namespaces from a cache, which would show a later label only after a while.
  const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
  await cluster.create(Namespace, { metadata: { name: namespace, labels } });
  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'app', image: 'app' }] } };
  const route = await start(
    async (_route, ctx) => {
      await ctx.get(Retired, 'any');
      for (const name of ['one', 'two'])
        await ctx.apply(Deployment, { metadata: { name }, spec: { selector: { matchLabels: { a: 'b' } }, template } });
    },
    { namespace },
  );
  await cluster.ready(Route!, route);
  const warnings = cluster.logs.map((line) => JSON.parse(line)).filter(({ level }) => level === 'warn');
  expect(warnings.filter(({ msg }) => msg.includes('would violate PodSecurity "restricted'))).toHaveLength(1);
  expect(warnings.filter(({ msg }) => msg.endsWith('Retired is "retired", use Route'))).toHaveLength(1);
});

test('an Event that was refused is sent by the next run, and engines keep their own notes', async ({ expect }) => {
  using proxy = await startApiProxy(cluster);
  proxy.intercept = ({ resource }, reply) => resource === 'events' && reply.writeHead(500).end();
  const run = () => cluster.run({ controllers: [lone], kubeconfig: proxy.kubeconfig });
  const object = await start((_object, ctx) => ctx.event({ reason: 'Seen', message: 'seen' }), { kind: Lone! });
  const events = () => cluster.list(Event, { namespace: object.metadata.namespace });
  const first = await run();
  await cluster.settled(Lone!, object);
  proxy.intercept = undefined;
  await cluster.runNow(Lone!, object);
  expect(await events()).toHaveLength(1);

  const sent = proxy.count('post', 'events');
  await cluster.runNow(Lone!, object);
  expect(proxy.count('post', 'events')).toBe(sent);

  await first.stop(5000);
  await cluster.delete(Event, (await events())[0]!);
  const second = await run();
  await cluster.runNow(Lone!, object);
  expect(await events()).toHaveLength(1);
  await second.stop();
});

// A plan stops every write of its thread, so nothing may run beside it.
test('64-bit integers survive plan', async ({ expect }) => {
  const copy: Handler = ({ spec }, ctx) => ctx.apply(Pool!, { metadata: { name: 'main' }, spec });
  const { metadata } = await start(copy, { kind: Lone!, spec: { disks } });
  const log = await createLogger({ level: 'silent' });
  const namespaces = [metadata.namespace];
  const text = await planText(await makePlan({ controllers: [lone], kube: cluster.kube, env: {}, namespaces, log }));
  expect(text.match(/(?<=\+ +- capacity: )[-\d]+/g)).toEqual(LARGE);
});
