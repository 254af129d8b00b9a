import { ConfigMap } from 'evenkeel';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DuePages } from '../../src/engine/worker/reads/due-pages.ts';
import { Freshness } from '../../src/engine/worker/reads/shared-replies.ts';

const COUNT = 10_000;
const nameOf = (index) => `${index}`.padStart(5, '0');

function namespaceOfMany() {
  const state = { listed: 0 };
  const kube = {
    async *pages(_kind, _selection, firstLimit) {
      for (let from = 0, limit = firstLimit; from < COUNT; from += limit, limit = 1000) {
        const length = Math.min(limit, COUNT - from);
        const items = Array.from({ length }, (_, place) => ({ metadata: { name: nameOf(from + place) } }));
        state.listed += length;
        const remaining = COUNT - from - length;
        yield { items, bytes: length, remaining, continues: remaining > 0 };
      }
    },
  };
  const pages = new DuePages(kube as any, ConfigMap, () => 1);
  const take = (index, due) => pages.take({ name: nameOf(index), namespace: 'a' }, due, new Freshness(0));
  return { state, take };
}

test('pages serve a backlog that was still short when its first run began', async () => {
  const { take } = namespaceOfMany();
  const missed: number[] = [];
  // A gateway queues 200 objects at a time.
  for (let index = 0; index < COUNT; index++)
    if (!(await take(index, index === 0 ? 199 : COUNT - index - 1))) missed.push(index);
  expect(missed).toEqual([]);
});

test('a few due objects among many are read by themselves', async () => {
  const { state, take } = namespaceOfMany();
  for (let due = 199; due >= 0; due--) await take(COUNT - 1 - 50 * due, due);
  expect(state.listed).toBeLessThan(200);
});

/** Runs the whole backlog in waves, as handlers that each take `runMs` would. Gives how many the pages served. */
async function inWaves(take, size, runMs) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let served = 0;
  for (let index = 0; index < COUNT; index++) {
    if (await take(index, COUNT - index - 1)) served++;
    if (index % size === size - 1) vi.advanceTimersByTime(runMs);
  }
  return served;
}

test('one list serves a backlog of handlers that take seconds', async () => {
  const { state, take } = namespaceOfMany();
  expect(await inWaves(take, 100, 5000)).toBe(COUNT);
  expect(state.listed).toBe(COUNT);
});

test('however slow the handlers are, what is listed grows no faster than the runs', async () => {
  const { state, take } = namespaceOfMany();
  await inWaves(take, 16, 600_000);
  expect(state.listed).toBeLessThanOrEqual(7 * COUNT);
});

test('the pages of many namespaces together stay within the bound', async () => {
  let heldBytes = 0;
  const kube = {
    async *pages() {
      heldBytes += 500_000;
      const items = Array.from({ length: 50 }, (_, index) => ({ metadata: { name: nameOf(index) } }));
      yield { items, bytes: 500_000, remaining: 0, continues: false };
    },
  };
  const pages = new DuePages(kube as any, ConfigMap, () => 1);
  const take = (namespace) => pages.take({ name: nameOf(0), namespace: `${namespace}` }, 49, new Freshness(0));
  for (let first = 0; first < 1000; first += 100)
    await Promise.all(Array.from({ length: 100 }, (_, index) => take(first + index)));
  expect(heldBytes).toBeGreaterThan(6_000_000);
  expect(heldBytes).toBeLessThan(14_000_000);
});
