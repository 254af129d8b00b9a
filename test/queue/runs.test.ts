import { setTimeout } from 'node:timers/promises';
import { describe, test } from 'vitest';
import { LAYOUT } from '../../src/queue/keys.ts';
import { runScript } from '../../src/queue/scripts.ts';
import { ended } from '../support/by-hand.ts';
import { keysIn, untilAborted, useQueues } from '../support/queues.ts';

const open = useQueues();

const typesOf = ({ causes }) => causes.map(({ type }) => type).toSorted();
const dataOf = async ({ queue }, state) => (await queue.jobs.queue.getJobs([state])).map(({ data }) => data);

describe.concurrent('jobs', () => {
  test('each run belongs to a job that names its object, its cause and its result', async ({ expect }) => {
    await using site = open('labelled');
    const gate = Promise.withResolvers();
    site.work({ during: ({ key }) => (key === 'a/bad' ? { result: 'failed' } : gate.promise) });
    await site.edit(['a/good']);
    const run = { object: 'a/good', causes: ['edit'] };
    await expect.poll(() => dataOf(site, 'active')).toEqual([{ runs: [{ ...run, result: 'running' }] }]);
    gate.resolve({});
    await expect.poll(() => dataOf(site, 'completed')).toEqual([{ runs: [{ ...run, result: 'done' }] }]);
    await site.resync(['a/bad']);
    await expect
      .poll(() => site.queue.jobs.queue.getFailed())
      .toMatchObject([
        { failedReason: 'a/bad: Broken', stacktrace: [], data: { runs: [{ object: 'a/bad', causes: ['resync'] }] } },
      ]);
  });

  test('under a backlog a job carries several runs and lists them, and only the latest jobs are kept', async ({
    expect,
  }) => {
    await using site = open('few-jobs');
    // No more keys than there are jobs kept, because a worker that is short of CPU ends its jobs early.
    await site.resync(keysIn('a', 100));
    site.work();
    const listed = async (latest) =>
      (await site.queue.jobs.queue.getCompleted(0, latest - 1)).flatMap(({ data }) =>
        data.runs.map(({ object }) => object),
      );
    await expect.poll(async () => (await listed(100)).toSorted()).toEqual(keysIn('a', 100).toSorted());
    expect(await site.queue.jobs.queue.getCompletedCount()).toBeLessThan(100);
    for (const key of keysIn('b', 100)) {
      await site.edit([key]);
      await expect.poll(() => listed(10), { interval: 2 }).toContain(key);
    }
    expect(await site.queue.jobs.queue.getCompletedCount()).toBe(100);
  });

  test('slow keys fill every worker to its concurrency, and no further', async ({ expect }) => {
    await using site = open('filling');
    await site.edit(keysIn('a', 50));
    const workers = [1, 2, 3].map(() => site.work({ during: untilAborted }));
    await expect.poll(() => workers.map(({ consumer }) => consumer.running)).toEqual([7, 7, 7]);
    expect(await site.queue.inspect.status()).toMatchObject({ running: 21, waiting: 29 });
  });

  test('a job that was lost is made up for', async ({ expect }) => {
    await using site = open('lost-job');
    await site.edit(['a/1']);
    await expect.poll(() => site.queue.jobs.countWaiting()).toBe(1);
    await site.queue.jobs.queue.drain();
    site.work();
    await expect.poll(() => site.started).toHaveLength(1);
  });

  test('a worker that is stopping takes no further key', async ({ expect }) => {
    await using site = open('stopping', { concurrency: 1 });
    await site.edit(keysIn('a', 3));
    const worker = site.work({ during: untilAborted });
    await expect.poll(() => site.started).toHaveLength(1);
    await worker.stop();
    expect(await site.queue.inspect.status()).toMatchObject({ running: 0, waiting: 2 });
  });
});

describe.concurrent('operations', () => {
  test('one that is bad fails alone, and half a surrogate pair is not bad', async ({ expect }) => {
    await using site = open('bad-operation');
    const { queue } = site;
    const results = await Promise.allSettled([
      queue.request({ key: 'a/odd', cause: { type: 'event', by: 'half \ud83d and \\ud83d' } }),
      queue.request({ key: 'a/bad' } as any),
      queue.request({ key: 'a/good', cause: { type: 'manual' } }),
    ]);
    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(await queue.inspect.causesOf('a/odd')).toMatchObject([{ by: 'half \ufffd and \\ud83d' }]);
    expect(await queue.inspect.keysThatAre('waiting', 0)).toEqual(new Set(['a/odd', 'a/good']));
  });

  test('G16: large records are spread over several calls, and keep their order', async ({ expect }) => {
    await using site = open('large-records');
    const { queue, keys } = site;
    const owners = keysIn('a', 20);
    const children = Object.fromEntries(keysIn('ConfigMap/a', 3000).map((ref) => [ref, '1']));
    for (const key of owners) await queue.correct({ key, version: '1', children, outdated: [], run: 'rest' });
    const begins = await site.byHand();
    const operations = owners.flatMap((key) => ['record', JSON.stringify(key)]);
    expect(((await runScript(queue.redis, 'inspect', keys, operations)) as []).length).toBeLessThan(5);

    const records = await Promise.all(owners.map((key) => queue.inspect.recordOf(key)));
    expect(records.map(({ observed }) => observed.children.size)).toEqual(owners.map(() => 3000));
    const runs = await Promise.all(owners.map((key) => queue.begin(begins(1, key))));
    expect(runs.map((run) => run!.key)).toEqual(owners);
  });

  test('a start that is sent again does not strand the key whose reply was lost, or blame it', async ({ expect }) => {
    await using site = open('begin-twice');
    await site.edit(keysIn('a', 2));
    const wish = await site.byHand();
    await site.queue.begin(wish(1));
    expect(await site.queue.begin(wish(1))).toMatchObject({ key: 'a/0', interruptions: 0 });
    expect(await site.queue.inspect.status()).toMatchObject({ running: 1, waiting: 1 });
  });

  test('G1: an end that is sent again does not end the next run of the same key', async ({ expect }) => {
    await using site = open('finish-twice');
    await site.edit(['a/0']);
    const wish = await site.byHand();
    await site.queue.begin(wish(1));
    await site.edit(['a/0'], '2');
    await site.queue.finish(wish(1).id, 'a/0', ended(), wish(2));
    expect(await site.queue.finish(wish(1).id, 'a/0', ended(), wish(2))).toMatchObject({ key: 'a/0' });
  });
});

describe.concurrent('G2', () => {
  const lapsed = { leaseMs: -1, graceMs: 0 };
  /** Lets a worker's lease run out, and waits until its runs have been taken from it. */
  async function lapse(site, expect, worker) {
    await site.byHand(worker, lapsed);
    const running = () => site.queue.count('poke', 0).then(() => site.queue.inspect.status());
    await expect.poll(running).toMatchObject({ running: 0 });
  }

  test('a key whose lease has ended runs first, and its old holder records nothing', async ({ expect }) => {
    await using site = open('lapsed', { concurrency: 1 });
    await site.edit(keysIn('a', 20));
    const wish = await site.byHand();
    await site.queue.begin(wish(1));
    await lapse(site, expect, 'hand');
    expect(await site.queue.finish(wish(1).id, 'a/0', ended(), wish(2))).toBeUndefined();
    site.work();
    await expect.poll(() => site.started).toHaveLength(20);
    // The worker came back, so the object is not blamed.
    expect(site.started[0]).toMatchObject({ key: 'a/0', interruptions: 0, last: undefined });
    expect(typesOf(site.started[0]!)).toEqual(['interrupted']);
  });

  test('G1: a run that ends after its successor may have written after it, so the key runs again', async ({
    expect,
  }) => {
    await using site = open('late-end');
    const { queue } = site;
    await site.edit(['a/0']);
    const frozen = await site.byHand('frozen');
    await queue.begin(frozen(1));
    await lapse(site, expect, 'frozen');
    const successor = await site.byHand('successor');
    await queue.begin(successor(1));
    await queue.finish(successor(1).id, 'a/0', ended());
    await queue.finish(frozen(1).id, 'a/0', ended());
    expect(await queue.begin(successor(2))).toMatchObject({ key: 'a/0', interruptions: 0 });
  });

  test('G15: after a run has found its object gone, an older resync brings back no earlier reply', async ({
    expect,
  }) => {
    await using site = open('forgotten');
    const { queue } = site;
    const wish = await site.byHand();
    await queue.beginResync();
    await site.edit(['a/0']);
    await queue.begin(wish(1));
    const duringRun = queue.stamp;
    await queue.finish(wish(1).id, 'a/0', ended({ result: 'gone' }));
    // The gateway's watch lags, so it still has the object.
    await queue.correct({ key: 'a/0', version: '1', children: {}, outdated: [], run: 'rest' });
    expect((await queue.begin(wish(2)))!.freshAfter).toBeGreaterThan(duringRun);
  });

  test('a run is aborted if a failover has lost the record of its start', async ({ expect }) => {
    await using site = open('lost-start');
    await site.edit(['a/0', 'a/1']);
    site.work({ during: untilAborted });
    await expect.poll(() => site.started).toHaveLength(2);
    const runs = `${site.keys.base}runs:lost-start-w0`;
    const [job] = Object.entries<string>(await site.client.hgetall(runs)).find(([, run]) => run.includes('/0'))!;
    await site.client.hdel(runs, job);
    await expect
      .poll(() => Object.fromEntries(site.started.map(({ key, lease }) => [key, lease.lost])))
      .toEqual({ 'a/0': true, 'a/1': false });
  });

  test('a key runs again if a failover has lost the record of its end', async ({ expect }) => {
    await using site = open('lost-end');
    await site.edit(['a/0']);
    await site.queue.begin((await site.byHand('lost-end-w0'))(1));
    site.work();
    await expect.poll(() => site.started).toMatchObject([{ key: 'a/0', interruptions: 0 }]);
  });

  test('G1: a key runs again if a failover has lost a subscription that its run made', async ({ expect }) => {
    await using site = open('lost-topic');
    await site.edit(['a/0']);
    site.work({
      async during(item) {
        await item.subscribe('Secret/a/read');
        if (site.started.length === 1) await site.client.hdel(`${site.keys.base}object:a/0`, 'topic Secret/a/read');
      },
    });
    await expect.poll(() => site.started.map(typesOf)).toEqual([['edit'], ['interrupted']]);
  });

  test('G16: a suspect gets its turn on a worker that a backlog keeps full', async ({ expect }) => {
    await using site = open('starved', { concurrency: 2 });
    await site.edit(['a/suspect']);
    for (const worker of ['first', 'second']) {
      await site.queue.begin((await site.byHand(worker))(1));
      await lapse(site, expect, worker);
    }
    await site.edit(keysIn('a', 4));
    site.work({ during: () => setTimeout(200, { again: { type: 'manual' } }) });
    await expect.poll(() => site.place('a/suspect')).toBeGreaterThan(-1);
  });

  test('G16: after two crashes suspects run apart, and the third names the culprit and clears the rest', async ({
    expect,
  }) => {
    await using site = open('suspects');
    const { queue } = site;
    const keys = keysIn('a', 5);
    await site.edit(keys);
    const beginAll = async (worker) => {
      const wish = await site.byHand(worker);
      return Promise.all(keys.map((key) => queue.begin(wish(1, key))));
    };
    for (const worker of ['first', 'second']) {
      expect(await beginAll(worker)).not.toContain(undefined);
      await lapse(site, expect, worker);
    }
    expect(await beginAll('third')).toEqual(keys.map(() => undefined));
    const { key: culprit } = (await queue.begin({ ...(await site.byHand('third'))(1), suspect: true }))!;
    await lapse(site, expect, 'third');
    const runs = await beginAll('fourth');
    expect(runs.map((run) => run!.key).toSorted()).toEqual(keys);
    expect(runs.filter((run) => run!.isCulprit)).toMatchObject([{ key: culprit, interruptions: 3 }]);
  });

  test('G16: suspects that have run apart for minutes with no crash are all cleared', async ({ expect }) => {
    await using site = open('no-culprit');
    const { queue, client, keys } = site;
    const names = keysIn('a', 5);
    await site.edit(names);
    for (const worker of ['first', 'second']) {
      const wish = await site.byHand(worker);
      await Promise.all(names.map((key) => queue.begin(wish(1, key))));
      await lapse(site, expect, worker);
    }
    const wish = await site.byHand('third');
    const runApart = async (sequence) => {
      expect(await queue.begin(wish(sequence, 'ordinary'))).toBeUndefined();
      const { key } = (await queue.begin({ ...wish(sequence), suspect: true }))!;
      await client.hincrby(`${keys.base}running`, key, -180_000);
      await queue.finish(wish(sequence).id, key, ended());
    };
    await runApart(1);
    await runApart(2);
    const rest = await Promise.all(names.slice(2).map((key) => queue.begin(wish(1, key))));
    expect(new Set(rest.map((run) => run?.key))).toEqual(new Set(names.slice(2)));
  });

  test('a worker waits for those of another layout to go, and says so', async ({ expect }) => {
    await using site = open('layouts');
    await site.client.set(site.keys.layout, LAYOUT + 1, 'PX', 600_000);
    await site.edit(['a/0']);
    site.work();
    await expect.poll(() => site.logs.join()).toContain(`layout ${LAYOUT + 1} of the queue are still there`);
    expect(await site.queue.begin((await site.byHand())(1))).toBeUndefined();
    expect(site.started).toEqual([]);
    await site.client.del(site.keys.layout);
    await expect.poll(() => site.started).toHaveLength(1);
    expect(await site.client.get(site.keys.layout)).toBe(`${LAYOUT}`);
  });
});

test('a full Redis gives out no key, as it could not record the run, and leases hold', async ({
  expect,
  onTestFinished,
}) => {
  await using site = open('full');
  await site.edit(['a/0']);
  const wish = await site.byHand();
  await site.client.config('SET', 'maxmemory', '1');
  onTestFinished(() => site.client.config('SET', 'maxmemory', '0'));
  await expect(site.queue.begin(wish(2))).rejects.toThrow(/OOM/);
  await site.byHand('another').catch(() => undefined);
  expect(await site.client.hexists(`${site.keys.base}leases`, 'another')).toBe(1);
});
