import { Event, Node, Pod, PodDisruptionBudget, ServiceAccount, timestamp } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { afterAll, expect, test } from 'vitest';
import nodeDrain, { AUTO_DRAIN } from '../../examples/node-drain.ts';

const cluster = await startCluster({ controllers: nodeDrain });
afterAll(() => cluster.stop());
await cluster.run();
cluster.kubelet();
const namespace = await cluster.namespace();
// The API server refuses pods until then.
await cluster.waitFor(ServiceAccount, { name: 'default', namespace });

const report = (name: string, status: string) =>
  cluster.patchStatus(
    Node,
    { name },
    { conditions: [{ type: 'Ready', status, lastTransitionTime: timestamp(cluster.now()) }] },
  );
const isCordoned = async (name: string) => (await cluster.get(Node, { name }))?.spec?.unschedulable ?? false;

async function addNode(name: string, { labels = { [AUTO_DRAIN]: 'true' } as Record<string, string>, spec = {} } = {}) {
  await cluster.create(Node, { metadata: { name, labels }, spec });
  await report(name, 'True');
}

/** An owner of a kind that the cluster lacks is never looked for, so the garbage collector leaves the pod alone. */
async function addPod(name: string, nodeName: string, { owner = 'Fleet', labels = {} } = {}) {
  const reference = { apiVersion: 'example.com/v1', kind: owner, name, uid: name, controller: true };
  const metadata = { name, namespace, labels, ownerReferences: owner ? [reference] : [] };
  await cluster.create(Pod, { metadata, spec: { nodeName, containers: [{ name: 'main', image: 'app' }] } });
  await cluster.waitFor(Pod, metadata, ({ status }) => status?.phase === 'Running');
}

async function podsOn(node: string) {
  const pods = await cluster.list(Pod, { fields: { 'spec.nodeName': node } });
  return pods.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
}

test('a node is drained after ten unready minutes, within its budgets, and uncordoned when it recovers', async () => {
  await Promise.all([addNode('sick'), addNode('well')]);
  const labels = { app: 'db' };
  await Promise.all([
    addPod('agent', 'sick', { owner: 'DaemonSet' }),
    addPod('bare', 'sick', { owner: '' }),
    addPod('db-0', 'sick', { labels }),
    addPod('db-1', 'sick', { labels }),
    addPod('web', 'sick'),
  ]);
  const budget = await cluster.create(PodDisruptionBudget, {
    metadata: { name: 'db', namespace },
    spec: { minAvailable: 1, selector: { matchLabels: labels } },
  });
  const allowsOne = () =>
    cluster.waitFor(PodDisruptionBudget, budget, ({ status }) => status?.disruptionsAllowed === 1);
  await allowsOne();

  await report('sick', 'Unknown');
  await cluster.advance('9m');
  expect(await isCordoned('sick')).toBe(false);
  expect(await podsOn('sick')).toHaveLength(5);

  await cluster.advance('3m');
  expect(await isCordoned('sick')).toBe(true);
  expect(await podsOn('sick')).toEqual(['agent', 'bare', 'db-1']);

  await addPod('db-2', 'well', { labels });
  await allowsOne();
  await cluster.advance('30s');
  expect(await podsOn('sick')).toEqual(['agent', 'bare']);
  expect(await podsOn('well')).toEqual(['db-2']);
  await cluster.assertQuiet(Node, { name: 'sick' });

  await report('sick', 'True');
  await cluster.waitFor(Node, { name: 'sick' }, ({ spec }) => !spec?.unschedulable);
});

test('a pod that cannot be evicted is reported, and does not hold up the others', async () => {
  await addNode('stuck');
  const labels = { app: 'twice' };
  await Promise.all([addPod('a-twice', 'stuck', { labels }), addPod('b-plain', 'stuck')]);
  // The API server answers 500 for a pod that has two budgets.
  const spec = { maxUnavailable: 1, selector: { matchLabels: labels } };
  for (const name of ['one', 'two']) await cluster.create(PodDisruptionBudget, { metadata: { name, namespace }, spec });
  await report('stuck', 'False');
  await cluster.advance('11m');
  expect(await podsOn('stuck')).toEqual(['a-twice']);
  const events = () => cluster.list(Event, { fields: { 'involvedObject.name': 'stuck' } });
  await expect.poll(async () => (await events()).map(({ message }) => message).join()).toContain('a-twice (500)');
  // Its retries would slow the later tests' moves of the clock.
  await cluster.delete(Node, { name: 'stuck' });
});

test('a node that recovers in time starts its ten minutes anew', async () => {
  await addNode('flapping');
  for (const status of ['False', 'True', 'False']) {
    await report('flapping', status);
    await cluster.advance('8m');
  }
  expect(await isCordoned('flapping')).toBe(false);
  await cluster.advance('3m');
  expect(await isCordoned('flapping')).toBe(true);
});

test("a node without the label is left alone, and so is somebody else's cordon", async () => {
  await Promise.all([addNode('plain', { labels: {} }), addNode('serviced', { spec: { unschedulable: true } })]);
  await Promise.all([addPod('stays', 'plain'), addPod('goes', 'serviced')]);
  await Promise.all([report('plain', 'False'), report('serviced', 'False')]);
  await cluster.advance('1d');
  expect([await isCordoned('plain'), await podsOn('plain'), await podsOn('serviced')]).toEqual([false, ['stays'], []]);

  await report('serviced', 'True');
  await cluster.advance('1m');
  expect(await isCordoned('serviced')).toBe(true);
});
