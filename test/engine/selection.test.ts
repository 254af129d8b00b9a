import { execFileSync } from 'node:child_process';
import {
  ConfigMap,
  defineController,
  defineKind,
  ignoreStatus,
  Namespace,
  Node,
  Pod,
  PodTemplate,
  Secret,
  select,
  Service,
  ServiceAccount,
  waiting,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makePlan } from '../../src/cli/plan/plan.ts';
import { clusterCrds } from '../../src/cli/typegen/cluster-crds.ts';
import { kindsModule } from '../../src/cli/typegen/kinds-module.ts';
import { createLogger } from '../../src/engine/logger.ts';
import { findTool } from '../../src/toolkit/programs/tools.ts';

const IN = { managed: 'yes' };
const CHILD = { child: 'yes' };
const READ = { read: 'yes' };
const LEAVE = { metadata: { labels: { managed: null } } };
const ENTER = { metadata: { labels: IN } };

type Handler = (object: any, ctx: any) => any;
const scripts = new Map<string, Handler>();
/** By `namespace/name`, one entry for each call of a handler. */
const calls = new Map<string, string[]>();
const callsOf = ({ metadata }) => calls.get(`${metadata.namespace}/${metadata.name}`) ?? [];
const note = (object, call: string) =>
  void calls.set(`${object.metadata.namespace}/${object.metadata.name}`, [...callsOf(object), call]);
const handlers = {
  reconcile(object, ctx) {
    note(object, 'reconcile');
    return scripts.get(object.metadata.namespace)?.(object, ctx);
  },
  finalize: (object) => note(object, 'finalize'),
};

const accounts = defineController({
  resource: select(ServiceAccount, { labels: IN }),
  owns: [select(ConfigMap, { labels: CHILD })],
  reads: [select(ConfigMap, { labels: READ }), select(Secret, { fields: { type: 'example.com/token' } })],
  ...handlers,
});
const services = defineController({
  resource: select(Service, { labels: IN, fields: { 'spec.type': { not: 'ExternalName' } } }),
  ...handlers,
  finalizeOnLeave: true,
  tracksCascade: true,
  async finalize(service, ctx) {
    note(service, `finalize ${await ctx.cascade()}`);
    if (service.metadata.annotations?.slow && callsOf(service).length < 3) return waiting({ reason: 'Draining' });
  },
});
const pods = defineController({
  resource: select(Pod, { labels: IN, fields: { 'status.phase': { not: ['Succeeded', 'Failed'] } } }),
  ...handlers,
});
const nodes = defineController({ resource: ignoreStatus(Node), reconcile: (node) => note(node, 'reconcile') });

const Postgresql = defineKind({ apiVersion: 'acid.example.com/v1-beta', kind: 'postgre-sql', plural: 'postgresqls' });
const postgresqls = defineController({
  resource: Postgresql,
  reconcile: (object, ctx) => handlers.reconcile(object, ctx),
});
const crd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'postgresqls.acid.example.com' },
  spec: {
    group: 'acid.example.com',
    scope: 'Namespaced',
    names: { kind: 'postgre-sql', plural: 'postgresqls' },
    versions: [
      {
        name: 'v1-beta',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: {
              roles: { type: 'array', enum: ['login'], items: { type: 'string' } },
              status: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
            },
          },
        },
      },
    ],
  },
};

const reviews: string[] = [];
const policy = defineController({
  name: 'policy',
  resource: select(Pod, { labels: { guarded: true } }),
  admission: {
    namespaceLabels: { matchExpressions: [{ key: 'tier', operator: 'In', values: ['gold', 'silver'] }] },
    operations: ['UPDATE'],
    subresources: ['status', 'eviction', 'exec'],
  },
  validate({ metadata, spec }, ctx) {
    const sent = ctx.body?.command ?? ctx.body?.kind ?? '';
    reviews.push(`${metadata.name} ${ctx.operation} ${ctx.subresource ?? ''} ${String(sent as string)}`.trim());
    if (ctx.body) ctx.forbid(`${spec?.containers[0]?.image} is guarded`);
  },
});

let cluster: TestCluster;
let engine: Awaited<ReturnType<TestCluster['run']>>;
beforeAll(async () => {
  cluster = await startCluster({ controllers: [accounts, services, pods, nodes, postgresqls, policy], crds: [crd] });
  engine = await cluster.run({ webhooks: true });
});
afterAll(() => cluster.stop());

async function scene(script?: Handler, given?: string) {
  const namespace = given ?? (await cluster.namespace());
  if (script) scripts.set(namespace, script);
  await cluster.waitFor(ServiceAccount, { name: 'default', namespace });
  const at = (name: string) => ({ name, namespace });
  const make = (kind, name: string, labels = {}, body = {}): Promise<any> =>
    cluster.create(kind, { metadata: { ...at(name), labels }, ...body });
  return { namespace, at, make };
}
const held = (kind, target) => cluster.waitFor(kind, target, ({ metadata }) => metadata.finalizers);
const released = (kind, target) => cluster.waitFor(kind, target, ({ metadata }) => !metadata.finalizers);
const child = (name: string, namespace?: string) => ({
  metadata: { name, namespace, labels: CHILD },
  data: { a: '1' },
});
const POD = { spec: { containers: [{ name: 'main', image: 'db:1' }] } };
const PORTS = { spec: { clusterIP: 'None', ports: [{ port: 80 }] } };

describe.concurrent('while the engine runs', () => {
  test('an object that leaves loses the finalizers and keeps its children, and others are never touched', async ({
    expect,
  }) => {
    const elsewhere = await cluster.namespace();
    const { at, make, namespace } = await scene(async (_, ctx) => {
      await ctx.apply(ConfigMap, child('near'));
      await ctx.apply(ConfigMap, child('far', elsewhere));
    });
    const [other, account] = [await make(ServiceAccount, 'other'), await make(ServiceAccount, 'main', IN)];
    const far = await cluster.waitFor(ConfigMap, { name: 'far', namespace: elsewhere });
    await cluster.assertQuiet(ServiceAccount, account);
    await cluster.patch(ServiceAccount, account, LEAVE);
    await released(ServiceAccount, account);
    expect(await cluster.get(ConfigMap, at('near'))).toBeDefined();
    expect(await cluster.get(ConfigMap, far)).toEqual(far);
    expect(await cluster.list(PodTemplate, { namespace })).toEqual([]);
    expect(callsOf(account)).not.toContain('finalize');
    expect([callsOf(other), await cluster.get(ServiceAccount, other)]).toEqual([[], other]);

    await cluster.patch(ServiceAccount, account, ENTER);
    await cluster.waitFor(ServiceAccount, account, ({ metadata }) => metadata.finalizers?.length === 2);
    await cluster.delete(ServiceAccount, account);
    await Promise.all([cluster.gone(ServiceAccount, account), cluster.gone(ConfigMap, far)]);
    expect(callsOf(account)).toContain('finalize');
  });

  test('a child that was made once is still cleaned up after its owner has left and come back', async () => {
    const elsewhere = await cluster.namespace();
    const { make } = await scene((_, ctx) => ctx.create(ConfigMap, child('far', elsewhere)).then(() => undefined));
    const account = await make(ServiceAccount, 'main', IN);
    const far = await cluster.waitFor(ConfigMap, { name: 'far', namespace: elsewhere });
    await cluster.patch(ServiceAccount, account, LEAVE);
    await released(ServiceAccount, account);
    await cluster.patch(ServiceAccount, account, ENTER);
    await cluster.waitFor(ServiceAccount, account, ({ metadata }) => metadata.finalizers?.length === 2);
    await cluster.delete(ServiceAccount, account);
    await cluster.gone(ConfigMap, far);
  });

  test('a prune keeps to the selection that it is given, and to what is pinned at the last moment', async ({
    expect,
  }) => {
    const OLD = { age: 'old' };
    let prunes = false;
    const { at, make, namespace } = await scene(async (_, ctx) => {
      if (prunes) {
        const spare = ({ metadata }) => {
          if (metadata.name === 'pinned' && !metadata.labels.pinned) pin();
          return metadata.labels.pinned === 'yes';
        };
        await ctx.prune(select(ConfigMap, { labels: OLD }), { keep: [], spare });
        return;
      }
      await ctx.apply(ConfigMap, child('new'));
      for (const name of ['old', 'pinned'])
        await ctx.apply(ConfigMap, { metadata: { name, labels: { ...CHILD, ...OLD } } });
    });
    // It must be done before `spare` returns.
    const pin = () =>
      execFileSync(kubectl, ['label', 'configmap/pinned', 'pinned=yes', '-n', namespace], {
        env: { KUBECONFIG: cluster.controlPlane.kubeconfig, HOME: cluster.controlPlane.directory },
      });
    const kubectl = await findTool('kubectl');
    const account = await make(ServiceAccount, 'main', IN);
    await cluster.waitFor(ConfigMap, at('pinned'));
    await cluster.assertQuiet(ServiceAccount, account);
    prunes = true;
    await cluster.runNow(ServiceAccount, account);
    const left = await cluster.list(ConfigMap, { namespace, labels: CHILD });
    expect(left.map(({ metadata }) => metadata.name)).toEqual(['new', 'pinned']);
  });

  test('an object that comes back prunes the children that it had', async () => {
    let keep = 'first';
    const { at, make } = await scene(async (_, ctx) => {
      await ctx.apply(ConfigMap, child(keep));
      await ctx.prune(ConfigMap, { keep: [keep] });
    });
    const account = await make(ServiceAccount, 'main', IN);
    await cluster.waitFor(ConfigMap, at('first'));
    await cluster.assertQuiet(ServiceAccount, account);
    await cluster.patch(ServiceAccount, account, LEAVE);
    await released(ServiceAccount, account);
    await expect.poll(() => cluster.runs(ServiceAccount, account)).toEqual([]);
    keep = 'second';
    await cluster.patch(ServiceAccount, account, ENTER);
    await cluster.gone(ConfigMap, at('first'));
  });

  test('finalizeOnLeave finalizes an object that leaves by a field, until that is done', async ({ expect }) => {
    const { make } = await scene();
    const service = await make(Service, 'main', IN, PORTS);
    await held(Service, service);
    await cluster.settled(Service, service);
    await cluster.patch(Service, service, {
      metadata: { annotations: { slow: 'yes' } },
      spec: { type: 'ExternalName', externalName: 'example.com', clusterIP: null, clusterIPs: null },
    });
    await released(Service, service);
    expect(callsOf(service).slice(-1)).toEqual(['finalize orphan']);
    expect(callsOf(service)).toHaveLength(3);
  });

  test('a child outside the selection is refused, and one that loses its label is seen and repaired', async ({
    expect,
  }) => {
    let passwords = 0;
    const { at, make } = await scene(async ({ metadata }, ctx) => {
      if (metadata.name === 'careless') await ctx.apply(ConfigMap, { metadata: { name: 'unlabelled' } });
      const data = (await ctx.get(ConfigMap, 'login'))?.data ?? { password: String(++passwords) };
      await ctx.apply(ConfigMap, { ...child('login'), data });
    });
    const careless = await make(ServiceAccount, 'careless', IN);
    await cluster.settled(ServiceAccount, await make(ServiceAccount, 'main', IN));
    await cluster.patch(ConfigMap, at('login'), { metadata: { labels: null } });
    const repaired = await cluster.waitFor(ConfigMap, at('login'), ({ metadata }) => metadata.labels);
    expect(repaired.data).toEqual({ password: '1' });
    await cluster.settled(ServiceAccount, careless);
    expect((await cluster.runs(ServiceAccount, careless))[0]).toMatchObject({ reason: 'NotSelected' });
  });

  test('reads see the selections of a kind, and are woken as objects enter and leave them', async ({ expect }) => {
    let seen;
    const names = (objects) => objects.map(({ metadata }) => metadata.name);
    const { at, make } = await scene(async (_, ctx) => {
      seen = {
        all: names(await ctx.list(ConfigMap)),
        read: names(await ctx.list(select(ConfigMap, { labels: READ }))),
        map: Boolean(await ctx.get(ConfigMap, 'c')),
        secrets: [Boolean(await ctx.get(Secret, 'token')), Boolean(await ctx.get(Secret, 'opaque'))],
      };
    });
    await make(ConfigMap, 'a', CHILD);
    await make(ConfigMap, 'b', { ...CHILD, ...READ });
    await make(ConfigMap, 'c');
    await make(Secret, 'opaque');
    await make(ServiceAccount, 'main', IN);
    await expect.poll(() => seen).toEqual({ all: ['a', 'b'], read: ['b'], map: false, secrets: [false, false] });
    await cluster.patch(ConfigMap, at('c'), { metadata: { labels: READ } });
    await expect.poll(() => seen).toMatchObject({ all: ['a', 'b', 'c'], read: ['b', 'c'], map: true });
    await cluster.patch(ConfigMap, at('b'), { metadata: { labels: null } });
    await expect.poll(() => seen).toMatchObject({ all: ['a', 'c'], read: ['c'] });
    await make(Secret, 'token', {}, { type: 'example.com/token' });
    await expect.poll(() => seen.secrets).toEqual([true, false]);
  });

  test('a list takes a whole LabelSelector, and is woken by what comes to match it', async ({ expect }) => {
    let seen;
    const labels = {
      matchLabels: { app: 'db' },
      matchExpressions: [
        { key: 'tier', operator: 'In', values: ['gold', 'silver'] },
        { key: 'zone', operator: 'NotIn', values: ['a', 'b'] },
        { key: 'skip', operator: 'DoesNotExist' },
      ],
    };
    const { at, make } = await scene(async (_, ctx) => {
      seen = (await ctx.list(ConfigMap, { labels })).map(({ metadata }) => metadata.name);
    });
    const cases = { a: {}, b: { tier: 'tin' }, c: { zone: 'b' }, d: { skip: '' }, e: { app: 'web' } };
    for (const [name, odd] of Object.entries(cases))
      await make(ConfigMap, name, { ...READ, app: 'db', tier: 'gold', ...odd });
    await make(ServiceAccount, 'main', IN);
    await expect.poll(() => seen).toEqual(['a']);
    await cluster.patch(ConfigMap, at('b'), { metadata: { labels: { tier: 'silver' } } });
    await expect.poll(() => seen).toEqual(['a', 'b']);
    await cluster.patch(ConfigMap, at('d'), { metadata: { labels: { skip: null } } });
    await expect.poll(() => seen).toEqual(['a', 'b', 'd']);
  });

  test.for([
    ['Pod', Pod, POD],
    ['kind with no status subresource', Postgresql, {}],
  ] as const)(
    "somebody else's status wakes a %s, and its controller's own does not",
    async ([, kind, body], { expect }) => {
      let writes = 0;
      const { make } = await scene(async ({ metadata }, ctx) => {
        await ctx.update(
          kind,
          metadata.name,
          (object) => void (object.status = { ...object.status, reason: `R${++writes}` }),
        );
        ctx.status.message = `Run ${writes}`;
      });
      const object = await make(kind, 'main', IN, body);
      const settled = (message: string) =>
        cluster.waitFor(kind, object, async ({ status }: any) => {
          const { queued, runningSince } = await cluster
            .queue(kind)
            .inspect.stateOf(`${object.metadata.namespace}/main`);
          return status?.message === message && !queued && !runningSince;
        });
      await settled('Run 1');
      await cluster.patchStatus(kind, object, { nominatedNodeName: 'one' });
      await settled('Run 2');
      // Events come in order, so every echo has been judged by the time that a later object runs.
      scripts.delete(object.metadata.namespace);
      await cluster.settled(kind, await make(kind, 'later', IN, body));
      expect(callsOf(object)).toHaveLength(2);
    },
  );

  test('under ignoreStatus, no status wakes the object', async ({ expect }) => {
    const node = await cluster.create(Node, { metadata: { name: 'first' } });
    await cluster.settled(Node, node);
    await cluster.patchStatus(Node, node, { nodeInfo: { bootID: 'again' } });
    await cluster.settled(Node, await cluster.create(Node, { metadata: { name: 'second' } }));
    expect(callsOf(node)).toHaveLength(1);
  });

  test('a hook chooses namespaces, operations and subresources', async ({ expect }) => {
    // Admission reads namespaces from a cache, which would show a later label only after a while.
    await cluster.create(Namespace, { metadata: { name: 'gold', labels: { tier: 'gold' } } });
    const [gold, plain] = [await scene(undefined, 'gold'), await scene()];
    const guarded = await gold.make(Pod, 'guarded', { guarded: 'yes' }, POD);
    const others = [await gold.make(Pod, 'free', {}, POD), await plain.make(Pod, 'outside', { guarded: 'yes' }, POD)];
    const evict = ({ metadata: { name, namespace } }) =>
      cluster.controlPlane.kubectl(
        ['create', '--raw', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, '-f', '-'],
        JSON.stringify({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } }),
      );
    for (const pod of [guarded, ...others]) {
      await cluster.patch(Pod, pod, { metadata: { annotations: { a: 'b' } } });
      await cluster.patchStatus(Pod, pod, { message: 'hello' });
      expect((await evict(pod)).stderr.includes('db:1 is guarded')).toBe(pod === guarded);
    }
    const exec = await cluster.controlPlane.kubectl(['exec', '-n', gold.namespace, 'guarded', '--', 'ls']);
    expect(exec.stderr).toContain('db:1 is guarded');
    expect([...new Set(reviews)]).toEqual([
      'guarded UPDATE',
      'guarded UPDATE status',
      'guarded CREATE eviction Eviction',
      'guarded CONNECT exec ls',
    ]);
  });

  test('types are printed for any kind that the API server accepts', async ({ expect }) => {
    const module = kindsModule(await clusterCrds(cluster.kube, []));
    expect(module).toContain('export const PostgreSql = defineKind<"postgre-sql", PostgreSqlBody>');
    expect(module).toContain('roles?: string[];');
  });
});

describe('while the engine is down', () => {
  const restart = async (meanwhile: () => Promise<unknown>) => {
    await engine.stop();
    await meanwhile();
    engine = await cluster.run();
  };

  test('only what changed runs, and leaving is told from being deleted', async () => {
    const { at, make } = await scene(async ({ metadata }, ctx) => {
      if (metadata.name !== 'quiet' && metadata.name !== 'reader') return;
      await ctx.apply(ConfigMap, child(`${metadata.name}-child`));
      await ctx.list(ConfigMap, { labels: { for: metadata.name } });
      await ctx.get(ConfigMap, 'unselected');
    });
    await make(ConfigMap, 'unselected', { for: 'quiet' });
    for (const name of ['quiet', 'reader']) await make(ConfigMap, name, { ...READ, for: name });
    const names = ['quiet', 'reader', 'left', 'left-and-deleted', 'deleted'];
    const made = await Promise.all(names.map((name) => make(ServiceAccount, name, IN)));
    const [quiet, reader, left, leftAndDeleted, deleted] = made;
    const pod = await make(Pod, 'ending', IN, POD);
    for (const account of made) await cluster.assertQuiet(ServiceAccount, account);
    await held(Pod, pod);
    const before = [callsOf(quiet).length, callsOf(reader).length];

    await restart(async () => {
      for (const account of [left, leftAndDeleted]) await cluster.patch(ServiceAccount, account, LEAVE);
      for (const account of [leftAndDeleted, deleted]) await cluster.delete(ServiceAccount, account);
      await cluster.patch(ConfigMap, at('unselected'), { data: { a: 'b' } });
      await cluster.patch(ConfigMap, at('reader'), { metadata: { labels: { read: null } } });
      await cluster.delete(Pod, pod);
      await cluster.patchStatus(Pod, pod, { phase: 'Failed' });
    });
    await released(ServiceAccount, left);
    for (const account of [leftAndDeleted, deleted]) await cluster.gone(ServiceAccount, account);
    await cluster.gone(Pod, pod);
    await cluster.idle(ServiceAccount);
    const finalized = [left, leftAndDeleted, deleted, pod].map((object) => callsOf(object).includes('finalize'));
    expect(finalized).toEqual([false, false, true, true]);
    expect([callsOf(quiet).length, callsOf(reader).length]).toEqual([before[0], before[1]! + 1]);
  });

  test('an object that left, and whose finalizer a user then stripped, is not finalized', async () => {
    const { make } = await scene();
    const account = await make(ServiceAccount, 'main', IN);
    await cluster.assertQuiet(ServiceAccount, account);
    await engine.stop();
    const gateway = await cluster.run({ roles: ['gateway'] });
    const queue = cluster.queue(ServiceAccount);
    await cluster.patch(ServiceAccount, account, LEAVE);
    await expect
      .poll(async () => (await queue.inspect.stateOf(`${account.metadata.namespace}/main`)).queued)
      .toBeTruthy();
    await cluster.patch(ServiceAccount, account, { metadata: { finalizers: null } });
    await cluster.delete(ServiceAccount, account);
    await restart(() => gateway.stop());
    await cluster.idle(ServiceAccount);
    expect(callsOf(account)).not.toContain('finalize');
  });

  test('an object that older workers turned away runs once the code that selects it takes over', async () => {
    const { make } = await scene();
    const wider = defineController({ resource: select(ServiceAccount, { labels: { managed: true } }), ...handlers });
    const account = await make(ServiceAccount, 'main', { managed: 'soon' });
    const release = { controllers: wider, codeVersion: 'wider' };
    const gateway = await cluster.run({ ...release, roles: ['gateway'] });
    await cluster.idle(ServiceAccount);
    expect(callsOf(account)).toEqual([]);
    const worker = await cluster.run({ ...release, roles: ['worker'] });
    await held(ServiceAccount, account);
    await restart(() => Promise.all([gateway.stop(), worker.stop()]));
    await released(ServiceAccount, account);
  });

  test('an object of which Redis knows nothing loses the finalizer, as the plan says', async () => {
    const { at, make } = await scene();
    const [stray, other, selected] = [
      await make(ServiceAccount, 'stray'),
      await make(ServiceAccount, 'other'),
      at('new'),
    ];
    await restart(async () => {
      await cluster.patch(ServiceAccount, stray, {
        metadata: { finalizers: [accounts.finalizer, 'example.com/theirs'] },
      });
      await make(ServiceAccount, selected.name, IN);
      await cluster.redis.client.flushall();
      const log = await createLogger({ level: 'silent' });
      const { runs } = await makePlan({
        controllers: [accounts],
        kube: cluster.kube,
        env: {},
        log,
        namespaces: [selected.namespace],
      });
      expect(runs.map(({ ref, changes }) => [ref.split('/').at(-1), changes.length])).toEqual([
        ['new', 1],
        ['stray', 1],
      ]);
    });
    const { metadata } = await cluster.waitFor(ServiceAccount, stray, (now) => now.metadata.finalizers!.length === 1);
    expect(metadata.finalizers).toEqual(['example.com/theirs']);
    expect([callsOf(stray), callsOf(other)]).toEqual([[], []]);
  });
});
