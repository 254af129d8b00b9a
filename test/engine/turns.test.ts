import { once } from 'node:events';
import { describe, test } from 'vitest';
import { countsOf } from '../../src/queue/inspect.ts';
import { keysIn, useQueues, wentWell } from '../support/lanes.ts';

const queue = useQueues();

const untilAborted = ({ lease }) => lease.signal.aborted || once(lease.signal, 'abort');
const typesOf = ({ causes }) => causes.map(({ type }) => type).toSorted();

/** What BullMQ does when it gives a job to a worker. */
async function lock({ client, ledger }, job, token) {
  await client.set(ledger.queue.toKey(`${job}:lock`), token);
  return (turn) => ({ job, token, leaseMs: 30_000, turn });
}

describe.concurrent('jobs', () => {
  test('a backlog takes far fewer jobs than it has keys', async ({ expect }) => {
    await using lanes = queue('few-jobs');
    await lanes.resync(keysIn('a', 1000));
    lanes.work();
    await expect.poll(() => lanes.started).toHaveLength(1000);
    expect(Number(await lanes.client.get(lanes.ledger.queue.toKey('id')))).toBeLessThan(100);
  });

  test('slow keys fill every worker to its concurrency, and no further', async ({ expect }) => {
    await using lanes = queue('filling', { concurrency: 50 });
    await lanes.edit(keysIn('a', 200));
    const workers = [1, 2, 3].map(() => lanes.work({ during: untilAborted }));
    await expect.poll(() => workers.map(({ running }) => running)).toEqual([50, 50, 50]);
    expect(await countsOf(lanes.ledger)).toMatchObject({ running: 150, waiting: 50 });
  });

  test('a job that was lost is made up for', async ({ expect }) => {
    await using lanes = queue('lost-job');
    await lanes.edit(['a/1']);
    await expect.poll(() => lanes.ledger.queue.getWaitingCount()).toBe(1);
    await lanes.ledger.queue.drain();
    lanes.work();
    await expect.poll(() => lanes.started).toHaveLength(1);
  });

  test('a worker that is stopping takes no further key', async ({ expect }) => {
    await using lanes = queue('stopping', { concurrency: 1 });
    await lanes.edit(keysIn('a', 3));
    const worker = lanes.work({ during: untilAborted });
    await expect.poll(() => lanes.started).toHaveLength(1);
    await worker.stop(0, new Error('over'));
    expect(await countsOf(lanes.ledger)).toMatchObject({ running: 0, waiting: 2 });
  });
});

describe.concurrent('a command that is sent again, as after a cut connection', () => {
  test('does not strand the key whose reply was lost, or blame it', async ({ expect }) => {
    await using lanes = queue('begin-twice');
    await lanes.edit(keysIn('a', 2));
    const turn = await lock(lanes, 'j', 't');
    await lanes.ledger.begin(turn(1));
    expect(await lanes.ledger.begin(turn(1))).toMatchObject({ key: 'a/0', interruptions: 0 });
    expect(await countsOf(lanes.ledger)).toMatchObject({ running: 1, waiting: 1 });
  });

  test('G1: does not end the next run of the same key', async ({ expect }) => {
    await using lanes = queue('finish-twice');
    await lanes.edit(['a/0']);
    const turn = await lock(lanes, 'j', 't');
    await lanes.ledger.begin(turn(1));
    await lanes.edit(['a/0'], '2');
    await lanes.ledger.finish(turn(1), 'a/0', wentWell, turn(2));
    expect(await lanes.ledger.finish(turn(1), 'a/0', wentWell, turn(2))).toMatchObject({ key: 'a/0' });
  });
});

describe.concurrent('G2', () => {
  test('a key whose lock has gone runs first, and its old holder records nothing', async ({ expect }) => {
    await using lanes = queue('unlocked', { concurrency: 1 });
    await lanes.edit(keysIn('a', 20));
    const turn = await lock(lanes, 'j', 't');
    await lanes.ledger.begin(turn(1));
    await lanes.client.del(lanes.ledger.queue.toKey('j:lock'));
    await lanes.ledger.heartbeat({ id: 'g', role: 'gateway', version: 'v' });
    expect(await lanes.ledger.finish(turn(1), 'a/0', wentWell, turn(2))).toBeUndefined();
    lanes.work();
    await expect.poll(() => lanes.started).toHaveLength(20);
    expect(lanes.started[0]).toMatchObject({ key: 'a/0', interruptions: 1, last: undefined });
    expect(typesOf(lanes.started[0]!)).toEqual(['interrupted']);
  });

  test('a run is aborted if Redis keeps its lock and forgets its key', async ({ expect }) => {
    await using lanes = queue('rolled-back');
    await lanes.edit(['a/0', 'a/1']);
    lanes.work({ during: untilAborted, leaseMs: 8000 });
    await expect.poll(() => lanes.started).toHaveLength(2);
    await lanes.client.hdel(`${lanes.ledger.base}running`, lanes.started[0]!.key);
    await expect.poll(() => lanes.started.map(({ lease }) => lease.lost)).toEqual([true, false]);
  });
});

test('G2: a worker waits for those of version 0.1.0 to go, and then runs what that version set aside', async ({
  expect,
}) => {
  await using lanes = queue('upgrade');
  const { client, ledger } = lanes;
  await ledger.heartbeat({ id: 'old', role: 'worker', version: 'old', detail: { running: 0, concurrency: 8 } });
  await client.zadd(`${ledger.base}offered`, Date.now(), 'a/aside');
  await lanes.edit(['a/other']);
  lanes.work();
  const heartbeat = () => client.hget(`${ledger.base}members`, 'worker w0');
  await expect.poll(heartbeat).not.toBeNull();
  await expect.poll(heartbeat).not.toBe(await heartbeat());
  expect(lanes.started).toEqual([]);
  await ledger.leave('worker', 'old');
  await expect.poll(() => lanes.started.map(({ key }) => key).toSorted()).toEqual(['a/aside', 'a/other']);
});

test('a full Redis gives out no key, as it could not record the run', async ({ expect, onTestFinished }) => {
  await using lanes = queue('full');
  await lanes.edit(['a/0']);
  const turn = await lock(lanes, 'j', 't');
  await lanes.client.config('SET', 'maxmemory', '1');
  onTestFinished(async () => {
    await lanes.client.config('SET', 'maxmemory', '0');
  });
  await expect(lanes.ledger.begin(turn(2))).rejects.toThrow(/OOM/);
});
