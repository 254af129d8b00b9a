import { join } from 'node:path';
import { ConfigMap, Event, findCondition } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { expect, onTestFinished, test } from 'vitest';
import { entriesOf, probeModule, runsIn } from '../support/journal.ts';
import controller, { Probe } from '../support/probe.ts';
import { releasedBuild } from '../support/released-build.ts';

test('objects and children that the last release stored are carried on', async () => {
  const release = await releasedBuild();
  const cluster = await startCluster({ controllers: controller });
  onTestFinished(() => cluster.stop());
  const JOURNAL = join(cluster.controlPlane.directory, 'journal');
  const [namespace, copyTo] = [await cluster.namespace(), await cluster.namespace()];
  const names = ['edited', 'deleted', 'orphaned', 'deleted-between', 'orphaned-between'];
  const near = (name: string) => ({ name, namespace });
  const far = (name: string) => ({ name, namespace: copyTo });
  const uidOf = async (name) => (await cluster.get(ConfigMap, name))?.metadata.uid;
  const uids = () => Promise.all(names.slice(0, 3).flatMap((name) => [uidOf(near(name)), uidOf(far(name))]));

  {
    await using old = release.spawn(cluster, 'run', ['test/support/probe.ts']);
    await old.ready();
    const spec = { value: 'old', copyTo, finalized: true };
    for (const name of names) await cluster.ready(Probe, await cluster.create(Probe, { metadata: near(name), spec }));
    await old.stop();
  }
  const stored = await uids();
  const { labels, annotations } = (await cluster.get(ConfigMap, far('deleted')))!.metadata;
  await cluster.create(ConfigMap, { metadata: { ...far('copy'), labels, annotations } });
  await cluster.delete(Probe, near('deleted-between'));
  await cluster.delete(Probe, near('orphaned-between'), 'Orphan');
  await cluster.waitFor(Probe, near('orphaned-between'), ({ metadata }) => !metadata.finalizers!.includes('orphan'));

  await cluster.spawn('run', [probeModule], { JOURNAL }).ready();
  await expect.poll(() => new Set(runsIn(JOURNAL).flatMap(({ key, end }) => (end ? key : []))).size).toBe(3);
  for (const name of names.slice(0, 3)) await cluster.assertQuiet(Probe, near(name));
  expect(await uids()).toEqual(stored);

  const edited = await cluster.ready(Probe, await cluster.patch(Probe, near('edited'), { spec: { value: 'new' } }));
  expect(edited.status!.conditions).toEqual([findCondition(edited, 'Ready')]);
  for (const at of [near, far]) expect((await cluster.get(ConfigMap, at('edited')))!.data!.value).toBe('new');

  await cluster.delete(Probe, near('deleted'));
  await cluster.delete(Probe, near('orphaned'), 'Orphan');
  for (const name of names.slice(1)) await cluster.gone(Probe, near(name));
  const finalized = entriesOf(JOURNAL).flatMap(({ event, key }) => (event === 'finalized' ? key : []));
  expect(new Set(finalized)).toEqual(new Set(names.slice(1).map((name) => `${namespace}/${name}`)));

  // The two deletes between the builds look the same, so both keep their children.
  const left = await cluster.list(ConfigMap, { namespace: copyTo, labels: { 'evenkeel.dev/owner-uid': true } });
  expect(left.map(({ metadata }) => metadata.name)).toEqual([
    'copy',
    'deleted-between',
    'edited',
    'orphaned',
    'orphaned-between',
  ]);
  // A run sends its Events after it has let its object go.
  const events = async () =>
    (await cluster.list(Event, { namespace })).map(({ reason, involvedObject }) => `${reason} ${involvedObject.name}`);
  await expect.poll(events).toEqual(['ChildrenKept deleted-between', 'ChildrenKept orphaned-between']);
});
