// The gateway's copy of the last runs, against a real Valkey.
import { expect, test, vi } from 'vitest';
import { LastRuns } from '../../src/engine/http/api/last-runs.ts';
import { ended } from '../support/by-hand.ts';
import { keysIn, useQueues } from '../support/queues.ts';

const siteOf = useQueues();

async function copyOf(name: string) {
  const { queue, client, keys, byHand } = siteOf(name);
  const wish = await byHand();
  const watched = new Set<string>();
  const source = { queue, dataLostAt: undefined as number | undefined, fingerprintOf: (key): any => watched.has(key) };
  const copy = new LastRuns(source);
  const run = async (names: string[], end = {}) => {
    await Promise.all(names.map((key) => queue.request({ key, cause: { type: 'manual' } })));
    const ids = names.map((_, index) => wish(1, `job${index}`).id);
    const runs = await Promise.all(ids.map((id) => queue.begin({ id })));
    await Promise.all(runs.map((started, index) => queue.finish(ids[index]!, started!.key, ended(end))));
    for (const key of names) watched.add(key);
  };
  // The record of who ran when must reach back to before the first look.
  await run(['a/first']);
  await client.zadd(`${keys.base}histories`, 1, 'a/first');
  const loads = vi.spyOn(queue.inspect, 'lastRuns');
  return { queue, client, keys, source, watched, run, loads, current: () => copy.current() };
}

test('after the first look, it follows runs and removals without reading everything', async () => {
  const { run, watched, loads, current } = await copyOf('follows');
  await run(['a/mended', 'a/removed'], { result: 'failed', timerMs: 600_000 });
  expect((await current()).get('a/mended')).toMatchObject({ result: 'failed', hasTimer: true });

  await run(['a/mended', ...keysIn('b', 2100)]);
  await run(['a/removed'], { result: 'gone' });
  watched.delete('a/removed');
  const runs = await current();
  expect([runs.size, runs.has('a/removed')]).toEqual([2102, false]);
  expect(runs.get('a/mended')).toMatchObject({ result: 'done', hasTimer: false });
  expect(loads).toHaveBeenCalledOnce();
});

test('it reads everything again when the record does not reach back, or Redis has lost data', async () => {
  const { client, keys, source, run, current } = await copyOf('reloads');
  await current();
  await run(['a/pushed-out']);
  await client.del(`${keys.base}histories`);
  expect([...(await current()).keys()].toSorted()).toEqual(['a/first', 'a/pushed-out']);

  await client.zadd(`${keys.base}histories`, 1, 'a/first');
  await client.hset(`${keys.base}results`, 'a/first', JSON.stringify({ result: 'waiting' }));
  source.dataLostAt = Date.now();
  expect((await current()).get('a/first')!.result).toBe('waiting');
});

test('every timer that is due counts as waiting, and no other', async () => {
  const { queue, client, keys } = siteOf('timers');
  const due = keysIn('a', 4500);
  await client.zadd(`${keys.base}timers`, 9000, 'a/later', ...due.flatMap((key, index) => [index, key]));
  expect(await queue.inspect.keysThatAre('waiting', 5000)).toEqual(new Set(due));
});
