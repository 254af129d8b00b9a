// Steps of a worker, made by hand.
import { keySpaceOf } from '../../src/queue/keys.ts';
import { withCurrent } from '../../src/queue/releases.ts';
import { runScript } from '../../src/queue/scripts.ts';
import type { WorkQueue } from '../../src/queue/work-queue.ts';

export const ended = ({ known = {}, result = 'done', ...rest }: any = {}): any => ({
  summary: { result, at: Date.now(), version: 'v' },
  record: { result, reason: result === 'failed' ? 'Broken' : undefined },
  observed: { known: new Map(Object.entries(known)), children: new Map(), topics: new Map() },
  ...rest,
});

/** Stands for a worker whose every step the caller makes. It gives the wishes of one of its jobs, by number. */
export async function byHand(queue: WorkQueue, worker = 'hand', lease = { leaseMs: 600_000, graceMs: 0 }) {
  await runScript(queue.redis, 'renew', keySpaceOf(queue.redis.prefix, queue.name), [
    JSON.stringify({ worker, ...lease }),
  ]);
  await queue.setReleases(undefined, withCurrent(undefined, { version: 'v' }, 0));
  return (sequence: number, job = 'j') => ({ id: { worker, version: 'v', job, sequence } });
}

/** Runs each key once, subscribing it to its topic. */
export async function subscribeAll(queue: WorkQueue, topics: [key: string, topic: string][]) {
  const wish = await byHand(queue);
  const topicOf = new Map(topics);
  await Promise.all(topics.map(([key]) => queue.request({ key, cause: { type: 'manual' } })));
  const ids = topics.map((_, index) => wish(1, `job${index}`).id);
  const runs = await Promise.all(ids.map((id) => queue.begin({ id })));
  await Promise.all(runs.map((run, index) => queue.subscribe(ids[index]!, topicOf.get(run!.key)!)));
  await Promise.all(runs.map((run, index) => queue.finish(ids[index]!, run!.key, ended())));
  return wish;
}
