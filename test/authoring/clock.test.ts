import {
  ConfigMap,
  defineController,
  defineCounter,
  defineResource,
  done,
  findCondition,
  Namespace,
  select,
  waiting,
} from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';

const HOUR_MS = 3_600_000;
const Alarm = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Alarm',
  spec: z.object({ at: z.string().optional(), stamped: z.string().optional() }),
});
const rings = defineCounter({ name: 'alarm_rings_total', help: 'Alarms that rang.', labels: ['namespace'] });
const seen: { name: string; at: number }[] = [];

const alarms = defineController({
  resource: Alarm,
  owns: [ConfigMap],
  // The clock waits for every watch, also for one that sees only a part of its kind.
  reads: [select(Namespace, { labels: { alarms: true } })],
  mutate: ({ spec }, ctx) => (spec!.stamped ??= ctx.now().toISOString()),
  async reconcile({ metadata: { name, namespace }, spec }, ctx) {
    seen.push({ name, at: ctx.now().getTime() });
    if (!spec.at) return done({ requeueAfter: '1h' });
    if (ctx.now() < new Date(spec.at)) return waiting({ reason: 'Set', requeueAt: new Date(spec.at) });
    if ((await ctx.apply(ConfigMap, { metadata: { name } })) === 'created') rings.add(1, { namespace: namespace! });
    return done();
  },
});

const cluster = await startCluster({ controllers: [alarms], controllerManager: false });
afterAll(() => cluster.stop());
const engine = await cluster.run({ port: 0, webhooks: true });
const namespace = await cluster.namespace();

test('a day passes, and each timer on the way fires at its own time', async () => {
  const start = cluster.now().getTime();
  const hourly = await cluster.create(Alarm, { metadata: { name: 'hourly', namespace }, spec: {} });
  await cluster.advance('1d');

  const times = seen.filter(({ name }) => name === 'hourly').map(({ at }) => Math.round((at - start) / HOUR_MS));
  expect(times).toEqual(Array.from({ length: 25 }, (_, hour) => hour));
  expect(((await cluster.timer(Alarm, hourly))! - start) / HOUR_MS).toBeCloseTo(25, 1);
  await cluster.delete(Alarm, hourly);
});

test('requeueAt, conditions and hooks go by the moved clock, and a metric shows at /metrics', async () => {
  await cluster.advance('2d');
  const at = cluster.now().getTime() + 5 * HOUR_MS;
  const spec = { at: new Date(at).toISOString() };
  const alarm = await cluster.create(Alarm, { metadata: { name: 'once', namespace }, spec });
  expect((at - Date.parse(alarm.spec.stamped!)) / HOUR_MS).toBeCloseTo(5, 1);

  await cluster.advance('4h');
  expect(await cluster.get(ConfigMap, alarm)).toBeUndefined();
  await cluster.advance('3h');
  const ready = findCondition(await cluster.get(Alarm, alarm), 'Ready')!;
  expect(ready.status).toBe('True');
  expect(Math.abs(Date.parse(ready.lastTransitionTime!) - at)).toBeLessThan(60_000);
  expect(await (await fetch(`${engine.url}/metrics`)).text()).toContain(
    `alarm_rings_total{namespace="${namespace}"} 1`,
  );
});
