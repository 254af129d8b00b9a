import { allow, ConfigMap, defineController, type PolicyRule, ReconcileError, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Access } from '../../src/engine/http/auth.ts';
import { objectActionRules, pauseRules } from '../../src/engine/manifests/rights.ts';
import { WorkQueue } from '../../src/queue/work-queue.ts';
import type { Engine } from '../../src/engine/engine.ts';
import { createAccount, grant, kubeconfigOf } from '../support/accounts.ts';
import { anyPort, clientOf, READ_TOKEN, tokens } from './client.ts';
import controllers, { Grid, Lamp } from './lamp.ts';
import { queueKey } from '../support/redis-contents.ts';

let cluster: TestCluster;
let engine: Engine;
let api: ReturnType<typeof clientOf>;

async function startEngine() {
  engine = await cluster.run({ env: tokens });
  api = clientOf(await engine.serve(anyPort));
}

beforeAll(async () => {
  cluster = await startCluster({ controllers });
  await startEngine();
});
afterAll(() => cluster.stop());

async function newLamp(spec = {}, name = 'desk', namespace?: string) {
  namespace ??= await cluster.namespace();
  const lamp = await cluster.create(Lamp, { metadata: { name, namespace }, spec });
  return { lamp, namespace, path: `/controllers/lamp/objects/${namespace}/${name}` };
}

const colourOf = async (lamp) => (await cluster.get(ConfigMap, lamp))?.data?.colour;
const explanationsOf = async (path: string): Promise<string[]> =>
  (await api.get(path)).runs.flatMap(({ causes }) => causes.map(({ explanation }) => explanation));
const lampCounts = async () => (await api.get('/controllers')).controllers.find(({ name }) => name === 'lamp');

describe.concurrent('with one engine', () => {
  test('every route of the OpenAPI document needs a token, and the read-only one cannot act', async ({ expect }) => {
    const { paths } = await api.get('/openapi.json');
    const routes = Object.entries<object>(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [method.toUpperCase(), path.replaceAll(/\{\w+}/g, 'none')] as const),
    );
    expect(routes).toContainEqual(['POST', '/api/controllers/none/pause']);
    expect(paths['/api/controllers'].get.responses[200].content['application/json'].schema.required).toContain(
      'demand',
    );
    for (const [method, path] of [...routes, ['GET', '/api/openapi.json']]) {
      const statuses = await Promise.all(
        [null, 'wrong', READ_TOKEN].map(async (token) => (await api.send(method, path, token)).status),
      );
      expect(statuses, path).toEqual([401, 401, method === 'POST' ? 403 : path.includes('none') ? 404 : 200]);
    }
    for (const path of ['/healthz', '/metrics']) expect((await api.send('GET', path, null)).status).toBe(200);
  });

  test('a token is made when none is set, and only then is it in the link', ({ expect }) => {
    const made = new Access({ EVENKEEL_TOKEN: '' });
    expect(made.signInLink('http://host')).toMatch(/^http:\/\/host\/#token=[\w-]{32}$/);
    expect(made.token).not.toBe(new Access({}).token);
    expect(new Access(tokens).signInLink('http://host')).toBe('http://host/');
    expect(() => new Access({ EVENKEEL_TOKEN: 'a', EVENKEEL_READ_TOKEN: 'a' })).toThrow(/could act/);
    expect(() => new Access({ EVENKEEL_TOKEN: 'two words' })).toThrow(/cannot be sent/);
  });

  test('an object tells why it failed, what mended it, and what it owns and reads', async ({ expect }) => {
    const { lamp, namespace, path } = await newLamp({ fuse: 'fuse' });
    await expect
      .poll(() => api.get(path))
      .toMatchObject({
        state: 'failing',
        message: 'There is no Secret fuse',
        diagnosis: expect.stringMatching(/failed \d+ times? in a row/),
        reads: [{ kind: 'Secret', namespace, name: 'fuse', absent: true }],
      });

    await cluster.create(Secret, { metadata: { name: 'fuse', namespace }, stringData: { amps: 'thirteen' } });
    const explanations = () => explanationsOf(path);
    await expect
      .poll(() => api.get(path))
      .toMatchObject({ state: 'idle', owns: [{ kind: 'ConfigMap', name: 'desk' }] });
    await cluster.patch(Secret, { name: 'fuse', namespace }, { stringData: { volts: 'five' } });
    await expect.poll(explanations).toContain(`Secret ${namespace}/fuse, which it had read, was changed by test`);
    await cluster.delete(ConfigMap, lamp);
    await expect.poll(explanations).toContain(`ConfigMap ${namespace}/desk, which it owns, was deleted`);
    const { runs, conditions } = await api.get(path);
    expect(runs.flatMap(({ writes }) => writes)).toContainEqual({
      action: 'created',
      ref: `ConfigMap/${namespace}/desk`,
    });
    expect(conditions).toMatchObject([{ type: 'Ready', status: 'True' }]);
  });

  test('objects are searched, filtered and paged, with those that fail first', async ({ expect }) => {
    const namespace = await cluster.namespace();
    for (const name of ['c', 'a', 'z', 'b']) {
      await cluster.settled(Lamp, (await newLamp(name === 'z' ? { fault: 'Cracked' } : {}, name, namespace)).lamp);
    }
    const names = async (query: string) => (await api.get(`/objects?${query}`)).objects.map(({ name }) => name);
    expect(await names(`search=${namespace.toUpperCase()}`)).toEqual(['z', 'a', 'b', 'c']);
    expect(await names(`namespace=${namespace}&limit=2`)).toEqual(['z', 'a']);
    expect(await api.get(`/objects?namespace=${namespace}&offset=2&limit=1`)).toMatchObject({
      total: 4,
      objects: [{ name: 'b' }],
    });
    expect(await names(`search=${namespace}/b`)).toEqual(['b']);
    expect(await names(`search=${namespace}&state=failing`)).toEqual(['z']);
    expect(await names(`search=${namespace}&result=done`)).toEqual(['a', 'b', 'c']);
    expect(await names(`search=${namespace}&controller=grid`)).toEqual([]);
    const refused = await api.send('GET', '/api/objects?state=broken');
    expect([refused.status, await refused.text()]).toEqual([400, expect.stringContaining('state')]);
  });

  test('a cluster-scoped object with the longest name shows its timer, and runs when asked', async ({ expect }) => {
    const name = 'g'.repeat(253);
    const path = `/controllers/grid/objects/-/${name}`;
    await cluster.settled(Grid, await cluster.create(Grid, { metadata: { name }, spec: {} }));
    expect(await api.get(path)).toMatchObject({
      state: 'scheduled',
      diagnosis: expect.stringMatching(/in (59|60) min/),
    });
    expect((await api.get('/objects?state=scheduled&controller=grid')).objects).toMatchObject([{ name }]);
    await api.post(`${path}/requeue`);
    await expect.poll(async () => (await api.get(path)).runs[0].causes).toMatchObject([{ type: 'manual' }]);
  });

  test('a long series of failures keeps the run that began it, in a history of ten', async ({ expect }) => {
    const { lamp, path } = await newLamp({ fault: 'Cracked' });
    await cluster.settled(Lamp, lamp);
    for (let round = 0; round < 12; round++) await cluster.runNow(Lamp, lamp);
    const { runs, omittedRuns, last } = await api.get(path);
    expect(runs).toHaveLength(10);
    expect(runs.at(-1).causes).toContainEqual(
      expect.objectContaining({ explanation: 'It was created or edited by test' }),
    );
    expect(omittedRuns).toBe(last.failures - 10);
  });

  test('an object that is being deleted says since when and who holds it, and keeps its history', async ({
    expect,
  }) => {
    const { lamp, namespace, path } = await newLamp();
    await cluster.patch(Lamp, lamp, { metadata: { finalizers: ['example.com/hold'] } });
    await cluster.settled(Lamp, lamp);
    // Each step gets its own run, as two changes that wait together are told as one.
    const results = async () => (await api.get(path)).runs.map(({ result }) => result);
    await api.post(`${path}/pause`);
    await expect.poll(results).toContain('paused');
    await cluster.delete(Lamp, lamp);
    await expect.poll(() => explanationsOf(path)).toContain('Its deletion was requested');
    await expect.poll(async () => (await api.get(path)).diagnosis).toContain('No controller of this gateway holds');
    await api.post(`${path}/resume`);
    await expect.poll(results).toEqual(expect.arrayContaining(['gone', 'paused', 'done']));
    await expect.poll(() => api.get(path)).toMatchObject({ state: 'deleting', heldBy: ['example.com/hold'] });
    expect((await api.get(path)).diagnosis).toMatch(/^Its deletion was requested .*held by example.com\/hold/);
    await expect.poll(() => api.get(`/objects?state=deleting&namespace=${namespace}`)).toMatchObject({ total: 1 });
    await expect.poll(async () => (await api.get('/overview')).controllers[0].deleting).toBe(1);

    await cluster.patch(Lamp, lamp, { metadata: { finalizers: null } });
    await expect.poll(() => cluster.runs(Lamp, lamp)).toEqual([]);
  });

  test("a failure's message is its own, not another controller's or an earlier one's", async ({ expect }) => {
    const namespace = await cluster.namespace();
    const messages = { one: 'X', two: 'Z' };
    const names = ['one', 'two'] as const;
    const failing = names.map((name) =>
      defineController({
        name,
        resource: ConfigMap,
        reconcile() {
          throw new ReconcileError({ reason: 'Broken', message: messages[name], permanent: true });
        },
      }),
    );
    await cluster.create(ConfigMap, { metadata: { name: 'a', namespace } });
    const redis = { url: cluster.valkey.url, prefix: namespace };
    await using own = await cluster.run({ controllers: failing, namespaces: [namespace], redis, env: tokens });
    const client = clientOf(await own.serve(anyPort));
    const pathOf = (name: string) => `/controllers/${name}/objects/${namespace}/a`;
    const shown = () => Promise.all(names.map(async (name) => (await client.get(pathOf(name))).message));
    const examples = async () =>
      (await client.get('/overview')).problems.flatMap(({ example }) => example?.split(': ')[1] ?? []);
    await expect.poll(shown).toEqual(['X', 'Z']);
    // The second X is stored already, and so is Z, by the other controller.
    for (const message of ['Y', 'X', 'Z']) {
      messages.one = message;
      await client.post(`${pathOf('one')}/requeue`);
      await expect.poll(shown).toEqual([message, 'Z']);
      await expect.poll(examples).toEqual([message, 'Z']);
    }
  });

  test('a removed key is blamed on nobody', async ({ expect }) => {
    const { lamp, namespace, path } = await newLamp();
    await cluster.settled(Lamp, lamp);
    await cluster.patch(ConfigMap, lamp, { data: { colour: null } });
    const changes = async () => (await explanationsOf(path)).filter((text) => text.startsWith('ConfigMap'));
    await expect.poll(changes).toEqual([`ConfigMap ${namespace}/desk, which it owns, was changed`]);
  });

  test('a pause is no edit, and keeps the count of failures and the run that began them', async ({ expect }) => {
    const { lamp, path } = await newLamp({ fault: 'Cracked' });
    await cluster.settled(Lamp, lamp);
    for (let round = 0; round < 9; round++) await cluster.runNow(Lamp, lamp);
    const before = await api.get(path);
    await api.post(`${path}/pause`);
    await expect.poll(async () => (await api.get(path)).last.result).toBe('paused');
    await api.post(`${path}/resume`);
    await expect.poll(async () => (await api.get(path)).state).toBe('failing');
    const { last, runs, diagnosis } = await api.get(path);
    expect(last.failures).toBeGreaterThan(before.last.failures);
    expect(runs.at(-1)).toEqual(before.runs.at(-1));
    expect(last.failingSince).toBe(runs.at(-1).startedAt);
    expect(diagnosis).toMatch(/times in a row, first /);
    expect(await explanationsOf(path)).toEqual(expect.arrayContaining(['It was paused by evenkeel', 'It was resumed']));
  });

  test('filters list what their names say, and a retry keeps to them', async ({ expect }) => {
    const { lamp, namespace } = await newLamp({ fuse: 'none' }, 'retrying');
    await cluster.settled(Lamp, (await newLamp({ fault: 'Cracked' })).lamp);
    await cluster.settled(Lamp, (await newLamp({}, 'calm', namespace)).lamp);
    await expect.poll(async () => (await cluster.runs(Lamp, lamp)).length).toBeGreaterThan(3);
    const names = async (query: string) =>
      (await api.get(`/objects?namespace=${namespace}&${query}`)).objects.map(({ name }) => name);
    expect(await names('state=scheduled')).toEqual([]);
    await expect.poll(() => names('state=idle')).toEqual(['calm']);
    expect(await names('reason=NoFuse')).toEqual(['retrying']);
    expect(await api.post(`/controllers/lamp/retry?namespace=${namespace}`)).toEqual({ queued: 1 });
    await cluster.delete(Lamp, lamp);
  });

  test('the overview has one line for each reason, with a message', async ({ expect }) => {
    const namespace = await cluster.namespace();
    for (const name of ['a', 'b']) await newLamp({ fault: 'No more lamps', reason: 'Quota-Exceeded' }, name, namespace);
    await expect
      .poll(async () => (await api.get('/overview')).problems)
      .toContainEqual({
        severity: 'error',
        message: '2 Lamp objects are failing with Quota-Exceeded.',
        example: `${namespace}/a: No more lamps`,
        controller: 'lamp',
        state: 'failing',
        reason: 'Quota-Exceeded',
      });
  });

  test('Bull Board opens to a token or its pass, and the pass opens nothing else', async ({ expect }) => {
    const { pass } = (await (await api.send('GET', '/api/queues-pass', READ_TOKEN)).json()) as { pass: string };
    const cookie = `evenkeel-pass=${pass}`;
    const status = async (method: string, path: string, shown: string) =>
      (await fetch(api.url + path, { method, headers: { cookie: shown } })).status;
    expect(await status('GET', '/queues/api/queues', cookie)).toBe(200);
    expect(await status('GET', '/queues/api/queues', cookie.replace('=', '=9'))).toBe(401);
    expect(await status('GET', '/queues', '')).toBe(401);
    expect(await status('PUT', '/queues/api/queues/lamp/pause', cookie)).toBe(404);
    expect(await status('POST', '/api/controllers/lamp/pause', cookie)).toBe(401);
    const { queues } = (await (await api.send('GET', '/queues/api/queues')).json()) as { queues: object[] };
    expect(queues).toMatchObject([
      { name: 'lamp', readOnlyMode: true },
      { name: 'grid', readOnlyMode: true },
    ]);
  });

  test('a paused object is left alone, and catches up when it is resumed', async ({ expect }) => {
    const { lamp, namespace, path } = await newLamp();
    await cluster.settled(Lamp, lamp);
    await api.post(`${path}/pause`);
    await cluster.patch(Lamp, lamp, { spec: { colour: 'red' } });
    expect(await cluster.runNow(Lamp, lamp)).toMatchObject({ result: 'paused' });
    expect(await colourOf(lamp)).toBe('white');
    await expect
      .poll(() => api.get(`/objects?state=paused&namespace=${namespace}`))
      .toMatchObject({ objects: [{ state: 'paused' }] });
    await api.post(`${path}/resume`);
    await expect.poll(() => colourOf(lamp)).toBe('red');
  });

  test('the charts and the metrics count runs, and no metric names an object', async ({ expect }) => {
    const { lamp, namespace } = await newLamp({ fault: 'Cracked' });
    await cluster.settled(Lamp, lamp);
    expect(await api.metric('controller_runtime_terminal_reconcile_errors_total{controller="lamp"}')).toBeGreaterThan(
      0,
    );
    expect(await api.metric('evenkeel_failing_objects{controller="lamp"}')).toBeGreaterThan(0);
    const text = await api.metrics();
    expect(text).toMatch(/^rest_client_requests_total\{code="200",host="[^"]+",method="GET"} [1-9]/m);
    expect(text).not.toContain(namespace);
    const failingSlot = async () =>
      (await api.get('/controllers/lamp/activity')).points.find((point) => point.failuresPerSecond > 0);
    await expect.poll(failingSlot).toMatchObject({ runMs: [expect.any(Number), expect.any(Number)] });
  });
});

// Not beside the others, as it runs their objects too.
test('retrying all that fail runs even one that has stalled', async () => {
  const { lamp } = await newLamp({ fault: 'Cracked' });
  await cluster.settled(Lamp, lamp);
  expect((await api.post('/controllers/lamp/retry')).queued).toBeGreaterThan(0);
  await expect
    .poll(async () => (await cluster.runs(Lamp, lamp))[0])
    .toMatchObject({ result: 'stalled', causes: [{ type: 'manual' }] });
  await cluster.idle(Lamp);
});

test("a controller's pause outlives a wipe and a restart, and loses nothing", async () => {
  const { lamp, path } = await newLamp();
  await cluster.settled(Lamp, lamp);
  await api.post('/controllers/lamp/pause');
  await expect.poll(() => engine.gateway!.pauses.stateOf('lamp')?.paused).toBe(true);
  await cluster.patch(Lamp, lamp, { spec: { colour: 'green' } });

  // The other controller's pass shows that a worker has had its chance.
  const grid = await cluster.create(Grid, { metadata: { name: 'witness' }, spec: {} });
  const staysPaused = async () => {
    await expect
      .poll(() => api.get(path))
      .toMatchObject({ state: 'waiting', diagnosis: expect.stringContaining('controller is paused') });
    await cluster.runNow(Grid, grid);
    expect(await lampCounts()).toMatchObject({ paused: true, demand: 0, running: 0 });
    expect(await colourOf(lamp)).toBe('white');
  };
  await staysPaused();
  await cluster.redis.client.flushall();
  expect(await lampCounts()).toMatchObject({ paused: true });
  await staysPaused();
  expect(JSON.stringify((await api.get('/overview')).problems)).toContain('Redis lost data');
  await engine.stop();
  await cluster.redis.client.flushall();
  await startEngine();
  await staysPaused();
  expect(await cluster.runs(Lamp, lamp)).toEqual([]);

  await api.post('/controllers/lamp/resume');
  await expect.poll(() => colourOf(lamp)).toBe('green');
});

test('the exported rules are enough to pause, and without them the gateway still works and says why', async () => {
  const namespace = await cluster.namespace();
  const here = (rules: readonly PolicyRule[]) => rules.map((rule) => ({ rule, namespace }));
  const account = await createAccount(cluster, here([allow(Lamp.group, ['lamps'], ['list', 'watch'])]));
  const kubeconfig = await kubeconfigOf(cluster, account);

  const { lamp, path } = await newLamp({}, 'desk', namespace);
  await cluster.ready(Lamp, lamp);
  const controller = defineController({ resource: Lamp, reconcile() {} });
  const limited = await cluster.run({
    controllers: [controller],
    roles: ['gateway'],
    namespaces: [namespace],
    kubeconfig,
    env: { ...tokens, EVENKEEL_NAMESPACE: namespace },
    redis: { url: cluster.valkey.url, prefix: 'limited' },
  });
  const client = clientOf(await limited.serve(anyPort));
  await expect
    .poll(() => client.get(path))
    .toMatchObject({
      state: 'waiting',
      conditionsProblem: expect.stringContaining('forbidden'),
      eventsProblem: expect.stringContaining('forbidden'),
    });
  await expect
    .poll(async () => (await client.get('/controllers')).problems.at(-1).message)
    .toContain('which controllers are paused');
  await expect(client.post('/controllers/lamp/pause')).rejects.toThrow(/502.*forbidden/);

  await grant(cluster, account, here([...pauseRules, ...objectActionRules(controller)]), 'act');
  await expect.poll(() => limited.gateway!.pauses.state.phase).toBe('watching');
  await client.post('/controllers/lamp/pause');
  await client.post(`${path}/pause`);
  await expect.poll(() => client.get(path)).toMatchObject({ state: 'paused', conditions: [{ type: 'Ready' }] });
  await expect.poll(() => limited.gateway!.pauses.stateOf('lamp')?.paused).toBe(true);
  expect(await lampCounts()).toMatchObject({ paused: false });
  await limited.stop();
  await cluster.settled(Lamp, lamp);
});

test('a gateway that has seen less cannot undo a pause', async () => {
  const queue = new WorkQueue(cluster.redis, { name: 'unserved' });
  await queue.pause({ paused: true, version: '100' });
  await queue.pause({ paused: false, version: '99' });
  expect((await queue.inspect.status()).paused).toBe(true);
  await queue.pause({ paused: false, version: '101' });
  expect((await queue.inspect.status()).paused).toBe(false);
});

test('with no worker alive, demand counts changes and timers that are due', async () => {
  await cluster.idle(Lamp);
  await cluster.idle(Grid);
  await engine.worker!.stop(0);
  await cluster.redis.client.zadd(queueKey('grid', 'timers'), Date.now(), 'witness');
  await newLamp();
  await expect
    .poll(() => api.get('/controllers'))
    .toMatchObject({
      controllers: [
        { demand: 1, workers: 0 },
        { demand: 1, workers: 0 },
      ],
      demand: 2,
      problems: expect.arrayContaining([
        expect.objectContaining({ message: '1 Grid object is due, and no worker is alive.' }),
      ]),
    });
  expect(await api.metric('evenkeel_demand{controller="grid"}')).toBe(1);
});

test('without Redis the API says so at once, and the metrics leave the queue out', async () => {
  await cluster.valkey.stop();
  await expect.poll(() => api.metric('evenkeel_redis_up')).toBe(0);
  const reply = await api.send('GET', '/api/controllers');
  expect([reply.status, await reply.text()]).toEqual([503, expect.stringContaining('Redis cannot be used')]);
  expect(await api.metric('evenkeel_demand{controller="lamp"}')).toBeUndefined();
});
