// On a cluster with no OpenShift or OLM API.
import { ConfigMap, controllerReference, findCondition, Namespace, NetworkPolicy, RoleBinding } from 'evenkeel';
import { expect, test } from 'vitest';
import { DSCInitialization } from '../../../src/controllers/dsci/index.ts';
import { ownersOf, statesOf, verdictOf, type World } from './world.ts';

const COMMON = 'odh-common-config';
const MONITORED = { 'openshift.io/cluster-monitoring': 'true' };
const GENERATED = { 'opendatahub.io/generated-namespace': 'true', 'pod-security.kubernetes.io/enforce': 'baseline' };

export function plainScenarios(world: World) {
  const { versions, samples } = world.flavour;
  const baseline = (app: string) =>
    Promise.all([
      world.get(NetworkPolicy, app, app),
      world.get(ConfigMap, COMMON, app),
      world.get(RoleBinding, app, app),
    ]);
  async function labelsOf(namespace: string) {
    const { 'kubernetes.io/metadata.name': _name, ...labels } = (await world.get(Namespace, namespace)).metadata.labels;
    return labels;
  }
  async function applyUnchanged(sample: any) {
    const { stderr } = await world.cluster.controlPlane.kubectl(['create', '-f', '-'], JSON.stringify(sample));
    expect(stderr).toBe('');
    world.name = sample.metadata.name;
    return world.phase('Ready');
  }

  if (versions.includes('v1alpha1')) {
    test('the v1alpha1 sample gets its namespace and three owned objects, and then nothing is written', async () => {
      await world.run();
      const dsci = await applyUnchanged(samples.v1alpha1);
      const app = dsci.spec.applicationsNamespace;
      expect(statesOf(dsci)).toBe('True True False False True');
      expect(dsci.status!.conditions).toHaveLength(5);
      expect(verdictOf(dsci)).toMatchObject({ reason: 'ReconcileCompleted', lastHeartbeatTime: expect.any(String) });
      expect(await labelsOf(app)).toEqual(GENERATED);
      expect(ownersOf(await world.get(Namespace, app))).toEqual([]);

      const [policy, config, binding] = await baseline(app);
      expect([policy, config, binding].map(ownersOf)).toEqual([[world.name], [world.name], [world.name]]);
      expect(policy.spec.ingress[0].from.map((peer: any) => peer.namespaceSelector.matchLabels)).toEqual([
        { 'opendatahub.io/generated-namespace': 'true' },
        { 'opendatahub.io/application-namespace': 'true' },
        { 'network.openshift.io/policy-group': 'ingress' },
        { 'kubernetes.io/metadata.name': 'openshift-host-network' },
        { 'kubernetes.io/metadata.name': 'openshift-monitoring' },
        { 'kubernetes.io/metadata.name': 'openshift-cluster-observability-operator' },
        { 'kubernetes.io/metadata.name': app },
      ]);
      expect(config.data).toEqual({ namespace: app });
      expect(binding).toMatchObject({
        roleRef: { kind: 'ClusterRole', name: 'system:openshift:scc:anyuid' },
        subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: app }],
      });
      await world.assertQuiet();
      const minutesLeft = async () => ((await world.cluster.timer(DSCInitialization, world))! - Date.now()) / 60_000;
      await expect.poll(minutesLeft).toBeCloseTo(10, 0);
    });
  }

  test('equivalent resources of each version give the same objects', async () => {
    await world.run({ DSCI_NETWORK_POLICY: 'open' });
    for (const version of versions) {
      const [name, app, mon] = [world.name, world.app, world.mon].map((prefix) => `${prefix}-${version}`) as [
        string,
        string,
        string,
      ];
      await world.create({ app, mon }, { name }, version);
      await world.phase('Ready', '', name);
      const [policy, config, binding] = await baseline(app);
      expect([await labelsOf(app), await labelsOf(mon), policy.spec, config.data, binding.subjects]).toEqual([
        GENERATED,
        { ...GENERATED, ...MONITORED },
        { podSelector: {}, policyTypes: ['Ingress'], ingress: [{}] },
        { namespace: app },
        [{ kind: 'ServiceAccount', name: 'default', namespace: app }],
      ]);
      await world.clear();
    }
  });

  if (versions.includes('v2')) {
    test('the v2 sample is Ready with its CA bundle, and a field that is not acted on is named', async () => {
      await world.run();
      const dsci = await applyUnchanged(samples.v2);
      expect(findCondition(dsci, 'UnsupportedFields')).toBeUndefined();
      const bundle = { name: 'odh-trusted-ca-bundle', namespace: dsci.spec.applicationsNamespace };
      await world.cluster.waitFor(ConfigMap, bundle);

      const spec = { trustedCABundle: null, monitoring: { traces: { storage: { backend: 'pv' } } } };
      await world.cluster.patch(DSCInitialization, dsci, { spec });
      await expect
        .poll(async () => findCondition(await world.get(DSCInitialization, dsci.metadata.name), 'UnsupportedFields'))
        .toMatchObject({ status: 'True', message: 'Stored but not acted on: monitoring.traces' });
      await world.cluster.gone(ConfigMap, bundle);
      await world.cluster.patch(DSCInitialization, dsci, { spec: { monitoring: { traces: null } } });
      await world.cluster.waitFor(DSCInitialization, dsci, (now) => !findCondition(now, 'UnsupportedFields'));
    });
  }

  test('a namespace that serves both purposes has the monitoring label after the first pass', async () => {
    await world.run();
    await world.create({ mon: world.app });
    await world.phase('Ready');
    expect(await labelsOf(world.app)).toEqual({ ...GENERATED, ...MONITORED });
    // One entry, so the label came with the creation.
    const { managedFields } = (await world.get(Namespace, world.app)).metadata;
    expect(managedFields.map(({ operation }: any) => operation)).toEqual(['Apply']);
  });

  test('existing namespaces keep their labels, and the monitoring label is added and restored', async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    for (const name of [world.app, world.mon]) await world.cluster.create(Namespace, { metadata: { name, labels } });
    await world.run();
    await world.create({ mon: world.mon });
    await world.phase('Ready');
    expect([await labelsOf(world.app), await labelsOf(world.mon)]).toEqual([labels, { ...labels, ...MONITORED }]);

    await world.assertQuiet();
    await world.cluster.patch(
      Namespace,
      { name: world.mon },
      { metadata: { labels: { 'openshift.io/cluster-monitoring': null } } },
    );
    await expect.poll(() => labelsOf(world.mon)).toEqual({ ...labels, ...MONITORED });
  });

  test('a terminating namespace is a wait', async () => {
    const metadata = { name: world.app, finalizers: ['example.com/hold'] };
    await world.cluster.delete(Namespace, await world.cluster.create(Namespace, { metadata }));
    await world.run();
    await world.create();
    const dsci = await world.phase('Progressing', `Namespace ${world.app}`);
    expect([verdictOf(dsci).reason, statesOf(dsci)]).toEqual([
      'WaitingForDependency',
      'Unknown False True False Unknown',
    ]);
  });

  test('the namespace outlasts a restart; a second resource is ignored, then takes over', async () => {
    const { cluster } = world;
    const [app, second] = ['mine', `${world.name}-second`];
    await world.run();
    await world.create({ app });
    await world.phase('Ready');
    await world.run();
    await world.pass();

    await world.create({}, { name: second });
    const ignored = await world.phase('Ignored', '', second);
    expect(verdictOf(ignored)).toMatchObject({
      reason: 'DuplicateInstance',
      message: expect.stringMatching(`${world.name}$`),
    });
    expect(statesOf(ignored)).toBe('False False False True Unknown');
    await cluster.delete(ConfigMap, { name: COMMON, namespace: app });
    expect(ownersOf(await cluster.waitFor(ConfigMap, { name: COMMON, namespace: app }))).toEqual([world.name]);
    expect((await world.phase('Ready')).spec.applicationsNamespace).toBe('mine');
    expect([await world.get(Namespace, world.app), await world.warnings(second)]).toEqual([undefined, []]);

    await cluster.delete(DSCInitialization, world);
    await world.phase('Ready', '', second);
    expect((await baseline(world.app)).map(ownersOf)).toEqual([[second], [second], [second]]);
  });

  test('a successor takes over the objects of a deleted resource without an error', async () => {
    const second = `${world.name}-second`;
    await world.run();
    await world.create();
    await world.phase('Ready');
    await world.create({}, { name: second });
    await world.phase('Ignored', '', second);
    await world.cluster.delete(DSCInitialization, world);
    const owners = async () => (await baseline(world.app)).map((object) => object && ownersOf(object));
    await expect.poll(owners).toEqual([[second], [second], [second]]);
    expect(await world.warnings(second)).toEqual([]);
  });

  test('drift is repaired on its event, and what others added stays', async () => {
    const { cluster, app } = world;
    const named = { name: app, namespace: app };
    await world.run();
    await world.create();
    await world.phase('Ready');
    await world.assertQuiet();
    const [policy, , binding] = await baseline(app);

    const config = await cluster.patch(
      ConfigMap,
      { name: COMMON, namespace: app },
      { data: { namespace: 'x', more: 'y' } },
    );
    expect((await cluster.waitFor(ConfigMap, config, ({ data }) => data!.namespace === app)).data!.more).toBe('y');

    const spec = { podSelector: { matchLabels: { a: 'b' } }, ingress: [], egress: [{}], policyTypes: ['Egress'] };
    await cluster.patch(NetworkPolicy, named, { metadata: { labels: { team: 'blue' } }, spec });
    await expect.poll(async () => (await cluster.get(NetworkPolicy, named))!.spec).toEqual(policy.spec);
    expect((await cluster.get(NetworkPolicy, named))!.metadata.labels).toEqual({ team: 'blue' });

    const subjects = async () => (await cluster.get(RoleBinding, named))?.subjects;
    await cluster.delete(RoleBinding, named);
    await expect.poll(subjects).toEqual(binding.subjects);
    const extra = { kind: 'ServiceAccount', name: 'notebooks', namespace: app };
    await cluster.patch(RoleBinding, named, { subjects: [extra] });
    await expect.poll(subjects).toEqual([extra, ...binding.subjects]);
    await world.assertQuiet();
  });

  test("a user's objects with the baseline's names are named, left alone, and outlive the resource", async () => {
    const { cluster, app } = world;
    const metadata = { name: app, namespace: app };
    await cluster.create(Namespace, { metadata: { name: app } });
    const egress = [{ to: [{ ipBlock: { cidr: '10.0.0.0/8' } }] }];
    await cluster.create(NetworkPolicy, { metadata, spec: { podSelector: {}, policyTypes: ['Egress'], egress } });
    await cluster.create(ConfigMap, {
      metadata: { name: COMMON, namespace: app },
      data: { namespace: app, mine: 'yes' },
    });
    const roleRef = { apiGroup: RoleBinding.group, kind: 'ClusterRole', name: 'system:openshift:scc:anyuid' };
    await cluster.create(RoleBinding, { metadata, roleRef, subjects: [{ kind: 'ServiceAccount', name: 'trainer' }] });
    const theirs = await baseline(app);

    await world.run();
    await world.create();
    const dsci = await world.phase('Ready');
    expect(await baseline(app)).toEqual(theirs);
    const { status, message } = findCondition<any>(dsci, 'ForeignObjects');
    expect(status).toBe('True');
    expect(message).toContain(`ConfigMap ${app}/${COMMON}, NetworkPolicy ${app}/${app}, RoleBinding ${app}/${app}`);
    await world.assertQuiet();
    expect(await world.warnings()).toEqual([`NotOwned ${message}`]);

    // Once the user's object has gone, the controller makes its own.
    await cluster.delete(RoleBinding, metadata);
    expect(ownersOf(await cluster.waitFor(RoleBinding, metadata))).toEqual([world.name]);
    await cluster.waitFor(
      DSCInitialization,
      dsci,
      (now) => !findCondition<any>(now, 'ForeignObjects').message.includes('RoleBinding'),
    );
    await cluster.delete(DSCInitialization, dsci);
    await cluster.gone(RoleBinding, metadata);
    expect(await baseline(app)).toEqual([theirs[0], theirs[1], undefined]);
  });

  test("upstream's baseline is taken over in place, with the ConfigMap that it leaves without an owner", async () => {
    const { cluster, app } = world;
    await cluster.create(Namespace, { metadata: { name: app } });
    const metadata = { name: app, namespace: app, ownerReferences: [controllerReference(await world.create())] };
    await cluster.create(NetworkPolicy, {
      metadata,
      spec: { podSelector: {}, policyTypes: ['Ingress'], ingress: [{}] },
    });
    await cluster.create(ConfigMap, { metadata: { name: COMMON, namespace: app }, data: { namespace: app } });
    const roleRef = { apiGroup: RoleBinding.group, kind: 'ClusterRole', name: 'system:openshift:scc:anyuid' };
    await cluster.create(RoleBinding, { metadata, roleRef });
    const before = await baseline(app);

    await world.run();
    expect(findCondition(await world.phase('Ready'), 'ForeignObjects')).toBeUndefined();
    const after = await baseline(app);
    expect(after.map((object) => [object.metadata.uid, ownersOf(object)])).toEqual(
      before.map((object) => [object.metadata.uid, [world.name]]),
    );
    expect([after[0].spec.ingress[0].from.length, after[2].subjects.length]).toEqual([7, 1]);
  });

  test('a failed read or status write shows as Error, is retried, and clears', async () => {
    await world.run();
    world.fail(({ verb, url }) => verb === 'get' && url.href.endsWith(`networkpolicies/${world.app}`) && 500);
    await world.create();
    const failed = await world.phase('Error');
    expect(failed.status!.errorMessage).toMatch(
      `Applying the baseline: Cannot get ${NetworkPolicy.id}/${world.app}/${world.app} (500)`,
    );
    expect([verdictOf(failed).reason, statesOf(failed)]).toEqual(['ReconcileFailed', 'False False False True Unknown']);
    await expect
      .poll(() => world.warnings())
      .toContain(`DSCInitializationReconcileError ${failed.status!.errorMessage}`);
    expect(await world.get(ConfigMap, COMMON, world.app)).toBeUndefined();

    let refused = 0;
    world.fail(({ url }) => url.href.includes('/status') && ++refused <= 3 && 500);
    expect((await world.phase('Ready')).status).not.toHaveProperty('errorMessage');
    expect(refused).toBeGreaterThan(3);
  });
}
