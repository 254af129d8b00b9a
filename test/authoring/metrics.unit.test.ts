import { defineCounter, defineGauge, defineHistogram } from 'evenkeel';
import { expect, test } from 'vitest';
import { authorsRegistry } from '../../src/toolkit/metrics.ts';

const help = 'For a test.';
const scrape = async () => (await (await authorsRegistry()).metrics()).split('\n');

test('uses from before and after the first scrape count alike, and a label value stays text', async () => {
  const counter = defineCounter({ name: 'jobs_total', help, labels: ['queue'] });
  const histogram = defineHistogram({ name: 'job_bytes', help, buckets: [10, 100] });
  const labels = { queue: 'a"\nb' };
  counter.add(2, labels);
  labels.queue = 'changed afterwards';
  histogram.observe(50);
  expect(await scrape()).toContain(String.raw`jobs_total{queue="a\"\nb"} 2`);
  counter.add(1, { queue: 'a"\nb' });
  expect(await scrape()).toEqual(
    expect.arrayContaining([
      String.raw`jobs_total{queue="a\"\nb"} 3`,
      'job_bytes_bucket{le="10"} 0',
      'job_bytes_bucket{le="100"} 1',
      'job_bytes_sum 50',
    ]),
  );
});

test('a gauge has a series only from when it is set until it is removed', async () => {
  const gauge = defineGauge({ name: 'pool_size', help });
  const series = async () => (await scrape()).filter((line) => line.startsWith('pool_size'));
  expect(await series()).toEqual([]);
  gauge.set(4);
  expect(await series()).toEqual(['pool_size 4']);
  gauge.remove();
  expect(await series()).toEqual([]);
});

test('a mistake is thrown where it is made', () => {
  const counter = defineCounter({ name: 'tries_total', help, labels: ['result'] });
  defineHistogram({ name: 'waits', help });
  expect(() => defineGauge({ name: 'tries_total', help })).toThrow('defined twice');
  expect(() => defineGauge({ name: 'waits_count', help })).toThrow('defined twice');
  expect(() => defineGauge({ name: 'workqueue_depth', help })).toThrow("the engine's own");
  expect(() => defineGauge({ name: 'a-b', help })).toThrow('letters, digits and underscores');
  expect(() => defineHistogram({ name: 'sizes', help, buckets: [2, 1] })).toThrow('exceed the last');
  expect(() => counter.add(-1, { result: 'ok' })).toThrow('cannot fall');
  expect(() => counter.add(Number.NaN, { result: 'ok' })).toThrow('no finite number');
  // @ts-expect-error The label is misspelt.
  expect(() => counter.add(1, { outcome: 'ok' })).toThrow('exactly these labels: result');
  // @ts-expect-error The label is missing.
  expect(() => counter.add(1)).toThrow('exactly these labels: result');
});
