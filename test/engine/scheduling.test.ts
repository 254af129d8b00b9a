import { describe, test } from 'vitest';
import { keysIn, useQueues } from '../support/lanes.ts';

const queue = useQueues();

describe('G6', () => {
  test('a change passes the backlog, also for an object that is in it', async ({ expect }) => {
    await using lanes = queue('passing');
    await lanes.resync(keysIn('a', 300));
    await lanes.edit(['a/99', 'a/new']);
    lanes.work();
    await expect.poll(() => lanes.started).toHaveLength(301);
    expect(Math.max(lanes.place('a/99'), lanes.place('a/new'))).toBeLessThan(6);
  });

  test('at start-up, what changed while nobody watched goes first', async ({ expect }) => {
    await using lanes = queue('unobserved');
    await lanes.resync(keysIn('a', 300));
    await lanes.resync(keysIn('new', 20), 'never');
    await lanes.resync(['z/edited'], 'behind');
    lanes.work();
    await expect.poll(() => lanes.started).toHaveLength(321);
    expect(lanes.place('z/edited')).toBeLessThan(4);
    expect(lanes.place('new/9')).toBeLessThan(25);
  });

  test('a flood in one namespace does not hold up another, and the backlog still drains', async ({ expect }) => {
    await using lanes = queue('flood');
    await lanes.edit(keysIn('flood', 600));
    await lanes.edit(keysIn('calm', 10));
    await lanes.resync(keysIn('old', 10));
    lanes.work();
    await expect.poll(() => lanes.started).toHaveLength(620);
    expect(lanes.place('calm/0')).toBeLessThan(2);
    expect(lanes.place('calm/9')).toBeLessThan(35);
    expect(lanes.place('old/9')).toBeLessThan(100);
  });
});

test('a rate limit is shared by all workers', async ({ expect }) => {
  await using lanes = queue('limited', { rateLimit: { max: 5, per: '500ms' } });
  await lanes.edit(keysIn('a', 16));
  const startedAt = Date.now();
  for (let workers = 0; workers < 3; workers++) lanes.work();
  await expect.poll(() => lanes.started).toHaveLength(16);
  expect(lanes.started.at(-1)!.at - startedAt).toBeGreaterThanOrEqual(1500);
});
