import { EventEmitter, on } from 'node:events';
import { ConfigMap, defineController, defineResource, defineTask, ReconcileError } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { afterAll, expect, expectTypeOf, test } from 'vitest';
import { z } from 'zod';
import { makePlan } from '../../src/cli/plan/plan.ts';
import { createLogger } from '../../src/engine/logger.ts';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { gatewayRights, workerRights } from '../../src/engine/manifests/rights.ts';

const Table = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Table',
  spec: z.object({}),
  status: z.object({ rows: z.int() }),
});
const database = Object.assign(new EventEmitter(), { rows: 0, refuses: false, slow: Promise.resolve() });
const story: string[] = [];

const tables = defineController({
  resource: Table,
  settings: z.object({ DATABASE: z.string().default('shop') }),
  async start(ctx) {
    story.push(`open ${ctx.settings.DATABASE}`);
    ctx.mask('hunter2-password');
    ctx.onStop(async () => story.push(await Promise.resolve('close')));
    if (database.refuses) throw new Error('connection refused');
    await ctx.effect('migrate', async () => story.push('migrate'));
    return { database };
  },
  async *source({ services, signal }) {
    for await (const [name] of on(services.database, 'notify', { signal })) yield name;
  },
  async reconcile(_, ctx) {
    expectTypeOf(ctx.services.database.rows).toEqualTypeOf<number>();
    story.push('run');
    ctx.log.info('connected with hunter2-password');
    await database.slow;
    story.push('ran');
    ctx.status.rows = ctx.services.database.rows;
  },
});

const tally = { name: 'tally', namespace: 'default' };
let sweepFails = false;
const sweep = defineTask({
  name: 'sweep',
  every: '1h',
  edits: [ConfigMap],
  start: () => ({ step: 1 }),
  async run(ctx) {
    if (sweepFails) throw new ReconcileError({ reason: 'Hopeless', message: 'It cannot work', permanent: true });
    await ctx.update(ConfigMap, tally, ({ data }) => (data!.runs = String(Number(data!.runs) + ctx.services.step)));
  },
});

const cluster = await startCluster({ controllers: [tables, sweep], controllerManager: false });
afterAll(() => cluster.stop());
const table = await cluster.create(Table, { metadata: { name: 'orders', namespace: 'default' }, spec: {} });
await cluster.create(ConfigMap, { metadata: tally, data: { runs: '0' } });

test('a plan opens and closes what handlers need, changes nothing, and does not listen', async () => {
  const log = await createLogger({ level: 'silent' });
  const plan = await makePlan({ controllers: [tables, sweep], kube: cluster.kube, env: {}, log });
  expect(story.splice(0)).toEqual(['open shop', 'run', 'ran', 'close']);
  expect(plan.effects).toEqual(['migrate (start of table)']);
  expect(plan.runs.map(({ changes }) => changes.map(({ ref }) => ref))).toEqual([
    ['Table.example.com/default/orders'],
    ['ConfigMap/default/tally'],
  ]);
  expect((await cluster.get(ConfigMap, tally))?.data).toEqual({ runs: '0' });
});

test('a worker starts the controller until that works, listens, and closes after its last run', async () => {
  await using _gateway = await cluster.run({ controllers: tables, roles: ['gateway'] });
  expect(story).toEqual([]);

  database.refuses = true;
  const worker = await cluster.run({ controllers: tables, roles: ['worker'] });
  expect(worker.problems().controllers).toEqual({ table: expect.stringContaining('start hook failed') });
  expect(cluster.logs.join()).toContain('connection refused');
  database.refuses = false;
  await cluster.settled(Table, table);
  expect(story.splice(0).slice(0, 6)).toEqual(['open shop', 'close', 'open shop', 'migrate', 'run', 'ran']);
  expect(worker.problems().controllers).toEqual({});

  // A source that fails is called again, and a bad name costs it nothing.
  database.emit('error', new Error('connection lost for hunter2-password'));
  await expect.poll(() => cluster.logs.join()).toContain('connection lost');
  await expect.poll(() => database.listenerCount('notify')).toBe(1);
  const slow = Promise.withResolvers<void>();
  Object.assign(database, { rows: 7, slow: slow.promise });
  database.emit('notify', { name: '../x', namespace: 'default' });
  database.emit('notify', { name: 'orders', namespace: 'default' });
  await expect.poll(() => story).toEqual(['run']);

  const stopped = worker.stop('30s');
  await expect.poll(() => database.listenerCount('notify')).toBe(0);
  slow.resolve();
  await stopped;
  expect(story).toEqual(['run', 'ran', 'close']);
  expect(cluster.logs.filter((line) => line.includes('hunter2'))).toEqual([]);
  expect((await cluster.get(Table, table))?.status?.rows).toBe(7);
  expect((await cluster.runs(Table, table))[0]?.causes).toMatchObject([{ type: 'source' }]);
});

test('a start hook that failed is tried again, even if its onStop function hangs', async () => {
  let [attempts, closed] = [0, false];
  const stuck = defineController({
    name: 'stuck',
    resource: Table,
    start(ctx) {
      if (++attempts > 1) return;
      ctx.onStop(() => (closed = true));
      ctx.onStop(() => new Promise(() => {}));
      throw new Error('connection refused');
    },
    reconcile() {},
  });
  await using worker = await cluster.run({ controllers: stuck, roles: ['worker'] });
  await expect.poll(() => worker.problems().controllers).toEqual({});
  expect(cluster.logs.join()).toContain('An onStop function did not end');
  expect(closed).toBe(true);
});

test('a task runs once in each period for the whole install, through restarts and failures', async () => {
  const runs = async () => Number((await cluster.get(ConfigMap, tally))?.data?.runs);
  const start = () => cluster.run({ controllers: sweep, env: { EVENKEEL_REVISION: '1' } });
  const engines = [await start(), await start()];
  await expect.poll(runs).toBeGreaterThan(0);
  await cluster.advance('1m');
  // Two gateways that both find an empty queue may each ask for the first run.
  await cluster.patch(ConfigMap, tally, { data: { runs: '0' } });
  await cluster.advance('3h');
  expect(await runs()).toBe(3);

  await Promise.all(engines.map((engine) => engine.stop()));
  await start();
  await cluster.advance('1m');
  expect(await runs()).toBe(3);

  sweepFails = true;
  await cluster.advance('1h');
  sweepFails = false;
  await cluster.advance('1h');
  expect(await runs()).toBe(4);
});

test('a task needs no CRD, no watch, and no rights on a kind of its own', () => {
  const layout = { controllers: [sweep], home: 'ops', webhooks: undefined };
  const rules = [...gatewayRights(layout), ...workerRights(layout)].map(({ rule }) => rule);
  expect(crdsOf([sweep])).toEqual([]);
  expect(rules.filter(({ apiGroups }) => apiGroups?.includes(sweep.resource.group))).toEqual([]);
  expect(rules.filter(({ verbs, resourceNames }) => verbs.includes('watch') && !resourceNames)).toEqual([]);
  expect(() => defineTask({ name: 'x', every: '1h', run() {}, owns: [] } as never)).toThrow('no option "owns"');
});
