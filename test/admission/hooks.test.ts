import { isDeepStrictEqual } from 'node:util';
import { ConfigMap, defineController, defineKind, Event, Namespace, Secret, ServiceAccount, toYaml } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, expectTypeOf, test } from 'vitest';
import { z } from 'zod';
import type { Engine } from '../../src/engine/engine.ts';
import { postOversized } from '../support/oversized.ts';
import { clientOf, Gadget, MUTATE, registered, reviewOf, VALIDATE } from './fixtures.ts';

const seen: any[] = [];
const reconciled = new Set<string>();
const aborted = new Set<string>();

const gadgets = defineController({
  resource: Gadget,
  peeks: [Secret],
  settings: z.object({ MAX_SIZE: z.coerce.number() }),
  mutate(gadget) {
    expectTypeOf(gadget.spec?.size).toEqualTypeOf<number | undefined>();
    const spec = (gadget.spec ??= {});
    spec.size ??= 3;
    if (spec.act?.trim() !== 'annotate') return;
    (gadget.metadata.annotations ??= {})['example.com/a'] = 'added';
    (spec.map ??= {})['a~1/b'] = 'added';
  },
  async validate({ metadata, spec }, ctx) {
    expectTypeOf(spec.min).toEqualTypeOf<number>();
    const { operation, old, user, dryRun } = ctx;
    seen.push({ namespace: metadata.namespace, operation, was: old?.spec.size, user: user.username, dryRun });
    if (spec.size > ctx.settings.MAX_SIZE) {
      ctx.deny('spec.size', 'is too big');
      ctx.deny('spec.min', 'cannot make up for that');
    }
    if (spec.act === 'warn') ctx.warn('spec.act is deprecated');
    if (spec.act === 'alone' && (await ctx.list(Gadget)).length > 0) ctx.forbid('there can be only one');
    if (spec.act === 'throw') throw new Error('out of order');
    // @ts-expect-error ConfigMap is not declared
    if (spec.act === 'undeclared') await ctx.get(ConfigMap, 'any');
    if (spec.act === 'quote' || spec.act === 'parse') {
      const password = atob((await ctx.get(Secret, 'login'))!.data!.password!);
      ctx.log.info(`read ${password}`);
      if (spec.act === 'parse') JSON.parse(password);
      ctx.warn(`saw ${password}`);
      ctx.deny('spec.act', `does not match ${password}`);
    }
  },
  validateDelete({ spec }, ctx) {
    if (spec.act === 'stay') ctx.forbid('it is in use');
  },
  reconcile: ({ metadata }) => void reconciled.add(metadata.namespace!),
  finalize() {},
});

const configMaps = defineController({
  resource: ConfigMap,
  admission: { labels: { reviewed: true } },
  mutate(configMap) {
    (configMap.data ??= {}).stamp = 'yes';
  },
});

// No other hook has so short a timeout, which a busy machine would miss.
const hanging = defineController({
  resource: ServiceAccount,
  admission: { labels: { reviewed: true }, timeout: '1s' },
  async validate({ metadata }, ctx) {
    ctx.signal.addEventListener('abort', () => aborted.add(metadata.namespace!));
    await new Promise(() => {});
  },
});

const secrets = defineController({
  resource: defineKind({
    apiVersion: 'v1',
    kind: 'Secret',
    schema: z.object({
      data: z.record(
        z.string(),
        z.string().refine(() => false, { error: ({ input }) => `${String(input)} is weak` }),
      ),
    }),
  }),
  admission: { labels: { reviewed: 'yes' } },
  validate() {},
});

let cluster: TestCluster;
let engine: Engine;
let post: Awaited<ReturnType<typeof clientOf>>;
let stored: any;

beforeAll(async () => {
  cluster = await startCluster({ controllers: [gadgets, configMaps, hanging, secrets], controllerManager: false });
  const metadata = { name: 'older', namespace: await cluster.namespace(), finalizers: ['example.com/keep'] };
  stored = await cluster.create(Gadget, { metadata, spec: { size: 1, min: 2 } });
  engine = await cluster.run({ webhooks: true, env: { MAX_SIZE: '9' } });
  post = await clientOf(cluster, engine);
});
afterAll(() => cluster?.stop());

async function site() {
  const namespace = await cluster.namespace();
  const create = (name: string, spec?: any, metadata = {}) =>
    cluster.create(Gadget, { metadata: { name, namespace, ...metadata }, spec });
  const kubectl = async (spec: object, ...flags: string[]) => {
    const manifest = { apiVersion: Gadget.apiVersion, kind: 'Gadget', metadata: { name: 'a', namespace }, spec };
    return cluster.controlPlane.kubectl(['create', '-f', '-', '-o', 'json', ...flags], await toYaml([manifest]));
  };
  return { namespace, create, kubectl };
}

describe.concurrent('through the API server', () => {
  test('a hook fills in what the CRD requires, in every version', async ({ expect }) => {
    const { namespace, create } = await site();
    expect((await create('a')).spec).toEqual({ size: 3, min: 0 });
    const Beta = defineKind({ apiVersion: 'admission.example.com/v1beta1', kind: 'Gadget' });
    expect((await cluster.create(Beta, { metadata: { name: 'b', namespace } })).spec).toEqual({ size: 3, min: 0 });
    expect(seen.filter((review) => review.namespace === namespace)).toHaveLength(2);
  });

  test('keys with slashes and tildes are stored exactly, with and without a map to put them in', async ({ expect }) => {
    const { create } = await site();
    const bare = await create('bare', { act: 'annotate' });
    expect([bare.metadata.annotations, bare.spec.map]).toEqual([{ 'example.com/a': 'added' }, { 'a~1/b': 'added' }]);

    const map = JSON.parse('{"a/1/b":"1","a~01~1b":"2","__proto__":"3","constructor":"4","":"5"}');
    const full = await create('full', { act: 'annotate', map }, { annotations: { 'example.com/b': 'mine' } });
    expect(full.metadata.annotations).toEqual({ 'example.com/a': 'added', 'example.com/b': 'mine' });
    expect(new Map(Object.entries(full.spec.map!))).toEqual(new Map([...Object.entries(map), ['a~1/b', 'added']]));
  });

  test('kubectl prints each bad field, and warnings', async ({ expect }) => {
    const { kubectl } = await site();
    expect((await kubectl({ size: 10 })).stderr).toMatch(
      /^The Gadget "a" is invalid: ?\n\* spec.size: is too big\n\* spec.min: cannot make up for that\n$/,
    );
    expect((await kubectl({ act: 'warn' })).stderr).toBe('Warning: spec.act is deprecated\n');
  });

  test('a refinement is enforced with no code', async ({ expect }) => {
    const { create } = await site();
    await expect(create('a', { min: 5 })).rejects.toMatchObject({
      status: 422,
      field: 'spec.size',
      message: expect.stringContaining('is below min'),
    });
  });

  test('a hook sees the operation, the user and the old object, and reads its namespace live', async ({ expect }) => {
    const { namespace, create } = await site();
    await cluster.patch(Gadget, await create('a', { act: 'alone' }), { spec: { size: 4, act: null } });
    await expect(create('b', { act: 'alone' })).rejects.toMatchObject({ status: 403, reason: 'Forbidden' });
    // The API server reviews a patch again if another write, such as the engine's, has got in between.
    const reviews = seen.filter((review) => review.namespace === namespace);
    expect(reviews.filter((review, index) => !isDeepStrictEqual(review, reviews[index - 1]))).toMatchObject([
      { operation: 'CREATE', was: undefined, user: expect.stringContaining('admin'), dryRun: false },
      { operation: 'UPDATE', was: 3 },
      { operation: 'CREATE' },
    ]);
  });

  test('a delete can be forbidden', async ({ expect }) => {
    const gadget = await (await site()).create('a', { act: 'stay' });
    await expect(cluster.delete(Gadget, gadget)).rejects.toThrow('it is in use');
    await cluster.patch(Gadget, gadget, { spec: { act: null } });
    await cluster.delete(Gadget, gadget);
    await cluster.gone(Gadget, gadget);
  });

  test('a dry run gets the same defaults and verdict, and leaves nothing behind', async ({ expect }) => {
    const { namespace, kubectl } = await site();
    expect(JSON.parse((await kubectl({}, '--dry-run=server')).stdout).spec).toEqual({ size: 3, min: 0 });
    expect((await kubectl({ size: 10 }, '--dry-run=server')).stderr).toContain('is too big');
    // A hint for the dry run would have reached Redis before this one.
    await cluster.settled(Gadget, await (await site()).create('later'));
    expect(seen.filter((review) => review.namespace === namespace)).toMatchObject([{ dryRun: true }, { dryRun: true }]);
    expect(await cluster.redis.client.keys(`*${namespace}*`)).toEqual([]);
    expect(await cluster.timer(Gadget, { name: 'a', namespace })).toBeUndefined();
    expect([reconciled.has(namespace), await cluster.list(Event, { namespace })]).toEqual([false, []]);
  });

  test('a hook that throws denies with its message and no stack', async ({ expect }) => {
    const { create } = await site();
    await expect(create('a', { act: 'throw' })).rejects.toThrow(
      /The validate hook of controller gadget failed. out of order$/,
    );
    await expect(create('a', { act: 'undeclared' })).rejects.toThrow('Add it to "peeks"');
  });

  test('a hook that trips over a wrongly typed field names the field', async ({ expect }) => {
    await expect((await site()).create('a', { size: 1, act: 7 })).rejects.toMatchObject({
      status: 422,
      field: 'spec.act',
    });
  });

  test('a hook that overruns is aborted and denies', async ({ expect }) => {
    const object = { metadata: { name: 'a', namespace: 'slow' } };
    const { body } = await post('/validate--v1-serviceaccount', reviewOf(ServiceAccount, object));
    expect(body.response).toMatchObject({
      allowed: false,
      status: { code: 504, message: expect.stringContaining('900 ms') },
    });
    expect(aborted).toContain('slow');
  });

  test("hooks alone on somebody else's kind need no queue, and see only what the labels select", async ({ expect }) => {
    const create = async (name: string, namespace: string, labels = {}) =>
      (await cluster.create(ConfigMap, { metadata: { name, namespace, labels } })).data;
    const { namespace } = await site();
    expect(await create('plain', namespace)).toBeUndefined();
    expect(await create('marked', namespace, { reviewed: '' })).toEqual({ stamp: 'yes' });
    expect(await create('marked', 'kube-system', { reviewed: '' })).toBeUndefined();
    expect(engine.gateway!.reflectors.map(({ name }) => name)).toEqual([Gadget.id]);
    expect(await cluster.redis.client.keys('*configmap*')).toEqual([]);
  });

  test('an object from before a rule can be labelled and deleted, but its spec must mend', async ({ expect }) => {
    await cluster.patch(Gadget, stored, { metadata: { labels: { a: 'b' } } });
    await expect(cluster.patch(Gadget, stored, { spec: { act: 'x' } })).rejects.toThrow('is below min');
    await cluster.delete(Gadget, stored);
    await expect(cluster.patch(Gadget, stored, { metadata: { finalizers: null }, spec: { size: 10 } })).rejects.toThrow(
      'too big',
    );
    await cluster.patch(Gadget, stored, { metadata: { finalizers: null } });
    await cluster.gone(Gadget, stored);
  });

  test('no value of a Secret reaches a denial, a warning or the log', async ({ expect }) => {
    const { namespace, kubectl } = await site();
    const data = { password: btoa('correct horse battery staple, and more') };
    await cluster.create(Secret, { metadata: { name: 'login', namespace }, data });
    const weak = { metadata: { name: 'weak', namespace, labels: { reviewed: 'yes' } }, data };
    const shown = [
      (await kubectl({ act: 'quote' })).stderr,
      (await kubectl({ act: 'parse' })).stderr,
      (await post('/validate--v1-secret', reviewOf(Secret, weak))).body.response.status.message,
      (await post('/validate--v1-secret', 'correct horse')).body.message,
    ];
    expect(shown).toEqual([
      expect.stringMatching(/saw \*\*\*[^]*does not match \*\*\*/),
      expect.stringContaining('withheld'),
      expect.stringContaining('*** is weak'),
      'The body is not valid JSON',
    ]);
    expect(cluster.logs.join('')).toContain('read ***');
    expect([...shown, ...cluster.logs].join('')).not.toMatch(/correct|Y29ycmVjd/);
  });
});

describe.concurrent('on the port itself', () => {
  const gadget = (spec: object, metadata = {}) => ({ metadata: { name: 'a', namespace: 'none', ...metadata }, spec });

  test('the patch holds only what the hook changed', async ({ expect }) => {
    const { body } = await post(MUTATE, reviewOf(Gadget, gadget({ unknown: [{ a: null }] })));
    expect(JSON.parse(atob(body.response.patch))).toEqual([{ op: 'add', path: '/spec/size', value: 3 }]);
    const unchanged = await post(MUTATE.replace('v1', 'v1beta1'), reviewOf(Gadget, gadget({ size: 1 })));
    expect(unchanged.body.response).toEqual({ uid: 'one', allowed: true });
  });

  test('no hook sees an update of finalizers alone', async ({ expect }) => {
    const update = { operation: 'UPDATE', oldObject: gadget({ size: 99 }, { finalizers: ['a/b'] }) };
    expect((await post(VALIDATE, reviewOf(Gadget, gadget({ size: 99 }), update))).body.response.allowed).toBe(true);
    expect((await post(VALIDATE, reviewOf(Gadget, gadget({ size: 98 }), update))).body.response.allowed).toBe(false);
  });

  test('two objects of 3 MiB are reviewed, and a larger body is refused', async ({ expect }) => {
    const large = gadget({ size: 1, act: 'x'.repeat(3 * 2 ** 20) });
    const review = reviewOf(Gadget, large, { operation: 'UPDATE', oldObject: large });
    expect((await post(VALIDATE, review)).body.response.allowed).toBe(true);
    const [url, { ca }] = [`https://127.0.0.1:${engine.admission!.port}${VALIDATE}`, await registered(cluster, engine)];
    expect((await postOversized(url, 7 * 2 ** 20 + 1, { ca })).status).toBe(413);
  });

  test.for([
    ['nothing', '', 400],
    ['broken JSON', '{"request":', 400],
    ['null', 'null', 400],
    ['no request', { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' }, 400],
    ['no object', reviewOf(Gadget, null), 400],
    ['an object that is a list', reviewOf(Gadget, []), 400],
    ['an update with no old object', reviewOf(Gadget, gadget({}), { operation: 'UPDATE' }), 400],
    ['another kind', reviewOf(Namespace, gadget({})), 400],
    ['another operation', reviewOf(Gadget, gadget({}), { operation: 'DELETE' }), 400],
  ] as const)('%s is refused', async ([, body, status], { expect }) => {
    expect(await post(MUTATE, body)).toMatchObject({ status, body: { message: expect.any(String) } });
  });

  test('another content type is refused', async ({ expect }) => {
    expect((await post(MUTATE, reviewOf(Gadget, gadget({})), 'text/plain')).status).toBe(415);
  });

  test('nesting too deep to follow is denied', async ({ expect }) => {
    const text = JSON.stringify(reviewOf(Gadget, gadget({ deep: 0 })));
    const { body } = await post(MUTATE, text.replace('"deep":0', `"deep":${'['.repeat(1e5)}${']'.repeat(1e5)}`));
    expect(body.response.allowed).toBe(false);
  });
});

test.for([
  [{}, 'does nothing'],
  [{ validate() {}, admission: { timeout: '31s' } }, 'from 1s to 30s'],
  [{ validate() {}, events: { a: () => undefined } }, 'no reconcile'],
] as const)('a definition that cannot work is refused: %j', ([definition, message], { expect }) => {
  expect(() => defineController({ resource: Gadget, ...definition })).toThrow(message);
});
