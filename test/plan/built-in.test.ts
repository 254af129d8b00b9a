import { NetworkPolicy } from 'evenkeel';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { builtins } from '../../src/cli/builtins.ts';
import { CDI } from '../../src/controllers/cdi/resource.ts';
import { Designate, Zone } from '../../src/controllers/designate/resources.ts';
import { DSCInitialization } from '../../src/controllers/dsci/resource.ts';
import { OpenStackControlPlane } from '../../src/controllers/openstack/control-plane/resource.ts';
import type { PrepareDemo } from '../../src/testing/demo/demo.ts';
import { demos } from '../../src/cli/demos.ts';
import { simulatedDemo, startDemoCloud } from '../../src/controllers/designate/demo/index.ts';
import { planText } from '../../src/cli/plan/print.ts';
import { startDemo } from '../support/demo.ts';
import { comparable, difference, planFor, predicted, snapshot, versionsIn } from './prediction.ts';

const modules = await Promise.all(Object.values(builtins).map((load) => load()));
const controllers = modules.flatMap((module) => module.default);
const cloud = await startDemoCloud();
const inDefault = (name: string) => ({ name, namespace: 'default' });
const serials = () =>
  Object.fromEntries(cloud.zones.list(cloud.projectId).map(({ name, serial, ttl }) => [name, { serial, ttl }]));

let stage: Awaited<ReturnType<typeof startDemo>>;
beforeAll(async () => {
  const loaders = { ...demos, designate: async () => ({ default: () => simulatedDemo(cloud) }) };
  const loaded: { default: PrepareDemo }[] = await Promise.all(Object.values(loaders).map((load) => load()));
  stage = await startDemo(
    loaded.map((module) => module.default),
    { controllers },
  );
});
afterAll(() => Promise.all([stage?.stop(), cloud.stop()]));

/** Waits until no object's version moves between two looks. */
async function stillSnapshot() {
  let latest = await snapshot(stage.cluster);
  const movesOn = async () => {
    const earlier = versionsIn(latest);
    latest = await snapshot(stage.cluster);
    return JSON.stringify(earlier) !== JSON.stringify(versionsIn(latest));
  };
  await expect.poll(movesOn, { timeout: 100_000 }).toBe(false);
  return latest;
}

async function idle() {
  for (const { controller } of stage.engine.controllers) await stage.cluster.idle(controller.resource);
}

test('settled, the samples need no change', async () => {
  const { cluster, engine, settings } = stage;
  // The declared Zone's zone is counted only by the poll that follows its creation.
  await cluster.runNow(Designate, inDefault('openstack'));
  await idle();
  await stillSnapshot();
  // The gateway stays, for the webhooks.
  await engine.worker!.stop(10_000);
  const plan = await planFor(cluster, controllers, settings);
  expect(await planText(plan)).toMatch(/Ran \d+ objects: no changes\./);
  expect(plan.runs.map(({ ref }) => ref.split('.')[0])).toEqual(
    expect.arrayContaining(['CDI', 'Designate', 'Zone', 'DSCInitialization', 'OpenStackControlPlane']),
  );
});

test('edited, the plan changes nothing, and is what the real runs then do', { timeout: 240_000 }, async () => {
  const { cluster, settings } = stage;
  const templates = { rabbitmq: { replicas: 5 }, 'rabbitmq-cell1': null };
  await cluster.patch(OpenStackControlPlane, inDefault('openstack'), { spec: { rabbitmq: { templates } } });
  await cluster.patch(CDI, { name: 'cdi' }, { spec: { imagePullPolicy: 'Always' } });
  const trustedCABundle = { managementState: 'Managed', customCABundle: cloud.ca };
  await cluster.patch(DSCInitialization, { name: 'default-dsci' }, { spec: { trustedCABundle } });
  await cluster.delete(NetworkPolicy, { name: 'opendatahub', namespace: 'opendatahub' });
  await cluster.patch(Zone, inDefault('shop'), { spec: { ttl: 60 } });
  cloud.zones.seed(cloud.projectId, { name: 'new.example.', email: 'a@example.com' });

  const [before, serialsBefore] = [await stillSnapshot(), serials()];
  const plan = await planFor(cluster, controllers, settings);
  expect(versionsIn(await snapshot(cluster))).toEqual(versionsIn(before));
  expect(serials()).toEqual(serialsBefore);
  expect(plan.runs.flatMap(({ failure }) => failure ?? [])).toEqual([]);
  expect(plan.runs.flatMap(({ effects }) => effects)).toEqual(['update zone shop.example.']);
  const changing = plan.runs.filter(({ ref, changes }) => changes.some((change) => change.ref !== ref));
  expect(changing.map(({ ref }) => ref.split('.')[0])).toEqual(
    expect.arrayContaining(['CDI', 'Designate', 'DSCInitialization', 'OpenStackControlPlane']),
  );

  await cluster.run({ roles: ['worker'], env: settings, kubeconfig: cluster.controlPlane.kubeconfig });
  await cluster.runNow(Designate, inDefault('openstack'));
  await idle();
  // Later runs, and other operators, go on writing status.
  const lessStatus = (content: unknown) => content && { ...comparable(content), status: undefined };
  // The one further change is cert-manager's, in answer to a Certificate that the plan has.
  const { 'Secret/default/cert-rabbitmq-svc': _reissued, ...real } = difference(
    before,
    await stillSnapshot(),
    lessStatus,
  );
  expect(predicted(plan, lessStatus)).toEqual(real);
  expect(serials()).toEqual({ ...serialsBefore, 'shop.example.': { serial: expect.any(Number), ttl: 60 } });
});
