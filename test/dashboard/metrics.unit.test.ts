import { expect, test } from 'vitest';
import { gatewayMetrics } from '../../src/engine/telemetry/gateway-metrics.ts';
import { Metrics } from '../../src/engine/telemetry/metrics.ts';

async function seriesOf({ problem = '', basis = 'list', ...status }: Record<string, unknown>) {
  const counts = { waiting: 0, scheduled: 0, failing: 0, demand: 0, paused: false, members: [], ...status };
  const handler = {
    controller: { name: 'lamp' },
    primaryReflectors: [{ basis }],
    countObjects: () => ({ objects: 0, pausedObjects: 0 }),
    queue: { redis: { problem, promptly: (use) => use() }, inspect: { status: async () => counts } },
  };
  const registry = await gatewayMetrics({ problems: () => ({}), reflectors: [], handlers: [handler] } as any);
  const lines = (await registry.metrics()).matchAll(/^(\w+)\{.*} (\d+)$/gm);
  return Object.fromEntries(lines.map(([, name, value]) => [name, Number(value)]));
}

test('a count that is not known is left out, and is not zero', async () => {
  const known = Object.keys(await seriesOf({}));
  const leftOut = async (facts) => {
    const series = await seriesOf(facts);
    return known.filter((name) => !(name in series));
  };
  expect(await leftOut({ problem: 'OOM' })).toEqual(['workqueue_depth', 'evenkeel_demand', 'evenkeel_workers']);
  expect(await leftOut({ basis: 'nothing' })).toEqual(['evenkeel_objects', 'evenkeel_paused_objects']);
});

test('workers that have been replaced are not counted', async () => {
  const members = ['old', 'old', 'new'].map((version) => ({ role: 'worker', version }));
  const workersOf = async (releases) => (await seriesOf({ members, releases })).evenkeel_workers;
  expect(await workersOf({ current: { version: 'new' } })).toBe(1);
  expect(await workersOf({ current: { version: 'crashing' } })).toBe(0);
  expect(await workersOf(undefined)).toBe(3);
});

test('fights give a bounded number of series, which name no key of a map', async () => {
  const metrics = new Metrics({ redis: {} as any, gateway: undefined, worked: [], underWay: new Set() });
  for (let index = 0; index < 500; index++) {
    metrics.contested('lamp', { ref: 'ConfigMap/a/b', field: `data.tenant-${index}`, manager: `m${index}` } as any);
    metrics.contested('lamp', { ref: 'ConfigMap/a/b', field: `free${index}[].x`, manager: 'm0' } as any);
  }
  const series = (await metrics.text()).match(/^evenkeel_contested_writes_total.*/gm)!;
  expect(series.length).toBeLessThan(50);
  expect(series.join()).not.toContain('tenant');
  expect(series[0]).toContain('field="data",manager="m0"');
  expect(series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0)).toBe(1000);
});
