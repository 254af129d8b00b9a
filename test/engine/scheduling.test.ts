import { defineController, defineKind, done } from 'evenkeel';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { RedisConnection } from '../../src/queue/connection.ts';
import { Consumer } from '../../src/queue/consumer.ts';
import { Ledger } from '../../src/queue/ledger.ts';
import { createLogger } from '../../src/runtime/logger.ts';
import { startValkey } from '../../src/sandbox/valkey.ts';

let valkey;
let redis: RedisConnection;
beforeAll(async () => {
  valkey = await startValkey();
  redis = new RedisConnection({ url: valkey.url, prefix: 'test' }, await createLogger({ level: 'silent' }));
});
afterAll(async () => {
  redis.close();
  await valkey.stop();
});

const keysIn = (namespace, count) => Array.from({ length: count }, (_, index) => `${namespace}/${index}`);

/** A queue on a real Valkey whose runs only note the order in which they start. */
function queue(name, options = {}) {
  const resource = defineKind({ apiVersion: 'v1', kind: 'Thing' });
  const controller = defineController({ resource, name, concurrency: 8, reconcile: () => done(), ...options });
  const ledger = new Ledger(redis, controller);
  const started: { key: string; at: number }[] = [];
  const consumers: Consumer[] = [];
  return {
    started,
    place: (key) => started.findIndex((run) => run.key === key),
    edit: (keys) => Promise.all(keys.map((key) => ledger.change({ key, ref: key, version: '1', edited: true }))),
    resync: (keys, unobserved?) =>
      Promise.all(keys.map((key) => ledger.resync({ key, ref: key, version: '1', children: {}, unobserved }))),
    work() {
      const run = async ({ key }): Promise<any> => {
        started.push({ key, at: Date.now() });
        return { summary: { result: 'done', at: 0, version: 'v' }, record: {}, remember: {}, forget: [] };
      };
      consumers.push(
        new Consumer({
          ledger: new Ledger(redis, controller),
          controller,
          member: { id: `w${consumers.length}`, version: 'v' },
          leaseMs: 30_000,
          run,
        }),
      );
    },
    [Symbol.asyncDispose]: async () => {
      await Promise.all(consumers.map((consumer) => consumer.stop(0, new Error('over'))));
    },
  };
}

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
