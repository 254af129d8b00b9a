import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelTokens, listTopic } from '../../src/queue/topics.ts';
import { byHand, ended, subscribeAll } from '../support/by-hand.ts';
import { keysIn, useQueues } from '../support/queues.ts';

const open = useQueues();

const changeOf = (name, version, labels, namespace = 'a') => ({
  ref: `ConfigMap/${namespace}/${name}`,
  version: `${version}`,
  selectable: { kind: 'ConfigMap', namespace, labels: [labelTokens(labels)] },
});

test('a change wakes exactly the lists whose namespace and selector cover it', async () => {
  const name = fc.constantFrom('w', 'x', 'y', 'z');
  const selector = fc.dictionary(name, fc.constantFrom<string | boolean>('1', '2', true), { maxKeys: 3 });
  const lists = fc.array(fc.tuple(fc.constantFrom('a', 'b', undefined), selector), { minLength: 1, maxLength: 12 });
  let count = 0;
  const property = fc.asyncProperty(lists, fc.dictionary(name, fc.constantFrom('1', '2')), async (readers, labels) => {
    const site = open(`selectors-${count++}`);
    await subscribeAll(
      site.queue,
      readers.map(([namespace, terms], index) => [`a/${index}`, listTopic('ConfigMap', namespace, terms)]),
    );
    await site.queue.change(changeOf('changed', 1, labels));
    const covered = readers.flatMap(([namespace = 'a', terms], index) =>
      namespace === 'a' &&
      Object.entries(terms).every(([key, value]) => labels[key] && [true, labels[key]].includes(value))
        ? `a/${index}`
        : [],
    );
    expect(await site.queue.inspect.keysThatAre('waiting', 0)).toEqual(new Set(covered));
  });
  await fc.assert(property, { seed: 7, numRuns: 60 });
});

test('G16: the work of a burst grows with its changes plus their readers, and not with their product', async () => {
  const site = open('burst');
  const { queue, client } = site;
  const readers = keysIn('a', 3000);
  await subscribeAll(
    site.queue,
    readers.map((key) => [key, listTopic('ConfigMap', 'a', { pool: 'yes' })]),
  );
  const commands = async () => Number(/total_commands_processed:(\d+)/.exec(await client.info('stats'))![1]);
  const before = await commands();
  await queue.change(changeOf('first', 1, { pool: 'yes' }));
  expect((await commands()) - before).toBeLessThan(3 * readers.length);
  for (let version = 2; version <= 400; version++)
    await queue.change(changeOf(version % 200, version, { pool: 'yes' }));
  await expect.poll(() => queue.inspect.status()).toMatchObject({ waiting: readers.length });
  expect((await commands()) - before).toBeLessThan(40 * (readers.length + 400));
});

test('G1: a reader that was woken listens again from the start of its run, and learns of changes in between', async () => {
  const site = open('again');
  const { queue } = site;
  const topic = listTopic('ConfigMap', 'a', {});
  const wish = await subscribeAll(site.queue, [['a/reader', topic]]);
  await queue.change(changeOf('one', 1, {}));
  const between = queue.stamp;
  await queue.change(changeOf('two', 2, {}));
  expect((await queue.begin(wish(1)))!.freshAfter).toBeGreaterThan(between);
  await queue.change(changeOf('three', 3, {}));
  expect(await queue.finish(wish(1).id, 'a/reader', ended(), wish(2))).toMatchObject({
    causes: [{ ref: 'ConfigMap/a/three' }],
  });
});

test('a change that waits out a fight does not hide the next change under its topic', async () => {
  const { queue, edit } = open('held');
  const wish = await subscribeAll(queue, [['a/reader', listTopic('ConfigMap', 'a', {})]]);
  await edit(['a/reader']);
  await queue.begin(wish(1));
  const hold = { refs: ['ConfigMap/a/fought'], siblings: false, forMs: 600_000 };
  await queue.finish(wish(1).id, 'a/reader', ended({ hold }));
  await queue.change(changeOf('fought', 1, {}));
  expect((await queue.inspect.stateOf('a/reader')).queued).toBeFalsy();
  await queue.change(changeOf('other', 2, {}));
  expect((await queue.inspect.stateOf('a/reader')).queued).toBeTruthy();
});

test('a fight over too many objects to name holds their kind', async () => {
  const { queue, edit } = open('held-kind');
  const wish = await byHand(queue);
  await edit(['a/owner']);
  await queue.begin(wish(1));
  await queue.finish(wish(1).id, 'a/owner', ended({ hold: { refs: ['ConfigMap'], siblings: false, forMs: 600_000 } }));
  await queue.change({ ref: 'ConfigMap/a/fought', version: '2', owner: 'a/owner' });
  expect((await queue.inspect.stateOf('a/owner')).queued).toBeFalsy();
  await queue.change({ ref: 'Secret/a/other', version: '3', owner: 'a/owner' });
  expect((await queue.inspect.stateOf('a/owner')).queued).toBeTruthy();
});

test('G1: a change wakes its readers after the clock of Redis has been set back', async () => {
  const { queue, client, keys } = open('set-back');
  const topic = listTopic('ConfigMap', 'a', {});
  await subscribeAll(queue, [['a/reader', topic]]);
  // What it has stored so far now lies an hour ahead.
  await client.zincrby(`${keys.base}readers:${topic}`, 3_600_000_000, 'a/reader');
  await client.hincrby(`${keys.base}control`, 'updatedAt', 3_600_000);
  await queue.change(changeOf('one', 1, {}));
  expect((await queue.inspect.stateOf('a/reader')).queued).toBeTruthy();
});
