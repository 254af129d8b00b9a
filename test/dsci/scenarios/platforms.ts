import { ClusterRole, ConfigMap, controllerReference, type Kind, Namespace, RoleBinding, Secret } from 'evenkeel';
import { expect, test } from 'vitest';
import { DSCInitialization } from '../../../src/controllers/dsci/index.ts';
import { Addon, CatalogSource, ClusterServiceVersion, Group } from '../../../src/controllers/dsci/kinds.ts';
import { ownersOf, type World } from './world.ts';

const ADMINS = { name: 'rhods-admins' };
const ADMIN_ROLE = 'dedicated-admins-mgmt-role';
const ADMIN_BINDING = 'dedicated-admins-mgmt-rolebinding';

const operator = (name: string, displayName: string): [Kind, any] => [
  ClusterServiceVersion,
  { metadata: { name, namespace: 'default' }, spec: { displayName, install: { strategy: 'deployment' } } },
];
const HUB = operator('a-hub', 'Open Data Hub Operator');
const ADDON: [Kind, any] = [
  Addon,
  { metadata: { name: 'managed-odh' }, spec: { displayName: 'Managed', install: { type: 'OLMOwnNamespace' } } },
];
const CATALOG: [Kind, any] = [
  CatalogSource,
  { metadata: { name: 'addon-managed-odh-catalog', namespace: 'redhat-ods-operator' }, spec: { sourceType: 'grpc' } },
];

export function platformScenarios(world: World) {
  /** Which platform's work a pass does while these objects exist. */
  async function workWith(...objects: [Kind, any][]) {
    const { cluster } = world;
    for (const [kind, object] of objects) await cluster.create(kind, object);
    // A pass that saw only some of the objects would do another platform's work.
    await cluster.idle(DSCInitialization);
    await cluster.delete(Group, ADMINS);
    await cluster.delete(ClusterRole, { name: ADMIN_ROLE });
    // Until the queue has heard of that delete, a pass takes the role to be as it was last applied.
    await cluster.idle(DSCInitialization);
    expect((await world.pass()).result).toBe('done');
    const work = [(await cluster.get(Group, ADMINS)) && 'group', (await world.get(ClusterRole, ADMIN_ROLE)) && 'role'];
    for (const [kind, object] of objects.toReversed()) await cluster.delete(kind, object);
    await cluster.idle(DSCInitialization);
    return work.filter(Boolean).join();
  }

  if (!world.flavour.isRepeat) {
    test('each sign of a platform is recognised, in order, and the setting overrides them', async () => {
      await world.runAs('');
      await world.create();
      await world.phase('Ready');
      const rhods = operator('b-rhods', 'Red Hat OpenShift Data Science 2.1');
      expect(await workWith()).toBe('');
      expect(await workWith(HUB)).toBe('');
      expect(await workWith(HUB, rhods)).toBe('group');
      expect(await workWith(operator('ai', 'Red Hat OpenShift AI'))).toBe('group');
      expect(await workWith(ADDON, rhods)).toBe('role');
      expect(await workWith(CATALOG, rhods)).toBe('role');

      // A platform that is no longer recognised loses nothing.
      await world.pass();
      expect(await world.get(ClusterRole, ADMIN_ROLE)).toBeDefined();

      await world.runAs('SelfManagedRHOAI');
      await world.pass();
      expect(await workWith(ADDON)).toBe('group');
    });
  }

  test('a refused or failed look-up gives Error, never a guess', async () => {
    await world.runAs('');
    await world.create();
    for (const [plural, code] of [
      ['addons/managed-odh', 403],
      ['clusterserviceversions', 500],
    ] as const) {
      await world.phase('Ready');
      world.fail(({ url }) => url.href.includes(plural) && code);
      await world.pass();
      expect((await world.phase('Error', `(${code})`)).status!.errorMessage).toMatch(/^Detecting the platform: /);
      world.proxy.intercept = undefined;
    }
  });

  test('self-managed creates the Group once, and with monitoring adds only telemetry, which can be turned off', async () => {
    const { cluster, app, mon } = world;
    await cluster.delete(Group, ADMINS);
    await world.runAs('SelfManagedRHOAI');
    await world.create({ mon });
    await world.phase('Ready');
    const group = await world.get(Group, ADMINS.name);
    expect([group.users, ownersOf(group)]).toEqual([[], []]);
    const { stdout } = await cluster.controlPlane.kubectl([
      ...'get configmaps,secrets,services,deployments,routes,rolebindings,clusterroles -A -o json'.split(' '),
      '--selector=app.kubernetes.io/part-of',
    ]);
    const added = JSON.parse(stdout).items.filter(
      (object: any) => object.metadata.namespace === app || ownersOf(object).includes(world.name),
    );
    expect(added.map(({ kind, metadata }: any) => `${kind} ${metadata.namespace}/${metadata.name}`)).toEqual([
      `ConfigMap ${app}/odh-segment-key-config`,
      `Secret ${app}/odh-segment-key`,
    ]);
    expect(added[0].data).toEqual({ segmentKeyEnabled: 'true' });

    await cluster.patch(Group, ADMINS, { users: ['ada'] });
    await cluster.patch(ConfigMap, added[0], { data: { segmentKeyEnabled: 'false' } });
    await cluster.delete(Secret, added[1]);
    await cluster.waitFor(Secret, added[1]);
    await world.assertQuiet();
    expect((await cluster.get(Group, ADMINS))!.users).toEqual(['ada']);
    expect((await cluster.get(ConfigMap, added[0]))!.data).toEqual({ segmentKeyEnabled: 'false' });
  });

  test.for(['this release', 'upstream or 0.1.0'])(
    'the telemetry opt-out made by %s outlives turning monitoring off, and the resource',
    async (maker) => {
      const { cluster, app, mon } = world;
      const [config, key] = ['odh-segment-key-config', 'odh-segment-key'].map((name) => ({ name, namespace: app })) as [
        any,
        any,
      ];
      const dsci = await world.create({ mon });
      if (maker !== 'this release') {
        await cluster.create(Namespace, { metadata: { name: app } });
        const marks = {
          labels: { 'app.opendatahub.io/segment-io': 'true' },
          ownerReferences: [controllerReference(dsci)],
        };
        await cluster.create(ConfigMap, { metadata: { ...config, ...marks }, data: { segmentKeyEnabled: 'true' } });
      }
      await world.runAs('SelfManagedRHOAI');
      await world.phase('Ready');
      const { metadata, data } = await cluster.patch(ConfigMap, config, { data: { segmentKeyEnabled: 'false' } });
      const kept = { metadata: { uid: metadata.uid }, data };

      await world.edit({ mon, off: true });
      await cluster.gone(Secret, key);
      await world.edit({ mon });
      await cluster.waitFor(Secret, key);
      await world.assertQuiet();
      expect(await cluster.get(ConfigMap, config)).toMatchObject(kept);
      expect(ownersOf(await cluster.get(ConfigMap, config))).toEqual([]);

      await cluster.delete(DSCInitialization, dsci);
      await cluster.gone(Secret, key);
      await world.create({ mon });
      await world.phase('Ready');
      expect(await cluster.get(ConfigMap, config)).toMatchObject(kept);
    },
  );

  test('a terminating resource recreates nothing and stays active; the namespaces and the Group outlive it', async () => {
    const { cluster, app, mon } = world;
    const config = { name: 'odh-common-config', namespace: app };
    await world.runAs('SelfManagedRHOAI');
    const dsci = await world.create({ mon }, { finalizers: ['example.com/hold'] });
    await world.phase('Ready');
    await cluster.delete(DSCInitialization, dsci);
    await cluster.idle(DSCInitialization);
    await cluster.delete(ConfigMap, config);
    const second = await world.create({}, { name: `${world.name}-second` });
    await world.phase('Ignored', world.name, second.metadata.name);
    await cluster.idle(DSCInitialization);
    expect(await cluster.get(ConfigMap, config)).toBeUndefined();

    await cluster.delete(DSCInitialization, second);
    await cluster.patch(DSCInitialization, dsci, { metadata: { finalizers: null } });
    await cluster.gone(RoleBinding, { name: app, namespace: app });
    for (const kept of [
      await world.get(Namespace, app),
      await world.get(Namespace, mon),
      await world.get(Group, ADMINS.name),
    ]) {
      expect(kept.metadata).not.toHaveProperty('deletionTimestamp');
    }
  });

  test("managed applies the admin access to the spec's namespace, and updates another component's object without adopting it", async () => {
    const { cluster, app } = world;
    const labels = { 'app.kubernetes.io/part-of': 'osd', 'app.opendatahub.io/osd': 'true' };
    const theirs = { 'app.opendatahub.io/dashboard': 'true' };
    await cluster.create(ClusterRole, { metadata: { name: ADMIN_ROLE, labels: theirs } });
    await world.runAs('ManagedRHOAI');
    await world.create();
    await world.phase('Ready');
    const binding = await world.get(RoleBinding, ADMIN_BINDING, app);
    expect([binding.metadata.labels, ownersOf(binding)]).toEqual([labels, [world.name]]);
    expect(binding.subjects).toEqual([{ apiGroup: RoleBinding.group, kind: 'Group', name: 'dedicated-admins' }]);
    const shared = await world.get(ClusterRole, ADMIN_ROLE);
    expect([shared.metadata.labels, ownersOf(shared)]).toEqual([{ ...labels, ...theirs }, []]);
    expect(shared.rules[0].resources).toContain('configmaps');
    await world.assertQuiet();

    await cluster.delete(ClusterRole, shared);
    const role = await cluster.waitFor(ClusterRole, shared);
    expect([role.metadata.namespace, role.metadata.labels, ownersOf(role)]).toEqual([undefined, labels, [world.name]]);
  });
}
