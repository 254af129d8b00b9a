import { join } from 'node:path';
import { startCluster } from 'evenkeel/testing';
import { expect, onTestFinished, test } from 'vitest';
import { entriesOf, probeModule } from '../support/journal.ts';
import controller, { Probe } from '../support/probe.ts';
import { quickDeletes } from '../support/quick-deletes.ts';

test('2,000 quick deletes leak nothing, with two workers', async () => {
  const cluster = await startCluster({ controllers: controller });
  onTestFinished(() => cluster.stop());
  const JOURNAL = join(cluster.controlPlane.directory, 'journal');
  const roles = ['gateway', 'worker', 'worker'] as const;
  await Promise.all(roles.map((role) => cluster.spawn(role, [probeModule], { JOURNAL }).ready()));

  const entries = (event: string) => entriesOf(JOURNAL).filter((entry) => entry.event === event);
  const keys = (event: string) => new Set(entries(event).map(({ key }) => key));
  const leaked = () => keys('start').difference(keys('finalized')).size;
  // On a busy machine, most objects are gone before a worker reaches them, and those prove nothing.
  const provesEnough = () => keys('start').size > 100 && new Set(entries('start').map(({ pid }) => pid)).size === 2;
  for (let made = 0; made < 2000 || (made < 10_000 && !provesEnough()); made += 500)
    await quickDeletes(cluster, Probe, await cluster.namespace(), { value: 'a', finalized: true }, 500);
  await expect.poll(() => cluster.list(Probe), { timeout: 120_000, interval: 500 }).toEqual([]);
  await cluster.idle(Probe, { timeoutMs: 120_000 });
  console.log(`${keys('start').size} objects were reconciled before they were deleted`);
  await expect.poll(leaked, { interval: 500 }).toBe(0);
  expect(provesEnough()).toBe(true);
});
