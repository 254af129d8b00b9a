import { setImmediate } from 'node:timers/promises';
import {
  asRead,
  ConfigMap,
  type Context,
  type Controller,
  CustomResourceDefinition,
  defineController,
  defineResource,
  Deployment,
  Namespace,
  Pod,
  PodTemplate,
  RuntimeClass,
  Secret,
  waiting,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import widgets, { Widget } from '../../examples/widget.ts';
import { exitCodeOf } from '../../src/cli/plan/plan.ts';
import { planText } from '../../src/cli/plan/print.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { crdOf } from '../../src/model/resource/crd.ts';
import { evenkeel } from '../dev/dev-process.ts';
import { startApiProxy } from '../support/api-proxy.ts';
import { startOutside } from './outside-requests.ts';
import { changesIn, comparable, difference, planFor, predicted, snapshot, versionsIn } from './prediction.ts';

const Site = defineResource({
  apiVersion: 'plan.example.com/v1',
  kind: 'Site',
  spec: z.object({ pages: z.array(z.string()).default([]) }),
  status: z.object({ note: z.string() }),
});
type Handler = (ctx: Context<typeof Site>, pages: string[]) => unknown;
const siteController = (handler: Handler, more: object = {}): Controller =>
  defineController({
    resource: Site,
    owns: [ConfigMap, Secret, Deployment],
    anyKind: true,
    reconcile: ({ spec }, ctx) => handler(ctx as any, spec.pages) as any,
    ...more,
  });
const named = (name: string) => ({ metadata: { name } });

let cluster: TestCluster;
beforeAll(async () => {
  // Without the controller manager, whatever changes is the controller's doing.
  cluster = await startCluster({ controllers: [widgets, siteController(() => undefined)], controllerManager: false });
});
afterAll(() => cluster?.stop());

async function newSite(pages: string[] = []) {
  const namespace = await cluster.namespace();
  const site = await cluster.create(Site, { metadata: { name: 'site', namespace }, spec: { pages } });
  const plan = (controller: Controller) => planFor(cluster, [controller], {}, [namespace]);
  async function run(controller: Controller, done: () => Promise<unknown> = () => cluster.ready(Site, site)) {
    // The roles that the kit would make are objects too, and no plan predicts them.
    const { kubeconfig } = cluster.controlPlane;
    const engine = await cluster.run({ controllers: [controller], namespaces: [namespace], kubeconfig });
    await done();
    await engine.stop(5000);
  }
  /** The plan stores nothing, and the real run then changes what it said. */
  async function expectPlanToHold(controller: Controller, done?: () => Promise<unknown>) {
    const before = await snapshot(cluster);
    const made = await plan(controller);
    expect(versionsIn(await snapshot(cluster))).toEqual(versionsIn(before));
    await run(controller, done);
    expect(predicted(made)).toEqual(difference(before, await snapshot(cluster)));
    return made;
  }
  return { namespace, site, plan, run, expectPlanToHold };
}

test('creating, changing, pruning and finalizing are predicted exactly', async () => {
  const controller = siteController(
    async (ctx, pages) => {
      for (const page of pages) await ctx.apply(ConfigMap, { ...named(page), data: { all: pages.join() } });
      await ctx.prune(ConfigMap, { keep: pages });
      // The run must see its own writes.
      await ctx.update(ConfigMap, pages[0]!, ({ metadata }) => void (metadata.labels = { first: 'yes' }));
      const [all, first] = [await ctx.list(ConfigMap), await ctx.list(ConfigMap, { labels: { first: 'yes' } })];
      ctx.status.note = `${all.length} pages, ${first.length} first`;
      ctx.event({ reason: 'Counted', message: ctx.status.note });
    },
    { finalize: (_site: unknown, ctx: Context) => ctx.prune(ConfigMap, { keep: [] }) },
  );
  const { site, plan, expectPlanToHold } = await newSite(['a', 'b', 'c']);
  const actions = async (done?: () => Promise<unknown>) =>
    changesIn(await expectPlanToHold(controller, done)).map(({ action, ref }) => `${action} ${ref.split('/').at(-1)}`);

  expect(await actions()).toEqual(['change site', 'create a', 'create b', 'create c']);
  expect(exitCodeOf(await plan(controller))).toBe(0);
  await cluster.patch(Site, site, { spec: { pages: ['a', 'd'] } });
  expect(await actions()).toEqual(['change a', 'create d', 'delete b', 'delete c', 'change site']);
  await cluster.delete(Site, site);
  expect(await actions(() => cluster.gone(Site, site))).toEqual(['delete a', 'delete d', 'delete site']);
});

test('runs share what they read, and each may change its copy', async () => {
  const namespace = await cluster.namespace();
  const at = (name) => ({ metadata: { name, namespace } });
  await cluster.create(ConfigMap, { ...at('shared'), data: { value: 'one' } });
  await Promise.all(Array.from({ length: 30 }, (_, index) => cluster.create(Site, { ...at(`s${index}`), spec: {} })));
  const seen = new Set();
  const controller = siteController(async (ctx) => {
    const [got, [listed]]: any = [await ctx.get(ConfigMap, 'shared'), await ctx.list(ConfigMap)];
    seen.add(got.data.value).add(listed.data.value);
    got.data.value = listed.data.value = 'changed';
  });
  using proxy = await startApiProxy(cluster);
  const kube = await KubeClient.connect(proxy.kubeconfig);
  const { runs } = await planFor({ kube }, [controller], {}, [namespace]).finally(() => kube.close());

  expect([runs.length, ...seen]).toEqual([30, 'one']);
  // Unshared, they would be read 60 times.
  expect(proxy.count('get', 'configmaps') + proxy.count('list', 'configmaps')).toBeLessThan(10);
});

test('many objects and their children are read by the page, and one that changes meanwhile is read again', async () => {
  const namespace = await cluster.namespace();
  const names = Array.from({ length: 40 }, (_, index) => `s${10 + index}`);
  await Promise.all(names.map((name) => cluster.create(Site, { metadata: { name, namespace }, spec: {} })));
  const writing = (value, before = async (_name) => {}) =>
    defineController({
      resource: Site,
      owns: [ConfigMap],
      async reconcile({ metadata: { name } }, ctx) {
        await before(name);
        await ctx.apply(ConfigMap, { ...named(name), data: { value } });
      },
    });
  const engine = await cluster.run({ controllers: [writing('old')], namespaces: [namespace] });
  for (const name of names) await cluster.ready(Site, { name, namespace });
  await engine.stop(5000);

  const gets: string[] = [];
  const kube = await KubeClient.connect(cluster.controlPlane.kubeconfig, ({ method, path }) => {
    if (method === 'GET' && /\/s\d+$/.test(path)) gets.push(path);
  });
  // By then the page that holds it has been read.
  const editLast = async (name) => {
    if (name === 's49') await asRead(() => cluster.patch(ConfigMap, { name, namespace }, { data: { value: 'new' } }));
  };
  const made = await planFor({ kube }, [writing('new', editLast)], {}, [namespace]).finally(() => kube.close());

  expect(made.runs.filter(({ failure }) => failure)).toEqual([]);
  const rewritten = changesIn(made).filter((change) => JSON.stringify(change).includes('old'));
  expect(rewritten.map(({ ref }) => ref.split('/').at(-1))).toEqual(names.slice(0, -1));
  expect(gets).toEqual([`/api/v1/namespaces/${namespace}/configmaps/s49`]);
});

test("a take-over shows the old operator's fields going, and other people's staying", async () => {
  const { namespace, expectPlanToHold } = await newSite();
  const labels = { app: 'web' };
  const web = (containers: object[], more = {}) => ({
    metadata: { name: 'web', namespace },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
      ...more,
    } as any,
  });
  const main = { name: 'main', image: 'example.invalid/app:1' };
  const old = web(
    [
      { ...main, env: [{ name: 'OLD', value: '1' }] },
      { ...main, name: 'sidecar' },
    ],
    { revisionHistoryLimit: 3 },
  );
  await cluster.kube.with({ manager: 'old-operator' }).create(Deployment, old);
  await cluster.patch(Deployment, old, { metadata: { labels: { team: 'blue' } }, spec: { replicas: 4 } });

  const controller = siteController((ctx) => ctx.apply(Deployment, web([main]), { mode: 'adopt' }), {
    replaces: ['old-operator'],
  });
  const [change] = changesIn(await expectPlanToHold(controller));
  const { metadata, spec } = comparable(change!.after);
  expect(metadata.labels).toEqual({ team: 'blue' });
  expect(spec).toMatchObject({ replicas: 4, revisionHistoryLimit: 10 });
  expect(JSON.stringify(spec)).not.toMatch(/OLD|sidecar/);
});

test('Secret values are masked: old and new, in the Secret and wherever they are copied', async () => {
  const { namespace, plan, run } = await newSite();
  const controller = (password: string) =>
    siteController(async (ctx) => {
      await ctx.apply(Secret, { ...named('login'), stringData: { password, user: 'me', pin: password.slice(0, 3) } });
      await ctx.apply(ConfigMap, { ...named('config'), data: { file: `port=1\nurl=db://${password}@host\n` } });
      if (password.startsWith('new')) throw new Error(`${password} was refused`);
    });
  await run(controller('old-password'));
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{"stringData":{"a":"older-password"}}' };
  await cluster.patch(Secret, { name: 'login', namespace }, { metadata: { annotations } });

  const made = await plan(controller('new-password'));
  const text = await planText(made);
  for (const value of ['old-password', 'older-password', 'new-password'].flatMap((plain) => [plain, btoa(plain)]))
    expect(text + JSON.stringify(made)).not.toContain(value);
  expect(changesIn(made)[0]).toMatchObject({
    before: { data: { password: '*** (before)', pin: '*** (before)', user: '***' } },
    after: { data: { password: '***', pin: '***', user: '***' } },
  });
  expect(text).toContain('url=db://***@host');
  expect(exitCodeOf(made)).toBe(3);
});

test('an outside change is listed and not made, and the run ends there even if it catches the error', async () => {
  const { plan } = await newSite();
  let sent = 0;
  const made = await plan(
    siteController(async (ctx) => {
      await ctx.apply(ConfigMap, named('before'));
      await Promise.allSettled(['a', 'b'].map((name) => ctx.effect(`order ${name}`, async () => sent++)));
      await ctx.apply(ConfigMap, named('after')).catch(() => undefined);
    }),
  );
  expect(sent).toBe(0);
  expect(made.runs[0]).toMatchObject({
    effects: ['order a', 'order b'],
    limits: [expect.stringContaining('stops at')],
  });
  expect(changesIn(made).map(({ ref }) => ref.split('/').at(-1))).toEqual(['before']);
  expect(exitCodeOf(made)).toBe(2);
});

describe('an HTTP request that nobody wrapped', async () => {
  const outside = await startOutside();
  const { received, clients, origin } = outside;
  afterAll(outside.stop);

  test.each(Object.keys(clients))('is listed and not sent through %s, unless it reads', async (name) => {
    const { send, origin: target } = clients[name]!;
    const { plan } = await newSite();
    received.length = 0;
    const made = await plan(
      siteController(async (ctx) => {
        await Promise.all([send('GET', '/a'), send('HEAD', '/b'), asRead(() => send('POST', '/login'))]);
        await Promise.allSettled([
          asRead(() => send('POST', '/search')),
          ...['DELETE', 'PUT', 'PATCH', 'POST'].map((method) => send(method, '/zones/1?token=abc')),
        ]);
        await ctx.apply(ConfigMap, named('after'));
      }),
    );
    // It follows whatever was sent on the same connection, and shows that the client works as before.
    await send('POST', '/afterwards');
    expect(received.toSorted()).toEqual(['GET /a', 'HEAD /b', 'POST /afterwards', 'POST /login', 'POST /search']);
    expect(made.runs[0]).toMatchObject({ changes: [], failure: undefined });
    expect(made.runs[0]!.effects.toSorted()).toEqual(
      ['DELETE', 'PATCH', 'POST', 'PUT'].map((method) => `${method} ${target}/zones/1`),
    );
    expect(exitCodeOf(made)).toBe(2);
  });

  test('is stopped after asRead has ended, after the run has, and outside any run', async () => {
    const { plan } = await newSite();
    const post = (path: string) => fetch(origin + path, { method: 'POST' }).catch(() => undefined);
    const [started, planned] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const shared = started.promise.then(() => post('/shared'));
    let late;
    received.length = 0;
    const made = await plan(
      siteController(async () => {
        late = planned.promise.then(() => post('/late'));
        started.resolve();
        await shared;
        await (
          await asRead(() => ({ timer: setImmediate().then(() => post('/timer')) }))
        ).timer;
      }),
    );
    planned.resolve();
    await late;
    expect(received).toEqual([]);
    expect(made).toMatchObject({ effects: [`POST ${origin}`], runs: [{ effects: [`POST ${origin}/timer`] }] });
  });

  test('is listed without the secrets in its path', async () => {
    const { plan } = await newSite();
    const made = await plan(
      siteController((ctx) => {
        ctx.mask('hunter 2');
        return fetch(`${origin}/hunter 2/hooks/xQ3vLm9TzR7bKw2NpY8cHd4F`, { method: 'POST' });
      }),
    );
    expect(made.runs[0]?.effects).toEqual([`POST ${origin}/***/hooks/***`]);
  });

  test('is stopped for as long as the command lives', async () => {
    const namespace = await cluster.namespace();
    await cluster.create(Secret, { metadata: { name: 'any', namespace } });
    const env = { KUBECONFIG: cluster.controlPlane.kubeconfig, OUTSIDE_URL: origin };
    received.length = 0;
    const { code, output } = await evenkeel(['plan', 'test/plan/stray-requests.ts', '-n', namespace], env);
    expect(received).toEqual([]);
    expect(output).toContain(`outside Kubernetes, from no one run: POST ${origin}\n`);
    expect(output).toContain(`outside Kubernetes: POST ${origin}/unawaited`);
    expect(code).toBe(2);
  });
});

test('a Secret value that is copied into a key or a number is masked too', async () => {
  const { plan } = await newSite();
  const made = await plan(
    siteController(async (ctx) => {
      for (const value of ['api-token-1', '493817']) ctx.mask(value);
      await ctx.apply(ConfigMap, { ...named('tokens'), data: { 'api-token-1': 'alice' } });
      await ctx.update(Site, 'site', ({ spec }) => void (spec.pages = [btoa('user:api-token-1')]));
      const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
      const spec = { minReadySeconds: 493817, progressDeadlineSeconds: 500_000, selector: { matchLabels: { a: 'b' } } };
      await ctx.apply(Deployment, { ...named('pin'), spec: { ...spec, template } });
    }),
  );
  expect(made.runs[0]?.failure).toBeUndefined();
  expect(JSON.stringify(made)).not.toMatch(new RegExp(`api-token|493817|${btoa('user:api-token-1')}`));
});

test('it says where it cannot see further', async () => {
  const { namespace, site, run } = await newSite();
  await run(siteController((ctx) => ctx.apply(ConfigMap, { ...named('fixed'), immutable: true, data: { a: '1' } })));
  const Later = defineResource({ apiVersion: 'later.example.com/v1', kind: 'Later', spec: z.object({}) });
  const controller = siteController(async (ctx) => {
    await ctx.apply(Namespace, named('future'));
    await ctx.apply(ConfigMap, { metadata: { name: 'inside', namespace: 'future' } });
    await ctx.apply(CustomResourceDefinition, crdOf(Later));
    await ctx.apply(Later, { ...named('one'), spec: {} });
    await ctx.delete(ConfigMap, 'fixed');
    await ctx.apply(ConfigMap, { ...named('fixed'), immutable: true, data: { a: '2' } });
    await ctx.apply(Widget, { ...named('part'), spec: { value: 'x' } });
    await ctx.enqueue(Site, 'other');
    return waiting({ reason: 'Rollout' });
  });
  const absent = defineController({ resource: Later, reconcile: () => undefined });
  const made = await planFor(cluster, [controller, widgets, absent], {}, [namespace]);
  const text = await planText(made);
  expect(made.runs[0]?.failure).toBeUndefined();
  expect(text).toMatch(/create ConfigMap\/future\/inside\n[^?]*\? .*namespace future does not exist yet/);
  expect(text).toMatch(/create Later.*\n[^?]*\? .*does not serve Later yet/);
  expect(text).toMatch(/replace ConfigMap.*\n[^?]*\? .*the object that it replaces still exists/);
  for (const limit of ['would then wait (Rollout)', `${namespace}/other`, 'wake controller widget', 'so none was run'])
    expect(text).toContain(limit);

  await cluster.patch(Site, site, { metadata: { annotations: { 'evenkeel.dev/paused': 'true' } } });
  expect(await planText(await planFor(cluster, [controller], {}, [namespace]))).toContain('It is paused');
});

test('a write that needs an object which the run has only planned is shown as not checked', async () => {
  const { plan } = await newSite();
  const controller = siteController(async (ctx) => {
    await ctx.apply(RuntimeClass, { ...named('planned'), handler: 'runc' });
    await ctx.apply(Pod, { ...named('a'), spec: { runtimeClassName: 'planned', containers } });
    await ctx.apply(Pod, { ...named('b'), spec: { runtimeClassName: 'misspelt', containers } });
  });
  const containers = [{ name: 'app', image: 'app' }];
  const made = await plan(controller);
  expect(await planText(made)).toMatch(/create Pod\S+\/a\n[^?]*\? .*RuntimeClass planned does not exist yet/);
  expect(made.runs[0]?.failure).toContain('misspelt');
});

test("a Secret's former value is masked when its list has shifted", async () => {
  const { namespace, plan, run } = await newSite();
  const rotate = (password) =>
    cluster.kube.apply(Secret, { metadata: { name: 'db', namespace }, stringData: { password } } as any);
  const passing = (...flags) =>
    siteController(async (ctx) => {
      const password = atob((await ctx.get(Secret, 'db'))!.data!.password!);
      const args = [...flags, `--password=${password}`];
      await ctx.apply(PodTemplate, {
        ...named('app'),
        template: { spec: { containers: [{ name: 'app', image: 'app', args }] } },
      });
    });
  await rotate('oldpass1');
  await run(passing());
  await rotate('newpass1');
  const text = await planText(await plan(passing('--verbose')));
  expect(text).toContain('--verbose');
  expect(text).not.toMatch(/oldpass1|newpass1/);
});

test('a write that the API server would refuse fails the planned run', async () => {
  const { plan } = await newSite();
  const made = await plan(
    siteController((ctx) => ctx.apply(ConfigMap, { ...named('bad'), data: { 'no spaces': '' } })),
  );
  expect(made.runs[0]?.failure).toMatch(/^Invalid: .*no spaces/);
});

test('the command prints a diff, needs no Redis, and tells by its exit code', async () => {
  const namespace = await cluster.namespace();
  const env = { KUBECONFIG: cluster.controlPlane.kubeconfig, REDIS_URL: 'not even a URL' };
  const plan = (more = {}, ...flags: string[]) =>
    evenkeel(['plan', 'examples/widget.ts', '-n', namespace, ...flags], { ...env, ...more });
  const widget = await cluster.create(Widget, { metadata: { name: 'w', namespace }, spec: { value: 'one' } });
  const engine = await cluster.run({ controllers: [widgets], namespaces: [namespace] });
  await cluster.ready(Widget, widget);
  await engine.stop(5000);
  expect(await plan()).toEqual({ code: 0, output: 'Ran 1 object: no changes.\n' });

  await cluster.patch(Widget, widget, { spec: { value: 'two' } });
  const [plain, coloured, json, unknown] = await Promise.all([
    plan(),
    plan({ NO_COLOR: undefined, FORCE_COLOR: '1' }),
    plan({}, '-o', 'json'),
    plan({ KUBECONFIG: 'absent' }),
  ]);
  expect(plain.code).toBe(2);
  expect(plain.output).toMatch(/~ change ConfigMap\/\S+\/w\n[^]*- +value: one\n +\+ +value: two\n/);
  expect(coloured.output).toContain('\u001B[32m      +   value: two');
  expect(changesIn(JSON.parse(json.output))[0]?.after).toMatchObject({ data: { value: 'two' } });
  expect(unknown.code).toBe(1);
});

test('types reads the CRDs of a group from the cluster', async () => {
  const env = { KUBECONFIG: cluster.controlPlane.kubeconfig };
  const { output } = await evenkeel(['types', '--cluster', 'bench.example.com'], env);
  expect(output.match(/export const \w+/g)).toEqual(['export const Widget']);
  expect(output).toContain('delayMs?: number;');
  expect(await evenkeel(['types', '--cluster', 'absent.example.com'], env)).toMatchObject({
    code: 1,
    output: expect.stringContaining('has no CRD or API group "absent.example.com"'),
  });
});
