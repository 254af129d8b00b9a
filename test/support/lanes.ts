import { defineController, defineKind, done } from 'evenkeel';
import { afterAll, beforeAll } from 'vitest';
import { RedisConnection } from '../../src/queue/connection.ts';
import { Consumer, type Turn } from '../../src/queue/consumer.ts';
import { Ledger } from '../../src/queue/ledger.ts';
import { createLogger } from '../../src/runtime/logger.ts';
import { startValkey } from '../../src/sandbox/valkey.ts';

export const keysIn = (namespace, count) => Array.from({ length: count }, (_, index) => `${namespace}/${index}`);

export const wentWell: any = { summary: { result: 'done', at: 0, version: 'v' }, record: {}, remember: {}, forget: [] };

/** Starts a Valkey for this test file. Returns a way to make queues on it, whose runs only note that they start. */
export function useQueues() {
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

  return (name, options = {}) => {
    const resource = defineKind({ apiVersion: 'v1', kind: 'Thing' });
    const controller = defineController({ resource, name, concurrency: 8, reconcile: () => done(), ...options });
    const ledger = new Ledger(redis, controller);
    const started: (Turn & { at: number })[] = [];
    const consumers: Consumer[] = [];
    return {
      ledger,
      client: redis.client,
      started,
      place: (key) => started.findIndex((run) => run.key === key),
      edit: (keys, version = '1') =>
        Promise.all(keys.map((key) => ledger.change({ key, ref: key, version, edited: true }))),
      resync: (keys, unobserved?) =>
        Promise.all(keys.map((key) => ledger.resync({ key, ref: key, version: '1', children: {}, unobserved }))),
      work({ during = (_turn: Turn): unknown => undefined, leaseMs = 30_000 } = {}) {
        const run = async (turn: Turn) => {
          started.push({ ...turn, at: Date.now() });
          await during(turn);
          return wentWell;
        };
        const member = { id: `w${consumers.length}`, version: 'v' };
        consumers.push(new Consumer({ ledger: new Ledger(redis, controller), controller, member, leaseMs, run }));
        return consumers.at(-1)!;
      },
      [Symbol.asyncDispose]: async () => {
        await Promise.all(consumers.map((consumer) => consumer.stop(0, new Error('over'))));
      },
    };
  };
}
