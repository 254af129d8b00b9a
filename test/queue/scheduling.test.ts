import { describe, test } from 'vitest';
import { keysIn, untilAborted, useQueues } from '../support/queues.ts';

const open = useQueues();

describe('G6', () => {
  test('a change passes the backlog, also for an object that is in it', async ({ expect }) => {
    await using site = open('passing');
    await site.resync(keysIn('a', 300));
    await site.edit(['a/99', 'a/new']);
    site.work();
    await expect.poll(() => site.started).toHaveLength(301);
    expect(Math.max(site.place('a/99'), site.place('a/new'))).toBeLessThan(6);
  });

  test('at start-up, what changed while nobody watched goes first', async ({ expect }) => {
    await using site = open('unobserved');
    await site.resync(keysIn('a', 300));
    await site.resync(keysIn('new', 20), 'new');
    await site.resync(['z/edited'], 'missed');
    site.work();
    await expect.poll(() => site.started).toHaveLength(321);
    expect(site.place('z/edited')).toBeLessThan(4);
    expect(site.place('new/9')).toBeLessThan(30);
  });

  test('a flood in one namespace does not hold up another, and the backlog still drains', async ({ expect }) => {
    await using site = open('flood');
    await site.edit(keysIn('flood', 600));
    await site.edit(keysIn('calm', 10));
    await site.resync(keysIn('old', 10));
    site.work();
    await expect.poll(() => site.started).toHaveLength(620);
    expect(site.place('calm/0')).toBeLessThan(2);
    expect(site.place('calm/9')).toBeLessThan(35);
    expect(site.place('old/9')).toBeLessThan(100);
  });
});

test('a rate limit is shared by all workers', async ({ expect }) => {
  await using site = open('limited', { rateLimit: { max: 5, per: '500ms' } });
  await site.edit(keysIn('a', 16));
  const startedAt = Date.now();
  for (let workers = 0; workers < 3; workers++) site.work();
  await expect.poll(() => site.started).toHaveLength(16);
  expect(site.started.at(-1)!.at - startedAt).toBeGreaterThanOrEqual(1500);
});

describe.concurrent('G16', () => {
  test('a namespace of hung handlers leaves slots for the changes, timers and backlog of others', async ({
    expect,
  }) => {
    await using site = open('hung', { concurrency: 128 });
    await site.edit(keysIn('hung', 600));
    await site.resync(keysIn('hung', 1200));
    const during = (item) =>
      item.key.startsWith('hung/') ? untilAborted(item) : { timerMs: item.last ? undefined : 1 };
    const { consumer } = site.work({ during });
    await expect.poll(() => consumer.running).toBe(120);
    await site.edit(keysIn('edited', 30));
    await site.resync(['resynced/0']);
    // Each runs once more for its timer.
    await expect.poll(() => site.started.filter(({ key }) => !key.startsWith('hung/'))).toHaveLength(62);
    expect(site.started.filter(({ key }) => key.startsWith('hung/'))).toHaveLength(120);
  });

  test('handlers that compute are started a few at a time', async ({ expect }) => {
    await using site = open('computing', { concurrency: 128 });
    await site.edit(keysIn('a', 60));
    const runningAtStart: number[] = [];
    const { consumer } = site.work({
      async during() {
        runningAtStart.push(consumer.running);
        await site.client.ping();
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
      },
    });
    await expect.poll(() => site.started).toHaveLength(60);
    expect(Math.max(...runningAtStart)).toBeLessThanOrEqual(32);
  });
});
