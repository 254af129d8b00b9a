import {
  ClusterRole,
  ConfigMap,
  defineController,
  defineResource,
  Deployment,
  done,
  Event,
  findCondition,
  Namespace,
  PersistentVolumeClaim,
  ReconcileError,
  Secret,
  Service,
  waiting,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { startApiProxy } from '../support/api-proxy.ts';
import { queueKey, tracesOf } from '../support/redis-contents.ts';
import controller, { play, Script } from '../support/scripted.ts';

const Hang = defineResource({ apiVersion: 'test.example.com/v1', kind: 'Hang', spec: z.object({}) });
/** The `ctx` of the first run that hung. */
let stale;
const hanging = defineController({
  resource: Hang,
  owns: [ConfigMap],
  timeout: '1s',
  reconcile: (_, ctx) => new Promise(() => (stale ??= ctx)),
});

let cluster: TestCluster;
let proxy: Awaited<ReturnType<typeof startApiProxy>>;

beforeAll(async () => {
  cluster = await startCluster({ controllers: [controller, hanging] });
  proxy = await startApiProxy(cluster);
  await cluster.run({ kubeconfig: proxy.kubeconfig });
});
afterAll(async () => {
  await cluster.stop();
  proxy[Symbol.dispose]();
});

const map = (name, data = {}, metadata = {}) => ({ metadata: { name, ...metadata }, data });
const setSpec = async (object, spec) => cluster.ready(Script, await cluster.patch(Script, object, { spec }));
const requestsIn = (namespace) =>
  proxy.requests
    .filter(({ url }) => url.pathname.includes(`/${namespace}/`))
    .map(({ verb, resource }) => `${verb} ${resource}`);
const readyOf = (object) => findCondition<any>(object, 'Ready');

describe.concurrent('apply', () => {
  test('a new object costs one read and two writes, and a settled one a single read', async ({ expect }) => {
    const results: string[] = [];
    const { object, namespace } = await play(cluster, (script, ctx) =>
      proxy.handle(Script.plural, script, async () => {
        results.push(await ctx.apply(ConfigMap, map('child', { value: script.spec.value })));
      }),
    );
    await cluster.settled(Script, object);
    await cluster.runNow(Script, object);
    expect(requestsIn(namespace)).toEqual(['get scripts', 'patch configmaps', 'patch scripts', 'get scripts']);
    await setSpec(object, { value: 'next' });
    expect(results).toEqual(['created', 'unchanged', 'changed']);
  });

  test("drops fields that it stops applying, and keeps other managers' fields", async ({ expect }) => {
    const { object, at } = await play(
      cluster,
      ({ spec }, ctx) =>
        ctx.apply(Secret, {
          metadata: { name: 'child' },
          stringData: Object.fromEntries(spec.names.map((name) => [name, 'x'])),
        }),
      { spec: { names: ['a', 'b'] } },
    );
    await cluster.ready(Script, object);
    await cluster.patch(Secret, at('child'), { data: { theirs: btoa('y') } });
    await setSpec(object, { names: ['a'] });
    expect((await cluster.get(Secret, at('child')))!.data).toEqual({ a: btoa('x'), theirs: btoa('y') });
  });

  test('stores text exactly, though the server reads an apply as YAML', async ({ expect }) => {
    const data = { a: 'on', b: '0644', c: '\u007f\u0085\u2028\ufeff 😀\t"\\/', d: '' };
    const { object, at } = await play(cluster, (_, ctx) => ctx.apply(ConfigMap, map('child', data)));
    await cluster.ready(Script, object);
    expect((await cluster.get(ConfigMap, at('child')))!.data).toEqual(data);
  });

  test("does not take another owner's child, even when adopting", async ({ expect }) => {
    const { object, at } = await play(cluster, ({ metadata }, ctx) =>
      ctx.apply(ConfigMap, map('child', { by: metadata.name }), { mode: 'adopt' }),
    );
    await cluster.ready(Script, object);
    const rival = await cluster.create(Script, { metadata: at('rival'), spec: {} });
    await cluster.ready(Script, rival, { reason: 'NotOwned' });
    expect((await cluster.get(ConfigMap, at('child')))!.data).toEqual({ by: 'main' });
  });

  test('does not touch a namesake that replaced its child between two runs', async ({ expect }) => {
    let swap: (() => Promise<unknown>) | undefined;
    const { object, at } = await play(cluster, async ({ spec }, ctx) => {
      await swap?.();
      await ctx.apply(ConfigMap, map('child', { value: spec.value }));
    });
    await cluster.settled(Script, object);
    swap = async () => {
      swap = undefined;
      await cluster.delete(ConfigMap, at('child'));
      await cluster.create(ConfigMap, { metadata: at('child'), data: { value: 'theirs' } });
    };
    await cluster.patch(Script, object, { spec: { value: 'next' } });
    await cluster.ready(Script, object, { reason: 'NotOwned' });
    expect((await cluster.get(ConfigMap, at('child')))!.data).toEqual({ value: 'theirs' });
  });

  test('adopting takes over the fields of the operator that it replaces', async ({ expect }) => {
    const before = async (namespace) => {
      await cluster.kube
        .with({ manager: 'old-operator' })
        .create(ConfigMap, map('child', { kept: 'old', dropped: 'old' }, { namespace }));
      await cluster.patch(ConfigMap, { name: 'child', namespace }, { data: { users: 'x' } });
    };
    const { object, at } = await play(
      cluster,
      (_, ctx) => ctx.apply(ConfigMap, map('child', { kept: 'new' }), { mode: 'adopt' }),
      { before },
    );
    await cluster.assertQuiet(Script, object);
    const child = (await cluster.get(ConfigMap, at('child')))!;
    expect(child.data).toEqual({ kept: 'new', users: 'x' });
    expect(child.metadata.ownerReferences).toMatchObject([{ uid: object.metadata.uid, controller: true }]);
  });

  test("owners that share an object keep each other's fields, and repair their own", async ({ expect }) => {
    const { object, at } = await play(cluster, ({ metadata }, ctx) =>
      ctx.apply(ConfigMap, map('shared', { [metadata.name]: 'x' }), { mode: 'share' }),
    );
    await cluster.ready(Script, await cluster.create(Script, { metadata: at('second'), spec: {} }));
    await cluster.ready(Script, object);
    await cluster.patch(ConfigMap, at('shared'), { data: { main: 'drift' } });
    const shared = await cluster.waitFor(ConfigMap, at('shared'), ({ data }) => data?.main === 'x');
    expect(shared.data).toEqual({ main: 'x', second: 'x' });
    expect(shared.metadata.ownerReferences).toBeUndefined();
  });

  test('a child that is deleted and applied again in one run is there afterwards', async ({ expect }) => {
    let recreate = false;
    const { object, at } = await play(cluster, async (_, ctx) => {
      if (recreate) await ctx.delete(ConfigMap, 'child');
      recreate = false;
      await ctx.apply(ConfigMap, map('child'));
    });
    await cluster.settled(Script, object);
    const { uid } = (await cluster.get(ConfigMap, at('child')))!.metadata;
    recreate = true;
    await setSpec(object, { value: 'next' });
    expect((await cluster.get(ConfigMap, at('child')))?.metadata.uid ?? uid).not.toBe(uid);
  });

  test('parallel applies send a manifest as it was at each call, with its finalizers', async ({ expect }) => {
    const { object, namespace } = await play(cluster, (_, ctx) => {
      const data = { name: '' };
      const finalizers = ['example.com/keep'];
      return Promise.all(
        ['a', 'b'].map((name) =>
          ctx.apply(ConfigMap, map(name, Object.assign(data, { name }), { finalizers, labels: { made: 'yes' } })),
        ),
      );
    });
    await cluster.ready(Script, object);
    expect(await cluster.list(ConfigMap, { namespace, labels: { made: 'yes' } })).toMatchObject(
      ['a', 'b'].map((name) => ({ metadata: { finalizers: ['example.com/keep'] }, data: { name } })),
    );
  });

  test('stringData leaves out what is undefined, and refuses a number without quoting it', async ({ expect }) => {
    const { object, at } = await play(cluster, ({ spec }, ctx) =>
      ctx.apply(Secret, { metadata: { name: 'child' }, stringData: { a: 'x', pin: spec.value ? 918273 : undefined } }),
    );
    await cluster.ready(Script, object);
    expect((await cluster.get(Secret, at('child')))!.data).toEqual({ a: btoa('x') });
    await cluster.patch(Script, object, { spec: { value: 'pin' } });
    expect(readyOf(await cluster.ready(Script, object, { reason: 'Invalid' })).message).toMatch(
      /: stringData.pin must be a string$/,
    );
  });

  test('refuses a second, different apply in one run', async () => {
    const { object } = await play(cluster, async (_, ctx) => {
      await ctx.apply(ConfigMap, map('child', { a: '1' }));
      await ctx.apply(ConfigMap, map('child', { b: '2' }));
    });
    await cluster.ready(Script, object, { reason: 'AppliedTwice' });
  });

  test('children that no owner reference can reach are repaired, and go with the owner; data stays', async ({
    expect,
  }) => {
    const elsewhere = { name: 'child', namespace: await cluster.namespace() };
    const role = { name: elsewhere.namespace };
    const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const { object, at } = await play(cluster, async (_, ctx) => {
      await ctx.apply(ConfigMap, { metadata: elsewhere, data: { a: '1' } });
      await ctx.apply(ClusterRole, { metadata: role });
      await ctx.apply(PersistentVolumeClaim, { metadata: { name: 'disk' }, spec: claim });
    });
    await cluster.ready(Script, object);
    await cluster.delete(ConfigMap, elsewhere);
    expect((await cluster.waitFor(ConfigMap, elsewhere)).metadata.ownerReferences).toBeUndefined();

    await cluster.delete(Script, object, 'Foreground');
    await cluster.gone(Script, object);
    expect([await cluster.get(ConfigMap, elsewhere), await cluster.get(ClusterRole, role)]).toEqual([
      undefined,
      undefined,
    ]);
    expect((await cluster.get(PersistentVolumeClaim, at('disk')))!.metadata.deletionTimestamp).toBeUndefined();
    await cluster.ready(Script, await cluster.create(Script, { metadata: at('main'), spec: {} }));
  });
});

describe.concurrent('update, delete and prune', () => {
  test('update retries on conflict, and keeps what it does not know', async ({ expect }) => {
    const before = (namespace) =>
      cluster.create(Service, { metadata: { name: 'web', namespace }, spec: { ports: [{ port: 80 }] } });
    let attempts = 0;
    const { object, at, namespace } = await play(
      cluster,
      (_, ctx) =>
        ctx.update(Service, 'web', ({ metadata }) => {
          attempts++;
          metadata.labels = { ...metadata.labels, ours: 'x' };
        }),
      {
        before: async (namespace) => {
          await before(namespace);
          proxy.intercept = ({ verb, url }, reply) =>
            verb === 'patch' &&
            url.pathname.endsWith(`/${namespace}/services/web`) &&
            attempts < 3 &&
            reply.writeHead(409).end('{"reason":"Conflict"}');
        },
      },
    );
    await cluster.settled(Script, object);
    expect(await cluster.get(Service, at('web'))).toMatchObject({
      metadata: { labels: { ours: 'x' } },
      spec: { ports: [{ port: 80 }] },
    });
    expect(requestsIn(namespace).filter((request) => request === 'patch services')).toHaveLength(3);
    expect((await cluster.runs(Script, object)).map(({ result }) => result)).not.toContain('failed');
  });

  test('prune deletes only its own, without listing the namespace', async ({ expect }) => {
    const { object, namespace } = await play(
      cluster,
      async ({ spec }, ctx) => {
        for (const name of spec.names) await ctx.apply(Secret, { metadata: { name } });
        await ctx.prune(Secret, { keep: spec.names });
        expect(await ctx.delete(Secret, 'theirs')).toBe('foreign');
      },
      {
        spec: { names: ['a', 'b', 'c'] },
        before: (namespace) => cluster.create(Secret, { metadata: { name: 'theirs', namespace } }),
      },
    );
    const names = async () => (await cluster.list(Secret, { namespace })).map(({ metadata }) => metadata.name);
    await cluster.ready(Script, object);
    await setSpec(object, { names: ['b'] });
    expect(await names()).toEqual(['b', 'theirs']);

    const ownerReferences = [
      { apiVersion: Script.apiVersion, kind: 'Script', name: 'main', uid: object.metadata.uid, controller: true },
    ];
    await cluster.create(Secret, { metadata: { name: 'stray', namespace, ownerReferences } });
    await expect.poll(names).toEqual(['b', 'theirs']);
    expect(requestsIn(namespace)).not.toContain('list secrets');
  });

  test('prune takes one name as a name, and refuses entries that have none', async ({ expect }) => {
    const { object, at } = await play(cluster, async ({ spec }, ctx) => {
      if (!spec.value) await ctx.apply(ConfigMap, map('child'));
      else await ctx.prune(ConfigMap, { keep: spec.value === 'name' ? 'child' : ([map('child')] as any) });
    });
    await cluster.settled(Script, object);
    await setSpec(object, { value: 'name' });
    await cluster.patch(Script, object, { spec: { value: 'manifests' } });
    await cluster.ready(Script, object, { reason: 'InvalidName' });
    expect(await cluster.get(ConfigMap, at('child'))).toBeDefined();
  });

  test('update waits for a change that is async, and masks what it puts in stringData', async ({ expect }) => {
    const before = (namespace) => cluster.create(Secret, { metadata: { name: 'login', namespace } });
    const { object, at } = await play(
      cluster,
      async (_, ctx) => {
        await ctx.update(Secret, 'login', async (secret: any) => {
          secret.stringData = { password: await Promise.resolve('swordfish') };
        });
        const url = new URL('postgres://app:swordfish@db/app');
        const cycle: any = { url };
        ctx.log.child({ bound: 'swordfish' }).info(Object.assign(cycle, { cycle }), 'connecting');
      },
      { before },
    );
    await cluster.ready(Script, object);
    expect((await cluster.get(Secret, at('login')))!.data).toEqual({ password: btoa('swordfish') });
    expect(cluster.logs.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ bound: '***', url: 'postgres://app:***@db/app' }),
    );
  });

  test('a name from a spec cannot reach another path', async ({ expect }) => {
    const { object } = await play(cluster, (_, ctx) => ctx.get(ConfigMap, '../secrets/x'));
    expect(findCondition(await cluster.ready(Script, object, { reason: 'InvalidName' }), 'Stalled')).toMatchObject({
      status: 'True',
    });
  });

  test('an undeclared kind is refused, with the remedy', async ({ expect }) => {
    const { object } = await play(cluster, (_, ctx) => ctx.get(Deployment, 'web'));
    expect(readyOf(await cluster.ready(Script, object, { reason: 'UndeclaredKind' })).message).toContain(
      'Add it to "reads"',
    );
  });
});

describe.concurrent('reading is subscribing', () => {
  test('a list wakes for its namespace and selector only, also when a label is taken off', async ({ expect }) => {
    const { object, at } = await play(cluster, async (_, ctx) => {
      ctx.status.count = (await ctx.list(ConfigMap, { labels: { app: 'web', tier: true } })).length;
    });
    const counted = (count) => cluster.waitFor(Script, object, ({ status }) => status?.count === count);
    await counted(0);
    await cluster.create(ConfigMap, map('half', {}, { ...at('half'), labels: { app: 'web' } }));
    await cluster.create(
      ConfigMap,
      map('far', {}, { namespace: await cluster.namespace(), labels: { app: 'web', tier: 'a' } }),
    );
    await cluster.create(ConfigMap, map('match', {}, { ...at('match'), labels: { app: 'web', tier: 'a' } }));
    await counted(1);
    await cluster.patch(ConfigMap, at('match'), { metadata: { labels: { app: null } } });
    await counted(0);
    await cluster.settled(Script, object);
    const woken = (await cluster.runs(Script, object)).flatMap(({ causes }) =>
      causes.filter(({ type }) => type === 'read'),
    );
    expect(woken.map(({ ref }) => ref!.split('/').at(-1))).toEqual(['match', 'match']);
  });

  test("a change between a read and the run's own write is not taken for an echo", async ({ expect }) => {
    const seen: (string | undefined)[] = [];
    const { object } = await play(cluster, async ({ metadata, spec }, ctx) => {
      const child = await ctx.get(ConfigMap, 'child');
      seen.push((child as any)?.data.theirs);
      if (seen.length === 2)
        await cluster.patch(ConfigMap, { name: 'child', namespace: metadata.namespace }, { data: { theirs: 'x' } });
      await ctx.apply(ConfigMap, map('child', { value: spec.value }));
    });
    await cluster.settled(Script, object);
    await setSpec(object, { value: 'next' });
    await expect.poll(() => seen).toEqual([undefined, undefined, 'x']);
  });

  test('what a run stops reading, or reads without subscribing, leaves no subscription', async ({ expect }) => {
    const { object, namespace } = await play(cluster, async ({ spec }, ctx) => {
      await ctx.get(Namespace, 'default');
      await ctx.get(ConfigMap, 'source', { subscribe: spec.value === '' });
    });
    const readers = async () =>
      (await cluster.redis.client.hkeys(queueKey('script', 'topics'))).filter((entry) => entry.includes(namespace));
    await cluster.settled(Script, object);
    expect(await readers()).toHaveLength(1);
    await setSpec(object, { value: 'quiet' });
    await expect.poll(readers).toEqual([]);
  });

  test('a request from a child is not dropped with the echo of a write to it', async ({ expect }) => {
    let runs = 0;
    const { object, at } = await play(cluster, async ({ metadata: { namespace } }, ctx) => {
      if (runs++ > 0) return;
      const [key, ref] = [`${namespace}/main`, `ConfigMap/${namespace}/child`];
      const queue = cluster.queue(Script);
      await queue.request({ key, cause: { type: 'enqueued', ref } });
      await ctx.apply(ConfigMap, map('child'));
      const { resourceVersion } = (await cluster.get(ConfigMap, { name: 'child', namespace }))!.metadata;
      await queue.change({ ref, version: resourceVersion, owner: key });
    });
    await cluster.waitFor(ConfigMap, at('child'));
    await expect
      .poll(async () => (await cluster.runs(Script, object))[0]?.causes)
      .toMatchObject([{ type: 'enqueued' }]);
  });

  test('enqueue wakes another object', async ({ expect }) => {
    const { object, at } = await play(
      cluster,
      ({ metadata }, ctx) => metadata.name === 'caller' && ctx.enqueue(Script, 'main'),
    );
    await cluster.settled(Script, object);
    await cluster.create(Script, { metadata: at('caller'), spec: {} });
    await expect
      .poll(async () => (await cluster.runs(Script, object))[0]!.causes)
      .toMatchObject([{ type: 'enqueued' }]);
  });
});

describe.concurrent('status', () => {
  test('each ending has its conditions, and kubectl wait understands them', async ({ expect }) => {
    const { object, namespace } = await play(cluster, ({ spec }) => {
      if (spec.value === '') return waiting({ reason: 'NoDatabase', message: 'soon' });
      if (spec.value === 'bad') throw new ReconcileError({ reason: 'Hopeless', message: 'no', permanent: true });
      return done({ reason: 'Synced' });
    });
    const conditions = async (reason) =>
      (await cluster.ready(Script, object, { reason })).status!.conditions!.map(
        ({ type, status }) => `${type}=${status}`,
      );
    expect(await conditions('NoDatabase')).toEqual(['Ready=False', 'Reconciling=True']);
    await cluster.patch(Script, object, { spec: { value: 'bad' } });
    expect(await conditions('Hopeless')).toEqual(['Ready=False', 'Stalled=True']);
    await cluster.settled(Script, object);
    expect(await cluster.timer(Script, object)).toBeUndefined();
    await cluster.patch(Script, object, { spec: { value: 'good' } });
    expect(await conditions('Synced')).toEqual(['Ready=True']);
    expect(
      await cluster.controlPlane.kubectl(['wait', '--for=condition=Ready', '-n', namespace, 'script/main']),
    ).toMatchObject({ exitCode: 0 });
    expect(await cluster.list(Event, { namespace })).toMatchObject([{ type: 'Warning', reason: 'Hopeless' }]);
  });

  test('writing the time on every run settles, and with a failure follows the backoff', async ({ expect }) => {
    const { object, at } = await play(cluster, ({ metadata }, ctx) => {
      ctx.status.note = String(performance.now());
      if (metadata.name === 'failing') throw new Error('no');
    });
    const failing = await cluster.create(Script, { metadata: at('failing'), spec: {} });
    await expect.poll(async () => (await cluster.runs(Script, failing)).length).toBeGreaterThan(4);
    await cluster.settled(Script, object);
    expect(await cluster.runs(Script, object)).toHaveLength(1);
    expect(
      new Set(
        (await cluster.runs(Script, failing)).slice(0, 4).flatMap(({ causes }) => causes.map(({ type }) => type)),
      ),
    ).toEqual(new Set(['retry']));
  });

  test('conditions that others write during a run are kept', async ({ expect }) => {
    const { object } = await play(cluster, async (script, ctx) => {
      if (!script.status)
        await cluster.patchStatus(Script, script, { conditions: [{ type: 'Theirs', status: 'True' }] });
      ctx.status.note = 'ours';
    });
    expect((await cluster.ready(Script, object)).status).toMatchObject({
      note: 'ours',
      conditions: [{ type: 'Ready' }, { type: 'Theirs' }],
    });
  });

  test('assigning a status replaces its fields and keeps its conditions', async ({ expect }) => {
    const { object } = await play(cluster, ({ spec }, ctx) => {
      if (!spec.value) ctx.setCondition({ type: 'Earlier', status: 'True' });
      ctx.status = spec.value ? { count: 1 } : { note: 'first' };
    });
    expect((await cluster.ready(Script, object)).status!.note).toBe('first');
    expect((await setSpec(object, { value: 'next' })).status).toEqual({
      count: 1,
      observedGeneration: 2,
      conditions: ['Earlier', 'Ready'].map((type) => expect.objectContaining({ type })),
    });
  });

  test('a status that the server refuses is reported', async ({ expect }) => {
    const { object } = await play(cluster, (_, ctx) => void (ctx.status.count = 'many'));
    expect(readyOf(await cluster.ready(Script, object, { reason: 'Invalid' })).message).toContain('count');
  });

  test('an Event is not repeated by a run that changes nothing', async ({ expect }) => {
    const { object, namespace } = await play(cluster, (_, ctx) => ctx.event({ reason: 'Hello', message: 'there' }));
    await cluster.assertQuiet(Script, object);
    expect(await cluster.list(Event, { namespace })).toMatchObject([
      { reason: 'Hello', involvedObject: { uid: object.metadata.uid } },
    ]);
  });

  test('G10: a handler that hangs is timed out, and can do nothing afterwards', async ({ expect }) => {
    const object = await cluster.create(Hang, { metadata: { name: 'main', namespace: 'default' }, spec: {} });
    await cluster.ready(Hang, object, { reason: 'Timeout' });
    expect(stale.signal.aborted).toBe(true);
    await expect(stale.apply(ConfigMap, map('late'))).rejects.toThrow('took more than');
  });

  test('a password is hidden in every encoding, and the rest of its Secret is readable', async ({ expect }) => {
    const [password, inFile] = ['QQ p@ss/"wörd', 'ZZ-in-a-file'];
    const stringData = { username: 'postgres', port: '5432', tier: 'gold', password, config: `token: ${inFile}` };
    const before = (namespace) => cluster.create(Secret, { metadata: { name: 'login', namespace }, stringData });
    const authorization = `Basic ${Buffer.from(`postgres:${password}`).toString('base64')}`;
    const { object, namespace } = await play(
      cluster,
      async (_, ctx) => {
        await ctx.get(Secret, 'login');
        ctx.unmask('gold');
        const url = Object.assign(new URL('https://postgres@db:5432'), { password });
        const twice = JSON.stringify(JSON.stringify(password));
        const message = `gold ${url.href}?${new URLSearchParams({ password }).toString()} ${twice} ${inFile}`;
        ctx.event({ reason: 'Tried', message });
        throw Object.assign(new Error(message), { config: { headers: { authorization } } });
      },
      { before },
    );
    const message = 'gold https://postgres:***@db:5432/?password=*** "\\"***\\"" ***';
    expect(readyOf(await cluster.ready(Script, object, { reason: 'ReconcileFailed' })).message).toBe(message);
    await expect.poll(() => cluster.list(Event, { namespace })).toContainEqual(expect.objectContaining({ message }));
    await expect
      .poll(() => cluster.logs.map((line) => JSON.parse(line)).find(({ msg }) => msg === message))
      .toMatchObject({ err: { message, config: { headers: { authorization: 'Basic ***' } } } });
  });

  test('G8: Secret values reach no condition, Event, log or Redis', async ({ expect }) => {
    const password = 'correct "horse" battery';
    const before = (namespace) =>
      cluster.create(Secret, { metadata: { name: 'login', namespace }, stringData: { password } });
    const { object, namespace } = await play(
      cluster,
      async ({ spec }, ctx) => {
        if (spec.value) await ctx.apply(Secret, { metadata: { name: 'made' }, data: { key: 'not base64 horse!' } });
        const { data } = (await ctx.get(Secret, 'login')) as any;
        ctx.log.child({}).info({ data, nested: [{ text: atob(data.password) }] }, 'using %s', atob(data.password));
        throw new Error(`login failed for ${JSON.stringify(atob(data.password))}`, {
          cause: new Error(atob(data.password)),
        });
      },
      { before },
    );
    const first = await cluster.ready(Script, object, { reason: 'ReconcileFailed' });
    expect(readyOf(first).message).toBe('login failed for "***"');
    await cluster.patch(Script, object, { spec: { value: 'write' } });
    const second = await cluster.waitFor(Script, object, (script) =>
      readyOf(script).message.includes('Cannot apply Secret'),
    );
    const everything = JSON.stringify([
      second,
      await cluster.list(Event, { namespace }),
      cluster.logs,
      await cluster.runs(Script, object),
    ]);
    expect(everything).toContain('using ***');
    expect(everything).not.toMatch(new RegExp(`horse|${btoa(password)}`));
  });
});

describe.concurrent('finalizers', () => {
  test("ours is held until finalize is done, and then goes while the object keeps changing; another's stays", async ({
    expect,
  }) => {
    let clean = false;
    const { object } = await play(cluster, () => undefined, {
      finalize: () => (clean ? done() : waiting({ reason: 'Cleaning' })),
    });
    const { metadata } = await cluster.ready(Script, object);
    expect(metadata.finalizers).toEqual(['evenkeel.dev/script']);
    await cluster.patch(Script, object, { metadata: { finalizers: [...metadata.finalizers!, 'example.com/keep'] } });
    await cluster.delete(Script, object);
    await cluster.ready(Script, object, { reason: 'Cleaning' });

    clean = true;
    let tick = 0;
    const relabel = async () =>
      (await cluster.patch(Script, object, { metadata: { labels: { tick: `${tick++}` } } })).metadata.finalizers;
    await expect.poll(relabel, { interval: 50 }).toEqual(['example.com/keep']);
  });

  test('a key that can be no name leaves nothing in Redis', async ({ expect }) => {
    const namespace = await cluster.namespace();
    await cluster.queue(Script).request({ key: `${namespace}/a/b`, cause: { type: 'enqueued' } });
    await expect.poll(() => tracesOf(cluster, namespace)).toEqual([]);
  });

  test('labelled children go even if the owner vanishes without being finalized', async () => {
    const elsewhere = { name: 'child', namespace: await cluster.namespace() };
    const { object } = await play(cluster, (_, ctx) => ctx.apply(ConfigMap, { metadata: elsewhere }));
    await cluster.settled(Script, object);
    await cluster.patch(Script, object, {
      metadata: { annotations: { 'evenkeel.dev/paused': 'true' }, finalizers: null },
    });
    await cluster.delete(Script, object);
    await cluster.gone(ConfigMap, elsewhere);
  });

  test('a deleted object leaves nothing in Redis', async ({ expect }) => {
    const { object, namespace } = await play(cluster, async (_, ctx) => {
      await ctx.get(ConfigMap, 'source');
      await ctx.apply(ConfigMap, map('child'));
      return done({ requeueAfter: '1h' });
    });
    await cluster.settled(Script, object);
    expect(await tracesOf(cluster, namespace)).not.toEqual([]);
    await cluster.delete(Script, object);
    await cluster.gone(ConfigMap, { name: 'child', namespace });
    await expect.poll(() => tracesOf(cluster, namespace)).toEqual([]);
  });
});
