import { once } from 'node:events';
import { defineController, defineKind, done } from 'evenkeel';
import { afterAll, beforeAll } from 'vitest';
import { RedisConnection } from '../../src/queue/connection.ts';
import { Consumer, type WorkItem } from '../../src/queue/consumer.ts';
import { keySpaceOf } from '../../src/queue/keys.ts';
import { Quarantine } from '../../src/queue/slots.ts';
import { WorkQueue } from '../../src/queue/work-queue.ts';
import { LeaseKeeper } from '../../src/queue/worker-lease.ts';
import { createLogger } from '../../src/engine/logger.ts';
import { startValkey } from '../../src/toolkit/programs/valkey.ts';
import { byHand, ended } from './by-hand.ts';

export const keysIn = (namespace, count) => Array.from({ length: count }, (_, index) => `${namespace}/${index}`);

export const untilAborted = ({ lease }) => lease.signal.aborted || once(lease.signal, 'abort');

/** Starts a Valkey for this test file. Returns a way to make queues on it, whose runs only note that they start. */
export function useQueues() {
  let valkey;
  let redis: RedisConnection;
  beforeAll(async () => {
    valkey = await startValkey();
    redis = new RedisConnection({ url: valkey.url, prefix: 'test' }, await createLogger({ level: 'silent' }));
    await redis.opened;
  });
  afterAll(async () => {
    redis.close();
    await valkey.stop();
  });

  return (name, options = {}) => {
    const resource = defineKind({ apiVersion: 'v1', kind: 'Thing' });
    const controller = defineController({ resource, name, concurrency: 7, reconcile: () => done(), ...options });
    const queue = new WorkQueue(redis, controller);
    const keys = keySpaceOf('test', name);
    const started: (WorkItem & { at: number; version: string })[] = [];
    const stops: (() => Promise<unknown>)[] = [];
    const logs: string[] = [];
    return {
      queue,
      keys,
      logs,
      client: redis.client as any,
      started,
      place: (key) => started.findIndex((run) => run.key === key),
      edit: (names, version = '1') =>
        Promise.all(names.map((key) => queue.change({ key, ref: `Thing/${key}`, version }))),
      resync: (names, run: any = 'rest') =>
        Promise.all(names.map((key) => queue.correct({ key, version: '1', children: {}, outdated: [], run }))),

      byHand: (worker?, lease?) => byHand(queue, worker, lease),

      work({ during = (_item: WorkItem): unknown => undefined, version = 'v', order = undefined as any } = {}) {
        const run = async (item: WorkItem) => {
          started.push({ ...item, at: Date.now(), version });
          const end = ended((await during(item)) ?? {});
          return { ...end, summary: { ...end.summary, version } };
        };
        const id = `w${stops.length}`;
        const keeper = new LeaseKeeper({
          redis: redis.settings,
          worker: `${name}-${id}`,
          leaseMs: 120_000,
          controllers: [name],
          onError: console.error,
        });
        const note = (_fields, message) => logs.push(`${id}: ${message}`);
        const consumer = new Consumer({
          queue: new WorkQueue(redis, controller),
          controller,
          member: { id: `${name}-${id}`, version },
          lease: keeper.leases.get(name)!,
          order: async () => order,
          quarantine: new Quarantine(),
          log: { info: note, warn: note, error: note } as any,
          run,
        });
        const stop = () => consumer.stop(0, new Error('over')).then(() => keeper.stop());
        stops.push(stop);
        return { consumer, stop };
      },
      [Symbol.asyncDispose]: async () => {
        await Promise.all(stops.map((stop) => stop()));
      },
    };
  };
}
