// Create, evict, scale, exec, logs and ask; changes that an apply cannot make; and runs that outlast their object.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiError,
  ConfigMap,
  type Context,
  type ContextOf,
  defineController,
  Deployment,
  findCondition,
  Job,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  scaleOf,
  ServiceAccount,
  StatefulSet,
  SubjectAccessReview,
  TokenRequest,
  TokenReview,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { exec as execIn } from '../../src/kube/exec.ts';
import { planFor } from '../plan/prediction.ts';
import { Script } from '../support/scripted.ts';

const relations = {
  resource: Script,
  owns: [ConfigMap, Job, Deployment, StatefulSet, PersistentVolumeClaim],
  reads: [Pod],
  calls: [
    'evict',
    'exec',
    'logs',
    scaleOf(Deployment),
    scaleOf(Script),
    TokenRequest,
    TokenReview,
    SubjectAccessReview,
    ConfigMap,
  ],
} as const;
type Handler = (ctx: ContextOf<typeof relations>, value: string) => unknown;
const handlers = new Map<string, { reconcile: Handler; finalize?: Handler | undefined }>();
const controller = defineController({
  ...relations,
  async reconcile({ metadata, spec }, ctx) {
    await handlers.get(metadata.namespace!)?.reconcile(ctx, spec.value);
  },
  finalizeIf: ({ metadata }) => handlers.get(metadata.namespace!)?.finalize !== undefined,
  async finalize({ metadata }, ctx) {
    await handlers.get(metadata.namespace!)!.finalize!(ctx, '');
  },
});

// A helper that makes no call takes the `ctx` of a controller that does.
((ctx: Parameters<Handler>[0]): Context<typeof Script, typeof Job, never, typeof Pod> => ctx) satisfies unknown;

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers: controller, controllerManager: false });
  await cluster.run();
});
afterAll(() => cluster?.stop());

async function play(
  reconcile: Handler,
  { before = async (_at): Promise<unknown> => 0, finalize = undefined as Handler | undefined } = {},
) {
  const namespace = await cluster.namespace();
  const at = (name: string) => ({ name, namespace });
  handlers.set(namespace, { reconcile, finalize });
  await before(at);
  const object = await cluster.create(Script, { metadata: at('main'), spec: { value: 'one' } });
  return {
    at,
    object,
    namespace,
    edit: (value: string) => cluster.patch(Script, object, { spec: { value } }),
    failure: async (reason: string) =>
      findCondition(await cluster.ready(Script, object, { reason }), 'Ready')!.message!,
    plan: async (handler: Handler) => {
      const planned = defineController({
        ...relations,
        reconcile: async (_object, ctx) => {
          await handler(ctx, '');
        },
      });
      return (await planFor(cluster, [planned], {}, [namespace])).runs[0]!;
    },
  };
}

const labels = { app: 'web' };
const podSpec = (image: string) => ({ containers: [{ name: 'main', image }] });
const job = (name: string, image: string) => ({
  metadata: { name },
  spec: { template: { spec: { ...podSpec(image), restartPolicy: 'Never' } } },
});
const workload = (image: string, more = {}) => ({
  metadata: { name: 'web' },
  spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec(image) }, ...more },
});

describe.concurrent('create', () => {
  test('makes one object for each key, however often it is repeated, and never changes it', async ({ expect }) => {
    const { object, namespace, edit } = await play(async (ctx, value) => {
      for (const key of ['a', 'b']) {
        const made = await ctx.create(
          ConfigMap,
          { metadata: { generateName: 'x'.repeat(70) }, data: { value } },
          { key },
        );
        ctx.status.note = made.data!.value!;
      }
    });
    expect((await cluster.ready(Script, object)).status?.note).toBe('one');
    await edit('two');
    expect((await cluster.ready(Script, object)).status?.note).toBe('one');
    await cluster.assertQuiet(Script, object);
    const made = await cluster.list(ConfigMap, { namespace });
    expect(made.map(({ metadata }) => [metadata.name.length, metadata.ownerReferences?.[0]?.uid])).toEqual([
      [63, object.metadata.uid],
      [63, object.metadata.uid],
    ]);
  });

  test("refuses a generated name with no key, and somebody else's object", async ({ expect }) => {
    const { edit, failure } = await play(
      (ctx, value) => ctx.create(ConfigMap, { metadata: value === 'one' ? { generateName: 'a-' } : { name: 'taken' } }),
      { before: (at) => cluster.create(ConfigMap, { metadata: at('taken') }) },
    );
    expect(await failure('InvalidOptions')).toContain('"key"');
    await edit('two');
    await failure('NotOwned');
  });
});

// A plan stops the other writes of its process, so the suites that make one run by themselves.
describe('evict', () => {
  async function runningPod(metadata) {
    const pod = await cluster.create(Pod, { metadata: { ...metadata, labels }, spec: podSpec('web') });
    return cluster.patchStatus(Pod, pod, { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
  }

  test('is blocked at once by a budget, is planned, and goes ahead when the budget allows', async ({ expect }) => {
    const { object, at, edit, plan } = await play(
      async (ctx, value) => {
        if (value !== 'idle') ctx.status.note = `${await ctx.evict('web')} ${await ctx.evict('none')}`;
      },
      {
        async before(at) {
          await runningPod(at('web'));
          const spec = { minAvailable: 1, selector: { matchLabels: labels } };
          await cluster.create(PodDisruptionBudget, { metadata: at('web'), spec });
        },
      },
    );
    // No controller has processed this budget, so the API server asks for a retry in ten seconds, each time. A run
    // that did as it was asked would outlast this wait.
    expect((await cluster.settled(Script, object)).status?.note).toBe('blocked absent');

    await edit('idle');
    await cluster.settled(Script, object);
    const allowing = {
      observedGeneration: 1,
      disruptionsAllowed: 1,
      currentHealthy: 2,
      desiredHealthy: 1,
      expectedPods: 2,
    };
    await cluster.patchStatus(PodDisruptionBudget, at('web'), allowing);
    expect((await plan((ctx) => ctx.evict('web'))).changes).toEqual([
      { action: 'delete', ref: `Pod/${at('').namespace}/web` },
    ]);
    expect((await cluster.get(PodDisruptionBudget, at('web')))?.status?.disruptionsAllowed).toBe(1);
    expect(await cluster.get(Pod, at('web'))).toBeDefined();

    await edit('two');
    await cluster.gone(Pod, at('web'));
    expect((await cluster.get(PodDisruptionBudget, at('web')))?.status?.disruptionsAllowed).toBe(0);
  });

  test('spares a later pod of the same name', async ({ expect }) => {
    let old;
    const { object, at } = await play(async (ctx) => (ctx.status.note = await ctx.evict(old)), {
      async before(at) {
        old = await runningPod(at('web'));
        await cluster.delete(Pod, old);
        await runningPod(at('web'));
      },
    });
    expect((await cluster.ready(Script, object)).status?.note).toBe('absent');
    expect(await cluster.get(Pod, at('web'))).toBeDefined();
  });
});

describe('exec and logs', () => {
  async function withPod(containers: Parameters<TestCluster['kubelet']>[0], handler: Handler) {
    return play(handler, {
      async before(at) {
        cluster.kubelet({ ...containers, namespace: at('').namespace });
        await cluster.create(Pod, { metadata: at('web'), spec: podSpec('web') });
        await cluster.waitFor(Pod, at('web'), ({ status }) => status?.phase === 'Running');
      },
    });
  }

  test('a command gets its arguments and stdin as they are, and a plan runs only one that is read-only', async ({
    expect,
  }) => {
    const calls: unknown[] = [];
    const command = ['set', '', 'a b&c=d'];
    const handler: Handler = async (ctx) => {
      await ctx.exec('web', ['look'], { readOnly: true });
      const { stdout, stderr, exitCode } = await ctx.exec('web', command, { stdin: 'é', allowFailure: true });
      ctx.status.note = [stdout, stderr, exitCode].join();
    };
    const exec = (_pod, call) => ({
      stdout: String(calls.push(call)),
      stderr: call.stdin,
      exitCode: call.stdin.length,
    });
    const { object, namespace, plan } = await withPod({ exec }, handler);
    expect((await cluster.settled(Script, object)).status?.note).toBe('2,é,1');
    expect(calls[1]).toEqual({ container: 'main', command, stdin: 'é' });
    expect((await plan(handler)).effects).toEqual([`exec in Pod/${namespace}/web: set  a b&c=d`]);
    expect(calls.slice(2)).toMatchObject([{ command: ['look'] }]);
  });

  test('output reaches no log or condition, and each failure says what it was', async ({ expect }) => {
    const exec = (_pod, { command }) => ({
      stdout: 'user: admin\npassword: swordfish\n',
      exitCode: Number(command[1]),
    });
    const { edit, failure } = await withPod({ exec }, async (ctx, value) => {
      const code = value === 'exit' ? '7' : '0';
      const result = await ctx.exec(
        value === 'absent' ? 'none' : 'web',
        ['show', code],
        value === 'large' ? { maxBytes: 5 } : {},
      );
      ctx.log.info({ result }, 'Shown');
      throw new Error(`Cannot use ${/password: (.*)/.exec(result.stdout)![1]}`);
    });
    expect(await failure('ReconcileFailed')).toBe('Cannot use ***');
    await edit('exit');
    expect(await failure('ExecFailed')).toMatch(/^show in Pod\S+ ended with exit code 7$/);
    await edit('large');
    await failure('ResponseTooLarge');
    await edit('absent');
    expect(await failure('NotFound')).toContain('"none" not found');
    expect(JSON.stringify(cluster.logs)).toContain('Shown');
    expect(JSON.stringify(cluster.logs)).not.toContain('swordfish');
  });

  test('a command that hangs fails at its own timeout', async ({ expect }) => {
    const exec = (_pod, { command }) => (command[0] === 'hang' ? new Promise<void>(() => {}) : undefined);
    const { edit, failure } = await withPod({ exec }, async (ctx, value) => {
      // This is more than a timer can hold.
      await ctx.exec('web', ['quick'], { timeout: '30d' });
      await ctx.exec('web', ['hang'], { timeout: value === 'one' ? '50ms' : ('soon' as never) });
    });
    expect(await failure('ExecFailed')).toMatch(/^hang in Pod\S+ did not end within 50 ms/);
    await edit('two');
    expect(await failure('ReconcileFailed')).toContain('"soon" is not a duration');
  });

  test("the arguments are left out of the cluster's own errors", async ({ expect }) => {
    const command = ['curl', '-u', 'me:sword fish'];
    const query = new URLSearchParams(command.map((word) => ['command', word])).toString();
    const message = `Post "https://node:10250/exec/ns/web/main?${query}&output=1": cannot run [${command.join(' ')}]`;
    const told = 'Post "https://node:10250/exec/ns/web/main?command=...": cannot run [curl ...]';
    const { failure } = await withPod({ exec: () => Promise.reject(new Error(message)) }, (ctx) =>
      ctx.exec('web', command),
    );
    expect(await failure('ExecFailed')).toContain(told);

    const kube = { send: () => Promise.reject(new ApiError({ status: 500, reason: 'InternalError', message })) };
    const refused = await execIn(kube as never, { name: 'web' }, command, {}).catch((error) => error);
    expect(refused).toMatchObject({ status: 500, reason: 'InternalError', message: told });
    expect(refused.stack).not.toContain('sword');
  });

  test('a log is read whole or by its tail, and is never cut in silence', async ({ expect }) => {
    const { object, edit, failure } = await withPod({ logs: () => 'one\ntwo\n' }, async (ctx, value) => {
      const whole = await ctx.logs('web', { maxBytes: value === 'one' ? 8 : 7 });
      const tails = [await ctx.logs('web', { tailLines: 1 }), await ctx.logs('web', { tailLines: 0 })];
      ctx.status.note = JSON.stringify([whole, ...tails, await ctx.logs('none')]);
    });
    expect(JSON.parse((await cluster.ready(Script, object)).status!.note!)).toEqual(['one\ntwo\n', 'two\n', '', null]);
    await edit('two');
    await failure('ResponseTooLarge');
  });
});

describe('scale', () => {
  test("sets the replicas of somebody else's workload, keeps them there, and is planned", async ({ expect }) => {
    const { object, at, plan } = await play(
      async (ctx) => {
        ctx.status.count = (await ctx.scale(Deployment, 'web', 0))?.spec.replicas;
        ctx.status.note = typeof (await ctx.scale(Deployment, 'none', 2));
      },
      { before: (at) => cluster.create(Deployment, { ...workload('web'), metadata: at('web') }) },
    );
    expect((await cluster.ready(Script, object)).status).toMatchObject({ count: 0, note: 'undefined' });
    await cluster.patch(Deployment, at('web'), { spec: { replicas: 5 } });
    await cluster.waitFor(Deployment, at('web'), ({ spec }) => spec?.replicas === 0);
    await cluster.assertQuiet(Script, object);

    const { changes } = await plan(async (ctx) => {
      await ctx.scale(Deployment, 'web', 3);
      expect((await ctx.scale(Deployment, 'web'))?.spec.replicas).toBe(3);
    });
    expect(changes).toMatchObject([{ action: 'change', after: { spec: { replicas: 3 } } }]);
    expect((await cluster.get(Deployment, at('web')))?.spec?.replicas).toBe(0);
  });

  test('refuses a count that is no number, a kind that has no scale, and an undeclared kind', async ({ expect }) => {
    const { edit, failure } = await play((ctx, value) => {
      if (value === 'one') return ctx.scale(Deployment, 'web', NaN);
      // @ts-expect-error It is not in `calls`.
      return value === 'two' ? ctx.scale(Script, 'main', 1) : ctx.scale(StatefulSet, 'web', 1);
    });
    await failure('InvalidOptions');
    await edit('two');
    expect(await failure('KindNotServed')).toContain('no scale subresource');
    await edit('three');
    expect(await failure('UndeclaredKind')).toContain('scaleOf(StatefulSet)');
  });
});

describe('ask', () => {
  test('gets a token, has it reviewed, and keeps it out of logs and conditions', async ({ expect }) => {
    let token = '';
    const handler: Handler = async (ctx) => {
      ({ token } = (
        await ctx.ask(TokenRequest, { metadata: { name: 'bot' }, spec: { expirationSeconds: 600 } })
      ).status);
      const user = (await ctx.ask(TokenReview, { spec: { token } })).status.user!.username!;
      const resourceAttributes = { verb: 'delete', resource: 'nodes' };
      const { allowed } = (await ctx.ask(SubjectAccessReview, { spec: { user, resourceAttributes } })).status;
      ctx.log.info(`Got ${token}`);
      throw new Error(`${user} ${allowed} ${token}`);
    };
    const { failure, namespace, plan } = await play(handler, {
      before: (at) => cluster.create(ServiceAccount, { metadata: at('bot') }),
    });
    const message = `system:serviceaccount:${namespace}:bot false ***`;
    expect(await failure('ReconcileFailed')).toBe(message);
    expect(JSON.stringify(cluster.logs)).toContain('Got ***');
    expect(JSON.stringify(cluster.logs)).not.toContain(token);
    expect(await plan(handler)).toMatchObject({ failure: `ReconcileFailed: ${message}`, effects: [] });
  });

  test('refuses a kind that would be stored', async ({ expect }) => {
    const { failure, at } = await play((ctx) => ctx.ask(ConfigMap, { metadata: { name: 'kept' } }));
    await failure('InvalidOptions');
    expect(await cluster.get(ConfigMap, at('kept'))).toBeUndefined();
  });
});

describe('changes that an apply cannot make', () => {
  test.for([
    [Deployment, 'strategy', 'Recreate'],
    [StatefulSet, 'updateStrategy', 'OnDelete'],
  ] as const)(
    'a workload leaves its default strategy in one write, and returns to it: %#',
    async ([kind, field, type], { expect }) => {
      const handler: Handler = (ctx, value) =>
        ctx.apply(kind, workload(value || 'two', ['two', ''].includes(value) ? { [field]: { type } } : {}));
      const { object, at, edit, plan } = await play(handler);
      await cluster.ready(Script, object);
      expect(await plan(handler)).toMatchObject({
        failure: undefined,
        changes: [{ after: { spec: { [field]: { type } } } }],
      });
      await edit('two');
      await cluster.ready(Script, object);
      const changed = (await cluster.get(kind, at('web')))!;
      expect([changed.spec![field], changed.metadata.generation]).toEqual([{ type }, 2]);
      await cluster.assertQuiet(Script, object);
      await edit('three');
      await cluster.waitFor(kind, at('web'), ({ spec }) => spec![field].type === 'RollingUpdate');
    },
  );

  test('a rolling update that somebody else has tuned is left to them', async ({ expect }) => {
    const { object, at, edit, failure } = await play((ctx, value) =>
      ctx.apply(Deployment, workload('web', value === 'two' ? { strategy: { type: 'Recreate' } } : {})),
    );
    await cluster.ready(Script, object);
    await cluster.patch(Deployment, at('web'), { spec: { strategy: { rollingUpdate: { maxSurge: 3 } } } });
    await edit('two');
    expect(await failure('Invalid')).toContain('spec.strategy.rollingUpdate');
  });

  test("a Job's new image fails with the cause, and the Job stays", async ({ expect }) => {
    const env = Array.from({ length: 100 }, (_, index) => ({ name: `VARIABLE_${index}`, value: 'a}: b' }));
    const { object, edit, failure } = await play((ctx, image) => {
      const manifest = job('work', image);
      Object.assign(manifest.spec.template.spec.containers[0]!, { env });
      return ctx.apply(Job, manifest);
    });
    await cluster.ready(Script, object);
    await edit('two');
    expect(await failure('Invalid')).toMatch(
      /^.{0,200}spec.template: Invalid value: \(left out\): field is immutable$/,
    );
  });

  test('replace makes the child anew, but never for a manifest that is wrong in itself', async ({ expect }) => {
    const replace = (ctx: Parameters<Handler>[0], image: string) =>
      ctx.apply(Job, job('work', image), { ifImmutable: 'replace' });
    const { object, at, edit, failure, plan } = await play(replace);
    await cluster.ready(Script, object);
    const { uid } = (await cluster.get(Job, at('work')))!.metadata;
    expect((await plan((ctx) => replace(ctx, 'two'))).changes).toMatchObject([{ action: 'replace' }]);
    expect(await plan((ctx) => replace(ctx, ''))).toMatchObject({ failure: expect.stringContaining('Required value') });
    await edit('');
    expect(await failure('Invalid')).toContain('image: Required value');
    expect((await cluster.get(Job, at('work')))?.metadata.uid).toBe(uid);

    await cluster.patch(Job, at('work'), { metadata: { finalizers: ['example.com/hold'] } });
    await edit('two');
    await failure('Replacing');
    await cluster.patch(Job, at('work'), { metadata: { finalizers: null } });
    await cluster.ready(Script, object);
    await edit('three');
    await cluster.ready(Script, object);
    expect((await cluster.get(Job, at('work')))?.spec?.template.spec?.containers[0]?.image).toBe('three');
    await cluster.assertQuiet(Script, object);
  });

  test('a volume claim is never replaced', async ({ expect }) => {
    const { failure } = await play((ctx) =>
      ctx.apply(PersistentVolumeClaim, { metadata: { name: 'data' } }, { ifImmutable: 'replace' }),
    );
    expect(await failure('InvalidOptions')).toContain('lose its data');
  });
});

describe.concurrent('a long run whose object is deleted', () => {
  test('finishes its effect and saves the result, but starts no child or effect', async ({ expect }) => {
    const [started, deleted] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const seen: unknown[] = [];
    const { object, at } = await play(
      async (ctx) => {
        ctx.status.note = await ctx.effect('make a disk', async () => {
          started.resolve();
          // The run must be a long one, and time alone makes it so.
          await Promise.all([deleted.promise, sleep(1100)]);
          return ctx.effect('name the disk', async () => 'disk-1');
        });
        await ctx.apply(ConfigMap, { metadata: { name: 'late' } }).catch(({ reason }) => seen.push(reason));
        await ctx.saveStatus();
        await ctx.effect('make another', async () => seen.push('another'));
      },
      {
        finalize: (ctx) =>
          ctx.effect('delete the disk', async () => seen.push(ctx.status.note, ctx.deletionSignal.aborted)),
      },
    );
    await started.promise;
    await cluster.delete(Script, object);
    deleted.resolve();
    await cluster.gone(Script, object);
    expect(seen).toEqual(['Deleted', 'disk-1', false]);
    expect(await cluster.get(ConfigMap, at('late'))).toBeUndefined();
  });

  test('is told by a signal, which is no failure', async ({ expect }) => {
    const started = Promise.withResolvers<AbortSignal>();
    const { object, namespace } = await play(
      (ctx) => {
        started.resolve(ctx.deletionSignal);
        return sleep(600_000, undefined, { signal: ctx.deletionSignal });
      },
      { finalize: () => undefined },
    );
    const aborted = once(await started.promise, 'abort');
    await cluster.delete(Script, object);
    await aborted;
    await cluster.gone(Script, object);
    const results = cluster.logs
      .map((line) => JSON.parse(line))
      .flatMap((line) => (line.object === `${namespace}/main` && line.result) || []);
    expect(results).not.toEqual([]);
    expect(results).not.toContain('failed');
  });
});
